"""Metrics with 1,000 identity resamples on 183,600 pairs, beside scikit-learn on each resample.

Our side is the whole of `evaluate`, for the raw score and one calibrator. The peer gives only the
calibrator's pooled AUROC, log loss, FMR and FNMR, for everyone and for each group. Its cost is
the same for each resample, so it runs `PEER_RESAMPLES` of them and its time is scaled up.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

from benchmarks import Ratio, compare
from benchmarks.coverage import TARGET, Group, simulate
from evenface.analyses.paper_metrics.evaluation import evaluate

RESAMPLES = 1000
PEER_RESAMPLES = 20
FOLDS = 10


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


def run() -> Iterator[Ratio]:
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
    yield replace(ratio, theirs=[seconds * RESAMPLES / PEER_RESAMPLES for seconds in ratio.theirs])
