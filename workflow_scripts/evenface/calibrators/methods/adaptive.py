"""The two variants of Brown and Russell, "Adaptive Calibration for Fair and Performant Facial
Recognition" (arXiv 2606.04469).

Both read the standardised cosine and m, the unit-length mean of the pair's two embeddings.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs, log_sigmoid
from evenface.calibrators.entry import L2_PENALTY, Entry, count, rate
from evenface.calibrators.features import (
    FACES_AT_ONCE,
    distinct_faces,
    moments,
    per_face,
    standardised,
)
from evenface.calibrators.methods.network import layer_arrays, shuffled_batches
from evenface.calibrators.methods.pooling import pooled_centres

_SHORTEST_SUM = 1e-3
"""Opposite embeddings have no mean direction. Below this length of their sum, m fades to zero."""
_INPUTS_AT_ONCE = 8192
"""Pairs in one call of scikit-learn, which checks its arguments anew each time."""
_CACHED_AT_ONCE = 256
"""Pairs whose inputs or hidden layers fit in a core's cache."""


class AdaptiveLinear(Calibrator):
    """Logistic regression on [m, s].

    Since w.m = (w.z1 + w.z2) / sqrt(2 + 2s), neither fitting nor predicting needs a vector for
    each pair.

    w is a weighted sum of the faces, which a person with many photos can dominate. A `pooled` fit
    confines it to sums of pooled centres.
    """

    name = "ac_linear"
    entry = Entry(
        "AC-Linear",
        summary="Logistic regression on the score and on where the pair lies among the embeddings.",
        needs_embeddings=True,
        settings={"l2_penalty": L2_PENALTY},
    )
    has_centres = True

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from scipy.linalg import orth
        from scipy.optimize import minimize

        rows, a, b = distinct_faces(pairs)
        faces = pairs.faces()[0][rows].astype(np.float64)
        if self.pooled:
            basis = orth(pooled_centres(pairs, same, faces.shape[1], self.seed).T.astype(float))
            faces = faces @ basis
        score_moments = moments(pairs.scores)
        scores = standardised(pairs.scores, score_moments)
        lengths = _length_of_sum(pairs.scores)
        signs = np.where(same, 1.0, -1.0)
        penalty = self.settings["l2_penalty"]

        def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            direction, (slope, intercept) = parameters[:-2], parameters[-2:]
            along = faces @ direction
            logits = (along[a] + along[b]) / lengths + slope * scores + intercept
            likelihoods = log_sigmoid(signs * logits)
            errors = signs * np.expm1(likelihoods)  # the probability of a match, less the label
            by_face = sum(np.bincount(side, errors / lengths, len(rows)) for side in (a, b))
            gradient = np.r_[by_face @ faces, errors @ scores, errors.sum()]
            weights = np.r_[parameters[:-1], 0]
            loss = penalty / 2 * (weights @ weights) - likelihoods.sum()
            return loss / len(pairs), (gradient + penalty * weights) / len(pairs)

        result = minimize(
            loss_and_gradient,
            np.zeros(faces.shape[1] + 2),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": 2000, "gtol": 1e-8, "ftol": 1e-13},
        )
        direction = basis @ result.x[:-2] if self.pooled else result.x[:-2]
        arrays = {"direction": direction, "line": result.x[-2:], "moments": score_moments}
        return arrays, {"steps": int(result.nit)}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        along_a, along_b = per_face(pairs, lambda faces: faces @ arrays["direction"])
        slope, intercept = arrays["line"]
        shift = (along_a + along_b) / _length_of_sum(pairs.scores)
        return shift + slope * standardised(pairs.scores, arrays["moments"]) + intercept


