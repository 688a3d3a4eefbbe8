"""The table of data set formats. A new format is a reader module and an entry here."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from evenface.data.breakdown_settings import check_columns
from evenface.data.doubts.folds import check_given_folds
from evenface.data.doubts.group_column import check_group_column
from evenface.data.doubts.labels import check_labels
from evenface.data.doubts.photos import check_photos
from evenface.data.doubts.scores import check_list
from evenface.data.held_out_people import PAIRS, notes_on_shared_people, with_enough_to_fit
from evenface.data.pair_lists import check_folds, with_folds
from evenface.data.records import NO_FOLD, Dataset
from evenface.data.role_assignment import assign_roles
from evenface.data.settings import SCORE_FILES, DatasetSettings
from evenface.data.size_limits import check_groups, check_pair_count, notes_on_small_groups
from evenface.stats.population import group_shares
from evenface.util.files import stamp
from evenface.util.progress import progress

NETWORKS = ("detector", "face", "models", "crop_template")
GENERATED_PAIRS = ("folds", "max_genuine_per_identity", "impostors", "evaluation_impostors")
OFFICIAL_LIST = ("hold_out", *NETWORKS)
BREAKDOWNS = ("report_by", "bins", "sides")
HEADERS = ("header", "pairs_header")
PEOPLE = ("people", "people_header", "identity_pattern")
TABLE_COLUMNS = ("columns", "group_by", "roles", *BREAKDOWNS)
DEMO_FORMATS = ("demo", "demo_beards")
"""Those whose photos are public portraits, and no user's."""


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
    gives: Literal["photos", "embeddings", "scores", "attempts"] = "photos"
    made_by: str | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)


FORMATS = {
    "table": Format(
        "table",
        ("images", "table"),
        ("pairs", "hold_out", *HEADERS, *PEOPLE, *NETWORKS, *GENERATED_PAIRS, *TABLE_COLUMNS),
    ),
    "folders": Format("folders", ("images",), ("identity_pattern", *NETWORKS, *GENERATED_PAIRS)),
    "demo": Format("demo", (), NETWORKS + GENERATED_PAIRS, made_by="evenface.faces.demo_photos"),
    "demo_beards": Format(
        "demo_beards", (), NETWORKS + GENERATED_PAIRS, made_by="evenface.facial_hair.demo_photos"
    ),
    "demogpairs": Format(
        "demogpairs", ("images", "metadata"), ("group_by", *BREAKDOWNS, *NETWORKS, *GENERATED_PAIRS)
    ),
    "rfw": Format("rfw", ("images",), OFFICIAL_LIST),
    "lfw": Format("lfw", ("images", "pairs"), OFFICIAL_LIST),
    "calfw": Format("calfw", ("images", "pairs"), OFFICIAL_LIST),
    "cfp": Format(
        "cfp", ("images",), ("protocol", "roles", *BREAKDOWNS, *OFFICIAL_LIST, *GENERATED_PAIRS)
    ),
    "bfw": Format("bfw", ("images", "pairs"), ("columns", *BREAKDOWNS, *OFFICIAL_LIST)),
    "insightface_bin": Format(
        "insightface_bin",
        ("pairs",),
        OFFICIAL_LIST,
        made_by="evenface.data.formats.insightface_bin",
        defaults={"detector": "none", "crop_template": "arcface", "calibrators": ["beta"]},
    ),
    "bupt": Format("bupt", ("images", "sex_table"), NETWORKS + GENERATED_PAIRS + TABLE_COLUMNS),
    "ba_test": Format("ba_test", ("images", "table"), NETWORKS + GENERATED_PAIRS + TABLE_COLUMNS),
    "celeba": Format("celeba", ("images", "table", "metadata"), NETWORKS + GENERATED_PAIRS),
    "embeddings": Format(
        "embeddings",
        ("table", "embeddings"),
        ("pairs", "hold_out", *HEADERS, *PEOPLE, *GENERATED_PAIRS, *TABLE_COLUMNS),
        gives="embeddings",
    ),
    "scores": Format(
        "scores",
        (),
        (
            *(*SCORE_FILES, "table", "header", "labels", "labels_header", *PEOPLE),
            *("higher_is_same", "failed_scores", "folds", "hold_out", *TABLE_COLUMNS),
        ),
        gives="scores",
        defaults={"calibrators": ["beta"]},
    ),
    "attempts": Format(
        "attempts",
        ("table",),
        (
            *("header", "columns", "people", "people_header", "group_by", "report_by", "bins"),
            *("higher_is_same", "failed_scores", "time_zone", "date_order"),
        ),
        gives="attempts",
    ),
}


def read_dataset(settings: DatasetSettings, seed: int = 0) -> Dataset:
    """Read one entry of a checked config's `datasets`. `seed` splits a list that has no folds."""
    names = [Path(str(file)).name for file in settings.files.values()]
    collecting = gc.isenabled()
    gc.disable()  # millions of records and no cycles: looking for them would double the time
    try:
        with progress(f"Reading {', '.join(names) or 'the data'}"):
            return _read(FORMATS[settings.format], settings, seed)
    finally:
        if collecting:
            gc.enable()


def _read(kind: Format, settings: DatasetSettings, seed: int) -> Dataset:
    dataset: Dataset = import_module(f"{__package__}.{kind.module}").read(settings)
    on_disk = settings.images or any(stamp(photo.file) for photo in dataset.photos if photo.file)
    if kind.gives == "photos" and not kind.made_by and on_disk:
        check_photos(dataset, settings)
    if kind.gives != "embeddings":  # whose reader has done so
        check_labels(dataset, settings, "group_by" in kind.optional and bool(dataset.photos))
    if settings.format in ("table", "embeddings", "scores", "attempts"):
        check_group_column(dataset, settings)
    if dataset.pairs and "pairs" in kind.optional:  # the user's list, and no official one
        check_list(dataset, settings)
    if settings.roles:
        assign_roles(dataset, settings.roles, settings.confirm)
    check_columns(dataset, settings, kind.gives)
    labels, pairs = dataset.people(), dataset.pairs
    check_groups(groups := {group for _, group in labels})
    group_shares(settings.population, labels, groups)
    if pairs:
        has_folds, note = pairs[0].fold != NO_FOLD, None
        if not has_folds:
            pairs, note = with_folds(pairs, settings.folds, seed)
        if settings.fits_can_recognise_people and settings.hold_out != PAIRS:
            pairs, dealt_anew = with_enough_to_fit(pairs, seed)
            note = dealt_anew or note
        dataset.pairs = pairs
        dataset.notes += [note] if note else []
        source = settings.pairs_source
        dataset.notes += check_folds(pairs, source, scored=kind.gives == "scores")
        if has_folds and settings.calibrators:
            check_given_folds(source, pairs, settings.confirm)
        if settings.fits_can_recognise_people:
            dataset.notes += notes_on_shared_people(pairs, settings.hold_out, seed)
    elif settings.calibrators and settings.has_balanced_list:  # with none, no pairs are made
        cap, (counts, probes) = settings.max_genuine_per_identity, dataset.counts()
        check_pair_count(counts, cap, settings.impostors, probes)
        dataset.notes += notes_on_small_groups(counts, settings.folds, seed, cap, probes)
    return dataset
