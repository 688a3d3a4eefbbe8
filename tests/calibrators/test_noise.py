"""Embeddings that know nothing must give held-out predictions that know nothing."""

import numpy as np
import pandas as pd
import pytest

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.calibrators.contract import Pairs
from evenface.data.balanced_pairs import make_pairs
from evenface.stats.rates import auroc
from tests.calibrators.people import cosines, quick, unit

FOLDS = 3


@pytest.fixture(scope="module")
def noise():
    person = np.repeat(np.arange(330), 10)
    images = pd.DataFrame({"path": np.arange(len(person)), "identity": person, "group": person % 3})
    table = make_pairs(images.astype(str), folds=FOLDS)
    assert len(table) >= 29_000
    embeddings = unit(np.random.default_rng(0).normal(size=(len(person), 16)))
    a, b = (table[side].to_numpy(dtype=int) for side in ("path_a", "path_b"))
    labels = {key: table[key] for key in ("group_a", "group_b", "identity_a", "identity_b")}
    pairs = Pairs(cosines(embeddings, a, b), embeddings=embeddings, a=a, b=b, **labels)
    return pairs, table["same"].to_numpy(), table["fold"].to_numpy()


@pytest.mark.parametrize("name", CALIBRATORS)
def test_held_out_auroc_is_chance(name, noise):
    pairs, same, fold = noise
    logits = np.full(len(pairs), np.nan)
    for held_out in fold == np.arange(1, FOLDS + 1)[:, None]:
        calibrator = quick(name).fit(pairs.subset(~held_out), same[~held_out])
        logits[held_out] = calibrator.logits(pairs.subset(held_out))
    assert np.isfinite(logits).all()
    assert auroc(logits, same) == pytest.approx(0.5, abs=0.03)


def test_fitting_on_the_scored_pairs_would_show(noise):
    pairs, same, _ = noise
    assert auroc(quick("faircal", clusters=100).fit(pairs, same).logits(pairs), same) > 0.53
