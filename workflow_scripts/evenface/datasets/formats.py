"""The table of data set formats. A new format is a reader module and an entry here."""

import gc
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

from evenface.core.population import PAIRS, group_shares
from evenface.datasets.breakdowns import check_columns, missing_value_notes, mixed_column_notes
from evenface.datasets.labels import label_notes
from evenface.datasets.pair_lists import check_folds, with_folds
from evenface.datasets.records import NO_FOLD, Dataset
from evenface.datasets.roles import assign_roles
from evenface.protocol.limits import check_groups, check_pair_count, notes_on_small_groups

NETWORKS = ("detector", "models", "crop_template")
GENERATED_PAIRS = ("folds", "max_genuine_per_identity", "impostors", "evaluation_impostors")
BREAKDOWNS = ("report_by", "bins", "sides")
SCORE_FILES = ("pairs", "genuine", "impostor")
PATH_KEYS = ("images", "table", *SCORE_FILES, "metadata", "embeddings", "sex_table")
HEADERS = ("header", "pairs_header")
TABLE_COLUMNS = ("columns", "group_by", "roles", *BREAKDOWNS)


@dataclass(frozen=True)
class Format:
    """The config keys that a format takes, and where it enters the workflow.

    The reader is `read(settings)` in the module of this package named `module`.
    With `made_by`, the photos do not lie on the disk: a job calls `make_photos(settings, folder)`
    of the module with that dotted name. `defaults` hold unless the user sets those keys.
    """

    module: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    gives: Literal["photos", "embeddings", "scores"] = "photos"
    made_by: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)


FORMATS = {
    "table": Format(
        "table",
        ("images", "table"),
        ("pairs", *HEADERS, *NETWORKS, *GENERATED_PAIRS, *TABLE_COLUMNS),
    ),
    "folders": Format("folders", ("images",), NETWORKS + GENERATED_PAIRS),
    "demo": Format("demo", (), NETWORKS + GENERATED_PAIRS, made_by="evenface.faces.demo_photos"),
    "demo_beards": Format(
        "demo_beards", (), NETWORKS + GENERATED_PAIRS, made_by="evenface.facial_hair.demo_photos"
    ),
    "demogpairs": Format(
        "demogpairs", ("images", "metadata"), ("group_by", *BREAKDOWNS, *NETWORKS, *GENERATED_PAIRS)
    ),
    "rfw": Format("rfw", ("images",), NETWORKS),
    "lfw": Format("lfw", ("images", "pairs"), NETWORKS),
    "calfw": Format("calfw", ("images", "pairs"), NETWORKS),
    "cfp": Format(
        "cfp", ("images",), ("protocol", "roles", *BREAKDOWNS, *NETWORKS, *GENERATED_PAIRS)
    ),
    "bfw": Format("bfw", ("images", "pairs"), ("columns", *BREAKDOWNS, *NETWORKS)),
    "insightface_bin": Format(
        "insightface_bin",
        ("pairs",),
        NETWORKS,
        made_by="evenface.datasets.insightface_bin",
        defaults={"detector": "none", "crop_template": "arcface"},
    ),
    "bupt": Format("bupt", ("images", "sex_table"), NETWORKS + GENERATED_PAIRS + TABLE_COLUMNS),
    "ba_test": Format("ba_test", ("images", "table"), NETWORKS + GENERATED_PAIRS + TABLE_COLUMNS),
    "embeddings": Format(
        "embeddings",
        ("table", "embeddings"),
        ("pairs", *HEADERS, *GENERATED_PAIRS, *TABLE_COLUMNS),
        gives="embeddings",
    ),
    "scores": Format(
        "scores",
        (),
        (*SCORE_FILES, "header", "higher_is_same", "failed_scores", "folds", *TABLE_COLUMNS),
        gives="scores",
        defaults={"calibrators": ["beta"]},
    ),
}


def read_dataset(settings: Mapping[str, Any], seed: int = 0) -> Dataset:
    """Read one entry of a checked config's `datasets`. `seed` splits a list that has no folds.

    In place of a path, `table` and `pairs` may hold a `Sheet`, and `embeddings` an array.
    """
    collecting = gc.isenabled()
    gc.disable()  # millions of records and no cycles: looking for them would double the time
    try:
        return _read(FORMATS[settings["format"]], settings, seed)
    finally:
        if collecting:
            gc.enable()


def _read(kind: Format, settings: Mapping[str, Any], seed: int) -> Dataset:
    dataset: Dataset = import_module(f"{__package__}.{kind.module}").read(settings)
    if "roles" in settings:
        assign_roles(dataset, settings["roles"])
    check_columns(dataset, settings, kind.gives)
    labels = Counter((photo.identity, photo.group) for photo in dataset.photos)
    pairs = dataset.pairs
    if pairs and not labels:
        labels.update((pair.identity_a, pair.group_a) for pair in pairs)
        labels.update((pair.identity_b, pair.group_b) for pair in pairs)
    check_groups(groups := {group for _, group in labels})
    group_shares(settings.get("population", PAIRS), labels, groups)
    if pairs:
        if pairs[0].fold == NO_FOLD:
            pairs, note = with_folds(pairs, settings["folds"], seed)
            dataset.pairs = pairs
            dataset.notes.append(note)
        files = [str(settings[key]) for key in SCORE_FILES if key in settings]
        source = " with ".join(files) or settings["images"]
        dataset.notes += check_folds(pairs, source, scored=kind.gives == "scores")
    elif settings.get("calibrators"):  # with none, no pairs are made
        cap, (counts, probes) = settings["max_genuine_per_identity"], dataset.counts()
        check_pair_count(counts, cap, settings.get("impostors", "within_group"), probes)
        dataset.notes += notes_on_small_groups(counts, settings["folds"], seed, cap, probes)
    grouped = "group_by" in kind.optional and settings["group_by"] and dataset.photos
    dataset.notes += label_notes(labels, bool(grouped)) + missing_value_notes(dataset, settings)
    dataset.notes += mixed_column_notes(dataset, settings)
    return dataset
