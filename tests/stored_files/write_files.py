"""Write one of each stored format from simulated data, beside the values that it gives.

The release runs this, so it uses the released interface alone. The `small` files are committed.
The `networks` hold trained weights, and are written when the tests run.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import evenface
from evenface.calibrators import storage
from evenface.calibrators.catalogue import CALIBRATORS, create
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.faces.embeddings_file import write_embeddings
from evenface.faces.store import Store

MODEL = {"name": "ghostfacenet", "size": 112, "channels": "rgb", "mean": [127.5, 127.5, 127.5]}
RECIPE = {"name": "simulated", "size": 8}
TARGETS = [0.2, 0.001]
WITH_NETWORKS = ("ac_mlp", "frappe", "ftc", "agenda", "pass")
SHORT = {"width": 16, "identity_epochs": 2, "discriminator_epochs": 1, "rounds": 1}
SETTINGS = {
    "faircal": {"clusters": 3},
    "fsn": {"clusters": 3},
    "ac_mlp": {"min_steps": 30, "epochs": 1},
    "frappe": {"steps": 10, "batch_size": 64},
    "ftc": {"epochs": 1},
    "agenda": SHORT,
    "pass": SHORT,
}


def faces(seed=0):
    """Return four vectors of each of 60 people in two groups, and a table of them."""
    rng = np.random.RandomState(seed)  # whose stream numpy never changes
    person = np.arange(240) // 4
    vectors = rng.normal(size=(60, 8))[person] + rng.normal(0, 0.6, (240, 8))
    vectors[:, 0] += 2 * (person % 2)
    table = {
        "path": [f"é {at:03d}.jpg" for at in range(240)],
        "identity": [f"{seed}{at:02d}" for at in person],
        "group": np.array(["Asian male", "White male"])[person % 2],
    }
    return vectors.astype(np.float32), pd.DataFrame(table)


def study(seed=0):
    """Return pairs within two folds, their labels and their folds."""
    vectors, table = faces(seed)
    norms = np.linalg.norm(vectors, axis=1)
    unit, (a, b) = vectors / norms[:, None], np.triu_indices(240, 1)
    kept = (a // 120 == b // 120) & ((a // 4 == b // 4) | ((a + 3 * b) % 17 == 0))
    a, b = a[kept], b[kept]
    labels = {
        f"{name}_{side}": table[name].to_numpy(str)[rows]
        for name in ("group", "identity")
        for side, rows in (("a", a), ("b", b))
    }
    pairs = Pairs(cosines(unit, a, b), embeddings=unit, norms=norms, a=a, b=b, **labels)
    return pairs, a // 4 == b // 4, a // 120 + 1


def answers(file):
    """Return all that a shipped calibrator says of itself, and of 40 pairs of new people."""
    vectors, table = faces(seed=1)
    a, b, groups = vectors[:40], vectors[2:42], table["group"].to_numpy(str)
    groups = groups[:40], groups[2:42]
    saved, fitted = evenface.load_calibrator(file, model=MODEL), storage.load(file)
    found = {
        "facts": repr([saved.name, saved.dimensions, saved.confidence, saved.caveats]),
        "model": repr([saved.model[key] for key in MODEL]),
        "study_prior": saved.study_prior,
        "withheld": saved.thresholds[TARGETS[1]].withheld_because,
        "logits": saved.logits(a, b, groups=groups),
        "probabilities": saved.predict_proba(a, b, groups=groups, norms=None, prior=0.01),
        "decisions": saved.decide(a, b, fmr=TARGETS[0], groups=groups, norms=None),
    }
    for field in ("logit", "held_out_fmr", "held_out_fnmr", "impostors", "effective_impostors"):
        found[field] = getattr(saved.thresholds[TARGETS[0]], field)
    if not CALIBRATORS[saved.name].needs_embeddings:
        scores = np.linspace(-0.9, 0.9, 40)
        found["of_scores"] = saved.predict_scores(scores, groups=groups, prior=0.3)
        found["decided_scores"] = saved.decide_scores(scores, fmr=TARGETS[0], groups=groups)
    found |= {f"note {key}": value for key, value in fitted.notes().items()}
    return found | {f"setting {key}": value for key, value in fitted.settings.items()}


def write_calibrator(name, folder):
    """Ship a calibrator, and return its file. Only the release has this `ship`."""
    from evenface.calibrators.shipping import ship

    pairs, same, fold = study()
    fits = [
        create(name, SETTINGS.get(name)).fit(pairs.subset(fold != k), same[fold != k])
        for k in (1, 2)
    ]
    logits, file = np.stack([fit.logits(pairs) for fit in fits]), folder / f"{name}.safetensors"
    fresh = create(name, SETTINGS.get(name))
    ship(fresh, pairs, same, fold, logits, file, model=MODEL, target_fmr=TARGETS)
    return file


def write_calibrators(names, folder):
    values = {name: answers(write_calibrator(name, folder)) for name in names}
    flat = {f"{name}:{key}": value for name in names for key, value in values[name].items()}
    np.savez_compressed(folder / "answers.npz", **flat)


def calibrators(folder):
    write_calibrators([name for name in CALIBRATORS if name not in WITH_NETWORKS], folder)


def small(folder):
    calibrators(folder)
    vectors, table = (part[:20] for part in faces())
    blocks = [(np.arange(20), vectors)]
    write_embeddings(folder / "embeddings.h5", table["path"].tolist(), blocks, MODEL)
    store = Store(folder / "store", RECIPE)
    store.add([([str(at) for at in range(20)], {"vector": vectors})])
    next(store.folder.iterdir()).rename(store.folder / f"{0:032x}.npz")


def networks(folder):
    from evenface.facial_hair.checkpoint import Checkpoint
    from evenface.facial_hair.weights_file import load_classifier
    from tests.facial_hair.toy import fit, write_toy_set

    write_calibrators(WITH_NETWORKS, folder)
    variant = write_toy_set(folder / "toy", (12, 4, 4))
    weights, history, _ = fit(variant, folder / "whole")
    history.to_csv(folder / "history.csv", index=False)
    np.save(folder / "logits.npy", load_classifier(weights, "cpu").logits(pixels()))

    save = Checkpoint.save

    def save_and_stop(self, progress):
        save(self, progress)
        sys.exit()

    Checkpoint.save = save_and_stop
    fit(variant, folder / "stopped")


def pixels():
    return np.random.RandomState(0).randint(0, 256, (4, 32, 32, 3), np.uint8)


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(exist_ok=True)
    {"calibrators": calibrators, "small": small, "networks": networks}[sys.argv[1]](
        Path(sys.argv[2])
    )
