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

from evenface.config.load import PATH_KEYS, RESULTS_OWN
from evenface.datasets.records import Dataset, Pair
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.facial_hair.settings import PATHS, REQUIRED
from evenface.files import stamp
from evenface.workflow.checksums import checksum
from evenface.workflow.plan import Plan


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


def checksums_of_named_files(plan: Plan) -> dict[str, str]:
    """Return the SHA-256 of each table, list and file of weights that the config names."""
    named = [*plan.config["datasets"].values(), *plan.config["facial_hair"]["studies"].values()]
    return {
        settings[key]: checksum(settings[key])
        for settings in [*named, *plan.variants.values()]
        for key in (*PATH_KEYS, "weights", "beard_areas", "annotations", "partition")
        if key in settings and not settings.get("demo") and Path(settings[key]).is_file()
    }


def tables(dataset: Dataset, breakdowns: Mapping[str, list[str]]) -> dict[str, bytes]:
    """Return the labels, further columns, listed pairs and breakdowns, by their files' names."""
    photos = dataset.photos
    further = list(photos[0].columns) if photos else []
    columns = ((photo.path, *map(photo.columns.get, further)) for photo in photos)
    numbered = ((row, *own) for row, own in enumerate(zip(*breakdowns.values(), strict=True)))
    return {
        "labels.csv": _csv(("path", "identity", "group"), (photo[:3] for photo in photos)),
        "columns.csv": _csv(("path", *further), columns if further else ()),
        "pairs.csv": _csv(Pair._fields, dataset.pairs or ()),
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


def loses_photos(results: Path, name: str, unwritten: Mapping[str, bytes]) -> bool:
    """Tell whether a data set's tables on the disk hold a photo that is now gone or replaced."""
    folder = results / name / "inputs"
    new = {results / file: content for file, content in unwritten.items()}

    def lost(files: Collection[Path], width: int) -> set[tuple[str, ...]]:
        old = {file: file.read_bytes() if file.is_file() else b"" for file in files}
        changed = [file for file in files if old[file] != new.get(file)]
        rows = {row[:width] for file in changed for row in _rows(old[file])}
        return rows and rows - {
            row[:width] for file in changed for row in _rows(new.get(file, b""))
        }

    lists = {
        *folder.glob("photos/*.csv"),
        *(file for file in new if file.parent == folder / "photos"),
    }
    return bool(lost({folder / "labels.csv"} & {*new}, 1)) or any(row[-1] for row in lost(lists, 3))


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


def _rows(content: bytes) -> list[tuple[str, ...]]:
    return [*map(tuple, csv.reader(io.StringIO(content.decode(errors="replace"), newline="")))][1:]
