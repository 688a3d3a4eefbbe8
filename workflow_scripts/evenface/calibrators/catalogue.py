"""The calibrators, by the names that the config uses."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from evenface.calibrators.contract import Calibrator
from evenface.calibrators.entry import Entry
from evenface.errors import InputError, suggest

# Named and not imported, so that an edit to one method does not rerun the others' jobs.
_BUILT_IN = (
    "beta:Beta",
    "score_only:Platt",
    "score_only:Isotonic",
    "clustered:FairCal",
    "adaptive:AdaptiveLinear",
    "adaptive:AdaptiveMlp",
    "cohort:Cohort",
    "cohort_conditions:CohortConditions",
    "level:Level",
    "clustered:FairScoreNormalisation",
    "by_group:Oracle",
    "by_group:GroupThresholds",
    "by_group:DemoNorm",
    "z_norm:DemoNormM11",
    "frappe:Frappe",
    "ftc:FairTemplateComparison",
    "adversarial:Agenda",
    "adversarial:Pass",
)
CLASSES: dict[str, type[Calibrator]] = {
    kind.name: kind
    for kind in (resolve_name(f"{__package__}.methods.{place}") for place in _BUILT_IN)
}
CALIBRATORS: dict[str, Entry] = {name: kind.entry for name, kind in CLASSES.items()}
"""The built-in methods. Look a name up with `entry_of`, which also knows the user's own."""
CUSTOM: dict[str, type[Calibrator]] = {}
"""The classes of `custom_calibrators`, by the names that the latest config gave them."""


def entry_of(name: str) -> Entry:
    """Return what a built-in or custom calibrator declares about itself."""
    if name in CUSTOM:
        return CUSTOM[name].entry
    if name not in CALIBRATORS:
        known = [*CALIBRATORS, *CUSTOM]
        raise InputError(f"There is no calibrator '{name}'. {suggest(name, known)}")
    return CALIBRATORS[name]


def create(
    name: str, settings: Mapping[str, Any] | None = None, seed: int = 0, device: str = "cpu"
) -> Calibrator:
    """Return an unfitted calibrator, with defaults for the settings that are not given."""
    entry = entry_of(name)
    kind = CUSTOM.get(name) or CLASSES[name]
    return kind(name, entry.complete(name, settings or {}), seed, device)
