"""Every calibrator on several models' embeddings: `python -m benchmarks.real_data.calibrators`.

Each seed deals the people into four folds, and every figure is of held-out pairs, counted as the
audit counts them with `population: people`. Each run is added to the file `--runs` and never made
again, so a long table can be made in pieces. The table gives medians over that file's seeds,
so give shuffled or pooled runs, and other settings, a file of their own.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.faces.embeddings_file import Embeddings, read_embeddings
from evenface.stats.breakdowns import GROUP
from evenface.stats.calibration_error import ece, log_loss
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.thresholds import find_thresholds
from evenface.study import cross_fitting, pair_list
from evenface.study.every_pair import EveryPair
from evenface.study.listed_pairs import held_out_logits
from evenface.study.settings import Counting
from evenface.study.study import Study

FOLDS, TARGETS = 4, (0.01, 0.001)
KEY = ["model", "method", "seed"]


def measured(
    photos: pd.DataFrame,
    embeddings: Embeddings,
    method: str,
    seed: int,
    folds: int,
    budget: float,
    pooled: bool = False,
    settings: dict[str, Any] | None = None,
) -> dict[str, float]:
    """Fit without each of the first `folds` folds, and judge on those."""
    paired = pair_list.generated(photos.assign(status="ok"), FOLDS, seed, 200, "within_group")
    listed = pair_list.scored(paired.pairs, embeddings, True)
    conditions = photos.drop(columns=["identity", "group"])
    pairs = cross_fitting.as_pairs(listed, embeddings, True, conditions=conditions)
    fits, logits = [], np.full(len(listed), np.nan)
    for fold in range(1, folds + 1):
        fresh = cross_fitting.unfitted(method, settings or {}, seed, "cpu", TARGETS)
        fresh.pooled = pooled
        fits.append(cross_fitting.fit_without(fold, fresh, pairs, listed))
        own = listed["fold"].to_numpy() == fold
        logits[own] = fits[-1].logits(pairs.subset(own))
    logits, same = logits[listed["fold"] <= folds], listed["same"][listed["fold"] <= folds]
    found = {"log_loss": log_loss(logits, same), "ece": ece((1 + np.tanh(logits / 2)) / 2, same)}

    kept = (paired.photos["fold"] <= folds).to_numpy()
    faces = paired.photos[kept].reset_index(drop=True)
    vectors, norms = embeddings.vectors[kept], embeddings.norms[kept]
    study = Study(
        listed,
        counting=Counting(TARGETS, population="people"),
        photos=faces,
        embeddings=Embeddings(faces["path"].tolist(), vectors, norms, {}),
    )
    rescore = held_out_logits(fits, faces, vectors, norms, conditions[kept])
    source = EveryPair(faces, vectors, False, rescore, budget, seed=seed)
    shares = study.shares(source)
    points = [
        DecisionThreshold(threshold) for threshold in find_thresholds(source, TARGETS, shares)
    ]
    counts = count(source, points, {GROUP: study.by_group}, study.people, shares=shares)
    for index, target in enumerate(TARGETS):
        found[f"worst@{target}"] = np.nanmax(counts.fmr(GROUP, index).value[1:]) / target
        found[f"fnmr@{target}"] = 100 * counts.fnmr(GROUP, index).value[0]
    found["levelled"] = sum(fit.notes().get("levelled", 0) for fit in fits)
    return found | {"folds": folds, "impostors": sum(source.counted.values())}


def table(runs: pd.DataFrame, target: float) -> str:
    """Return, for each model, the worst group's FMR over the target, FNMR in percent, log loss."""
    by_cell = runs.groupby(["method", "model"])
    medians, seeds = by_cell.median(), by_cell.size().groupby("method").min()
    folds, models = runs.groupby("method")["folds"].min(), runs["model"].unique()
    rows = [["Method", "Seeds", "Folds"]]
    rows[0] += [title for model in models for title in (f"`{model}`: worst", "FNMR", "Log loss")]
    for method in (name for name in CALIBRATORS if name in seeds):
        rows.append([f"`{method}`", str(seeds[method]), str(folds[method])])
        for _, own in medians.loc[method].reindex(models).iterrows():
            rows[-1] += [f"{own[f'worst@{target}']:.2f}", f"{own[f'fnmr@{target}']:.3g}"]
            rows[-1].append(f"{own['log_loss']:.4f}")
    lines = [f"| {' | '.join(row)} |".replace(" nan ", " not run ") for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def shuffled_faces(photos: pd.DataFrame, embeddings: Embeddings, seed: int) -> Embeddings:
    """Give each photo the embedding of another of its group, so that only the groups differ."""
    rows = np.arange(len(photos))
    for own in photos.groupby("group").indices.values():
        rows[own] = np.random.default_rng(seed).permutation(own)
    return Embeddings(embeddings.paths, embeddings.vectors[rows], embeddings.norms[rows], {})


def read(labels: pd.DataFrame, file: Path) -> tuple[pd.DataFrame, Embeddings]:
    """Return the embeddings, and a row of `labels` for each."""
    if file.suffix == ".npy":
        return labels, Embeddings.of(labels["path"].tolist(), np.load(file).astype(np.float32), {})
    embeddings = read_embeddings(file)
    return labels.set_index("path").loc[embeddings.paths].reset_index(), embeddings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV with path, identity and, if known, group")
    parser.add_argument(
        "embeddings",
        type=Path,
        nargs="+",
        help="<model>.npy in the table's order, or embeddings.h5",
    )
    parser.add_argument("--conditions", type=Path, help="a study's conditions.csv")
    parser.add_argument("--methods", nargs="*", default=[*CALIBRATORS], choices=CALIBRATORS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--folds", type=int, default=FOLDS, help="judge on this many of the four")
    parser.add_argument("--pairs", type=float, default=math.inf, help="sample impostors to this")
    parser.add_argument("--shuffle-groups", action="store_true", help="among the people")
    parser.add_argument("--shuffle-faces", action="store_true", help="within each group")
    parser.add_argument("--pooled", action="store_true", help="fit the form that is shipped")
    parser.add_argument("--settings", type=yaml.safe_load, help="such as '{width: 128}'")
    parser.add_argument("--runs", type=Path, default=Path("results/calibrator_runs.csv"))
    asked = parser.parse_args()
    labels = pd.read_csv(asked.table, dtype=str).reindex(columns=["path", "identity", "group"])
    labels = labels.fillna({"group": "everyone"})
    if asked.conditions:
        labels = labels.merge(pd.read_csv(asked.conditions), "left", on="path")
    done = set(pd.read_csv(asked.runs).set_index(KEY).index) if asked.runs.exists() else set()
    for file in asked.embeddings:
        model = file.stem if file.suffix == ".npy" else file.parent.name
        photos, embeddings = read(labels, file)
        groups = photos.groupby("identity")["group"].first()
        for method, seed in ((m, s) for m in asked.methods for s in asked.seeds):
            if (model, method, seed) in done:
                continue
            if asked.shuffle_groups:
                dealt = pd.Series(np.random.default_rng(seed).permutation(groups), groups.index)
                photos = photos.assign(group=photos["identity"].map(dealt))
            faces = shuffled_faces(photos, embeddings, seed) if asked.shuffle_faces else embeddings
            start = time.process_time()
            found = measured(
                photos, faces, method, seed, asked.folds, asked.pairs, asked.pooled, asked.settings
            )
            row = {"model": model, "method": method, "seed": seed, **found}
            pd.DataFrame([row | {"seconds": time.process_time() - start}]).to_csv(
                asked.runs, mode="a", header=not asked.runs.exists(), index=False
            )
    for target in TARGETS:
        print(f"\nAt an FMR of {target:.1%}\n\n{table(pd.read_csv(asked.runs), target)}")


if __name__ == "__main__":
    main()
