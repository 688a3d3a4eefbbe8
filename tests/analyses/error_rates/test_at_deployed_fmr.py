"""Calibrators at the FMR in use and at the thresholds that ship, against a list of every pair."""

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.error_rates import differential_sections
from evenface.calibrators.contract import Pairs
from evenface.report.shipping_section import shipping_section
from evenface.study.cross_fitting import as_pairs, fit_without
from tests.calibrators.people import pooled
from tests.study import brute_force

KEYS = {"folds": 2, "target_fmr": [0.05, 1e-5], "resamples": 100, "calibrators": ["ac_linear"]}


@pytest.fixture(scope="module", params=["pairs", "equal"])
def study(request):
    """Return the result, the pairs within folds by raw score and by logit, and groups' weights."""
    table, vectors = brute_force.people_of(0, (("a", 50), ("b", 35), ("c", 25)), photos=(3, 7))
    result = evenface.measure(table, vectors, thresholds=[0.6, 1], population=request.param, **KEYS)
    fold, raw = result.study.faces["fold"].to_numpy(), brute_force.all_pairs(table, vectors)
    raw = raw[fold[raw["a"]] == fold[raw["b"]]]
    calibrated = scored_by(result.study.fits["ac_linear"], raw, result.study)
    return result, raw, calibrated, brute_force.shares_of(request.param, table)


def scored_by(fits, raw, study):
    calibrated = raw.copy()
    for number, own in raw.groupby(study.faces["fold"].to_numpy()[raw["a"]]):
        pairs = Pairs(own["score"], True, study.embeddings.vectors, a=own["a"], b=own["b"])
        calibrated.loc[own.index, "score"] = fits[number - 1].logits(pairs)
    return calibrated


def rates_of(pairs, threshold, shares):
    counts = brute_force.counts(pairs, threshold)
    fmr = counts.eval("false_matches / impostors")
    if shares is not None:
        fmr["all"] = (fmr * shares).sum()
    return pd.DataFrame({"fmr": fmr, "fnmr": counts.eval("false_non_matches / genuine")})


def test_a_calibrator_meets_the_fmr_of_the_users_threshold_on_the_same_pairs(study):
    result, raw, calibrated, shares = study
    before = rates_of(raw, 0.6, shares)
    lifted = calibrated.assign(score=calibrated["score"] + 100)
    threshold = brute_force.threshold(lifted, before["fmr"]["all"], shares) - 100
    after = rates_of(calibrated, threshold, shares)
    found = result.at_your_fmr.query("rate in ['fmr', 'fnmr']")
    assert len(found) == 8
    for row in found.itertuples():
        expected = before[row.rate][row.group], after[row.rate][row.group], threshold, 0.6
        assert (row.baseline_value, row.value, row.threshold, row.your_threshold) == pytest.approx(
            expected
        )
        assert row.value_low < row.value < row.value_high
    told, beyond = (
        one["text"] for one in result.summary["studies"][0]["analyses"] if "your_threshold" in one
    )
    assert f"FNMR from {before['fnmr']['all']:.2%} to {after['fnmr']['all']:.2%}" in told
    assert "cannot be compared with your threshold of 1" in beyond
    [section] = differential_sections.at_your_fmr(result._results)
    shown = [row[2].values[""] for row in section.exhibits[0].rows]
    assert shown == pytest.approx([own[rate]["all"] for rate in after for own in (before, after)])


def test_the_saved_file_has_each_groups_rates_at_its_thresholds(study, tmp_path):
    result, raw, _, shares = study
    listed = result.study.listed
    pairs = as_pairs(listed, result.study.embeddings, True)
    fits = [fit_without(fold, pooled("ac_linear"), pairs, listed) for fold in (1, 2)]
    calibrated = scored_by(fits, raw, result.study)
    saved = result.save_calibrator("ac_linear", tmp_path / "saved.safetensors")
    found = pd.DataFrame(saved.group_rates).set_index("group")
    assert set(found["target_fmr"]) == {0.05}  # the other is withheld
    expected = rates_of(calibrated, saved.threshold(0.05), shares).loc[found.index]
    np.testing.assert_allclose(found[["fmr", "fnmr"]], expected)
    assert found.eval("fmr_low < fmr < fmr_high and fnmr_low < fnmr < fnmr_high").all()
    [_, table] = shipping_section(result._results, [saved]).exhibits
    np.testing.assert_allclose(
        [[cell.values[""] for cell in row[2:]] for row in table.rows], expected.T
    )


def test_whole_distances_that_match_on_equality():
    rng, same = np.random.default_rng(0), np.arange(6000) % 2
    group = rng.choice(["x", "y"], len(same))
    distance = rng.normal(60 - 30 * same - 8 * (group == "y"), 10).round()
    scores = pd.DataFrame({"score": distance, "same": same, "group": group})
    keys = {"higher_is_same": False, "thresholds": [40], "match_rule": "<=", "calibrators": ["gst"]}
    found = evenface.measure(scores, **KEYS | keys).at_your_fmr.set_index(["rate", "group"])
    assert set(found["your_threshold"]) == {40}
    assert found["target_fmr"].iloc[0] == (distance[same == 0] <= 40).mean()
    assert found["baseline_value"]["fnmr", "all"] == (distance[same == 1] > 40).mean()
    assert found["value"]["fmr", "all"] <= found["target_fmr"].iloc[0]
    assert found["ci_high"]["fmr", "y"] < 0 < found["ci_low"]["fmr", "x"]
