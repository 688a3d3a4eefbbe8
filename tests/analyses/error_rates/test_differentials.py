"""The summary measures: against their formulas, a shuffle of the labels, and the known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenface
from benchmarks.simulations import intervals as simulated
from evenface.exhibits.findings import GateSettings
from evenface.report.gate import judge
from tests.study import brute_force

pytestmark = pytest.mark.slow

KEYS = {"folds": 2, "target_fmr": [0.02], "resamples": 100, "calibrators": [], "thresholds": [0.6]}
SIZES = (("a", 50), ("b", 35), ("c", 25))


def by_formula(rates):
    logs = np.log10(rates / stats.gmean(rates))
    differences = sum(abs(one - other) for one in rates for other in rates)
    return {
        "max_minus_min": rates.max() - rates.min(),
        "max_over_min": rates.max() / rates.min(),
        "max_over_mean": rates.max() / rates.mean(),
        "max_over_geomean": rates.max() / stats.gmean(rates),
        "vary_geomean": np.abs(logs).mean(),
        "gini": differences / (2 * len(rates) * (len(rates) - 1) * rates.mean()),
    }


@pytest.fixture(scope="module")
def people():
    return brute_force.people_of(0, SIZES, photos=(3, 7))


@pytest.fixture(scope="module")
def result(people):
    keys = KEYS | {"calibrators": ["beta", "gst"], "impostors": "any", "report_by": ["glasses"]}
    return evenface.measure(*people, **keys)


@pytest.mark.parametrize("population", ["pairs", "b"])
def test_every_measure_follows_from_brute_force_counts(people, population):
    keys = KEYS | {"impostors": "any", "population": population, "report_by": ["glasses"]}
    table = evenface.measure(*people, **keys).differentials
    pairs = brute_force.all_pairs(*people, across=True)
    shares = brute_force.shares_of(population, people[0])
    for threshold in (0.6, brute_force.threshold(pairs, 0.02, shares)):
        rows = table[np.isclose(table["threshold"], threshold) & (table["attribute"] == "group")]
        counts, expected = brute_force.counts(pairs, threshold), {}
        fmr, fnmr = (
            counts.eval("false_matches / impostors"),
            counts.eval("false_non_matches / genuine"),
        )
        if shares is not None:
            fmr["all"] = (fmr * shares).sum()
        for name, rates in (("fmr", fmr), ("fnmr", fnmr)):
            own = rates[["a", "b", "c"]]
            expected |= {(name, key, ""): value for key, value in by_formula(own).items()}
            expected |= {(name, "over_everyone", g): own[g] / rates["all"] for g in own.index}
            expected[name, "max_over_everyone", own.idxmax()] = own.max() / rates["all"]
        gaps, ginis = (
            sum(expected[r, m, ""] for r in ("fmr", "fnmr")) for m in ("max_minus_min", "gini")
        )
        expected |= {("both", "fdr", ""): 1 - gaps / 2, ("both", "garbe", ""): ginis / 2}
        assert rows.set_index(["rate", "measure", "group"])["value"].to_dict() == pytest.approx(
            expected
        )
    assert table.eval("value_low - 1e-12 <= value <= value_high + 1e-12").all()

    impostors = pairs[~pairs["same"]]
    glasses, wrong = people[0]["glasses"].to_numpy(), impostors["score"] > 0.6
    both = (glasses[impostors["a"]] == "yes") & (glasses[impostors["b"]] == "yes")
    row = table.query("threshold == 0.6 and rate == 'fmr' and measure == 'over_everyone'")
    assert row.set_index("group")["value"]["yes"] == pytest.approx(
        wrong[both].mean() / wrong.mean()
    )


def test_a_gap_has_the_interval_of_gaps_csv(result):
    keys = ["calibrator", "attribute", "threshold", "rate"]
    for measure, column in (("max_minus_min", "gap"), ("max_over_min", "ratio")):
        both = result.gaps.merge(result.differentials.query(f"measure == {measure!r}"), on=keys)
        assert len(both) == len(result.gaps) == 16
        np.testing.assert_allclose(
            both[["value_low", "value_high"]], both[[f"{column}_low", f"{column}_high"]]
        )


def test_a_threshold_for_each_group_is_flagged(result):
    flags = result.differentials.groupby("calibrator")["per_group_thresholds"].mean()
    assert flags.to_dict() == {"raw": 0, "beta": 0, "gst": 1}


def test_chance_is_what_shuffling_the_labels_among_people_gives():
    rng, sizes = np.random.default_rng(0), {"a": 400, "b": 200, "c": 150}
    group = np.repeat(list(sizes), list(sizes.values()))
    genuine = 1 + rng.normal(size=(len(group), 1)) + rng.normal(size=(len(group), 8))
    person = np.arange(len(group)).repeat(8)
    pairs = pd.DataFrame({"group": group[person], "identity_a": person, "identity_b": person})
    others = pairs.assign(identity_b=person + 1000, same=0, score=rng.normal(-3, 1, len(person)))
    scores = pd.concat([pairs.assign(same=1, score=genuine.ravel()), others])
    table = evenface.measure(scores, **KEYS | {"thresholds": [0]}).differentials
    found = table.query("rate == 'fnmr' and threshold == 0 and group == ''").set_index("measure")
    own, ends = (genuine <= 0).mean(axis=1), np.cumsum(list(sizes.values()))[:-1]
    shuffles = (np.split(rng.permutation(own), ends) for _ in range(600))
    shuffled = pd.DataFrame(by_formula(np.array([part.mean() for part in one])) for one in shuffles)
    for name, equal in by_formula(np.ones(3)).items():
        expected = shuffled[name].quantile(0.95) - equal
        assert found["by_chance"][name] - equal == pytest.approx(expected, rel=0.12), name


@pytest.mark.parametrize("name", ["fair, 120 to 15 people", "tripled"])
def test_intervals_cover_and_chance_is_seldom_passed_by_chance(name):
    """These are the benchmark's first studies. The bounds leave room for their small number."""
    found = simulated.measures(simulated.MEASURES[name], 20)
    assert (found["coverage"] >= 0.8).all()
    beyond = found["beyond"]["fmr"].mean()
    assert beyond >= 0.7 if name == "tripled" else beyond <= 0.15


