"""Simulated people whose "photos" are files that hold their vectors, and systems that read them."""

from pathlib import Path

import numpy as np
import pandas as pd

SOURCE = """
import json, os
from helper import vector

def note(*paths):
    with open("calls.log", "a") as log:
        print(*paths, file=log)

def embed(path):
    note(path)
    return None if path.endswith("3/0.jpg") else vector(path)

def compare(a, b):
    note(a, b)
    print("token", os.environ.get("VENDOR_TOKEN"))
    if a.endswith("3/0.jpg") or b.endswith("3/0.jpg"):
        return -1
    return 100 * sum((x - y) ** 2 for x, y in zip(vector(a), vector(b)))
"""
HELPER = """
import json

def vector(path):
    with open(path) as photo:
        return json.load(photo)
"""


def simulate(people=(("large", 60), ("small", 14)), photos=4, seed=0):
    """Return a table, and unit vectors by path. The last group's faces are more alike."""
    rng, rows, vectors = np.random.default_rng(seed), [], {}
    for index, (group, count) in enumerate(people):
        centre = rng.normal(size=16) * 0.6 * index
        for person in range(count):
            face = centre + rng.normal(size=16)
            for shot in range(photos):
                path = f"{group}{person}/{shot}.jpg"
                rows.append((path, f"{group}{person}", group, "abc"[person % 3], "ep"[shot > 0]))
                vector = face + rng.normal(size=16) * 0.8
                vectors[path] = (vector / np.linalg.norm(vector)).astype(np.float32)
    return pd.DataFrame(rows, columns=["path", "identity", "group", "site", "kind"]), vectors


def write_photos(folder, vectors):
    for path, vector in vectors.items():
        (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(str(vector.tolist()))


def write_vendor(folder):
    (Path(folder) / "sdk").mkdir()
    Path(folder, "sdk", "vendor.py").write_text(SOURCE)
    Path(folder, "sdk", "helper.py").write_text(HELPER)
