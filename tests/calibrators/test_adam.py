"""The training of ac_mlp, beside scikit-learn's."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from evenface.calibrators.adam import train


@pytest.mark.parametrize(("seed", "width", "rate"), [(0, 32, 1e-3), (2**32 - 1, 1, 1e-2)])
def test_it_takes_the_steps_of_scikit_learn(seed, width, rate):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(4010, 9)).astype(np.float32)
    inputs[16:, 0] = 0  # so that these weights' momentum dies away
    labels = inputs[:, 1] * inputs[:, 2] + inputs[:, 3] > 0
    theirs = MLPClassifier(
        [width], alpha=0, batch_size=4, learning_rate_init=rate, shuffle=False, random_state=seed
    ).partial_fit(inputs, labels, classes=[False, True])
    batches = ((inputs[at : at + 4], labels[at : at + 4]) for at in range(0, len(inputs), 4))
    ours = train(batches, 9, width, rate, seed)
    for layer, (weight, bias) in enumerate(zip(theirs.coefs_, theirs.intercepts_, strict=True)):
        np.testing.assert_allclose(ours[f"weight_{layer}"], weight, atol=1e-4, strict=True)
        np.testing.assert_allclose(ours[f"bias_{layer}"], bias, atol=1e-4, strict=True)
