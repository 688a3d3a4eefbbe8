"""Cache keys of the stores. A key, or recipe, is a network's record, weights and a version.

Release 0.1.0 also keyed its stores on the device, the libraries and a digest of its source. Such a
store is reused if its folder's name is the hash of the same record and weights.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from importlib.metadata import distributions
from itertools import chain, product
from pathlib import Path
from typing import Any

from evenface.errors import InputError
from evenface.faces.embeddings_file import read_model
from evenface.faces.records import DETECTORS
from evenface.faces.store import Store, folder_name
from evenface.util.files import write_if_changed
from evenface.util.version import __version__

Record = Mapping[str, Any]

VERSIONS = {"landmarks": 3, "vectors": 1, "beards": 1, "conditions": 1}
"""Raise one when a change to the code alters what is stored. `test_known_values.py` notices."""

NOT_IN_KEY = ("device", "libraries", "source", "weights", "licence", "trained_on", "overlaps")
"""Fields that change a result by rounding at most. `weights` only says where the file comes from,
and `weights_sha256` is in the key."""

LIBRARIES = (
    *("torch", "onnxruntime", "numba", "llvmlite", "pillow", "opencv"),
    *("retina-face", "deepface", "facenet", "timm"),
)
RELEASED_NUMBA = {"numba": "0.68.0", "llvmlite": "0.50.0"}
"""What release 0.1.0's conda environment held, and so its keys, besides today's libraries."""

RELEASED_SOURCES = {
    "landmarks": "c3f23c788054fb3f 5ec5e8309319b838 2aba9b522dedc847 54b32b8a933261a9",
    "vectors": "20abcebed9d41658 4fd2a1092fdc44be 902fdc8bc54e4441 f5acaf08661a5c59 "
    "21ae1dc969e6c200 d1512074d566918c",
    "beards": "e0ee9d2dbd482ec6",
}
"""The digests of release 0.1.0's source, one for each module of detectors or networks."""

TAKE_OVER_RELEASED = {"landmarks": 3, "vectors": 1, "beards": 1}
"""The highest `VERSIONS` at which the rows of earlier releases are still valid. The landmarks of
release 0.1.0 are first checked by `landmarks.vet_released`."""

RELEASED_RECORDS = Path("store", "released.json")


def run_record(name: str, weights_sha256: str | None, device: str) -> dict[str, Any]:
    """Return what the results say of a network's run."""
    return {
        "name": name,
        "weights_sha256": weights_sha256,
        "device": device,
        "source": f"evenface {__version__}",
        "libraries": _libraries(),
    }


@cache
def _libraries() -> dict[str, str]:
    installed = {(package.name or "").lower(): package for package in distributions()}
    names = (name for name in sorted(installed) if name.startswith(LIBRARIES))
    return {name: installed[name].version for name in names}


def landmark_store(
    folder: Path,
    record: Record,
    crop_template: str | None,
    vet: Callable[[Store], None] | None = None,
) -> Store:
    """Open `<dataset>/store/<shard>` for a detector's run.

    `vet` checks the rows of release 0.1.0. Those of version 2 are taken over as they are.
    """
    dataset, detector = folder.parents[1], DETECTORS.get(record["name"])
    _keep_released_records(dataset)
    settings = asdict(detector) if detector else {"crop_template": crop_template}
    released = ([old, crop_template] for old in _released_recipes("landmarks", record, dataset))
    recipe = partial(_recipe, "landmarks", {**settings, **record})
    version_2 = [recipe(2)] if VERSIONS["landmarks"] <= TAKE_OVER_RELEASED["landmarks"] else []
    if any((folder / folder_name(earlier)).is_dir() for earlier in version_2):
        vet = None
    return Store(folder, recipe(), chain(version_2, released), vet)


def vector_store(folder: Path, record: Record) -> Store:
    """Open `<dataset>/<model>/store/<shard>` for a model's record, joined to that of its run."""
    earlier = _released_recipes("vectors", record, folder.parents[2])
    return Store(folder, _recipe("vectors", record), earlier)


def beard_store(folder: Path, weights_sha256: str) -> Store:
    """Open `<dataset>/store/beards/<study>/<shard>`. A classifier's file holds its record."""
    record = run_record(weights_sha256, None, "cpu")
    earlier = _released_recipes("beards", record, folder.parents[3])
    return Store(folder, _recipe("beards", record), earlier)


def conditions_store(folder: Path) -> Store:
    """Open `<dataset>/store/conditions/<shard>`."""
    return Store(folder, _recipe("conditions", {}))


def _recipe(kind: str, record: Record, version: int | None = None) -> str:
    """Unset fields are left out, so that a record can gain an optional one."""
    key = {name: value for name, value in record.items() if value is not None}
    key = {name: value for name, value in key.items() if name not in NOT_IN_KEY}
    return json.dumps([version or VERSIONS[kind], key], sort_keys=True)


def _keep_released_records(dataset: Path) -> None:
    """Copy the records that release 0.1.0 left in `embeddings.h5`, before a job replaces those.

    They name the libraries of that time, which may have been upgraded since.
    """
    records = _released_records(dataset)
    for file in sorted(dataset.glob("*/embeddings.h5")):
        with suppress(OSError, InputError):  # a damaged one is about to be written again
            record = read_model(file)
            released = record.get("source") in RELEASED_SOURCES["vectors"].split()
            if released and record not in records:
                records.append(record)
    if records:
        write_if_changed(dataset / RELEASED_RECORDS, json.dumps(records))


def _released_records(dataset: Path) -> list[Record]:
    file = dataset / RELEASED_RECORDS
    return json.loads(file.read_bytes()) if file.exists() else []


def _released_recipes(kind: str, record: Record, dataset: Path) -> Iterator[object]:
    """Yield each recipe under which release 0.1.0 may have stored the results of this record."""
    if VERSIONS[kind] > TAKE_OVER_RELEASED[kind]:
        return
    recorded = _released_records(dataset)
    alike = [record, *(old for old in recorded if _recipe(kind, old) == _recipe(kind, record))]
    if "weights" in record:  # it knew fewer addresses and checksums
        urls = [url for url in record["weights"]["urls"] if "/model-zoo/" not in url]
        for checksum in record["weights"]["sha256"], None:
            weights = {**record["weights"], "urls": urls, "sha256": checksum}
            alike.append({**record, "weights": weights})
    installed = [record["libraries"], record["libraries"] | RELEASED_NUMBA]
    for same, libraries, device, source in product(
        alike,
        [*installed, *(old["libraries"] for old in recorded)],
        ("cpu", "cuda"),
        RELEASED_SOURCES[kind].split(),
    ):
        yield {**same, "device": device, "source": source, "libraries": libraries}
