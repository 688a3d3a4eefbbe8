"""A data set as tables under `inputs/`, which a run writes as it begins.

Networks read the lists of photos alone, so a corrected label runs none of them.
"""

import csv
import io
import math
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from evenface.config.load import PATH_KEYS, RESULTS_OWN
from evenface.config.systems import each_system
from evenface.datasets.records import Dataset, Pair
from evenface.errors import InputError
from evenface.faces.user_models import model_record
from evenface.facial_hair.settings import PATHS, REQUIRED
from evenface.files import stamp
from evenface.workflow.plan import Plan


def check_apart(plan: Plan, read: Mapping[str, Dataset]) -> None:
    """Refuse a `results_dir` in which a run could overwrite an input, or read its own output."""
    results = plan.results.resolve()
    own = [name for name in RESULTS_OWN if name != "facial_hair"] + [*plan.datasets]
    own += [f"facial_hair/{name}" for name in (*plan.variants, "figures", "tables")]
    written = tuple(f"{results / name}/" for name in own)
    folders = {photo.file.rpartition("/")[0] for one in read.values() for photo in one.photos}
    named = dict.fromkeys(sorted(folders - {""}), False) | dict(named_inputs(plan))
    for name in plan.config["models"]:
        weights = model_record(name, plan.config["models"]).weights
        named[str(weights.local_file(Path(plan.config["weights_dir"])))] = False
    for own in plan.config.get("custom_calibrators", {}).values():
        named |= dict.fromkeys(own["sha256"], False)
    for path, searched in named.items():
        real = os.path.realpath(path)
        if f"{real}/".startswith(written) or (searched and results.is_relative_to(real)):
            raise InputError(
                f"`results_dir` ({plan.results}) overlaps the input {path}, and inputs are never "
                "written to. Set `results_dir` to a folder apart from it."
            )


def named_inputs(plan: Plan) -> Iterator[tuple[str, bool]]:
    """Yield each path of the data sets, studies and variants, and whether it is searched."""
    for settings in chain(*map(each_system, plan.config["datasets"].values())):
        for key in filter(settings.__contains__, PATH_KEYS):
            yield settings[key], key == "images" and settings["format"] != "table"
    for settings in [*plan.config["facial_hair"]["studies"].values(), *plan.variants.values()]:
        for key in ("beard_areas", *PATHS):
            if key in settings and not (settings.get("demo") and key in REQUIRED):
                yield settings[key], key in ("images", "consistency_images")


def tables(dataset: Dataset, breakdowns: Mapping[str, list[str]]) -> dict[str, bytes]:
    """Return the labels, further columns, listed pairs and breakdowns, by their files' names."""
    photos, labels = dataset.photos, dataset.labels()
    further = list(photos[0].columns) if photos else []
    columns = ((photo.path, *map(photo.columns.get, further)) for photo in photos)
    numbered = ((row, *own) for row, own in enumerate(zip(*breakdowns.values(), strict=True)))
    return {
        "labels.csv": _csv(list(labels), zip(*labels.values(), strict=True)),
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
    # A photo is known by its path among the labels, and by its file's stamp too in a list.
    for pattern, width in (f"{name}/inputs/labels.csv", 1), (f"{name}/inputs/photos/*.csv", 3):
        new = {content for file, content in unwritten.items() if fnmatch(file, pattern)}
        old = {file.read_bytes() for file in results.glob(pattern) if new}
        lost = {row for content in old - new for row in _rows(content, width) if row[-1]}
        if lost and lost.difference(*(_rows(content, width) for content in new - old)):
            return True
    return False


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


def _rows(content: bytes, width: int) -> list[tuple[str, ...]]:
    rows = csv.reader(io.StringIO(content.decode(errors="replace"), newline=""))
    return [tuple(row[:width]) for row in rows if row][1:]
