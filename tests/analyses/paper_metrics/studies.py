"""Small, awkward studies for the tests of the evaluation."""

import numpy as np
import pandas as pd

from evenface.analyses.paper_metrics.measures import hold_out
from evenface.stats import rate_tables
from evenface.study.scored_pairs import ScoredPairs
from evenface.util.groups import of_pair


def tied_scores(seed, size=200):
    """Return scores rounded so that many tie, within a class and across, and their labels."""
    random = np.random.default_rng(seed)
    same = np.arange(size) < random.integers(20, size - 20)
    return (random.normal(size=size) + same * random.uniform(0, 3)).round(1), same


def random_study(seed, size=1500, folds=3):
    """Return pairs in three unequal groups, `mixed` and `unknown`, and two calibrators' logits."""
    random = np.random.default_rng(seed)
    group = random.choice(["a", "b", "c", "unknown"], 90, p=[0.4, 0.3, 0.2, 0.1])
    same = random.random(size) < 0.45
    a = random.integers(90, size=size)
    near = (group[a, None] == group) | (random.random((size, 1)) < 0.2)
    b = np.where(same, a, (random.random((size, 90)) * near * (a[:, None] != range(90))).argmax(1))
    shift = 0.6 * (group[a] == "b")
    score = (random.normal(size=size) + 2 * same + shift).round(1)
    pairs = pd.DataFrame(
        {
            "group": [of_pair(*sides) for sides in zip(group[a], group[b], strict=True)],
            "same": same.astype(int),
            "fold": random.integers(1, folds + 1, size),
            "score": score,
            "identity_a": [f"{person:03}" for person in a],
            "identity_b": [f"{person:03}" for person in b],
            "group_a": group[a],
            "group_b": group[b],
        }
    )
    slopes = random.uniform(1.5, 2.5, (folds, 1))
    noise = random.normal(0, 0.3, (folds, size))
    return pairs, {"beta": slopes * (score - 1), "other": slopes * (score - shift - 1) + noise}


def anonymous(table):
    """Complete a table of `group`, `same`, `fold` and `score` whose people are unknown."""
    return table.assign(identity_a="", identity_b="", group_a=table.group, group_b=table.group)


def operating_points(table, logits, targets):
    """Return the counts behind the intervals of `evaluate`, in the form of the audit's table."""
    pairs, found = ScoredPairs(table), []
    for name, own in {"raw": None, **logits}.items():
        counts = pairs.count(hold_out(pairs, own, targets).score, targets)
        found.append(rate_tables.operating_points(counts, "group").assign(calibrator=name))
    return pd.concat(found, ignore_index=True)


def rows_of(evaluation, calibrator="raw", scope="pooled"):
    """Return one calibrator's metrics, indexed by metric and group."""
    metrics = evaluation.metrics
    chosen = metrics[(metrics.calibrator == calibrator) & (metrics.scope == scope)]
    return chosen.set_index(["metric", "group"]).sort_index()
