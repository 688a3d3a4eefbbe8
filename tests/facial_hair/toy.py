"""A training set in FH37K's layout, in which each attribute lights one row of the photo."""

from dataclasses import replace

import numpy as np
import pandas as pd
from PIL import Image

from evenface.facial_hair import logic, settings
from evenface.facial_hair.attributes import HEADERS
from evenface.facial_hair.labels import SPLITS, read_labels

SIDE = 32


def write_toy_set(folder, sizes, doubt=0.0):
    """`doubt` is the noise on a row's brightness, as a share of what an attribute adds to it."""
    rng = np.random.default_rng(0)
    styles = rng.choice(logic.valid_sets(), 12, replace=False)
    labels = rng.choice(styles, sum(sizes))
    names = [f"{at:06}.png" for at in range(len(labels))]
    parts = np.repeat([0, 1, 2], sizes)
    for name, part, row in zip(names, parts, labels, strict=True):
        (folder / SPLITS[part]).mkdir(parents=True, exist_ok=True)
        pixels = rng.uniform(50, 90, (SIDE, SIDE))
        pixels[5:27] += 100 * rng.normal(row, doubt)[:, None]
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / SPLITS[part] / name)
    files = settings.training_files(folder)
    index = pd.Index(names, name="image_id")
    pd.DataFrame(labels.astype(int), index, list(HEADERS.values())).to_csv(files["annotations"])
    pd.DataFrame({"partition": parts}, index)[::-1].to_csv(files["partition"])
    tiny = {"backbone": "test_resnet", "pretrained": False, "size": SIDE, "framing": "arcface"}
    quick = {"loss": "bce", "epochs": 2, "batch_size": 24, "learning_rate": 0.01}
    return settings.variants(files | tiny | quick | {"schedule": "cosine"})["bce"]


def fit(variant, folder, **changes):
    from evenface.facial_hair.training import train

    variant = replace(variant, **changes)
    weights = folder / "weights.safetensors"
    photos = read_labels(variant)
    return weights, *train(variant, photos, weights, folder / "state", weights_dir=folder)
