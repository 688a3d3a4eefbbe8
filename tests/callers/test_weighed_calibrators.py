"""A calibrator of a matcher's scores means the same whatever `max_calls` was."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from evenface.calibrators import Calibrator
from evenface.calibrators.catalogue import create
from evenface.calibrators.custom import guarded
from evenface.study.cross_fitting import as_pairs

STRATA = {
    ("large", 1): (9_000, 3.0),
    ("large", 0): (900_000, 0.0),
    ("small", 1): (1_000, 3.0),
    ("small", 0): (10_000, 1.5),
}
"""Each one's number of pairs, and its mean score."""


class Mine(Calibrator):
    """Knows nothing of weights."""

    def _fit(self, pairs, same):
        fit = LogisticRegression(C=1e6).fit(pairs.scores[:, None], same)
        return {"line": np.r_[fit.coef_[0], fit.intercept_]}, {}

    def _logits(self, arrays, pairs):
        assert pairs.weights is None, "They give away the labels."
        return np.polyval(arrays["line"], pairs.scores)


def listed(sizes):
    """Return so many pairs of each stratum, whose scores are its quantiles."""
    parts = []
    for ((group, same), (pairs, mean)), size in zip(STRATA.items(), sizes, strict=True):
        scores = norm.ppf((np.arange(size) + 0.5) / size, mean)
        labels = dict.fromkeys(("group", "group_a", "group_b"), group)
        parts.append(
            pd.DataFrame({"score": scores, "same": same, "weight": pairs / size, **labels})
        )
    return pd.concat(parts, ignore_index=True).assign(identity_a="", identity_b="")


@pytest.mark.parametrize("name", ["beta", "platt", "isotonic", "oracle", "gst", "demonorm", "mine"])
def test_a_sample_gives_the_probabilities_of_the_balanced_list(name):
    def probabilities(table):
        fresh = guarded(Mine, name)() if name == "mine" else create(name)
        fitted = fresh.fit(as_pairs(table, None, False), table["same"].to_numpy())
        return fitted.predict_proba(as_pairs(new, None, False))

    new = listed([5] * 4)
    new = pd.concat([new, new.assign(group_a="unknown")])
    balanced = probabilities(listed([9000, 9000, 1000, 1000]).drop(columns="weight"))
    for sizes in [300, 900, 300, 900], [2000, 6000, 1000, 6000]:
        assert probabilities(listed(sizes)) == pytest.approx(balanced, abs=0.03)
