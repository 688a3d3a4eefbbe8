"""A checked config, with every default filled in."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from evenface.analyses import registry
from evenface.calibrators.catalogue import CALIBRATORS, entry_of
from evenface.config import custom_calibrators
from evenface.config.facial_hair import check_study, variants_of
from evenface.config.parse import merge, read_yaml, typed
from evenface.config.systems import each_system, gathered, laid_over
from evenface.core.names import RAW
from evenface.datasets.breakdowns import NORM
from evenface.datasets.formats import BREAKDOWNS, FORMATS, PATH_KEYS, SCORE_FILES
from evenface.datasets.labels import named_columns
from evenface.datasets.sheets import column_key
from evenface.datasets.values import MISSING
from evenface.errors import InputError, suggest
from evenface.faces import user_models
from evenface.faces.columns import CONDITIONS
from evenface.faces.records import DETECTORS, MODELS, NO_DETECTOR, TEMPLATES
from evenface.facial_hair.settings import SCHEMA as TRAINING

FOLDER_NAME = re.compile(r"\w([\w .+-]{0,98}\w)?")
RESULTS_OWN = (
    "tables",
    "logs",
    "benchmarks",
    "facial_hair",
    "work",
    "report.html",
    "explore.html",
    "brief.pdf",
    "summary.json",
    "pseudonyms.csv",
)
DATASET_OWN = ("inputs", "store", "work", "figures", "tables", *DETECTORS)
FOR_EVERY_FORMAT = ("format", "calibrators", "per_group_fits", "thresholds", "match_rule")


def schema(own_models: Iterable[str] = (), own_calibrators: Iterable[str] = ()) -> dict[str, Any]:
    """Return the config's JSON schema, with the names that the package's tables hold."""
    text = Path(__file__).with_name("schema.yaml").read_bytes()
    whole: dict[str, Any] = yaml.load(
        text, yaml.CSafeLoader
    )  # Python's own takes ten times as long
    top = whole["properties"]
    dataset = top["datasets"]["additionalProperties"]["properties"]
    dataset |= _keys_of_analyses()
    for analysis in registry().values():
        top["gate"]["properties"] |= analysis.limits
    methods = [*CALIBRATORS, *own_calibrators]
    top[custom_calibrators.KEY] = custom_calibrators.SCHEMA
    for names in (top["calibrators"], dataset["calibrators"], dataset["per_group_fits"]):
        names["items"]["enum"] = methods
    top["calibrator_settings"]["properties"] = {
        name: {
            "type": "object",
            "properties": entry_of(name).settings,
            "additionalProperties": False,
            "default": {},
        }
        for name in methods
    }
    top["models"]["additionalProperties"] = user_models.SCHEMA
    top["facial_hair"]["properties"]["train"] = TRAINING
    dataset["format"]["enum"] = list(FORMATS)
    dataset["detector"]["enum"] = [*DETECTORS, NO_DETECTOR]
    dataset["crop_template"]["enum"] = list(TEMPLATES)
    dataset["models"]["items"]["enum"] = [*MODELS, *own_models]
    return whole


def _keys_of_analyses() -> dict[str, Any]:
    return {key: rule for one in registry().values() for key, rule in one.keys.items()}


def load_config(
    files: Iterable[str | Path], overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Read config files, each laid over the one before and `overrides` over all, and check them."""
    layers = [read_yaml(Path(file)) or {} for file in files]
    return check_config(reduce(merge, [*layers, overrides] if overrides else layers))


