"""A checked config, with every default filled in."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import yaml

from evenface.analyses import registry
from evenface.calibrators.catalogue import CALIBRATORS, entry_of
from evenface.callers.settings import SCHEMAS, CalledModel, check_kind, kind_of
from evenface.config import custom_calibrators
from evenface.config.called_models import with_called_models
from evenface.config.cross_checks import cross_check
from evenface.config.datasets import as_meant, checked_dataset, keys_of_analyses
from evenface.config.folder_names import TAKEN_IN_DATASET, TAKEN_IN_RESULTS, check_names
from evenface.config.parse import merge, read_yaml, validated
from evenface.config.settings import AREA_SOURCES, Config, FacialHairSettings
from evenface.data.formats import FORMATS
from evenface.errors import InputError
from evenface.exhibits.findings import GateSettings
from evenface.exhibits.standards import STANDARDS
from evenface.faces import user_models
from evenface.faces.records import DETECTORS, MODELS, NO_DETECTOR, TEMPLATES
from evenface.facial_hair.settings import SCHEMA as TRAINING
from evenface.util.files import user_path
from evenface.util.names import LOG, RAW


@cache
def _schema_file() -> str:
    """Return it as JSON, from which a fresh copy is made far sooner than from YAML."""
    text = Path(__file__).with_name("schema.yaml").read_bytes()
    # The loader in pure Python takes ten times as long.
    return json.dumps(yaml.load(text, yaml.CSafeLoader))


def schema(own_models: Mapping[str, Any] = {}, custom_names: Iterable[str] = ()) -> dict[str, Any]:
    """Return the config's JSON schema, with the names that the package's tables hold."""
    whole: dict[str, Any] = json.loads(_schema_file())
    top = whole["properties"]
    dataset = top["datasets"]["additionalProperties"]["properties"]
    dataset |= keys_of_analyses()
    for analysis in registry().values():
        top["gate"]["properties"] |= analysis.limits
    top["gate"]["properties"]["standard"]["enum"] = list(STANDARDS)
    methods = [*CALIBRATORS, *custom_names]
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
    top["models"]["properties"] = {
        name: SCHEMAS[kind] for name, keys in own_models.items() if (kind := kind_of(keys))
    }
    for analysis in registry().values():
        if analysis.scope == "standalone":
            section, key = analysis.when.split(".")
            top[section]["properties"][key] = analysis.keys[key]
    top["facial_hair"]["properties"]["train"] = TRAINING
    dataset["format"]["enum"] = list(FORMATS)
    dataset["detector"]["enum"] = [*DETECTORS, NO_DETECTOR]
    dataset["crop_template"]["enum"] = list(TEMPLATES)
    dataset["models"]["items"]["enum"] = [*MODELS, *own_models]
    return whole


def load_config(files: Iterable[str | Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Read config files, each laid over the one before and `overrides` over all, and check them."""
    layers = [read_yaml(Path(file)) or {} for file in files]
    return check_config(reduce(merge, [*layers, overrides] if overrides else layers))


def results_dir_of(files: Iterable[str | Path], overrides: Mapping[str, Any]) -> Path:
    """Return the `results_dir` of a config that may be faulty in any other line."""
    folder = "results"
    for file in filter(Path.is_file, map(Path, files)):
        try:
            given = read_yaml(file)
        except InputError:
            lines = re.findall(rb"^results_dir *:.*", file.read_bytes(), re.MULTILINE)
            given = {}
            with suppress(yaml.YAMLError):
                given = yaml.load(b"".join(lines[-1:]), yaml.BaseLoader)
        folder = (given.get("results_dir") if isinstance(given, Mapping) else None) or folder
    return user_path(str(overrides.get("results_dir") or folder).strip())


def check_config(given: Any) -> Config:
    """Return the config with its defaults, or raise `InputError`."""
    config = Config.of(_checked_values(given))
    cross_check(config)
    return config


def _checked_values(given: Any) -> dict[str, Any]:
    """Return each key's value in its type, or its default, and refuse what no `Config` can hold."""
    own_models = given.get("models") if isinstance(given, Mapping) else None
    custom = {}
    if isinstance(given, Mapping):
        if "precision" in given:
            raise InputError(
                "Config: precision is no longer a key, since every model runs in float32. Remove "
                "it. Photos that were embedded in bfloat16 will be embedded again."
            )
        given = dict(given)
        custom = custom_calibrators.enter(given.pop(custom_calibrators.KEY, None))
    own_models = own_models if isinstance(own_models, Mapping) else {}
    for name, keys in own_models.items():
        check_kind(name, keys)
    rules = schema(own_models, custom)
    if isinstance(given, Mapping) and isinstance(given.get("datasets"), Mapping):
        datasets = {name: as_meant(name, keys) for name, keys in given["datasets"].items()}
        given = {**given, "datasets": datasets}
    config = validated(given, rules)
    config[custom_calibrators.KEY] = custom
    for key in ("results_dir", "weights_dir"):
        config[key] = str(user_path(config[key]))
    if re.search(r"[{}]|^-", config["results_dir"]):
        raise InputError("Config: results_dir cannot hold { or }, or start with -. Rename it.")
    check_names(config["models"], "models", TAKEN_IN_DATASET)
    for name, settings in config["models"].items():
        if kind_of(settings):
            CalledModel.of(name, settings)
        else:
            user_models.record(name, settings)
    check_names(config["datasets"], "datasets", TAKEN_IN_RESULTS)
    dataset_rules = rules["properties"]["datasets"]["additionalProperties"]
    calibrators_are_default = given.get("calibrators") is None
    for name in config["datasets"]:
        check = partial(
            checked_dataset,
            name,
            rules=dataset_rules,
            calibrators=config["calibrators"],
            calibrators_are_default=calibrators_are_default,
        )
        config["datasets"][name] = with_called_models(name, given["datasets"][name], config, check)
    config["target_fmr"] = sorted({*config["target_fmr"], *_target_of_standard(config)})
    _complete_facial_hair(config["facial_hair"], config["results_dir"])
    return config


def _target_of_standard(config: Mapping[str, Any]) -> list[float]:
    """Return the target that the gate's standard needs, unless all are judged at a threshold."""
    gate = GateSettings.of(config.get("gate", {}))
    datasets = [entry for entry in config["datasets"].values() if entry["format"] != LOG]
    systems = [keys for entry in datasets for keys in entry.get("systems", {"": entry}).values()]
    systems = [
        keys | keys.get("called", {}).get(model, {})
        for keys in systems
        for model in keys.get("models", [""])
    ]
    at_thresholds = gate.calibrator == RAW and all(keys["thresholds"] for keys in systems)
    return [gate.target_fmr] if gate.target_fmr and not at_thresholds else []


def _complete_facial_hair(keys: Mapping[str, Any], results_dir: str) -> None:
    """Check the names. A study that names no source of beard areas takes the only variant."""
    trained = FacialHairSettings.of(keys, results_dir).variants
    check_names(trained, "facial_hair.train.variants", ("figures", "tables"))
    studies = keys.get("studies", {})  # a key that `analyses/beards/` declares
    check_names(studies, "facial_hair.studies", ("work",))
    for study in studies.values():
        if not study.keys() & AREA_SOURCES and len(trained) == 1:
            [study["classifier"]] = trained
        for key in study.keys() & {"weights", "beard_areas", "true_areas"}:
            study[key] = str(user_path(study[key]))
