"""Choices among calibrators and models, on simulated logits whose merits are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.analyses.systems.comparison import compare_models
from evenface.analyses.systems.model_choice import choose_model
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.report.calibrator_choice import choose_calibrator
from evenface.stats.rates import fnmr, threshold_at_fmr
from evenface.study.allowances import bonferroni_interval
from evenface.study.results import Results, Value
from tests.analyses.paper_metrics.studies import operating_points

pytestmark = pytest.mark.slow

SIZE = 24000
RNG = np.random.default_rng(0)
SAME, SMALL = np.arange(SIZE) % 2, np.arange(SIZE) < SIZE / 6
GROUP = np.where(SMALL, "small", "large")
PAIRS = pd.DataFrame(
    {"pair": range(SIZE), "same": SAME, "fold": np.arange(SIZE) // 2 % 2 + 1, "group": GROUP}
).assign(group_a=GROUP, group_b=GROUP, identity_a="", identity_b="")
NOISE = RNG.normal(size=SIZE)


def logits(separation):
    """The true log odds of scores whose classes lie this many standard deviations apart."""
    return separation * (separation * (SAME - 0.5) + NOISE)


def study(targets, **others):
    fits = {name: np.tile(own, (2, 1)) for name, own in {"beta": logits(3), **others}.items()}
    found = evaluate(PAIRS.assign(score=logits(3)), fits, targets, resamples=100)
    points = operating_points(PAIRS.assign(score=logits(3)), fits, targets)
    return Results("d", "m", targets, found.metrics, points, None)


def choice(**others):
    return choose_calibrator(study([0.01], **others))


def test_beta_stays_when_nothing_is_clearly_better():
    found = choice(faircal=logits(3) + RNG.normal(0, 0.1, SIZE), platt=logits(2.5))
    assert found.recommended == "beta"
    assert "No calibrator is clearly better than beta (2 compared)" in found.text


def test_a_harmless_gain_comes_before_a_larger_one_that_harms_a_group():
    lopsided = logits(np.where(SMALL, 2.2, 5))
    found = choice(faircal=lopsided, ac_linear=logits(3.4))
    assert found.clearly_better == ("faircal", "ac_linear")
    assert (found.recommended, found.harms) == ("ac_linear", ())
    found = choice(faircal=lopsided)
    assert {harm.group for harm in found.harms} == {"small"}
    assert "harms 'small'" in found.text


def test_an_unproven_rise_in_fmr_is_pointed_out_at_any_target():
    results = study([0.001, 0.01], faircal=logits(3.4))
    assert "check the FMR" not in choose_calibrator(results).text
    points = results.operating_points.copy()
    row = points.eval("calibrator == 'faircal' and group == 'small' and target_fmr == 0.001")
    points.loc[row, "fmr"] = 0.005
    found = choose_calibrator(replace(results, operating_points=points))
    assert found.harms == ()
    assert "check the FMR of 'small' (from 0.00% to 0.50% at an overall 0.1%)" in found.text


def test_levelling_the_best_served_group_up_to_the_target_is_no_harm():
    scored = {"old": logits(3) + 6 * SMALL, "new": logits(4) - 0.4 * SMALL}
    table = compare_models(
        {k: PAIRS.assign(score=own) for k, own in scored.items()}, [0.01], 100, 0
    )
    large = table.set_index(["group", "metric"]).loc["large", "fmr@0.01"]
    assert large["ci_low"] > 0
    assert 0.01 < large["value"] < 0.0125
    assert "large" not in [harm.group for harm in choose_model("d", table, [0.01]).harms]


def levelled(**others):
    """The small group's scores lie 1.5 too high under beta."""
    return choice(beta=logits(3) + 4.5 * SMALL, **others)


def test_the_verdict_says_when_the_two_aims_differ(monkeypatch):
    monkeypatch.setitem(CALIBRATORS, "cohort", replace(CALIBRATORS["cohort"], holds_faces=True))
    found = levelled(cohort=logits(5) + 5 * SMALL, level=logits(3))
    level = found.for_level_rates
    assert (found.recommended, found.demands.holds_faces) == ("cohort", True)
    assert (level.recommended, level.demands.holds_faces) == ("level", False)
    impostors = logits(3)[SAME == 0]
    matches = impostors > np.quantile(impostors, 0.99)
    worst = max(matches[SMALL[SAME == 0] == side].mean() for side in (True, False))
    assert level.rates.worst_fmr == pytest.approx(worst)
    assert level.beta.worst_fmr > 4 * worst
    first, second = found.text.split("For the best probabilities: use Cohort.")
    assert "For equal false match rates, use Level." in first
    assert "biometric data" in second
    assert "biometric data" not in first


