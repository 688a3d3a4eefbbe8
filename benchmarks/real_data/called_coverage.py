"""Whether a sample's intervals cover the all-pairs rates.

python -m benchmarks.real_data.called_coverage LFW

The vendor is the cosine of LFW's stored embeddings. Each seed draws the pairs that `compare` would
be asked for, and counts them as an audit does. The truth is counted on every pair, by numpy alone.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from evenface.callers.sampling import PossiblePairs, numbers_of
from evenface.stats.breakdowns import GROUP
from evenface.stats.rate_tables import operating_points
from evenface.study.settings import Counting
from evenface.study.study import Study
from evenface.util.names import RAW

TARGETS = [0.001, 0.01]


def all_pairs_rates(photos: pd.DataFrame, vectors: np.ndarray) -> tuple[list[float], pd.DataFrame]:
    """Return the threshold for each target, with groups weighed by people, and the rates there."""
    scores, people = {}, photos.groupby("group")["identity"].nunique()
    for group, rows in photos.groupby("group").indices.items():
        person = pd.factorize(photos["identity"].iloc[rows])[0]
        above = np.triu(np.ones((len(rows),) * 2, bool), 1)
        cosines, same = vectors[rows] @ vectors[rows].T, person[:, None] == person
        scores[group] = np.sort(cosines[above & ~same]), cosines[above & same]

    def fmrs(threshold: float) -> pd.Series:
        shares = {
            g: 1 - s.searchsorted(threshold, "right") / len(s) for g, (s, _) in scores.items()
        }
        return pd.Series(shares)

    thresholds, rates = [], []
    for target in TARGETS:
        low, high = -1.0, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            too_many = fmrs(middle) @ people / people.sum() > target
            low, high = (middle, high) if too_many else (low, middle)
        fnmrs = {group: (genuine <= high).mean() for group, (_, genuine) in scores.items()}
        thresholds.append(high)
        rates.append(pd.DataFrame({"fmr": fmrs(high), "fnmr": fnmrs}))
    return thresholds, pd.concat(rates, keys=TARGETS)


def sample_rates(
    photos: pd.DataFrame, vectors: np.ndarray, thresholds: list[float], calls: int, seed: int
) -> pd.DataFrame:
    """Return a sample's operating points: at the thresholds, and at its own for the targets."""
    labels = {name: photos[name].tolist() for name in ("identity", "group")}
    a, b, weight = PossiblePairs(labels, False).sample(numbers_of(photos["path"], seed), calls)
    first, second = (photos.iloc[side].reset_index(drop=True) for side in (a, b))
    listed = first.add_suffix("_a").join(second.add_suffix("_b"))
    listed = listed.assign(group=first["group"], same=first["identity"] == second["identity"])
    listed = listed.assign(score=np.einsum("ij,ij->i", vectors[a], vectors[b]), weight=weight)
    counting = Counting(TARGETS, population="people", thresholds=thresholds)
    points = operating_points(
        Study(listed, counting=counting, photos=photos).counter(RAW).count(), GROUP
    )
    given = points["target_fmr"].isna()
    target = points["target_fmr"].fillna(
        points["threshold"].map(dict(zip(thresholds, TARGETS, strict=True)))
    )
    return points.assign(target=target, at=np.where(given, "given threshold", "target"))


def coverage(photos: pd.DataFrame, vectors: np.ndarray, calls: int, seeds: int) -> pd.DataFrame:
    """Return the seeds whose interval covers, and the mean estimate over the truth."""
    thresholds, truth = all_pairs_rates(photos, vectors)
    points = pd.concat(sample_rates(photos, vectors, thresholds, calls, k) for k in range(seeds))
    points = points.join(truth.add_prefix("true_"), on=["target", "group"], how="inner")
    columns = {}
    for rate in "fmr", "fnmr":
        true = points[f"true_{rate}"]
        columns[f"{rate} covered"] = true.between(points[f"{rate}_low"], points[f"{rate}_high"])
        columns[f"{rate} over truth"] = points[rate] / true / seeds
    return points.assign(**columns).groupby(["at", "target", "group"])[[*columns]].sum().round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="the folder of demographic.csv and embeddings/")
    parser.add_argument("--calls", type=int, default=30_000)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--model", default="*", help="the stem of one file of embeddings")
    asked = parser.parse_args()
    photos = pd.read_csv(asked.lfw / "demographic.csv")[["path", "identity", "group"]]
    for file in sorted(asked.lfw.glob(f"embeddings/{asked.model}.npy")):
        vectors = np.load(file).astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        table = coverage(photos, vectors, asked.calls, asked.seeds)
        print(f"\n{file.stem}, of {asked.seeds} seeds:\n{table.to_string()}", flush=True)


if __name__ == "__main__":
    main()
