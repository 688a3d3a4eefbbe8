"""Classify the beard area of each face of one shard, unless it is known from an earlier run."""

from pathlib import Path
from typing import Any

import pandas as pd

from evenface.faces import recipes
from evenface.faces.columns import LANDMARKS
from evenface.faces.compute import choose_device
from evenface.faces.store import face_keys
from evenface.facial_hair.areas import PROBABILITIES
from evenface.facial_hair.scoring import score
from evenface.facial_hair.weights_file import load_classifier
from evenface.files import sha256
from evenface.steps import tables

BLOCK = 8192
KEPT = ["confidence", *PROBABILITIES]


def run(
    settings: dict[str, Any], landmarks: Path, weights: Path, store: Path, areas: Path, threads: int
) -> None:
    """Write the three areas' probabilities for each photo in which a face was found."""
    faces = pd.read_parquet(landmarks).query("status == 'ok'")
    faces["key"] = face_keys(faces, LANDMARKS)
    device = choose_device(settings["device"])
    kept = recipes.beard_store(store, sha256(weights))
    new = faces[~faces["key"].isin(kept.keep_only(set(faces["key"])))].drop_duplicates("key")
    classifier = load_classifier(weights, device)
    for start in range(0, len(new), BLOCK):
        part = new.iloc[start : start + BLOCK]
        found = score(classifier, part, threads=threads)
        kept.add([(part["key"].tolist(), {name: found[name].to_numpy() for name in KEPT})])
    chunks = [pd.DataFrame(rows, index=keys) for keys, rows in kept.chunks()]
    known = pd.concat(chunks) if chunks else pd.DataFrame(columns=KEPT, dtype=float)
    tables.write(faces[["path", "key"]].join(known, on="key").drop(columns="key"), areas)
