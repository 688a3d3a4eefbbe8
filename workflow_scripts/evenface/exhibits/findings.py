"""What an analysis has found, what it checks for the gate, and which model it would choose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from evenface.data.settings import attribute_columns
from evenface.exhibits.outcomes import CheckOutcome
from evenface.exhibits.standards import STANDARDS
from evenface.util.groups import ALL
from evenface.util.names import RAW
from evenface.util.wording import sentence

# These go in the `metadata` of a dataclass field, to tell `report/summary_file.py` how to write it.
OPTIONAL = {"json": "optional"}
"""The field is left out while it has its default."""

INLINE = {"json": "inline"}
"""The field's own fields, or a mapping's items, stand in its place. None leaves nothing."""

NOT_STORED = {"json": "not stored"}
"""The field serves the pages alone."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One result in words. A subclass adds the values behind it, which `summary.json` holds too."""

    text: str
    warns: bool = field(default=False, metadata=OPTIONAL)
    """Whether the text is also a warning, on the page and in the terminal."""


@dataclass(frozen=True, kw_only=True)
class GateSettings:
    """The config's `gate`, once it is checked. `docs/gate.md` explains each key."""

    limits: Mapping[str, float]
    """Each limit that is set, by its key. Analyses add keys, and a switch is True or False."""
    calibrator: str = RAW
    judge_on: str = "estimate"
    standard: str | None = None
    by: Sequence[str | Sequence[str]] | None = None
    min_people: int | None = None

    @classmethod
    def of(cls, checked: Mapping[str, Any]) -> Self:
        """Build it from the config's keys, where the limits stand beside the others."""
        limits = dict(checked)
        names = "calibrator", "judge_on", "standard", "by", "min_people"
        options = {key: limits.pop(key) for key in names if key in limits}
        of_standard = STANDARDS[options["standard"]].limits if "standard" in options else {}
        return cls(limits={**of_standard, **limits}, **options)

    @property
    def attributes(self) -> list[str]:
        """The entries of `by`, as the results name them. Empty if the config leaves it out."""
        return [*attribute_columns(self.by or ())]

    @property
    def target_fmr(self) -> float | None:
        """With a standard, the target at which a study without a threshold is judged."""
        return self.limits["max_fmr"] if self.standard else None

    def of_everyone(self, limit: str) -> bool:
        """Tell whether a limit holds for everyone's rate alone, and not for each group's."""
        return self.standard is not None and limit in STANDARDS[self.standard].of_everyone

    def is_of_standard(self, limit: str) -> bool:
        """Tell whether a limit is the standard's own, which the data may leave untested."""
        stated = STANDARDS[self.standard].limits if self.standard else {}
        return limit in stated and stated[limit] == self.limits[limit]

    def exempts(self, people: float) -> bool:
        """Tell whether a group is too small to be judged. One that was not counted never is."""
        return 0 < people < (self.min_people or 0)


class Phrases(NamedTuple):
    """The parts of a check's text. Checks with the same `study` and `subject` share a sentence."""

    study: str
    subject: str
    """Where, and which limit."""
    item: str
    """The group, with its figures."""
    ending: str = ""
    """If there is one, it follows the items in place of the words for their outcome."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """One limit of the config's `gate`, for one group of one attribute.

    `exhibits.outcomes.decide` gives the `outcome`. The gate passes only if every check is kept.
    """

    dataset: str = ""
    """The gate fills this in, and for an analysis of one model also `model`."""
    model: str | None = field(default=None, metadata=OPTIONAL)
    """Without one, the check concerns every model of the data set."""
    measured_at: Mapping[str, float] = field(default_factory=dict, metadata=INLINE)
    """What the value depends on, such as `target_fmr` and `threshold`."""
    limit: str
    """The key of the config's `gate`."""
    rate: str | None = field(default=None, metadata=OPTIONAL)
    """Which rate, for a limit that is on several."""
    attribute: str = "group"
    group: str = ALL
    allowed: float
    value: float
    """NaN if it cannot be measured."""
    value_low: float = math.nan
    value_high: float = math.nan
    outcome: CheckOutcome
    passed: bool = field(init=False)
    """Whether the outcome is `kept`."""
    people: float = math.nan
    """The group's, by which `min_people` goes."""
    people_needed: float = math.nan
    """If it is unproven, about how many people like these would settle it."""
    text: str
    phrases: Phrases | None = field(default=None, metadata=NOT_STORED)
    remedy: str = field(default="", metadata=NOT_STORED)
    """What would settle it, if not more people. A sentence on several checks gives it once."""
    short_text: str = field(default="", metadata=NOT_STORED)
    """The text without the study's name, if it has that, for a report on a single study."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.outcome == "kept")

    @classmethod
    def worded(cls, study: str, clause: str, **values: Any) -> Self:
        """Return a check whose text names the `study`. The `clause` says where, and how it went."""
        return cls(text=f"{study}, {clause}.", short_text=sentence(clause), **values)


@dataclass(frozen=True, kw_only=True)
class Harm:
    """A measure in which a choice leaves a group clearly worse off. A subclass says which."""

    group: str


@dataclass(frozen=True, kw_only=True)
class Duel:
    """One system against another, on the same pairs."""

    model: str
    rival: str
    target_fmr: float
    """NaN at their own thresholds."""
    comparable: bool
    rejects_fewer: bool
    """Whether the model clearly turns away fewer genuine pairs, with failures as rejections."""
    worse: Mapping[str, Sequence[str]]
    """For `fmr` and `fnmr`, who is clearly worse off with the model: groups, and `value_label`s."""


@dataclass(frozen=True, kw_only=True)
class ModelChoice:
    """Which of a data set's models to use, and who would lose by it."""

    dataset: str
    choice: str | None = None
    """The one to take, or None where none is clearly best. The report fills it in, and the next."""
    decision: Mapping[str, str] = field(default_factory=dict)
    """The first screen's sentences: `which`, `how_much` and `who_loses`."""
    recommended: str
    """The one that rejects fewest, if clearly fewer than the baseline does, or else that."""
    duels: Sequence[Duel] = field(default=(), metadata=NOT_STORED)
    harms: Sequence[Harm] = ()
    text: str
    as_deployed: bool = field(default=False, metadata=NOT_STORED)
    """Whether each model came with inputs of its own. Such choices are listed after the others."""
