"""Classify the beard area of each face of one shard, unless it is known from an earlier run."""

from pathlib import Path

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
from evenface.workflow.jobs.facial_hair import ScoreBeards

BLOCK = 8192
KEPT = ["confidence", *PROBABILITIES]


def run(job: ScoreBeards) -> None:
    """Write the three areas' probabilities for each photo in which a face was found."""
    weights = job.trained or Path(job.given)
    faces = pd.read_parquet(job.landmarks).query("status == 'ok'")
    faces["key"] = face_keys(faces, LANDMARKS)
    device = choose_device(job.device)
    kept = recipes.beard_store(job.store, sha256(weights))
    new = faces[~faces["key"].isin(kept.keep_only(set(faces["key"])))].drop_duplicates("key")
    classifier = load_classifier(weights, device)
    for start in range(0, len(new), BLOCK):
        part = new.iloc[start : start + BLOCK]
        found = score(classifier, part, threads=job.threads)
        kept.add([(part["key"].tolist(), {name: found[name].to_numpy() for name in KEPT})])
    chunks = [pd.DataFrame(rows, index=keys) for keys, rows in kept.chunks()]
    known = pd.concat(chunks) if chunks else pd.DataFrame(columns=KEPT, dtype=float)
    tables.write(faces[["path", "key"]].join(known, on="key").drop(columns="key"), job.areas)
