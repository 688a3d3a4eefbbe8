"""Checking an entry of the config's `datasets` against its format, and each of its `systems`."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenface.analyses import registry
from evenface.calibrators.catalogue import entry_of
from evenface.config.folder_names import TAKEN_IN_DATASET, check_names
from evenface.config.parse import validated
from evenface.data.doubts import stops
from evenface.data.formats import BREAKDOWNS, FORMATS, Format
from evenface.data.settings import PATH_KEYS, SCORE_FILES
from evenface.data.values import MISSING
from evenface.errors import InputError, suggest
from evenface.faces.records import NO_DETECTOR
from evenface.stats.population import PEOPLE
from evenface.util.files import user_path
from evenface.util.names import LOG

FOR_EVERY_FORMAT = ("format", "thresholds", "match_rule", "confirm")
FOR_PAIRS = ("calibrators", "per_group_fits", "population", *BREAKDOWNS)
"""The keys of every format but a log's."""
WITH_SYSTEMS = ("scores", "embeddings")
"""The formats that take `systems`."""


def keys_of_analyses(
    scopes: Sequence[str] = ("model", "method", "dataset", "log"),
) -> dict[str, Any]:
    """Return the schema of each key that an analysis of these scopes adds to a data set."""
    of_datasets = (analysis for analysis in registry().values() if analysis.scope in scopes)
    return {key: rule for analysis in of_datasets for key, rule in analysis.keys.items()}


def checked_dataset(
    name: str,
    settings: dict[str, Any],
    given: Mapping[str, Any],
    rules: Mapping[str, Any],
    calibrators: Sequence[str],
    calibrators_are_default: bool,
) -> dict[str, Any]:
    """Return the plain values of a `DatasetSettings`, or raise `InputError`.

    Args:
        name: the data set's.
        settings: its keys in the schema's types, with the schema's defaults.
        given: its keys as the user typed them.
        rules: the schema of a data set.
        calibrators: the run's, which hold unless the data set lists others.
        calibrators_are_default: whether the config lists none. A format's default then comes first.
    """
    if calibrators_are_default:
        calibrators = FORMATS[settings["format"]].defaults.get("calibrators", calibrators)
    if "systems" not in settings:
        return _for_format(name, settings, given, calibrators, calibrators_are_default)
    check_names(settings["systems"], "systems", TAKEN_IN_DATASET)
    where, systems = f"Config: datasets.{name}", {}
    for system, keys in _laid_over(given, where).items():
        place = f"{name}.systems.{system}"
        keys = as_meant(place, keys)
        typed_keys = validated(keys, rules, f"datasets.{place}")
        systems[system] = _for_format(place, typed_keys, keys, calibrators, calibrators_are_default)
    return _gathered(systems, where)


def as_meant(name: str, given: Any) -> Any:
    """Answer the likely guesses at a data set's keys, where the schema's words would not help."""
    where = f"Config: datasets.{name}"
    if given is None:
        raise InputError(f"{where} is empty, and no earlier config file has it. Check its name.")
    if not isinstance(given, Mapping):
        return given
    kind = str(given.get("format")).casefold()
    if kind in ("scores", "embeddings") and "models" in given:
        file = "pairs" if kind == "scores" else kind
        raise InputError(
            f"{where}: the format '{kind}' takes no `models`, as its {kind} are already one "
            "system's. To compare several, name each under `systems`, as in "
            f"`systems: {{v1: {{{file}: ...}}, v2: {{{file}: ...}}}}`."
        )
    if kind == "scores" and isinstance(given.get("pairs"), list):
        raise InputError(
            f"{where}: `pairs` takes one file. For a file of each class, name them under "
            "`genuine` and `impostor` in its place."
        )
    if (failed := given.get("failed_scores")) is None:
        return given
    # A missing score is a failure already, so listing `nan` here is right, and needless.
    listed = failed if isinstance(failed, list | tuple) else [failed]
    codes = [code for code in listed if str(code).casefold() not in {*MISSING, ".nan"}]
    if listed and not codes:  # an empty list would say that no number is a code
        return {key: value for key, value in given.items() if key != "failed_scores"}
    return {**given, "failed_scores": codes}