def test_scores_keep_the_users_sign_and_have_the_usual_intervals():
    rng, same = np.random.default_rng(0), np.arange(8000) % 2
    group = rng.choice(["x", "y"], len(same))
    distance = rng.normal(5 - 3 * same - 0.5 * (group == "y"))
    scores = pd.DataFrame({"score": distance, "same": same, "group": group})
    table = evenface.measure(
        scores, higher_is_same=False, **KEYS | {"thresholds": [3]}
    ).differentials
    assert set(table.query("target_fmr.isna()")["threshold"].dropna()) == {3}
    found = table.set_index(["rate", "measure", "group"]).sort_index()[
        ["value", "value_low", "value_high"]
    ]
    for (kind, name), own in scores.groupby(["same", "group"])["score"]:
        rate, tail = ("genuine", 0.99) if kind else ("impostor", 0.01)
        limits = stats.ttest_1samp(own, 0).confidence_interval()
        np.testing.assert_allclose(
            found.loc[(rate, "mean_score", name)].squeeze(), [own.mean(), *limits], atol=1e-3
        )
        limits = stats.quantile_test(own, p=tail).confidence_interval()
        value, *ours = found.loc[(rate, "tail_score", name)].squeeze()
        assert value == pytest.approx(own.quantile(tail))
        np.testing.assert_allclose(*np.sort(own).searchsorted([ours, limits]), atol=2)


def checked(result, **gate):
    return judge([result._results], GateSettings.of(gate | {"by": ["group"]}))


@pytest.mark.parametrize("rate", ["fmr", "fnmr"])
def test_the_gate_limits_a_group_over_everyone_at_the_users_threshold(result, rate):
    rates = result.operating_points.query(
        "calibrator == 'raw' and attribute == 'group' and threshold == 0.6"
    )
    rates = rates.set_index("group")[rate]
    highest, key = rates[["a", "b", "c"]].max() / rates["all"], f"max_{rate}_over_everyone"
    assert checked(result, **{key: highest * 1.001}).passed
    assert not checked(result, **{key: highest * 0.999}).passed
    assert checked(result, **{key: highest * 0.999}, judge_on="lower_limit").passed
    assert not checked(result, **{key: highest * 1.001}, judge_on="upper_limit").passed


def test_without_errors_or_groups_nothing_is_made_up(people, tmp_path):
    keys = KEYS | {"thresholds": [1, -1], "gate": {"max_fmr_over_everyone": 100}}
    keys["confirm"] = ["odd_threshold"]
    result = evenface.measure(*people, **keys)
    ratios = result.differentials.query(
        "threshold == 1 and rate == 'fmr' and measure.str.contains('over')"
    )
    assert len(ratios) == 7
    assert ratios["value"].isna().all()
    assert "no group has any errors" in result.summary["gate"]["text"]
    result = evenface.measure(people[0].assign(group="a"), people[1], **keys)
    assert result.differentials.empty
    assert "no two groups to compare" in result.summary["gate"]["text"]
