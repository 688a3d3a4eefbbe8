"""Find the face in each photo of one shard, and measure its conditions."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from evenface.faces import recipes
from evenface.faces.compute import choose_device_if_driver
from evenface.faces.conditions_table import Measured, conditions_table
from evenface.faces.detect import Finder, load_finder, take_ready_crops
from evenface.faces.landmarks import add_digests, landmark_table, vet_released
from evenface.faces.records import DETECTORS, ON_CPU, Detector
from evenface.util.files import stamp
from evenface.workflow.steps import networks, stores, tables
from evenface.workflow.steps.networks import Network

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Detect(Network):
    """The inputs, outputs and params of its rule."""

    photos: Path
    made: Path | None
    receipt: Path | None
    landmarks: Path
    conditions: Path
    store: Path
    conditions_store: Path
    device: str
    crop_template: str
    face: str
    threads: int = 1


def run(job: Detect) -> None:
    """Write a row for every photo. `made` is their folder, if a job made them."""
    listed = tables.read_csv(job.photos)
    if job.made is not None:
        listed["file"] = [str(job.made / path) for path in listed["path"]]
        listed["stamp"] = listed["file"].map(stamp)
    device = "cpu"
    if job.name not in ON_CPU:
        device = choose_device_if_driver(job.device)
    log.info("Detector: %s, on %s.", job.name, device)

    def load() -> Finder:
        if job.receipt is None:
            return partial(take_ready_crops, job.crop_template)
        with networks.verified_weights(job, job.receipt) as weights:
            return load_finder(DETECTORS[job.name], weights, device, job.face)

    record = recipes.run_record(job.name, networks.checksum(job.receipt), device)
    stores.inherit(job.store)
    listed = add_digests(listed, job.store / "digests.parquet", job.threads)
    sure = DETECTORS.get(job.name, Detector).sure_confidence
    vet = partial(vet_released, listed, sure, job.threads)
    kept = recipes.landmark_store(job.store, record, job.crop_template, vet)
    cv2.setNumThreads(1)  # its own pool would take cores that the job was not given
    measured = Measured()
    table = landmark_table(listed, kept, load, job.threads, measured.add, job.face)
    stores.keep_only(table, job.store)
    kept = recipes.conditions_store(job.conditions_store)
    tables.write(conditions_table(table, kept, job.threads, measured), job.conditions)
    table.attrs["detector"] = record
    tables.write(table, job.landmarks)