def _for_format(
    name: str,
    settings: dict[str, Any],
    given: Mapping[str, Any],
    calibrators: Sequence[str],
    calibrators_are_default: bool,
) -> dict[str, Any]:
    """Keep the keys that the data set's format takes, and refuse the others."""
    where = f"Config: datasets.{name}"
    kind = FORMATS[settings["format"]]
    further = [*FOR_PAIRS, *keys_of_analyses(("model", "method", "dataset"))]
    further = [*keys_of_analyses(["log"])] if kind.gives == LOG else further
    keys = tuple(dict.fromkeys([*FOR_EVERY_FORMAT, *further, *kind.required, *kind.optional]))
    for key in given:
        if key not in keys:
            raise InputError(
                f"{where}: the format '{settings['format']}' takes no `{key}`. {suggest(key, keys)}"
            )
    for key in kind.required:
        if key not in settings:
            raise InputError(f"{where}: the format '{settings['format']}' needs `{key}`. Add it.")
    for stop in settings["confirm"]:
        if stop not in stops():
            raise InputError(f"{where}: `confirm` knows no '{stop}'. {suggest(stop, stops())}")
    _check_files(settings, kind.gives, where)
    for key, value in kind.defaults.items():
        if key != "calibrators" and given.get(key) is None:
            settings[key] = value
    if given.get("population") is None and _makes_pairs(kind, settings):
        settings["population"] = PEOPLE
    for analysis in registry().values():
        if analysis.defaults:
            for key, value in analysis.defaults(settings, kind.gives).items():
                settings.setdefault(key, value)
    if "crop_template" in settings and settings["detector"] != NO_DETECTOR:
        if given.get("crop_template") is not None:
            raise InputError(f"{where}: `crop_template` is for ready crops. Add `detector: none`.")
        del settings["crop_template"]
    if given.get("face") not in (None, "auto") and settings["detector"] == NO_DETECTOR:
        raise InputError(f"{where}: `face` chooses among a detector's faces. Name a `detector`.")
    if "<" in settings["match_rule"] and settings["higher_is_same"]:
        raise InputError(f"{where}: `match_rule` is for distances. Add `higher_is_same: false`.")
    if settings["evaluation_impostors"][0].isdigit():
        settings["evaluation_impostors"] = int(min(float(settings["evaluation_impostors"]), 1e18))
    if kind.gives not in ("scores", LOG) and any(
        abs(value) > 1 for value in settings["thresholds"]
    ):
        raise InputError(f"{where}: its `thresholds` are cosines, which lie between -1 and 1.")
    settings = {key: value for key, value in settings.items() if key in keys}
    for key in settings.keys() & PATH_KEYS:
        settings[key] = str(user_path(settings[key]))
    if "detector" in settings:
        settings["detector_is_default"] = given.get("detector") is None
    if kind.gives in ("scores", LOG):
        settings["match_rule_is_default"] = given.get("match_rule") is None
        settings["no_failed_scores"] = given.get("failed_scores") == []
    if kind.gives != LOG:
        settings["calibrators_are_default"] = (
            calibrators_are_default and "calibrators" not in settings
        )
        settings.setdefault("calibrators", calibrators)
    entries = map(entry_of, settings.get("calibrators", ()))
    settings["fits_can_recognise_people"] = any(entry.can_recognise_people for entry in entries)
    return settings


def _makes_pairs(kind: Format, settings: Mapping[str, Any]) -> bool:
    """Tell whether evenface pairs the photos itself, and takes no list."""
    official = "protocol" in kind.optional and settings["protocol"] != "all_photos"
    return "impostors" in kind.optional and "pairs" not in settings and not official


def _check_files(settings: Mapping[str, Any], gives: str, where: str) -> None:
    """Refuse keys of files that do not go together."""
    files = [key for key in (*SCORE_FILES, "table") if key in settings]
    if gives == "scores" and files not in (["pairs"], ["genuine", "impostor"], ["matrix", "table"]):
        advice = (
            " A table with a row for each person goes under `people`." if "table" in files else ""
        )
        raise InputError(
            f"{where}: the format 'scores' needs `pairs`, or else both `genuine` and `impostor`, "
            f"or both `matrix` and `table`.{advice}"
        )
    if "labels" in settings and "pairs" not in settings:
        raise InputError(f"{where}: `labels` is for the scores under `pairs`. Remove it.")
    for key in "pairs", "people", "labels":
        if f"{key}_header" in settings and key not in settings:
            raise InputError(
                f"{where}: `{key}_header` is for `{key}`. That of `table` is `header`."
            )


def _laid_over(dataset: Mapping[str, Any], where: str) -> dict[str, dict[str, Any]]:
    """Return each system's keys as typed: the data set's, with its own in their place."""
    if str(dataset["format"]).strip().casefold() not in WITH_SYSTEMS:
        raise InputError(
            f"{where}: `systems` is for the formats 'scores' and 'embeddings'. To compare networks "
            "on photos, list them under `models`."
        )
    systems = {}
    for name, overrides in dataset["systems"].items():
        for key in (overrides or {}).keys() & {"format", "systems"}:
            raise InputError(f"{where}.systems.{name}: `{key}` belongs to the data set. Move it.")
        keys = {**dataset, **(overrides or {}), "systems": None}
        systems[str(name)] = {key: value for key, value in keys.items() if value is not None}
    return systems


def _gathered(systems: dict[str, dict[str, Any]], where: str) -> dict[str, Any]:
    """Return a data set's checked settings: those that its systems agree on, and `systems`."""
    (baseline, first), *others = systems.items()
    for name, other in others:
        counts = len(first["thresholds"]), len(other["thresholds"])
        if all(counts) and counts[0] != counts[1]:
            raise InputError(
                f"{where}: `thresholds` are compared in their order, but {baseline} has "
                f"{counts[0]} and {name} has {counts[1]}. Give both as many."
            )
    agreed = (key for key in first if all(other.get(key) == first[key] for _, other in others))
    return {key: first[key] for key in agreed} | {"systems": systems}
