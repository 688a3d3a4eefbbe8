"""The keys that style figures. Jobs import this, so it must not need the schema's libraries."""

from collections.abc import Mapping
from typing import Any


def figure_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of `report` that figures are drawn with."""
    return {key: config["report"].get(key) for key in ("figure_width", "font", "font_size")}
