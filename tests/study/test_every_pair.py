"""`evaluation_impostors: auto` and `population`, against a list of every pair."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.systems import ComparisonSettings, comparison
from evenface.calibrators.contract import Pairs
from evenface.errors import InputError
from evenface.stats import rate_tables, sweep
from evenface.study import every_pair
from tests.study import brute_force

pytestmark = pytest.mark.slow

QUICK = {"calibrators": [], "resamples": 100, "folds": 2, "target_fmr": [0.01, 0.05]}
POOLED = QUICK | {"population": "pairs"}
POPULATIONS = ["pairs", "people", "equal", {"a": 1, "c": 3}, "b"]


def points_of(result, method="raw", attribute="group"):
    return result.operating_points.query(f"calibrator == '{method}' and attribute == '{attribute}'")


@pytest.mark.parametrize("model", ["dlib_resnet", "facenet_casia", "w600k_mbf"])
def test_lfw_counts_equal_brute_force_under_each_population(shared_data, model):
    table = pd.read_csv(shared_data / "lfw" / "demographic.csv")
    vectors = np.load(shared_data / "lfw" / "embeddings" / f"{model}.npy")
    result = evenface.measure(table, vectors, **QUICK | {"target_fmr": [0.001]})
    pairs = brute_force.all_pairs(table, vectors)
    brute_force.check(points_of(result), pairs, brute_force.shares_of("people", table))
    black = points_of(result).set_index("group").loc["Black"]
    assert (black["impostors"], black["genuine"]) == (15_318, 613)
    for population in ("pairs", "equal", {"Asian": 0.2, "Black": 0.3, "White male": 0.5}, "Asian"):
        asked = replace(result.study.counting, population=population)
        counts = replace(result.study, counting=asked).counter("raw").count()
        points = rate_tables.occupied(rate_tables.operating_points(counts, "group"))
        brute_force.check(points, pairs, brute_force.shares_of(population, table))


def test_lfw_saves_a_threshold_for_one_false_match_in_ten_thousand(shared_data, tmp_path):
    files = shared_data / "lfw/demographic.csv", shared_data / "lfw/embeddings/dlib_resnet.npy"
    keys = POOLED | {"calibrators": ["beta"], "target_fmr": [0.0001], "folds": 10}
    shipped = evenface.measure(*files, **keys).save_calibrator("beta", tmp_path / "beta")
    assert shipped.thresholds[0.0001].impostors > 900_000
    assert shipped.thresholds[0.0001].held_out_fmr < 0.0001


@pytest.mark.parametrize(("seed", "population"), list(enumerate(POPULATIONS)))
def test_counts_equal_brute_force(seed, population, monkeypatch):
    """With pairs across groups, people of no known group, a calibrator, and blocks of any size."""
    monkeypatch.setattr(every_pair, "_GENUINE_AT_ONCE", 10**seed)
    table, vectors = brute_force.people_of(seed, (("a", 30), ("b", 16), ("c", 12), ("unknown", 4)))
    across = seed % 2 == 0
    keys = {"population": population, "impostors": "any" if across else "within_group"}
    result = evenface.measure(table, vectors, **QUICK | keys | {"calibrators": ["beta"]})
    pairs, shares = (
        brute_force.all_pairs(table, vectors, across),
        brute_force.shares_of(population, table),
    )
    brute_force.check(points_of(result), pairs, shares)

    fold = result.study.photos["fold"].to_numpy()
    held_out = pairs[fold[pairs["a"]] == fold[pairs["b"]]].copy()
    for number, fit in enumerate(result.study.fits["beta"], 1):
        own = fold[held_out["a"]] == number
        held_out.loc[own, "score"] = fit.logits(Pairs(held_out["score"][own], True)) + 100
    brute_force.check(
        points_of(result, "beta").eval("threshold = threshold + 100"), held_out, shares
    )


def test_a_breakdown_and_the_couples_equal_brute_force():
    table, vectors = brute_force.people_of(7)
    result = evenface.measure(table, vectors, report_by="glasses", **POOLED | {"target_fmr": 0.05})
    pairs = brute_force.all_pairs(table, vectors)
    at = brute_force.threshold(pairs, 0.05, None)
    a, b = (table.iloc[pairs[side]].set_axis(pairs.index) for side in "ab")
    cell = a["glasses"].where(a["glasses"] == b["glasses"], "mixed")
    expected = brute_force.counts(pairs.assign(group=cell), at)
    assert (
        points_of(result, "raw", "glasses").set_index("group")[list(expected)].to_dict()
        == expected.to_dict()
    )

    couple = np.minimum(a["identity"], b["identity"]) + np.maximum(a["identity"], b["identity"])
    wrong = pairs.assign(couple=couple).query(f"not same and score > {float(at)!r}")
    for group, own in [("all", wrong), *wrong.groupby("group", observed=True)]:
        found = points_of(result).set_index("group").loc[group]
        most = own["couple"].value_counts()
        assert [found["from_one_couple"], found["from_two_couples"]] == [
            most.iloc[:1].sum(),
            most.iloc[:2].sum(),
        ]


def test_past_the_budget_pairs_are_weighed_back(monkeypatch):
    """Counting the sample as it is would give the small, alike group far too much weight."""
    table, vectors = brute_force.people_of(0, (("a", 500), ("b", 1), ("c", 40)), photos=(4, 5))
    keys = POOLED | {"target_fmr": [0.01]}
    monkeypatch.setattr(every_pair, "RAW_BUDGET", 200_000)
    sampled = points_of(evenface.measure(table, vectors, **keys)).set_index("group")
    whole = evenface.measure(table, vectors, evaluation_impostors="exhaustive", **keys)
    whole = points_of(whole).set_index("group")
    assert whole["impostors"].tolist() == sampled["impostors_available"].tolist()
    assert 150_000 < sampled["impostors"]["all"] <= 200_000
    assert sampled["impostors"]["c"] == whole["impostors"]["c"]
    assert sampled["people"].tolist() == whole["people"].tolist()
    assert sampled["threshold"]["all"] == pytest.approx(whole["threshold"]["all"], abs=0.005)
    np.testing.assert_allclose(sampled["weight"], whole["weight"])
    assert sampled["false_matches"]["all"] / sampled["impostors"]["all"] > 0.012


@pytest.mark.parametrize("sampled", [False, True])
def test_det_curves_pass_through_the_operating_points(monkeypatch, sampled):
    if sampled:
        monkeypatch.setattr(sweep, "REMEMBERED", 0)
        monkeypatch.setattr(sweep, "SAMPLE", 4000)
    table, vectors = brute_force.people_of(1, photos=(3, 7))
    result = evenface.measure(table, vectors, population="equal", **QUICK)
    both = result.operating_points.merge(result.det_curves, on=["group", "threshold"])
    assert len(both) == len(result.operating_points)
    np.testing.assert_allclose(both[["fmr_x", "fnmr_x"]], both[["fmr_y", "fnmr_y"]])
    impostors = brute_force.all_pairs(table, vectors).query("not same and group == 'a'")["score"]
    curve = result.det_curves.query("group == 'a'")
    expected = [(impostors > at + 1e-7).mean() for at in curve["threshold"]]
    np.testing.assert_allclose(curve["fmr"], expected, atol=0.04 if sampled else 3e-4)
    assert curve["fmr"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("population", "message"),
    [
        ("z", "names 'z'"),
        ({"a": 1, "bb": 1}, "names 'bb'"),
        ({"a": 0}, "share of 0"),
        ({"a": -1}, "less than the minimum"),
    ],
)
def test_a_population_that_cannot_be_met_is_refused(population, message):
    with pytest.raises(InputError, match=message):
        evenface.measure(*brute_force.people_of(0), population=population, **QUICK)


def test_a_population_may_be_typed_in_any_case():
    typed, clean = (
        evenface.measure(*brute_force.people_of(0), population=population, **QUICK).operating_points
        for population in ({"A": 20, "B": 60}, {"a": 0.25, "b": 0.75})
    )
    pd.testing.assert_frame_equal(typed, clean)


def test_models_are_compared_on_every_pair():
    table, vectors = brute_force.people_of(0, (("a", 30), ("b", 20)), photos=(3, 6))
    models = {"old": vectors + 0.4 * np.random.default_rng(0).normal(size=vectors.shape)}
    models["new"], misses = vectors, []
    studies = {name: evenface.measure(table, own, **POOLED).study for name, own in models.items()}
    found = comparison.run(studies, ComparisonSettings([0.01, 0.05], 100, 0))["comparison"]
    for own in models.values():
        pairs = brute_force.all_pairs(table, own)
        errors = brute_force.counts(pairs, brute_force.threshold(pairs, 0.01, None)).loc["all"]
        misses.append(errors["false_non_matches"] / errors["genuine"])
    row = found.set_index(["group", "metric"]).loc["all", "fnmr@0.01"]
    assert row["pairs"] == len(pairs)
    assert row["ci_low"] < row["difference"] == pytest.approx(misses[1] - misses[0])
    assert row["ci_high"] < 0
