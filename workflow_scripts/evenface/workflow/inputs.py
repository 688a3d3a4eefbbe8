"""A data set as tables under `inputs/`, each rewritten only when it differs.

Networks read the lists of photos alone, so a corrected label runs none of them.
"""

import csv
import io
import math
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from evenface.config.load import PATH_KEYS, RESULTS_OWN
from evenface.datasets.records import Dataset, Pair, Photo
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.facial_hair.settings import PATHS, REQUIRED
from evenface.files import stamp, write_if_changed
from evenface.workflow.plan import Plan

REMOVED = "removed"
"""An empty file, whose time is that at which a photo was last seen to be removed or replaced."""


def check_apart(plan: Plan, read: Mapping[str, Dataset]) -> None:
    """Refuse a `results_dir` in which a run could overwrite an input, or read its own output."""
    results = plan.results.resolve()
    own = [name for name in RESULTS_OWN if name != "facial_hair"] + [*plan.datasets]
    own += [f"facial_hair/{name}" for name in (*plan.variants, "figures", "tables")]
    written = tuple(f"{results / name}/" for name in own)
    folders = {photo.file.rpartition("/")[0] for one in read.values() for photo in one.photos}
    named = dict.fromkeys(sorted(folders - {""}), False) | dict(_named_inputs(plan))
    for path, searched in named.items():
        real = os.path.realpath(path)
        if f"{real}/".startswith(written) or (searched and results.is_relative_to(real)):
            raise InputError(
                f"`results_dir` ({plan.results}) overlaps the input {path}, and inputs are never "
                "written to. Set `results_dir` to a folder apart from it."
            )


def _named_inputs(plan: Plan) -> Iterator[tuple[str, bool]]:
    """Yield each path that the config names, and whether it is a folder that is searched."""
    config = plan.config
    for settings in config["datasets"].values():
        for key in settings.keys() & PATH_KEYS:
            yield settings[key], key == "images" and settings["format"] != "table"
    for settings in [*plan.variants.values(), *config["facial_hair"]["studies"].values()]:
        painted = REQUIRED if settings.get("demo") else ()
        for key in settings.keys() & {*PATHS, "beard_areas"} - {*painted}:
            yield settings[key], key in ("images", "consistency_images")
    for name in config["models"]:
        weights = model_record(name, config["models"]).weights
        yield str(weights.local_file(Path(config["weights_dir"]))), False


def stamps_of_named_files(plan: Plan) -> dict[str, str]:
    """Return the stamp of each table, list and file of weights that the config names."""
    named = [*plan.config["datasets"].values(), *plan.config["facial_hair"]["studies"].values()]
    return {
        settings[key]: stamp(settings[key])
        for settings in [*named, *plan.variants.values()]
        for key in (*PATH_KEYS, "weights", "beard_areas", "annotations", "partition")
        if key in settings and not settings.get("demo") and Path(settings[key]).is_file()
    }


def write_tables(dataset: Dataset, folder: Path) -> None:
    """Write the labels, the further columns and any listed pairs."""
    photos = dataset.photos
    labels = _text(("path", "identity", "group"), (photo[:3] for photo in photos))
    file = folder / "labels.csv"
    if _differs(file, labels) and {row[0] for row in _rows(file)} - {p.path for p in photos}:
        (folder / REMOVED).touch()
    write_if_changed(file, labels)
    further = list(photos[0].columns) if photos else []
    rows = ((photo.path, *map(photo.columns.get, further)) for photo in photos)
    _write(folder / "columns.csv", ("path", *further), rows if further else ())
    _write(folder / "pairs.csv", Pair._fields, dataset.pairs or ())


def write_breakdowns(values: dict[str, list[str]], folder: Path) -> None:
    """Write a column for each entry of `report_by`, after one that numbers the rows."""
    rows = ((row, *own) for row, own in enumerate(zip(*values.values(), strict=True)))
    _write(folder / "breakdowns.csv", ("#", *values), rows)


def write_photo_lists(
    photos: Sequence[Photo], folder: Path, photos_per_job: int, stamped: bool
) -> list[str]:
    """Write a list of photos for each job, and return the names of these shards."""
    count = _shard_count(folder, len(photos), photos_per_job)
    shards: list[list[tuple[str, ...]]] = [[] for _ in range(count)]
    for photo in photos:
        row = photo.path, photo.file, stamp(photo.file) if stamped else ""
        shards[zlib.crc32(photo.path.encode()) % count].append(row)
    names = [f"{index}-of-{count}" for index in range(1, count + 1)]
    texts = {
        folder / f"{name}.csv": _text(("path", "file", "stamp"), sorted(rows))
        for name, rows in zip(names, shards, strict=True)
    }
    changed = [file for file in folder.glob("*.csv") if _differs(file, texts.get(file, ""))]
    lost = {row for file in changed for row in _rows(file) if row[2]}
    if lost.difference(*shards):
        (folder.parent / REMOVED).touch()
    for file, text in texts.items():
        write_if_changed(file, text)
    for file in set(changed) - texts.keys():
        file.unlink()
    return names


def _shard_count(folder: Path, photos: int, photos_per_job: int) -> int:
    """Keep the last run's count until its shards have doubled, then split each alike.

    So every shard lies within an earlier one, whose stores it takes over.
    """
    before = max((int(file.stem.split("-")[-1]) for file in folder.glob("1-of-*.csv")), default=0)
    if before and photos <= 2 * photos_per_job * before:
        return before
    before = before or 1
    return before * max(math.ceil(photos / photos_per_job / before), 1)


def _write(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_if_changed(file, _text(header, rows))


def _text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    return text.getvalue()


def _differs(file: Path, text: str) -> bool:
    return file.is_file() and file.read_bytes() != text.encode()


def _rows(file: Path) -> list[tuple[str, ...]]:
    with file.open(encoding="utf-8", newline="") as stream:
        return [*map(tuple, csv.reader(stream))][1:]
