"""The config as a report lists it."""

import json
from collections.abc import Mapping
from typing import Any

from evenface.notes import WITHHELD

LABELS = {
    *("device", "calibrators", "per_group_fits", "label", "title", "system", "population", "font"),
    *("calibrator", "judge_on", "format", "protocol", "detector", "crop_template", "models"),
    *("evaluation_impostors", "impostors", "match_rule", "group_by", "report_by", "explain_by"),
    *("discard_by", "name_columns", "column", "enrolment", "probe", "template", "channels"),
    *("dataset", "groups", "reference_group", "threshold_from", "classifier", "variants", "loss"),
    *("backbone", "framing", "schedule", "precision"),
}
"""The keys whose text is shown. Any other may hold a path, also one that is added later."""
BY_NAME = ("names", "sides", "columns")
"""Keys that hold a label under each name of the user's."""


def config_listing(config: Mapping[str, Any]) -> str:
    """Return the config as JSON. With `report.anonymise`, it keeps numbers and labels alone."""
    if config["report"].get("anonymise"):
        custom = config.get("custom_calibrators", {}).items()
        plain = {name: {key: own[key] for key in ("label", "settings")} for name, own in custom}
        config = _without_paths({**config, "custom_calibrators": plain}, shown=False)
    return json.dumps(config, indent=2, ensure_ascii=False)


def _without_paths(value: Any, shown: bool, key: str = "") -> Any:
    if isinstance(value, Mapping):
        if key in BY_NAME and all(isinstance(own, str) for own in value.values()):
            return value
        own_keys = key in ("settings", "calibrator_settings")  # a plug-in's may mean anything
        return {
            name: _without_paths(own, name in LABELS and not own_keys, key if own_keys else name)
            for name, own in value.items()
        }
    if isinstance(value, list):
        return [_without_paths(own, shown, key) for own in value]
    return WITHHELD if isinstance(value, str) and not shown else value
