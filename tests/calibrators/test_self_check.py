"""A calibrator that fails on its own study is never usable."""

import numpy as np
import pytest

from evenface.calibrators.contract import Pairs
from evenface.calibrators.methods import beta
from evenface.errors import InputError
from tests.calibrators.threshold_studies import shipped_from

SAME = np.arange(6000) % 2 == 0
SCORES = np.random.default_rng(0).normal(40 + 30 * SAME, 10)


def shipped(scores, folder):
    people = {"identity_a": np.arange(6000), "identity_b": np.arange(6000) + 6000 * ~SAME}
    study = Pairs(scores, cosine=False, **people), SAME, np.arange(6000) // 2 % 3 + 1
    return shipped_from(study, "beta", folder / "beta", [0.01])


def test_a_fit_that_loses_the_ranking_refuses_to_score(tmp_path, monkeypatch):
    monkeypatch.setattr(beta, "fit_map", lambda *_: np.array([-1.0, -1.0, 0.0]))
    calibrator = shipped(SCORES, tmp_path)
    assert "AUROC of 0.01" in calibrator.thresholds[0.01].withheld_because
    with pytest.raises(InputError, match=r"fails on its own study.*`failed_scores`"):
        calibrator.predict_scores([80])


def test_a_threshold_that_rejects_everyone_is_withheld(tmp_path):
    calibrator = shipped(SCORES.clip(max=55), tmp_path)  # 7% of the impostors tie at the top
    assert calibrator.predict_scores([55]) > 0.8
    with pytest.raises(InputError, match=r"withheld.*rejects 100\.0%"):
        calibrator.decide_scores([55], fmr=0.01)


def test_three_codes_leave_a_threshold_that_works(tmp_path):
    calibrator = shipped(np.where(np.isin(np.arange(6000), [0, 2, 4]), -1e9, SCORES), tmp_path)
    matches = calibrator.decide_scores(SCORES, fmr=0.01)
    assert matches[SAME].mean() > 0.6
    assert matches[~SAME].mean() < 0.01
