"""How often `level` finds that groups differ: the real ones, and groups dealt out at random.

python -m benchmarks.real_data.random_groups TABLE MODEL.npy ...
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_data.calibrators import TARGETS, read
from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs
from evenface.calibrators.methods.level import Sample, fmrs_differ


def share_levelled(
    photos: pd.DataFrame, vectors: np.ndarray, share: float, studies: int, shuffled: bool
) -> float:
    """Return the share of studies that differ, each on a random `share` of the people."""
    person = pd.factorize(photos["identity"])[0]
    group_of_person = photos.groupby(person)["group"].first().to_numpy()
    differing = 0
    for seed in range(studies):
        rng = np.random.default_rng(seed)
        group = (rng.permutation(group_of_person) if shuffled else group_of_person)[person]
        rows = np.flatnonzero((rng.random(len(group_of_person)) < share)[person])
        labels = {f"group_{side}": group[rows] for side in "ab"}
        labels |= {f"identity_{side}": person[rows] for side in "ab"}
        faces = Pairs(np.ones(len(rows)), embeddings=vectors, a=rows, b=rows, **labels)
        differing += fmrs_differ(Sample(faces, rng, **create("level").settings).groups(), TARGETS)
    return differing / studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV with path, identity and group")
    parser.add_argument("embeddings", type=Path, nargs="+", help="in the table's order")
    parser.add_argument("--studies", type=int, default=400)
    asked = parser.parse_args()
    print("| Model | Share of the people | Random groups | Real groups |\n|---|---|---|---|")
    for file in asked.embeddings:
        photos, embeddings = read(pd.read_csv(asked.table, dtype=str), file)
        for share in 0.75, 0.25:
            random = share_levelled(photos, embeddings.vectors, share, asked.studies, True)
            real = share_levelled(photos, embeddings.vectors, share, asked.studies // 10, False)
            print(f"| `{file.stem}` | {share:.0%} | {random:.1%} | {real:.0%} |", flush=True)


if __name__ == "__main__":
    main()
