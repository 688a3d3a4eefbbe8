"""ac_linear and ac_mlp."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from evenface.calibrators.catalogue import create
from evenface.stats.rates import auroc
from tests.calibrators.people import cosines, fmr_gap, people, unit

PAIRS, SAME = people(count=150)
NEW, NEW_SAME = people(seed=1, count=150)


def middles(pairs):
    return unit(pairs.embeddings[pairs.a] + pairs.embeddings[pairs.b])


def narrowed(pairs):
    """Give the embeddings a large common part, which squeezes the cosines into 0.8 to 1."""
    embeddings = unit(np.c_[pairs.embeddings, np.full(len(pairs.embeddings), 3)])
    return replace(pairs, embeddings=embeddings, scores=cosines(embeddings, pairs.a, pairs.b))


@pytest.mark.parametrize("penalty", [1.0, 30.0])
def test_ac_linear_is_logistic_regression_on_the_middle_and_the_score(penalty):
    old, new = (
        np.c_[middles(pairs), (pairs.scores - PAIRS.scores.mean()) / PAIRS.scores.std()]
        for pairs in (PAIRS, NEW)
    )
    reference = LogisticRegression(C=1 / penalty, tol=1e-10, max_iter=1000).fit(old, SAME)
    logits = create("ac_linear", {"l2_penalty": penalty}).fit(PAIRS, SAME).logits(NEW)
    np.testing.assert_allclose(logits, reference.decision_function(new), atol=1e-3)


@pytest.mark.parametrize("name", ["ac_linear", "ac_mlp"])
@pytest.mark.parametrize("change", [replace, narrowed], ids=["wide cosines", "narrow cosines"])
def test_beats_beta_on_new_people_without_group_labels(name, change):
    old, new = change(PAIRS), change(NEW)
    ours, beta = (create(each).fit(old, SAME).logits(new) for each in (name, "beta"))
    assert log_loss(NEW_SAME, expit(ours)) < 0.8 * log_loss(NEW_SAME, expit(beta))
    assert auroc(ours, NEW_SAME) > auroc(beta, NEW_SAME) + 0.02
    assert fmr_gap(ours, new, NEW_SAME) < 0.7 * fmr_gap(beta, new, NEW_SAME)


def test_only_the_network_learns_a_threshold_that_is_not_linear_in_the_middle():
    def labels(pairs):
        return pairs.scores > 2 * np.abs(middles(pairs)[:, 5])

    linear, network = (
        auroc(create(name).fit(PAIRS, labels(PAIRS)).logits(NEW), labels(NEW))
        for name in ("ac_linear", "ac_mlp")
    )
    assert linear < 0.95
    assert network > 0.99


def test_the_network_is_a_plain_one_on_the_middle_and_the_score():
    calibrator = create("ac_mlp", {"min_steps": 50, "epochs": 1}).fit(PAIRS, SAME)
    learnt = calibrator.arrays()
    inputs = np.c_[middles(NEW), (NEW.scores - PAIRS.scores.mean()) / PAIRS.scores.std()]
    hidden = np.maximum(inputs @ learnt["weight_0"] + learnt["bias_0"], 0)
    expected = hidden @ learnt["weight_1"] + learnt["bias_1"]
    np.testing.assert_allclose(calibrator.logits(NEW), expected[:, 0], atol=1e-5)


@pytest.mark.parametrize(("floor", "steps"), [(0, 180), (200, 200)])
def test_the_network_trains_for_its_epochs_or_its_floor(floor, steps):
    calibrator = create("ac_mlp", {"batch_size": 100, "min_steps": floor}).fit(PAIRS, SAME)
    assert calibrator.notes() == {"steps": steps}


@pytest.mark.parametrize(
    ("dimensions", "asked", "width"),
    [(16, 0, 128), (128, 0, 128), (512, 0, 32), (4096, 0, 32), (512, 128, 128)],
)
def test_longer_embeddings_get_a_narrower_network_unless_a_width_is_given(dimensions, asked, width):
    padding = np.zeros((len(PAIRS.embeddings), dimensions - PAIRS.embeddings.shape[1]), np.float32)
    pairs = replace(PAIRS, embeddings=np.c_[PAIRS.embeddings, padding]).subset(slice(None, None, 9))
    calibrator = create("ac_mlp", {"width": asked, "min_steps": 0, "epochs": 1})
    assert calibrator.fit(pairs, SAME[::9]).arrays()["weight_0"].shape == (dimensions + 1, width)


@pytest.mark.filterwarnings("ignore")
def test_ctrl_c_stops_the_training(monkeypatch):
    monkeypatch.setattr(MLPClassifier, "_backprop", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        create("ac_mlp").fit(PAIRS, SAME)
