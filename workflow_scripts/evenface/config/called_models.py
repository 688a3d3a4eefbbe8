"""A data set of photos as each of its models with `embed` or `compare` has it.

Such a model finds faces itself, and a matcher has a scale of its own and no embeddings. The keys in
which it differs from its data set go under `called`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from evenface.analyses import registry
from evenface.calibrators.catalogue import entry_of
from evenface.callers.settings import GIVES, SCALE_KEYS, THRESHOLD_KEYS, kind_of
from evenface.callers.worker import COMPARE, EMBED
from evenface.data.breakdown_settings import NORM
from evenface.data.formats import FORMATS
from evenface.data.held_out_people import PAIRS
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import column_key
from evenface.errors import InputError
from evenface.faces.columns import CONDITIONS

Keys = Mapping[str, Any]
DEFAULTS = {"thresholds": [], "match_rule": ">", "higher_is_same": True, "failed_scores": []}


def with_called_models(
    name: str, given: Keys, config: Keys, check: Callable[[dict[str, Any], Keys], dict[str, Any]]
) -> dict[str, Any]:
    """Return a data set's checked settings.

    Args:
        name: the data set's.
        given: its keys as the user typed them.
        config: the whole config in the schema's types.
        check: turns the data set's typed and given keys into its settings, as for any other.
    """
    typed, where = config["datasets"][name], f"Config: datasets.{name}"
    models = {model: config["models"].get(model, {}) for model in typed["models"]}
    kinds = {model: kind_of(keys) for model, keys in models.items()}
    if not any(kinds.values()) or FORMATS[typed["format"]].gives != "photos":
        return check(typed, given)
    of_matchers = {
        key: typed[key]
        for key in _keys_for_matchers(typed, models, where)
        if given.get(key) is not None
    }
    settings = check(
        typed | {key: DEFAULTS[key] for key in of_matchers},
        {key: value for key, value in given.items() if key not in of_matchers},
    )
    if all(kinds.values()) and not _needs_our_detector(name, settings, given, config):
        settings |= _analysis_defaults(settings, given, GIVES[EMBED]) | {"detector": None}
        settings["detector_is_default"] = False
        settings.pop("crop_template", None)
    matchers_alone = {*kinds.values()} == {COMPARE}
    settings["has_balanced_list"] = not matchers_alone
    settings["fits_can_recognise_people"] &= not matchers_alone
    called = {}
    for model, kind in kinds.items():
        own = {key: value for key, value in models[model].items() if key in DEFAULTS}
        if kind == EMBED:
            called[model] = {key: settings[key] for key in THRESHOLD_KEYS} | own
            called[model]["detector"] = model  # so that its failures are reported
        elif kind == COMPARE:
            called[model] = _of_matcher(settings, of_matchers | own, given, matchers_alone)
        if kind:
            _check_scale(DEFAULTS | settings | called[model], kind, f"Config: models.{model}")
    return settings | {"called": called}


def _keys_for_matchers(typed: Keys, models: Mapping[str, Keys], where: str) -> tuple[str, ...]:
    """Return the data set's keys that are meant for its models with `compare` alone."""
    if not any(kind_of(keys) == COMPARE for keys in models.values()):
        return ()
    takers = {kind_of(keys) == COMPARE for keys in models.values() if "thresholds" not in keys}
    are_cosines = all(abs(threshold) <= 1 for threshold in typed["thresholds"])
    if takers == {True, False} and typed["thresholds"] and are_cosines:
        raise InputError(
            f"{where}: its `thresholds` could be cosines, or on the scale of a `compare`. Give "
            "each model with `compare` its own `thresholds` under `models`, if only `[]`."
        )
    for_cosines = False in takers and typed["thresholds"] and are_cosines
    return SCALE_KEYS if for_cosines else (*SCALE_KEYS, *THRESHOLD_KEYS)


def _needs_our_detector(name: str, settings: Keys, given: Keys, config: Keys) -> bool:
    studies = config["facial_hair"].get("studies", {}).values()
    named = DatasetSettings.of({**settings, **_analysis_defaults(settings, given, GIVES[COMPARE])})
    return (
        any(given.get(key) is not None for key in ("detector", "face", "crop_template"))
        or not named.named_columns.keys().isdisjoint(CONDITIONS)
        or bool(config["report"].get("show_faces"))
        or any(study["dataset"] == name for study in studies)
    )


def _analysis_defaults(settings: Keys, given: Keys, gives: str) -> dict[str, Any]:
    """Return the analyses' keys that the user left out, as a data set that `gives` has them."""
    defaults: dict[str, Any] = {}
    for analysis in registry().values():
        if analysis.defaults:
            left_out = {key for key in analysis.defaults(settings, gives) if given.get(key) is None}
            typed = {key: value for key, value in settings.items() if key not in left_out}
            values = analysis.defaults(typed, gives)
            defaults |= {key: values[key] for key in left_out if key in values}
    return defaults


def _of_matcher(settings: Keys, scale: Keys, given: Keys, alone: bool) -> dict[str, Any]:
    """Leave out what takes embeddings. If no model has any, what the user asked for is refused."""
    if alone and settings.get("search") is not None:
        raise InputError("Config: `search` takes embeddings, and `compare` gives only scores.")
    keys = DEFAULTS | dict(scale) | {"detector": None, "search": None, "has_balanced_list": False}
    keys["evaluation_impostors"] = DatasetSettings.evaluation_impostors  # `max_calls` says it
    keys["hold_out"] = PAIRS  # a sample's folds share people, as its note says
    keys["match_rule_is_default"] = "match_rule" not in scale
    keys["no_failed_scores"] = scale.get("failed_scores") == []
    keys["discard_by"] = [
        name for name in settings.get("discard_by", ()) if column_key(name) != NORM
    ]
    for key in "calibrators", "per_group_fits":
        if not (alone and given.get(key) is not None):
            keys[key] = [name for name in settings[key] if not entry_of(name).needs_embeddings]
    return keys


def _check_scale(keys: Keys, kind: str, where: str) -> None:
    if "<" in keys["match_rule"] and keys["higher_is_same"]:
        raise InputError(f"{where}: `match_rule` is for distances. Add `higher_is_same: false`.")
    if kind == EMBED and any(abs(threshold) > 1 for threshold in keys["thresholds"]):
        raise InputError(f"{where}: its `thresholds` are cosines, which lie between -1 and 1.")