def check_config(given: Any) -> dict[str, Any]:
    """Return the config with its defaults, or raise `InputError`."""
    own_models = given.get("models") if isinstance(given, Mapping) else None
    custom = {}
    if isinstance(given, Mapping):
        given = dict(given)
        custom = custom_calibrators.enter(given.pop(custom_calibrators.KEY, None))
    rules = schema(own_models if isinstance(own_models, Mapping) else (), custom)
    if isinstance(given, Mapping) and isinstance(given.get("datasets"), Mapping):
        datasets = {name: _as_meant(name, own) for name, own in given["datasets"].items()}
        given = {**given, "datasets": datasets}
    config = _valid(given, rules)
    config[custom_calibrators.KEY] = custom
    for key in ("results_dir", "weights_dir"):
        config[key] = str(Path(config[key]).expanduser())
    if re.search(r"[{}]|^-", config["results_dir"]):
        raise InputError("Config: results_dir cannot hold { or }, or start with -. Rename it.")
    config["target_fmr"].sort()
    _check_names(config["models"], "models", DATASET_OWN)
    for name, settings in config["models"].items():
        user_models.record(name, settings)
    _check_names(config["datasets"], "datasets", RESULTS_OWN)
    chosen = given.get("calibrators") is not None

    def checked(name: str, settings: dict[str, Any], as_typed: Any) -> dict[str, Any]:
        settings = _dataset(name, settings, as_typed)
        usual = FORMATS[settings["format"]].defaults.get("calibrators", config["calibrators"])
        settings.setdefault("calibrators", config["calibrators"] if chosen else usual)
        return settings

    for name, settings in config["datasets"].items():
        if "systems" not in settings:
            config["datasets"][name] = checked(name, settings, given["datasets"][name])
            continue
        _check_names(settings["systems"], "systems", DATASET_OWN)
        where, systems = f"Config: datasets.{name}", {}
        of_dataset = rules["properties"]["datasets"]["additionalProperties"]
        for system, own in laid_over(given["datasets"][name], where).items():
            place = f"{name}.systems.{system}"
            own = _as_meant(place, own)
            systems[system] = checked(place, _valid(own, of_dataset, f"datasets.{place}"), own)
        config["datasets"][name] = gathered(systems, where)
    _check_names(variants_of(config), "facial_hair.train.variants", ("figures", "tables"))
    _check_names(config["facial_hair"]["studies"], "facial_hair.studies", ("work",))
    for name, study in config["facial_hair"]["studies"].items():
        check_study(name, study, config)
    if not config["datasets"] and not variants_of(config):
        raise InputError("Config: there is nothing to do. Add `datasets`, or `facial_hair.train`.")
    _check_display_names(config)
    _check_anonymise(config)
    if "gate" in config:
        _check_gate(config["gate"], config["datasets"])
    return config


def _check_display_names(config: Mapping[str, Any]) -> None:
    known = {*config["datasets"], *variants_of(config), *MODELS, *config["models"], "external"}
    known.update(name for own in config["datasets"].values() for name in own.get("systems", ()))
    for name in config["report"].get("names", {}).keys() - known:
        raise InputError(
            f"Config: report.names: '{name}' is no data set, model or variant. "
            f"{suggest(name, known)}"
        )


def _check_anonymise(config: Mapping[str, Any]) -> None:
    """Turn `show_faces` off, and refuse a slip in `name_columns`, which would let names through."""
    config["report"]["show_faces"] &= not config["report"].get("anonymise")
    each = (own for dataset in config["datasets"].values() for own in each_system(dataset))
    known = {name for own in each for name in named_columns(own)} - {"group", NORM}
    for name in {*map(column_key, config["report"].get("name_columns", ()))} - known:
        raise InputError(
            f"Config: report.name_columns: no `report_by`, `explain_by` or `discard_by` has a "
            f"column '{name}'. {suggest(name, known) if known else 'Remove it.'}"
        )


def _valid(given: Any, rules: Mapping[str, Any], place: str = "") -> dict[str, Any]:
    """Return the values in the schema's types, with its defaults, or raise `InputError`."""
    values: dict[str, Any] = typed(given, rules, place)
    error = jsonschema.exceptions.best_match(
        jsonschema.Draft202012Validator(rules).iter_errors(values)
    )
    if error is not None:
        where = ".".join(key for key in (place, *error.path) if key and isinstance(key, str))
        raise InputError(f"Config: {where + ': ' if where else ''}{error.message}.")
    return values


def _as_meant(name: str, given: Any) -> Any:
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
    return {**given, "failed_scores": codes}


