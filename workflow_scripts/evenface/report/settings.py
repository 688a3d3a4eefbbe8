"""The config's `report`, once it is checked. `docs/config.md` explains each key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    """A field is the key of its name. None stands for a key that the config leaves out."""

    title: str
    system: str = ""
    population: str = ""
    tester: str = ""
    names: Mapping[str, str] = field(default_factory=dict)
    show_faces: bool | None = None
    anonymise: bool | None = None
    name_columns: Sequence[str] = ()
    figure_width: float | None = None
    font: str | None = None
    font_size: float | None = None

    @property
    def anonymised(self) -> bool:
        """Whether the pages have pseudonyms. They do unless the config asks for names or faces."""
        return not self.show_faces if self.anonymise is None else self.anonymise

    @property
    def figure_style(self) -> dict[str, Any]:
        """The arguments of `exhibits.style.settings`."""
        return {"figure_width": self.figure_width, "font": self.font, "font_size": self.font_size}
