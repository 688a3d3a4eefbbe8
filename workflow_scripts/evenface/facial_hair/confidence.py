"""From logits to the probability of each beard area, and the temperature that makes it true."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax

from evenface.facial_hair import logic
from evenface.facial_hair.attributes import BEARD_AREAS

OUTCOMES = logic.columns([*BEARD_AREAS.values(), "area_not_visible"])
TEMPERATURES = 0.05, 20.0


def true_outcomes(labels: np.ndarray) -> np.ndarray:
    """Return each photo's position in `OUTCOMES`: its one area, or the last if it has none."""
    areas = labels[:, OUTCOMES[:-1]]
    return np.where(areas.sum(axis=1) == 1, areas.argmax(axis=1), len(BEARD_AREAS))


def area_probabilities(logits: np.ndarray, temperature: float | None) -> np.ndarray:
    """Return a column for each of `BEARD_AREAS`. With no temperature they are the raw sigmoids."""
    logits = logits[:, OUTCOMES].astype(float)
    probabilities = expit(logits) if temperature is None else softmax(logits / temperature, axis=1)
    return probabilities[:, :-1]


def fit_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """Return the temperature under which the labels are likeliest (Guo et al., 2017).

    The targets are smoothed as if by one more photo of no known area, so that a few photos which
    are all right do not make every answer certain.
    """
    logits, photos = logits[:, OUTCOMES].astype(float), len(logits)
    targets = np.eye(len(OUTCOMES))[true_outcomes(labels)]
    targets = (photos * targets + 1 / len(OUTCOMES)) / (photos + 1)

    def cross_entropy(temperature: float) -> float:
        return -(targets * log_softmax(logits / temperature, axis=1)).sum()

    return round(float(minimize_scalar(cross_entropy, bounds=TEMPERATURES, method="bounded").x), 4)