class AdaptiveMlp(Calibrator):
    """One hidden ReLU layer on [m, s], trained by Adam on the cross-entropy.

    It is a default method, so scikit-learn trains it: an audit of embeddings needs no torch.
    """

    name = "ac_mlp"
    entry = Entry(
        "AC-MLP",
        summary="A small network on the score and on where the pair lies among the embeddings.",
        needs_embeddings=True,
        settings={
            "width": count(
                0, "Units in the hidden layer. 0 suits it to the embeddings.", minimum=0
            ),
            "epochs": count(5, "Passes over the calibration pairs."),
            "min_steps": count(2000, "Training goes on until this many steps.", minimum=0),
            "batch_size": count(64, "Pairs in a step."),
            "learning_rate": rate(1e-3),
        },
    )
    block_size = 1 << 15

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        from sklearn import config_context
        from sklearn.neural_network import MLPClassifier

        batch_size = min(self.settings["batch_size"], len(pairs))
        steps = max(
            math.ceil(self.settings["epochs"] * len(pairs) / batch_size), self.settings["min_steps"]
        )
        network = MLPClassifier(
            hidden_layer_sizes=[self.settings["width"] or _width_for(pairs.faces()[0].shape[1])],
            alpha=0.0,
            batch_size=batch_size,
            learning_rate_init=self.settings["learning_rate"],
            beta_2=np.float32(0.999),  # the default, whose usual type makes every update float64
            shuffle=False,
            random_state=self.seed,
        )
        score_moments = moments(pairs.scores)
        # The inputs of all the pairs would not fit in memory, so they are built a block at a time.
        whole_batches = batch_size * math.ceil(_INPUTS_AT_ONCE / batch_size)
        blocks = shuffled_batches(len(pairs), whole_batches, steps * batch_size, self.seed)
        # `fit` has checked that the pairs are finite.
        with _stopped_by_ctrl_c(), config_context(assume_finite=True):
            for block in blocks:
                inputs = _inputs(pairs, block, score_moments)
                network.partial_fit(inputs, same[block], classes=[False, True])
        layers = layer_arrays(zip(network.coefs_, network.intercepts_, strict=True))
        return {**layers, "moments": score_moments}, {"steps": steps}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        # The first layer is linear, so each face goes through it once, and not each pair.
        first = np.r_[arrays["weight_0"], [arrays["bias_0"]]].astype(np.float64)
        rows, a, b = distinct_faces(pairs)
        faces = np.concatenate(
            [
                pairs.faces()[0][rows[start : start + FACES_AT_ONCE]] @ first[:-2]
                for start in range(0, len(rows), FACES_AT_ONCE)
            ]
        )
        # A ReLU commutes with a positive factor, so the division by the length can come last.
        lengths = _length_of_sum(pairs.scores)
        others = np.c_[standardised(pairs.scores, arrays["moments"]) * lengths, lengths]
        logits, last = np.empty(len(pairs)), arrays["weight_1"][:, 0].astype(np.float64)
        for start in range(0, len(pairs), _CACHED_AT_ONCE):
            block = slice(start, start + _CACHED_AT_ONCE)
            hidden = faces[a[block]]
            hidden += faces[b[block]]
            hidden += others[block] @ first[-2:]
            logits[block] = np.maximum(hidden, 0, out=hidden) @ last
        return logits / lengths + arrays["bias_1"]


def _width_for(dimensions: int) -> int:
    """Return 128 units for embeddings of up to 128 dimensions, falling to 32 for 512 or more.

    The paper gives no width. On 512 dimensions, more units do no better on new people.
    """
    return min(max(128 * 128 // dimensions, 32), 128)


@contextmanager
def _stopped_by_ctrl_c() -> Iterator[None]:
    """scikit-learn only warns of Ctrl-C, so a network that missed steps would pass for trained."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted")
        try:
            yield
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise warning.__context__ from None
            raise


def _length_of_sum(cosines: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(2 + 2 * cosines, _SHORTEST_SUM**2))


def _inputs(pairs: Pairs, positions: np.ndarray, score_moments: np.ndarray) -> np.ndarray:
    """Return [m, s] of the pairs at these positions, as float32."""
    (embeddings, a, b), scores = pairs.faces(), pairs.scores[positions]
    inputs = np.empty((len(positions), embeddings.shape[1] + 1), dtype=np.float32)
    lengths = _length_of_sum(scores).astype(np.float32)[:, None]
    for start in range(0, len(positions), _CACHED_AT_ONCE):
        block = slice(start, start + _CACHED_AT_ONCE)
        sums = embeddings[a[positions[block]]]
        sums += embeddings[b[positions[block]]]
        np.divide(sums, lengths[block], out=inputs[block, :-1])
    inputs[:, -1] = standardised(scores, score_moments)
    return inputs
