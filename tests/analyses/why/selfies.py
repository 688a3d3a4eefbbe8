"""Simulated documents and selfies in which dark selfies fail, and all their pairs written out."""

import numpy as np
import pandas as pd

from tests.study import brute_force

QUICK = {"calibrators": [], "resamples": 100, "folds": 2, "target_fmr": [0.02]}
ROLES = {"column": "kind", "enrolment": "document", "probe": "selfie"}


def selfies(seed=0, dark=(0.5, 0.15), people=40, photos=5):
    """Return the table and the vectors. `dark` is the share of dark selfies in A and in B."""
    rng = np.random.default_rng(seed)
    person = np.arange(2 * people).repeat(photos)
    selfie = np.arange(len(person)) % photos > 0
    is_dark = selfie & (rng.random(len(person)) < np.where(person < people, *dark))
    table = pd.DataFrame(
        {
            "path": [f"{number:04}.jpg" for number in range(len(person))],
            "identity": [f"p{one}" for one in person],
            "group": np.where(person < people, "A", "B"),
            "kind": np.where(selfie, "selfie", "document"),
            "light": np.where(is_dark, "dark", "good"),
            "lux": np.where(is_dark, 0, 300) + rng.uniform(5, 100, len(person)).round(2),
            "tilt": rng.integers(-12, 13, len(person)),
        }
    )
    noise = rng.normal(size=(len(person), 24)) * np.where(is_dark, 1.7, 0.75)[:, None]
    vectors = rng.normal(size=(2 * people, 24))[person] + noise
    vectors[is_dark, 0] += 5  # dark photos look alike
    return table, vectors


def written_out(table, vectors, roles=False):
    """Return every pair with both photos' columns, as `_a` and `_b`. `_b` is the selfie's."""
    pairs = brute_force.all_pairs(table, vectors).astype({"group": str})
    if roles:
        selfie = (table["kind"] == "selfie").to_numpy()
        pairs = pairs[selfie[pairs["a"]] != selfie[pairs["b"]]].reset_index(drop=True)
        turned = selfie[pairs["a"]]
        pairs.loc[turned, ["a", "b"]] = pairs.loc[turned, ["b", "a"]].to_numpy()
    for side in "ab":
        own = table.drop(columns="group").iloc[pairs[side]].reset_index(drop=True)
        pairs = pairs.join(own.add_suffix(f"_{side}"))
    return pairs.drop(columns=["a", "b"])
