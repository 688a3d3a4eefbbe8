"""A data set as tables under `inputs/`, which a run writes as it begins.

Networks read the lists of photos alone, so a corrected label runs none of them.
"""

import csv
import io
import math
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from evenface.callers.settings import kind_of
from evenface.config.folder_names import TAKEN_IN_RESULTS
from evenface.data.attempt_table import attempt_table
from evenface.data.breakdown_settings import user_columns
from evenface.data.records import Dataset, Pair
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.facial_hair.settings import PATHS, REQUIRED
from evenface.util.files import stamp
from evenface.workflow.plan import Plan


def check_apart(plan: Plan, read: Mapping[str, Dataset]) -> None:
    """Refuse a `results_dir` in which a run could overwrite an input, or read its own output."""
    results = plan.results.resolve()
    names = [name for name in TAKEN_IN_RESULTS if name != "facial_hair"] + [*plan.datasets]
    names += [f"facial_hair/{name}" for name in (*plan.variants, "figures", "tables")]
    written = tuple(f"{results / name}/" for name in names)
    folders = {
        photo.file.rpartition("/")[0] for dataset in read.values() for photo in dataset.photos
    }
    named = dict.fromkeys(sorted(folders - {""}), False) | dict(named_inputs(plan))
    for name, keys in plan.config.models.items():
        if not kind_of(keys):
            weights = model_record(name, plan.config.models).weights
            named[str(weights.local_file(Path(plan.config.weights_dir)))] = False
    for calibrator in plan.config.custom_calibrators.values():
        named |= dict.fromkeys(calibrator["sha256"], False)
    for path, searched in named.items():
        real = os.path.realpath(path)
        if f"{real}/".startswith(written) or (searched and results.is_relative_to(real)):
            raise InputError(
                f"`results_dir` ({plan.results}) overlaps the input {path}, and inputs are never "
                "written to. Set `results_dir` to a folder apart from it."
            )


def named_inputs(plan: Plan) -> Iterator[tuple[str, bool]]:
    """Yield each path of the data sets, studies and variants, and whether it is searched."""
    for dataset in plan.config.datasets.values():
        for system in dataset.each_system():
            for key, path in system.files.items():
                yield path, key == "images" and system.format != "table"
    for study in plan.config.facial_hair.studies.values():
        for file in filter(None, (study.beard_areas, study.weights, study.true_areas)):
            yield file, False
    for variant in plan.variants.values():
        for key in PATHS:
            if (path := getattr(variant, key)) and not (variant.demo and key in REQUIRED):
                yield path, key in ("images", "consistency_images")


def tables_of(dataset: Dataset, settings: DatasetSettings) -> dict[str, bytes]:
    """Return all that a data set's jobs read. A log's labels serve to notice a removed user."""
    if not dataset.attempts:
        return tables(dataset, user_columns(dataset, settings))
    import pyarrow.parquet

    pyarrow.parquet.write_table(attempt_table(dataset, settings), content := io.BytesIO())
    return tables(dataset, {}) | {"attempts.parquet": content.getvalue()}


def tables(dataset: Dataset, breakdowns: Mapping[str, Sequence[str]]) -> dict[str, bytes]:
    """Return the labels, further columns, listed pairs and breakdowns, by their files' names."""
    photos, labels = dataset.photos, dataset.labels()
    further = list(photos[0].columns) if photos else []
    columns = ((photo.path, *map(photo.columns.get, further)) for photo in photos)
    numbered = ((row, *cells) for row, cells in enumerate(zip(*breakdowns.values(), strict=True)))
    return {
        "labels.csv": _csv(list(labels), zip(*labels.values(), strict=True)),
        "columns.csv": _csv(("path", *further), columns if further else ()),
        "pairs.csv": _csv(Pair._fields, dataset.pairs.tuples() if dataset.pairs else ()),
        "breakdowns.csv": _csv(("#", *breakdowns), numbered),
    }


def photo_lists(dataset: Dataset, folder: Path, per_job: int, stamped: bool) -> dict[str, bytes]:
    """Return a list of photos for each shard, by its path below the data set's `inputs`."""
    count = _shard_count(folder / "photos", len(dataset.photos), per_job)
    shards: list[list[tuple[str, ...]]] = [[] for _ in range(count)]
    for photo in dataset.photos:
        row = photo.path, photo.file, stamp(photo.file) if stamped else ""
        shards[zlib.crc32(photo.path.encode()) % count].append(row)
    return {
        f"photos/{index}-of-{count}.csv": _csv(("path", "file", "stamp"), sorted(rows))
        for index, rows in enumerate(shards, 1)
    }


def remove_other_lists(folder: Path, shards: Collection[str]) -> None:
    """Delete the lists of an earlier division into shards."""
    for file in folder.glob("photos/*.csv"):
        if file.stem not in shards:
            file.unlink()


def _shard_count(folder: Path, photos: int, photos_per_job: int) -> int:
    """Keep the last run's count until its shards have doubled, then split each alike.

    So every shard lies within an earlier one, whose stores it takes over.
    """
    before = max((int(file.stem.split("-")[-1]) for file in folder.glob("1-of-*.csv")), default=0)
    if before and photos <= 2 * photos_per_job * before:
        return before
    before = before or 1
    return before * max(math.ceil(photos / photos_per_job / before), 1)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue().encode()
