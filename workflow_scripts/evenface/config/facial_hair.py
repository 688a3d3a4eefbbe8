"""Checks of the config's `facial_hair` that go beyond its schema."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenface.datasets.formats import FORMATS
from evenface.errors import InputError, suggest
from evenface.facial_hair.settings import variants

SOURCES = ("classifier", "weights", "beard_areas")
"""The keys by which a study says where its beard areas come from."""


def variants_of(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the complete settings of each variant that the config trains or evaluates."""
    if "train" not in config["facial_hair"]:
        return {}
    return variants(config["facial_hair"]["train"], Path(config["results_dir"], "work", "painted"))


def check_study(name: str, study: dict[str, Any], config: Mapping[str, Any]) -> None:
    """Refuse a study that cannot run. The only variant is its `classifier` unless it names one."""
    where, trained = f"Config: facial_hair.studies.{name}", variants_of(config)
    if study["dataset"] not in config["datasets"]:
        advice = suggest(study["dataset"], config["datasets"]) if config["datasets"] else "Add it."
        raise InputError(f"{where}: there is no data set '{study['dataset']}'. {advice}")
    if not study.keys() & SOURCES and len(trained) == 1:
        [study["classifier"]] = trained
    if len(study.keys() & SOURCES) != 1:
        raise InputError(f"{where} needs exactly one of: {', '.join(SOURCES)}.")
    if "systems" in config["datasets"][study["dataset"]]:
        raise InputError(f"{where} cannot take `systems`. Give it a data set of one system.")
    gives = FORMATS[config["datasets"][study["dataset"]]["format"]].gives
    if gives == "scores":
        raise InputError(f"{where} compares all pairs of photos, which takes photos or embeddings.")
    if gives == "embeddings" and "beard_areas" not in study:
        raise InputError(f"{where}: its data set has no photos to classify. Give `beard_areas`.")
    if "classifier" in study and study["classifier"] not in trained:
        advice = suggest(study["classifier"], trained) if trained else "Add `facial_hair.train`."
        raise InputError(f"{where}: no variant is named '{study['classifier']}'. {advice}")
    for key in study.keys() & {"weights", "beard_areas"}:
        study[key] = str(Path(study[key]).expanduser())
