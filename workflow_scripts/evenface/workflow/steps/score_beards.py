"""Classify the beard area of each face of one shard, unless it is known from an earlier run."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.faces import recipes
from evenface.faces.columns import LANDMARKS
from evenface.faces.compute import choose_device
from evenface.faces.store import face_keys
from evenface.facial_hair.areas import PROBABILITIES
from evenface.facial_hair.scoring import score
from evenface.facial_hair.weights_file import load_classifier
from evenface.util.files import sha256, unchanged
from evenface.workflow.steps import tables

BLOCK = 8192
KEPT = ["confidence", *PROBABILITIES]


@dataclass(kw_only=True)
class ScoreBeards:
    """The inputs, outputs and params of its rule."""

    landmarks: Path
    trained: Path | None
    areas: Path
    store: Path
    given: str | None
    device: str
    threads: int = 1


def run(job: ScoreBeards) -> None:
    """Write the three areas' probabilities for each photo in which a face was found."""
    weights = job.trained or Path(str(job.given))
    faces = pd.read_parquet(job.landmarks).query("status == 'ok'")
    faces["key"] = face_keys(faces, LANDMARKS)
    device = choose_device(job.device)
    with unchanged([weights]):
        checksum, classifier = sha256(weights), load_classifier(weights, device)
    kept = recipes.beard_store(job.store, checksum)
    new = faces[~faces["key"].isin(kept.keep_only(set(faces["key"])))].drop_duplicates("key")
    for start in range(0, len(new), BLOCK):
        part = new.iloc[start : start + BLOCK]
        found = score(classifier, part, threads=job.threads)
        kept.add([(part["key"].tolist(), {name: found[name].to_numpy() for name in KEPT})])
    chunks = [pd.DataFrame(rows, index=keys) for keys, rows in kept.chunks()]
    known = pd.concat(chunks) if chunks else pd.DataFrame(columns=KEPT, dtype=float)
    tables.write(faces[["path", "key"]].join(known, on="key").drop(columns="key"), job.areas)
