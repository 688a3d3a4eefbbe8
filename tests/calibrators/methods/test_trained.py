"""frappe, ftc, agenda and pass: each penalty does its work, and none is done without it."""

from itertools import combinations

import numpy as np
import pytest
import torch

from evenface.calibrators.catalogue import create
from evenface.calibrators.methods.adversarial import descriptors
from evenface.calibrators.methods.network import forward
from evenface.calibrators.methods.training import confusion, disagreement, mean_gap
from evenface.errors import InputError
from evenface.stats.rates import auroc
from tests.calibrators.people import fmr_gap, people, quick

pytestmark = pytest.mark.slow

PAIRS, SAME = people(count=60)
NEW, NEW_SAME = people(seed=1, count=150)
FIRST = NEW.group_a == "group 0"


def test_frappe_evens_out_the_groups_mean_probabilities():
    def gap(probabilities):
        return abs(probabilities[FIRST].mean() - probabilities[~FIRST].mean())

    schedule = {"steps": 300, "learning_rate": 3e-3, "batch_size": 256}
    fair, plain = (
        create("frappe", {**schedule, "fairness_weight": weight}).fit(PAIRS, SAME)
        for weight in (1, 0)
    )
    beta = create("beta").fit(PAIRS, SAME).predict_proba(NEW)
    assert gap(fair.predict_proba(NEW)) < gap(beta) / 2
    np.testing.assert_allclose(plain.predict_proba(NEW), beta, atol=0.01)


def test_frappes_gap_is_the_mean_over_pairs_of_the_groups_present():
    probabilities = torch.tensor([0.1, 0.3, 0.5, 0.9, 1.0])
    membership = (torch.tensor([0, 0, 1, 3, -1])[:, None] == torch.arange(4)).float()
    expected = np.mean([abs(p - q) for p, q in combinations([0.2, 0.5, 0.9], 2)])
    assert mean_gap(probabilities, membership).item() == pytest.approx(expected)


def test_ftcs_penalty_equals_the_sum_over_every_two_pairs():
    generator = np.random.default_rng(0)
    outputs = generator.normal(size=(30, 2))
    labels, groups = generator.integers(2, size=30), generator.integers(-1, 3, size=30)
    expected = sum(
        ((outputs[i] - outputs[j]) ** 2).sum()
        / ((groups == groups[i]).sum() * (groups == groups[j]).sum())
        for i in np.flatnonzero(groups >= 0)
        for j in np.flatnonzero((groups >= 0) & (labels == labels[i]))
    )
    membership = (groups[:, None] == np.arange(3)).astype(float)
    found = disagreement(*map(torch.tensor, (outputs, labels, membership)))
    assert found.item() == pytest.approx(expected)


def test_ftcs_penalty_draws_the_groups_outputs_together():
    def gap(calibrator):
        inputs = np.abs(NEW.embeddings[NEW.a] - NEW.embeddings[NEW.b])
        odds = forward(calibrator.arrays(), inputs) @ [-1, 1]
        return abs(odds[FIRST & ~NEW_SAME].mean() - odds[~FIRST & ~NEW_SAME].mean())

    fair, plain = (
        create("ftc", {"epochs": 30, "fairness_weight": weight}).fit(PAIRS, SAME)
        for weight in (0.5, 0)
    )
    assert gap(fair) < gap(plain) / 3
    assert auroc(fair.logits(NEW), NEW_SAME) > 0.85


def test_ftc_stops_at_its_epochs_or_its_steps():
    def logits(**schedule):
        return create("ftc", {"batch_size": len(PAIRS), **schedule}).fit(PAIRS, SAME).logits(NEW)

    np.testing.assert_array_equal(logits(epochs=9, max_steps=3), logits(epochs=3, max_steps=0))
    assert not np.array_equal(logits(epochs=9, max_steps=3), logits(epochs=9, max_steps=0))


@pytest.mark.parametrize("name", ["agenda", "pass"])
def test_the_adversary_hides_the_group_and_keeps_the_identity(name):
    schedule = {"width": 32, "rounds": 20, "identity_epochs": 30, "discriminator_epochs": 25}
    schedule |= {"batch_size": 200, "map_learning_rate": 3e-3}
    fair, plain = (
        create(name, {**schedule, "fairness_weight": weight}).fit(PAIRS, SAME) for weight in (10, 0)
    )

    def separation(calibrator):
        first, second = np.split(descriptors(calibrator.arrays(), NEW.embeddings), 2)
        return np.linalg.norm(first.mean(axis=0) - second.mean(axis=0))

    gaps = [fmr_gap(each.logits(NEW), NEW, NEW_SAME) for each in (fair, plain)]
    assert gaps[0] < 0.75 * gaps[1]
    assert separation(fair) < 0.6 * separation(plain)
    assert auroc(fair.logits(NEW), NEW_SAME) > 0.85


def test_the_map_of_pass_fights_the_surest_discriminator():
    def fixed(probabilities):
        return lambda mapped: torch.tensor([probabilities]).log()

    ensemble = [fixed([0.5, 0.5]), fixed([0.9, 0.1]), fixed([0.4, 0.6])]
    assert confusion(ensemble, None).item() == pytest.approx(-np.log(0.9 * 0.1) / 2)


@pytest.mark.parametrize("name", ["frappe", "ftc", "agenda", "pass"])
def test_one_group_is_too_few(name):
    with pytest.raises(InputError, match="at least two groups"):
        quick(name).fit(*people(crowding=(0.5,)))
