"""The config as a report lists it."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from evenface.config.settings import Config
from evenface.data.settings import NO_KEYS
from evenface.util.notes import WITHHELD

LABELS = {
    *("device", "calibrators", "per_group_fits", "label", "title", "system", "population", "font"),
    *("calibrator", "judge_on", "format", "protocol", "detector", "crop_template", "models"),
    *("face", "version", "period", "reference_until", "time_zone", "date_order"),
    *(
        "evaluation_impostors",
        "impostors",
        "match_rule",
        "confirm",
        "group_by",
        "report_by",
        "explain_by",
    ),
    *("discard_by", "name_columns", "column", "enrolment", "probe", "template", "channels"),
    *("dataset", "groups", "reference_group", "threshold_from", "classifier", "variants", "loss"),
    *("backbone", "framing", "schedule", "precision"),
}
"""The keys whose text is shown. Any other may hold a path, also one that is added later."""
BY_NAME = ("names", "sides", "columns")
"""Keys that hold a label under each name of the user's."""


def config_listing(config: Config, hidden_groups: Collection[str] = ()) -> str:
    """Return the config as JSON. In an anonymised report, it keeps numbers and labels alone."""
    datasets = config.as_json["datasets"]
    keys = {**config.as_json, "datasets": {name: _keys_of(datasets[name]) for name in datasets}}
    if config.report.anonymised:
        keys["custom_calibrators"] = {
            name: {"label": calibrator["label"], "settings": calibrator["settings"]}
            for name, calibrator in config.custom_calibrators.items()
        }
        keys = _without_paths(keys, shown=False)
    text = json.dumps(keys, indent=2, ensure_ascii=False)
    for group in hidden_groups:  # `population` and the beard studies name groups
        text = text.replace(json.dumps(group, ensure_ascii=False), f'"{WITHHELD}"')
    return text


def _keys_of(dataset: Mapping[str, Any]) -> dict[str, Any]:
    keys = {key: value for key, value in dataset.items() if key not in NO_KEYS}
    if "systems" in keys:
        keys["systems"] = {name: _keys_of(system) for name, system in keys["systems"].items()}
    return keys


def _without_paths(value: Any, shown: bool, key: str = "") -> Any:
    if isinstance(value, Mapping):
        if key in BY_NAME and all(isinstance(part, str) for part in value.values()):
            return value
        of_plug_in = key in ("settings", "calibrator_settings")  # a plug-in's may mean anything
        return {
            name: _without_paths(
                part, name in LABELS and not of_plug_in, key if of_plug_in else name
            )
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [_without_paths(part, shown, key) for part in value]
    return WITHHELD if isinstance(value, str) and not shown else value
