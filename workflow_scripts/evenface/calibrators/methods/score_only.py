"""The classical alternatives to beta calibration, which also read the score alone."""

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import Entry
from evenface.calibrators.features import moments, standardised
from evenface.calibrators.methods.beta import observed_scale
from evenface.calibrators.methods.outliers import drawn_in, usual_range


class Platt(Calibrator):
    """Unregularised logistic regression on the score."""

    name = "platt"
    entry = Entry(
        "Platt",
        summary="Logistic regression on the score, for everyone.",
        monotone_in_group=True,
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from sklearn.linear_model import LogisticRegression

        usual = pairs.scores.clip(*usual_range(pairs.scores, same))
        arrays = {"moments": moments(usual)}
        if not pairs.cosine:
            arrays["limits"] = observed_scale(usual, same)[:2]
        scores = standardised(usual, arrays["moments"])
        fitted = LogisticRegression(C=1e12, tol=1e-8, max_iter=1000)
        fitted.fit(scores[:, None], same, pairs.weights)
        return {**arrays, "line": np.r_[fitted.coef_[0], fitted.intercept_]}, {}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        slope, intercept = arrays["line"]
        scores = drawn_in(pairs.scores, *arrays["limits"]) if "limits" in arrays else pairs.scores
        return slope * standardised(scores, arrays["moments"]) + intercept


class Isotonic(Calibrator):
    """The best non-decreasing map, joined linearly between its steps and level beyond them."""

    name = "isotonic"
    entry = Entry(
        "Isotonic",
        summary="One rising staircase from score to probability for everyone.",
        monotone_in_group=True,
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from sklearn.isotonic import IsotonicRegression

        # The rule of succession: n pairs cannot show a probability nearer to 0 or 1 than this.
        least = 1 / (len(pairs) + 2)
        fitted = IsotonicRegression(y_min=least, y_max=1 - least)
        fitted.fit(pairs.scores, same, pairs.weights)
        arrays = {"knots": fitted.X_thresholds_, "probabilities": fitted.y_thresholds_}
        return arrays, {"levels": len(np.unique(fitted.y_thresholds_))}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        probabilities = np.interp(pairs.scores, arrays["knots"], arrays["probabilities"])
        return np.log(probabilities) - np.log1p(-probabilities)
