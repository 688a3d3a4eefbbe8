import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torchvision.ops import sigmoid_focal_loss

from evenface.facial_hair import logic
from evenface.facial_hair.attributes import ATTRIBUTES, EXCLUSIVE, REQUIRES
from evenface.facial_hair.losses import Loss, moon_weights
from evenface.facial_hair.settings import LOSSES, Variant


def loss(name, shares=None, **changes):
    return Loss(Variant(loss=name, **changes), np.full(22, 0.5) if shares is None else shares)


@pytest.fixture
def batch():
    rng = np.random.default_rng(0)
    logits = torch.tensor(rng.normal(-1, 2, (64, 22)), dtype=torch.float32, requires_grad=True)
    return logits, torch.tensor(rng.choice(logic.valid_sets(), 64)).float()


def gradient(value, logits):
    return torch.autograd.grad(value, logits)[0]


def test_bce_and_focal_are_the_libraries(batch):
    assert torch.allclose(loss("bce")(*batch)[0], bce(*batch))
    assert torch.allclose(loss("focal")(*batch)[0], sigmoid_focal_loss(*batch, -1, 2, "mean"))


def test_moon_makes_even_odds_the_best_blind_guess(batch):
    _, labels = batch
    even = torch.zeros(22, requires_grad=True)
    shares = labels.mean(dim=0).numpy()
    pull = gradient(loss("bce_moon", shares)(even.expand(64, 22), labels)[0], even)
    assert shares.min() > 0
    assert pull.abs().max() < 1e-7 < gradient(bce(even.expand(64, 22), labels), even).abs().max()


def test_moon_leaves_an_attribute_with_one_class_alone():
    assert moon_weights(np.array([0, 0.2, 1])).tolist() == [[1, 0.25, 1], [1, 1, 1]]


@pytest.mark.parametrize(("name", "decoding"), [("lcp", "none"), ("lcp_lc", "compensation")])
def test_the_published_term_is_equation_5_and_cannot_steer(batch, name, decoding):
    logits, _ = batch
    rows = logic.decode(logits.detach().numpy(), decoding, 0.5)
    sets = [set(np.array(ATTRIBUTES)[row]) for row in rows]

    def frequency(rules):
        given = [[bool(s & set(others)) for s in sets if a in s] for a, others in rules.items()]
        return np.mean([np.mean(each) for each in given])

    excluded = {a: [b for first, b in EXCLUSIVE if first == a] for a, _ in EXCLUSIVE}
    expected = (frequency(excluded) + 24 * (1 - frequency(REQUIRES))) ** 2
    total, term = loss(name)(*batch)
    assert term.item() == pytest.approx(expected, rel=1e-5)
    assert total.item() == pytest.approx(0.5 * bce(*batch).item() + 0.5 * expected, rel=1e-5)
    assert torch.allclose(gradient(total, logits), gradient(0.5 * bce(*batch), logits), 0, 1e-9)
    assert not term.requires_grad


def test_the_soft_term_has_a_gradient_that_mends_each_kind_of_failure():
    def pull(*positive):
        row = torch.where(torch.tensor(np.isin(ATTRIBUTES, positive)), 5.0, -5.0)
        logits = row[None].requires_grad_()
        slope = gradient(loss("lcp_soft").consistency(logits), logits)[0]
        return dict(zip(ATTRIBUTES, (-slope).tolist(), strict=True))

    rest = ("sideburns_none", "not_bald")
    clashing = pull("clean_shaven", "mustache_none", "mustache_isolated", *rest)
    assert max(clashing["mustache_none"], clashing["mustache_isolated"]) < 0
    assert pull("area_not_visible", "short", "mustache_connected", *rest)["chin_area"] > 0
    assert pull("clean_shaven", *rest)["mustache_none"] > 0


def test_attributes_that_no_photo_has_cost_next_to_nothing():
    logits = torch.tensor(logic.valid_sets()[:1]).expand(8, 22) * 20.0 - 10
    assert 0 < loss("lcp_soft").consistency(logits) < 1e-4


def test_on_sure_predictions_the_soft_term_is_the_published_one(batch):
    sure = 40 * batch[0].sign()
    soft = loss("lcp_soft", soft_beta=24, soft_gamma=0).consistency(sure)
    assert torch.allclose(soft, loss("lcp").consistency(sure))
    assert loss("lcp_soft").consistency(80 * batch[1] - 40) < 1e-12


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("value", [-200.0, 200.0])
def test_saturated_logits_give_finite_gradients(batch, name, value):
    logits = torch.full((64, 22), value, requires_grad=True)
    assert gradient(loss(name)(logits, batch[1])[0], logits).isfinite().all()
