"""Embedding pairs of photos exactly as a saved calibrator's study did."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.errors import InputError
from evenface.faces.compute import choose_device_if_driver
from evenface.faces.conditions_table import conditions_table
from evenface.faces.detect import Finder, load_finder, take_ready_crops
from evenface.faces.embed import Embedder
from evenface.faces.landmarks import add_digests, landmark_table
from evenface.faces.onnx_runtime import device_for
from evenface.faces.records import DETECTORS, EARLIER_FACE_RULE, MODELS, Detector, Model, Weights
from evenface.faces.store import Store
from evenface.faces.user_models import MODULES
from evenface.faces.vectors import vectors_of
from evenface.faces.weights import locate
from evenface.util.files import sha256, stamp


def measure_pairs(
    record: Mapping[str, Any],
    first: Sequence[str],
    second: Sequence[str],
    conditions: Sequence[str],
    images: Path,
    weights: Path | None,
    weights_dir: Path,
    device: str,
) -> tuple[list[str], list[np.ndarray], list[pd.DataFrame]]:
    """Return each pair's status and, of the `ok` pairs, both sides' vectors and conditions."""
    if "detector" not in record:
        raise InputError(
            "This calibrator was fitted on your own embeddings or scores, so evenface cannot read "
            "photos for it. Give --pairs with a column `score`, or use evenface.load_calibrator."
        )
    model, file = _model(record, weights, weights_dir)
    device_of = partial(device_for, torch_device=choose_device_if_driver(device), wanted=device)
    threads = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    photos = pd.DataFrame({"path": list(dict.fromkeys([*first, *second]))})
    photos["file"] = [str(images / path) for path in photos["path"]]
    photos["stamp"] = photos["file"].map(stamp)
    rule = record.get("face", EARLIER_FACE_RULE)
    finder = partial(_finder, record, rule, weights_dir, device_of)
    with tempfile.TemporaryDirectory() as scratch:
        photos = add_digests(photos, Path(scratch, "digests.parquet"), threads)
        faces = landmark_table(
            photos, Store(Path(scratch, "faces"), None), finder, threads, rule=rule
        )
        measured = faces[["path"]]
        if conditions:
            measured = conditions_table(faces, Store(Path(scratch, "conditions"), None), threads)
        with_face = faces[faces["status"] == "ok"]
        bfloat16 = record.get("precision") == "bfloat16"
        embedder = partial(Embedder, model, file, device_of(model), bfloat16)
        vectors = {
            with_face["path"].iloc[row]: vector
            for block in vectors_of(
                with_face, Store(Path(scratch, "vectors"), None), embedder, threads
            )
            for row, vector in zip(*block, strict=True)
        }
    status = dict(zip(faces["path"], faces["status"], strict=True))
    pairs = list(zip(first, second, strict=True))
    statuses = [status[b] if status[a] == "ok" else status[a] for a, b in pairs]
    usable = [pair for pair, outcome in zip(pairs, statuses, strict=True) if outcome == "ok"]
    sides = [[pair[side] for pair in usable] for side in (0, 1)]
    return (
        statuses,
        [np.array([vectors[path] for path in side]) for side in sides],
        [measured.set_index("path").loc[side, list(conditions)] for side in sides],
    )


def _model(record: Mapping[str, Any], given: Path | None, weights_dir: Path) -> tuple[Model, Path]:
    """A calibrator's file may come from anyone, so no address or path in it is followed."""
    if record["name"] in MODELS:
        model = MODELS[record["name"]]
        file = given or locate(model.weights, weights_dir)
    elif given is None or record["module"] not in MODULES.values():
        raise InputError(f"'{record['name']}' is your own model. Give its file with --weights.")
    else:
        recorded = {
            field.name: record[field.name] for field in fields(Model) if field.name in record
        }
        model, file = Model(**{**recorded, "weights": Weights(str(given), path=str(given))}), given
    if sha256(file) != record["weights_sha256"]:
        raise InputError(
            f"{file} is not the file that this calibrator was fitted for, whose SHA-256 is "
            f"{record['weights_sha256']}. Use that one, or run the study again."
        )
    return model, file


def _finder(
    record: Mapping[str, Any], rule: str, weights_dir: Path, device_of: Callable[[Detector], str]
) -> Finder:
    if record["detector"] not in DETECTORS:
        return partial(take_ready_crops, record["crop_template"])
    detector = DETECTORS[record["detector"]]
    weights = locate(detector.weights, weights_dir) if detector.weights else None
    return load_finder(detector, weights, device_of(detector), rule)
