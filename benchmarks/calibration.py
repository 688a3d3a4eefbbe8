"""Fitting and judging a calibrator on a study of DemogPairs' size, beside scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from betacal import BetaCalibration
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

from benchmarks import Ratio, compare
from benchmarks.simulated import people
from benchmarks.simulations.balanced_list import Group, simulate
from benchmarks.simulations.scores import TARGET
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import cosines
from evenface.data.balanced_pairs import make_pairs

CLUSTERS, FOLDS = 100, 10
RESAMPLES, PEER_RESAMPLES = 1000, 20


def run() -> Iterator[Ratio]:
    yield faircal()
    yield metrics()


def faircal() -> Ratio:
    """Time one fold, beside a plain loop over the same libraries."""
    table, vectors = people(groups=6, identities=600, photos=18)
    listed, paths = make_pairs(table), pd.Index(table["path"])
    a, b = (paths.get_indexer(listed[f"path_{side}"]) for side in "ab")
    same, held = listed["same"].to_numpy(), listed["fold"].to_numpy() == 1
    pairs = Pairs(cosines(vectors, a, b), embeddings=vectors, a=a, b=b)

    def ours():
        fitted = create("faircal", {"clusters": CLUSTERS}).fit(pairs.subset(~held), same[~held])
        return fitted.predict_proba(pairs.subset(held))

    def plain():
        seen = np.unique([a[~held], b[~held]])
        cluster = KMeans(CLUSTERS, random_state=0).fit(vectors[seen]).predict(vectors)
        x = (pairs.scores + 1) / 2
        total, weight = np.zeros((2, len(x)))
        for number in range(CLUSTERS):
            sides = (cluster[a] == number).astype(int) + (cluster[b] == number)
            own, asked = (sides > 0) & ~held, (sides > 0) & held
            if len(set(same[own])) == 2:
                fit = BetaCalibration().fit(x[own], same[own])
                if asked.any():
                    total[asked] += sides[asked] * own.sum() * fit.predict(x[asked])
                    weight[asked] += sides[asked] * own.sum()
        return total[held] / weight[held]

    work = f"FairCal, one fold of {len(pairs):,} pairs of 512 dimensions"
    return compare(work, "a plain scikit-learn and betacal loop", ours, plain, target=2)


def with_scikit_learn(pairs: pd.DataFrame, logits: np.ndarray) -> list[tuple[float, ...]]:
    random = np.random.default_rng(0)
    same, probability = pairs["same"].to_numpy() == 1, expit(logits)
    person, names = pd.factorize(pd.concat([pairs["identity_a"], pairs["identity_b"]]))
    a, b = person.reshape(2, -1)
    groups = list(pairs.groupby("group").indices.values())
    strata = [np.unique([a[rows], b[rows]]) for rows in groups]
    figures = []
    for _ in range(PEER_RESAMPLES):
        draws = np.concatenate([random.choice(people, people.size) for people in strata])
        drawn = np.bincount(draws, minlength=names.size)
        weight = np.where(same, drawn[a], drawn[a] * drawn[b])
        fmr, _, thresholds = roc_curve(same, logits, sample_weight=weight)
        wrong = (logits >= thresholds[fmr <= TARGET][-1]) != same
        for rows in (slice(None), *groups):
            y, w = same[rows], weight[rows]
            auroc = roc_auc_score(y, logits[rows], sample_weight=w)
            loss = log_loss(y, probability[rows], sample_weight=w)
            figures.append((auroc, loss, *np.bincount(y, w * wrong[rows]) / np.bincount(y, w)))
    return figures


def metrics() -> Ratio:
    """Time the whole of `evaluate`, for the raw score and one calibrator.

    The peer gives only the calibrator's pooled AUROC, log loss, FMR and FNMR, for everyone and each
    group. Each resample costs it the same, so it runs a few and its time is scaled up.
    """
    pairs, logits = simulate([Group((18,) * 100)] * 6, np.random.default_rng(0), FOLDS)
    ratio = compare(
        f"Metrics with {RESAMPLES:,} identity resamples, {len(pairs):,} pairs",
        f"scikit-learn on each resample (scaled from {PEER_RESAMPLES})",
        lambda: evaluate(pairs, {"beta": logits["beta"]}, [TARGET], resamples=RESAMPLES),
        lambda: with_scikit_learn(pairs, logits["beta"][0]),
        target=20,
        rounds=5,
        warm_up=False,
    )
    return replace(ratio, theirs=[seconds * RESAMPLES / PEER_RESAMPLES for seconds in ratio.theirs])
