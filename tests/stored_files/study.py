"""A small simulated study that takes each of the release's ways to count errors."""

import json

import numpy as np
import pandas as pd
from safetensors import safe_open

from tests.end_to_end.runs import EMBEDDINGS, ROOT, read, snakemake

GROUPS = ["north", "south", "west"]
CONFIG = {
    "calibrators": [],
    "target_fmr": [0.01, 0.1],
    "resamples": 100,
    "datasets": {
        "every": EMBEDDINGS
        | {
            "folds": 2,
            "calibrators": ["ac_linear"],
            "evaluation_impostors": "all",
            "impostors": "any",
            "report_by": ["glasses", "age", ["glasses", "group"]],
            "bins": {"age": [40]},
            "thresholds": [0.6],
        },
        "drawn": EMBEDDINGS | {"folds": 3, "evaluation_impostors": 500},
        "balanced": EMBEDDINGS | {"folds": 3, "evaluation_impostors": "balanced"},
        "vendor": {
            "format": "scores",
            "pairs": "distances.csv",
            "calibrators": ["beta"],
            "higher_is_same": False,
            "failed_scores": [-1],
            "thresholds": [40],
            "match_rule": "<=",
        },
    },
    "facial_hair": {
        "studies": {
            "men": {
                "dataset": "every",
                "reference_group": "north",
                "fmr": 0.05,
                "beard_areas": "areas.csv",
            }
        }
    },
}
AUDIT = ["operating_points", "gaps", "worst_errors", "error_identities", "label_errors"]
TABLES = [
    *(f"{name}/{table}.csv" for name in CONFIG["datasets"] for table in ("pairs", "pair_counts")),
    *(f"{name}/external/{table}.csv" for name in CONFIG["datasets"] for table in AUDIT),
    *(f"{name}/external/metrics.csv" for name in ("every", "vendor")),
    *(f"every/{table}.csv" for table in ("faces", "beard_areas")),
    *(f"every/external/{t}.csv" for t in ("fmr_matrix", "without_label_errors", "beard_fmr")),
]
CALIBRATORS = [
    "every/external/calibrators/ac_linear.safetensors",
    "vendor/external/calibrators/beta.safetensors",
]


def write_inputs(folder):
    """Simulate 72 people with 2 to 6 photos, of whom two are one person."""
    rng = np.random.RandomState(0)  # whose stream numpy never changes
    person = np.repeat(np.arange(72), rng.randint(2, 7, 72))
    faces = rng.normal(size=(72, 16))
    faces[:, 0] += 1.2 * (np.arange(72) % 3)
    faces[3] = faces[0]
    noise = rng.normal(size=(len(person), 16)) * np.where(person < 4, 0.3, 0.7)[:, None]
    vectors = faces[person] + noise
    np.save(folder / "vectors.npy", vectors.astype(np.float32))
    people = pd.DataFrame(
        {
            "path": [f"{at:03d}.jpg" for at in range(len(person))],
            "identity": [f"p{at}" for at in person],
            "group": np.array(GROUPS)[person % 3],
            "glasses": rng.choice(["yes", "no", ""], len(person), p=[0.4, 0.55, 0.05]),
            "age": rng.randint(20, 60, 72)[person],
        }
    )
    people.to_csv(folder / "people.csv", index=False)
    people[["path"]].assign(
        beard_area=rng.choice(["CS", "CA", "S2S", ""], len(person), p=[0.4, 0.25, 0.3, 0.05]),
        confidence=rng.choice([0.5, 0.9, 1], len(person), p=[0.1, 0.45, 0.45]),
    ).to_csv(folder / "areas.csv", index=False)

    a, b = np.triu_indices(len(person), 1)
    same, alike = person[a] == person[b], person[a] % 6 == person[b] % 6
    listed = same | (alike & (rng.rand(len(same)) < 0.15))
    a, b = a[listed], b[listed]
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    distances = np.round(100 * (1 - np.sum(unit[a] * unit[b], axis=1)))  # whole, so that many tie
    pd.DataFrame(
        {
            "identity_a": people["identity"].to_numpy()[a],
            "identity_b": people["identity"].to_numpy()[b],
            "group": people["group"].to_numpy()[a],
            "same": (person[a] == person[b]).astype(int),
            "fold": person[a] % 2 + 1,
            "score": np.where(rng.rand(len(a)) < 0.02, -1, distances),
        }
    ).to_csv(folder / "distances.csv", index=False)


def run(folder, root=ROOT, **keys):
    """Run the study as far as its tables, with further keys for each data set. Return `results`."""
    write_inputs(folder)
    config = CONFIG | {"datasets": {name: its | keys for name, its in CONFIG["datasets"].items()}}
    snakemake(folder, config, *(f"results/{name}" for name in TABLES + CALIBRATORS), root=root)
    return folder / "results"


def tables(results):
    """Return each table by its name, and the calibrators' thresholds as one more."""
    thresholds = [
        {"file": name, **row}
        for name in CALIBRATORS
        for row in json.loads(safe_open(results / name, "np").metadata()["study"])["thresholds"]
    ]
    pd.DataFrame(thresholds).to_csv(results / "saved_thresholds.csv", index=False)
    return {name: read(results / name) for name in [*TABLES, "saved_thresholds.csv"]}