def test_no_method_that_needs_groups_is_advised_and_of_equal_ones_the_lowest_fnmr_is():
    found = levelled(gst=logits(4), fsn=logits(2.9), level=logits(3.2)).for_level_rates
    assert (found.recommended, found.demands.needs_groups) == ("level", False)
    found = levelled(gst=logits(3), fsn=logits(3) + 1.5 * SMALL)
    assert found.for_level_rates.recommended == "fsn"
    assert "GST must be told each person's group in use" in found.for_level_rates.text
    found = levelled(gst=logits(3))
    assert (found.recommended, found.for_level_rates.recommended) == ("beta", None)


def test_tossing_a_coin_is_not_recommended_for_being_level():
    found = levelled(faircal=NOISE)
    assert found.for_level_rates.recommended is None
    assert "No calibrator clearly levels" in found.text
    assert "`level` is made for that" in found.text


def test_a_level_that_fell_back_is_said_to_be_beta():
    assert "so it is the same as beta" in levelled(level=logits(3) + 4.5 * SMALL).text


def test_one_false_match_in_a_tiny_group_does_not_decide_the_choice():
    results = study([0.01], beta=logits(3) + 4.5 * SMALL, level=logits(3))
    points = results.operating_points
    tiny = points.query("group == 'small'").assign(group="tiny", impostors=12, supported=False)
    tiny = tiny.assign(fmr=np.where(tiny["calibrator"] == "level", 1 / 12, 0), fmr_supported=False)
    metrics = results.metrics.query("group == 'small'").assign(group="tiny", supported=False)
    points = pd.concat([points.assign(fmr_supported=True), tiny])
    results = Results("d", "m", [0.01], pd.concat([results.metrics, metrics]), points, None)
    found = choose_calibrator(results).for_level_rates
    assert (found.recommended, found.left_out) == ("level", ("tiny",))
    assert "check the FMR of 'tiny'" in found.text


def test_nothing_is_recommended_for_rates_that_are_level_already():
    found = choice(level=logits(3) + RNG.normal(0, 0.5, SIZE))
    assert found.for_level_rates.clearly_better == ()
    assert "No group is measured at over 1.25 times" in found.text


def test_more_candidates_take_more_evidence():
    assert bonferroni_interval(Value(-2.5, 0, -4.46, -0.54), 1).ci_high == pytest.approx(-0.54)
    assert bonferroni_interval(Value(-2.5, 0, -4.46, -0.54), 10).ci_high == pytest.approx(
        2.807 - 2.5, abs=1e-3
    )


def test_models_are_compared_on_the_pairs_that_all_scored():
    scores = {"old": logits(3), "worse": logits(2), "new": logits(4)}
    scored = {name: PAIRS.assign(score=score) for name, score in scores.items()}
    scored["worse"] = scored["worse"].iloc[:-2000]
    table = compare_models(scored, [0.01], 100, 0)
    assert set(table["pairs"]) == {SIZE - 2000}
    same, old, new = (values[:-2000] for values in (SAME, scores["old"], scores["new"]))
    rows = table.query("model == 'new' and group == 'all'").set_index("metric")
    assert rows["difference"]["auroc"] == pytest.approx(
        roc_auc_score(same, new) - roc_auc_score(same, old)
    )
    misses = [fnmr(s[same == 1], threshold_at_fmr(s[same == 0], 0.01)) for s in (new, old)]
    assert rows["difference"]["fnmr@0.01"] == pytest.approx(misses[0] - misses[1])
    assert (rows["ci_low"] < rows["difference"]).all()
    assert (rows["difference"] < rows["ci_high"]).all()
    assert choose_model("d", table, [0.01]).recommended == "new"
    assert choose_model("d", table.query("model == 'worse'"), [0.01]).recommended == "old"


def test_a_better_model_that_raises_a_groups_fmr_is_said_to():
    new = logits(5) / 5 + 1.2 * SMALL
    scored = {"old": PAIRS.assign(score=logits(3)), "new": PAIRS.assign(score=new)}
    found = choose_model("d", compare_models(scored, [0.01], 100, 0), [0.01])
    assert found.recommended == "new"
    assert ("small", "fmr@0.01") in [(harm.group, harm.metric) for harm in found.harms]
    assert "clearly worse in the FMR of 'small'" in found.text
