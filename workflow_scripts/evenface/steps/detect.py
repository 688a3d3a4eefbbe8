"""Find the face in each photo of one shard."""

import ctypes
import logging
from functools import partial
from pathlib import Path
from typing import Any

from evenface.faces import recipes
from evenface.faces.compute import choose_device
from evenface.faces.detect import Finder, load_finder, take_ready_crops
from evenface.faces.landmarks import add_digests, landmark_table
from evenface.faces.records import DETECTORS
from evenface.files import stamp
from evenface.steps import networks, stores, tables

log = logging.getLogger(__name__)


def run(
    settings: dict[str, Any],
    photos: Path,
    made: Path | None,
    receipt: Path | None,
    store: Path,
    landmarks: Path,
    threads: int,
) -> None:
    """Write a row for every photo. `made` is their folder, if a job made them."""
    listed = tables.read_csv(photos)
    if made is not None:
        listed["file"] = [str(made / path) for path in listed["path"]]
        listed["stamp"] = listed["file"].map(stamp)
    device = _device(settings["device"]) if receipt else "cpu"
    log.info("Detector: %s, on %s.", settings["name"], device)

    def load() -> Finder:
        if receipt is None:
            return partial(take_ready_crops, settings["crop_template"])
        weights = networks.vouched_file(settings, receipt)
        return load_finder(DETECTORS[settings["name"]], weights, device)

    record = recipes.run_record(settings["name"], networks.checksum(receipt), device)
    stores.inherit(store)
    kept = recipes.landmark_store(store, record, settings["crop_template"])
    listed = add_digests(listed, store / "digests.parquet", threads)
    table = landmark_table(listed, kept, load, threads)
    stores.keep_only(table, store)
    table.attrs["detector"] = record
    tables.write(table, landmarks)


def _device(wanted: str) -> str:
    """With no GPU driver, spare the import of torch: it is most of what a re-run would cost."""
    if wanted == "auto" and not Path("/dev/kfd").exists():  # AMD's, which torch also calls cuda
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            return "cpu"
    return choose_device(wanted)