def _check_gate(gate: Mapping[str, Any], datasets: Mapping[str, Any]) -> None:
    in_force = {key for key, value in gate.items() if value is not False}
    if not in_force - {"calibrator", "judge_on"}:
        raise InputError("Config: the gate has no limit. Add one, such as `max_fmr_ratio: 3`.")
    each = [(name, own) for name, dataset in datasets.items() for own in each_system(dataset)]
    several = any(len(own.get("systems", own.get("models", ()))) > 1 for own in datasets.values())
    for analysis in registry().values():
        limits = [limit for limit in analysis.limits if limit in in_force]
        if limits and analysis.scope == "dataset" and not several:
            raise InputError(
                f"Config: gate.{limits[0]} has nothing to compare. Give a data set two `systems`, "
                "or two `models`."
            )
        if limits and analysis.when and not any(analysis.runs_on(own) for _, own in each):
            raise InputError(
                f"Config: gate.{limits[0]} has nothing to judge. "
                f"Add `{analysis.when}` to a data set."
            )
        for name, dataset in datasets.items() if limits else ():
            systems = dataset.get("systems", {})
            unjudged = [system for system, own in systems.items() if not analysis.runs_on(own)]
            if 0 < len(unjudged) < len(systems):
                raise InputError(
                    f"Config: gate.{limits[0]} would pass the system '{unjudged[0]}' of '{name}' "
                    f"without judging it. Give every system `{analysis.when}`."
                )
    for name, settings in each:
        if gate["calibrator"] not in (methods := [RAW, *settings["calibrators"]]):
            raise InputError(
                f"Config: gate.calibrator is not among those of the data set '{name}'. "
                f"{suggest(gate['calibrator'], methods)}"
            )


def _check_names(names: Iterable[str], where: str, taken: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if not FOLDER_NAME.fullmatch(name) or name.casefold() in taken:
            raise InputError(
                f"Config: '{name}' under {where} cannot name a folder of results. Use up to 100 "
                f"letters, digits, spaces and _ . + -, and none of: {', '.join(taken)}."
            )
        if name.casefold() in seen:
            raise InputError(f"Config: two {where} differ only in case from '{name}'. Rename one.")
        seen.add(name.casefold())


def _dataset(name: str, settings: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the keys that the data set's format takes, and refuse the others."""
    where = f"Config: datasets.{name}"
    kind = FORMATS[settings["format"]]
    keys = (*FOR_EVERY_FORMAT, "population", *_keys_of_analyses(), *kind.required, *kind.optional)
    keys = tuple(dict.fromkeys([*keys, *BREAKDOWNS]))
    for key in given:
        if key not in keys:
            raise InputError(
                f"{where}: the format '{settings['format']}' takes no `{key}`. {suggest(key, keys)}"
            )
    for key in kind.required:
        if key not in settings:
            raise InputError(f"{where}: the format '{settings['format']}' needs `{key}`. Add it.")
    files = [key for key in SCORE_FILES if key in settings]
    if kind.gives == "scores" and files not in (["pairs"], ["genuine", "impostor"]):
        raise InputError(
            f"{where}: the format 'scores' needs `pairs`, or else both `genuine` and `impostor`."
        )
    if "pairs_header" in settings and "pairs" not in settings:
        raise InputError(f"{where}: `pairs_header` is for `pairs`. That of `table` is `header`.")
    for key, value in kind.defaults.items():
        if key != "calibrators" and given.get(key) is None:
            settings[key] = value
    causes = settings.setdefault("explain_by", [*CONDITIONS] * (kind.gives == "photos"))
    with_norm = kind.gives != "scores" and (bool(causes) or given.get("explain_by") is None)
    settings.setdefault("discard_by", [*causes, *[NORM] * with_norm])
    if "crop_template" in settings and settings["detector"] != NO_DETECTOR:
        if given.get("crop_template") is not None:
            raise InputError(f"{where}: `crop_template` is for ready crops. Add `detector: none`.")
        del settings["crop_template"]
    if "<" in settings["match_rule"] and settings["higher_is_same"]:
        raise InputError(f"{where}: `match_rule` is for distances. Add `higher_is_same: false`.")
    if settings["evaluation_impostors"][0].isdigit():
        settings["evaluation_impostors"] = int(min(float(settings["evaluation_impostors"]), 1e18))
    if kind.gives != "scores" and any(abs(value) > 1 for value in settings["thresholds"]):
        raise InputError(f"{where}: its `thresholds` are cosines, which lie between -1 and 1.")
    settings = {key: value for key, value in settings.items() if key in keys}
    for key in settings.keys() & PATH_KEYS:
        settings[key] = str(Path(settings[key]).expanduser())
    return settings
