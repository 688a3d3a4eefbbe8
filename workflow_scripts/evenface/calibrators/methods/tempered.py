"""Logistic regression that is robust to genuine pairs with very low scores.

Such pairs come from a wrong label, a wrong face or a ruined photo, and would flatten the slope of a
plain logistic regression. Here the log odds follow the linear predictor u above zero, and knee *
asinh(u / knee) below, so such a pair's loss grows only with the logarithm of its distance.
"""

import numpy as np

from evenface.calibrators.contract import log_sigmoid, sigmoid


def line_logits(inputs: np.ndarray, line: np.ndarray, knee: float) -> np.ndarray:
    """Return the log odds. `line` holds a weight for each column, then the intercept."""
    return _tempered(inputs @ line[:-1] + line[-1], knee)[0]


def fit_line(inputs: np.ndarray, same: np.ndarray, knee: float, penalty: float) -> np.ndarray:
    """Minimise the summed log loss plus `penalty` times half the squared weights."""
    from scipy.optimize import minimize

    signs = np.where(same, 1.0, -1.0)

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        weights = line[:-1]
        logits, slopes = _tempered(inputs @ weights + line[-1], knee)
        errors = (sigmoid(logits) - same) * slopes
        loss = penalty / 2 * (weights @ weights) - log_sigmoid(signs * logits).sum()
        gradient = np.r_[errors @ inputs + penalty * weights, errors.sum()]
        return loss / len(same), gradient / len(same)

    options = {"maxiter": 1000, "maxcor": 20, "gtol": 1e-7, "ftol": 1e-12}
    start = np.zeros(inputs.shape[1] + 1)
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x


def held_out_loss(
    inputs: np.ndarray, same: np.ndarray, folds: np.ndarray, knee: float, penalty: float
) -> float:
    """Return the summed log loss of each fold under the others' fit; infinite with one fold."""
    loss = 0.0
    for fold in np.unique(folds):
        if (held := folds == fold).all():
            return np.inf
        line = fit_line(inputs[~held], same[~held], knee, penalty)
        logits = line_logits(inputs[held], line, knee)
        loss -= log_sigmoid(np.where(same[held], logits, -logits)).sum()
    return loss


def _tempered(values: np.ndarray, knee: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the log odds and their derivative."""
    below = np.minimum(values, 0) / knee
    return np.maximum(values, 0) + knee * np.arcsinh(below), 1 / np.sqrt(1 + below**2)
