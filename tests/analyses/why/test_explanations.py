"""What goes with a gap: against sums over a list of every pair, and in simulated studies."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

import evenface
from benchmarks.simulations import explanations as simulated
from evenface.analyses.why.explanation_findings import reasons
from evenface.analyses.why.strata import MOST_BANDS, cuts
from evenface.report.headline import headline_of
from evenface.study.results import OperatingPoint
from tests.analyses.why.selfies import QUICK, ROLES, selfies, written_out
from tests.end_to_end.blank_figures import blank_figures

pytestmark = pytest.mark.slow


def by_hand(pairs, row):
    """Return the gap, the remainder and the share left out, with strata in the column `stratum`."""
    own = pairs[pairs["same"] == (row.rate == "fnmr")]
    own = own.assign(wrong=(own["score"] > row.threshold + 1e-13) != own["same"])
    cells = own.groupby(["stratum", "group"])["wrong"].agg(["mean", "size"]).unstack()
    people = own.melt(["stratum", "group"], ["identity_a", "identity_b"])
    people = people.groupby(["stratum", "group"])["value"].nunique().unstack()
    kept = cells[(people >= 10).all(axis=1)]
    within = kept["mean", "A"] - kept["mean", "B"]
    whole = own.groupby("group")["wrong"].mean()
    left_out = 1 - kept["size", "A"].sum() / cells["size", "A"].sum()
    return whole["A"] - whole["B"], np.average(within, weights=kept["size", "A"]), left_out


def finding(result, rate):
    [found] = [own for own in result.summary["studies"][0]["analyses"] if own.get("rate") == rate]
    return found


@pytest.mark.parametrize("dark", [(0.6, 0.15), (0.6, 0)])
def test_the_parts_equal_sums_over_every_pair(dark):
    table, vectors = selfies(dark=dark, people=60)
    result = evenface.measure(table, vectors, **QUICK, explain_by="light", discard_by=[])
    pairs = written_out(table, vectors)
    pairs["stratum"] = (pairs[["light_a", "light_b"]] == "dark").sum(axis=1)
    assert len(result.explanations) == 4
    for row in result.explanations.itertuples():
        assert (row.group, row.reference) == ("A", "B")
        assert (row.gap, row.remainder, row.left_out) == pytest.approx(by_hand(pairs, row))
        assert row.accounted + row.remainder == pytest.approx(row.gap)
        assert row.remainder_low < 0 < row.remainder_high
        assert finding(result, row.rate)["condition"] == "light"


def test_the_answers_take_the_cause_at_their_own_threshold():
    table, vectors = selfies(dark=(0.6, 0), people=60)
    result = evenface.measure(table, vectors, **QUICK, explain_by="light", discard_by=[])
    here = result.explanations
    elsewhere = here.assign(target_fmr=0.5, significant=0)
    tables = result.tables | {"explanations": pd.concat([elsewhere, here])}
    results = replace(result._results, tables=tables)
    leading = headline_of(results).leading
    assert "'light'" in reasons(results, OperatingPoint(0.02), leading).why.text
    assert "'light'" not in reasons(results, OperatingPoint(0.5), leading).why.text


def test_the_accounted_parts_interval_is_that_of_leaving_each_person_out():
    table, vectors = selfies(dark=(0.6, 0.3), people=60)
    keys = {"roles": ROLES, "explain_by": "light", "sides": {"light": "probe"}, "discard_by": []}
    [row, _] = (
        evenface.measure(table, vectors, **QUICK, **keys)
        .explanations.query("rate == 'fnmr'")
        .itertuples()
    )
    pairs = written_out(table, vectors, roles=True).query("same")
    wrong, dark = (
        (pairs["score"] <= row.threshold).to_numpy(),
        (pairs["light_b"] == "dark").to_numpy(),
    )
    in_a = (pairs["group"] == "A").to_numpy()

    def accounted(kept):
        rates = [wrong[kept & ~in_a & (dark == own)].mean() for own in (False, True)]
        return np.interp(dark[kept & in_a].mean(), [0, 1], rates) - wrong[kept & ~in_a].mean()

    each = [
        accounted((pairs["identity_a"] != one).to_numpy()) for one in table["identity"].unique()
    ]
    half = stats.t.ppf(0.975, 59) * np.sqrt(((np.array(each) - row.accounted) ** 2).sum())
    assert row.accounted == pytest.approx(accounted(np.ones(len(pairs), bool)))
    assert row.accounted_high - row.accounted == pytest.approx(half, rel=0.05)


def test_a_table_of_distances_gives_what_its_embeddings_give():
    table, vectors = selfies(dark=(0.6, 0))
    keys = QUICK | {"roles": ROLES, "explain_by": ["tilt", "light"], "discard_by": "light"}
    expected = evenface.measure(table, vectors, **keys)
    pairs = written_out(table, vectors, roles=True).eval("score = 1 - score")
    found = evenface.measure(pairs, higher_is_same=False, **keys)
    for name, columns in {
        "explanations": ["gap", "accounted", "accounted_low", "remainder", "remainder_high"],
        "discard": ["share", "discarded", "discarded_low", "fnmr", "fnmr_high"],
    }.items():
        ours, theirs = (own.tables[name].query("condition == 'light'") for own in (found, expected))
        assert len(ours)
        np.testing.assert_allclose(ours[columns], theirs[columns], atol=1e-9)
        np.testing.assert_allclose(ours["threshold"], 1 - theirs["threshold"], atol=1e-9)


@blank_figures()
def test_the_verdict_names_the_cause_and_the_gate_judges_the_whole_gap(tmp_path):
    table, vectors = selfies(dark=(0.6, 0.1))
    table = table.rename(columns={"lux": "brightness", "tilt": "<b>tilt"})
    keys = {"explain_by": ["<b>tilt", "brightness"], "gate": {"max_fnmr_ratio": 1.2}}
    keys |= {"report_by": "brightness", "bins": {"brightness": [200]}}
    result = evenface.measure(table, vectors, **QUICK, **keys, discard_by="light")
    found = finding(result, "fnmr")
    assert (found["group"], found["condition"]) == ("A", "brightness")
    assert found["accounted"] > found["gap"] / 2
    assert "association" in found["text"]
    assert "skin tone" in found["text"]
    assert not result.summary["gate"]["passed"]
    result.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "What goes with the gap" in page
    assert "Errors by both photos&#39; brightness" in page
    assert page.count("may be one by skin tone") == 3
    assert "Who would be turned away" in page
    assert "&lt;b&gt;tilt" in page


def test_the_manuals_recipe_names_the_light():
    page = (Path(__file__).parents[3] / "docs" / "result.md").read_text(encoding="utf-8")
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    keys = config.pop("datasets")["kyc"] | config
    for name in ("format", "table", "embeddings"):
        del keys[name]
    result = evenface.measure(*selfies(dark=(0.6, 0.1)), resamples=100, **keys)
    assert "points go with light, and among pairs of similar light" in str(result)


def test_a_condition_that_parts_the_groups_wholly_explains_nothing():
    table, vectors = selfies(dark=(0.6, 0))
    table = table.assign(site=table["group"] + table["identity"], empty="")
    result = evenface.measure(table, vectors, **QUICK, explain_by=["site", "empty"])
    assert set(result.explanations["condition"]) == {"site", "all"}
    assert (result.explanations["left_out"] == 1).all()
    assert result.explanations["remainder"].isna().all()
    found = finding(result, "fnmr")
    assert (found["condition"], found["inseparable"]) == (None, ["site"])


def test_a_small_group_is_not_said_to_differ_in_a_category_that_it_shares():
    table, vectors = selfies(dark=(1, 0))
    table["phone"] = np.where(table.index % 2, "old", "new")
    few = table.index >= 32 * 5
    keys = {"explain_by": ["phone", "light"], "discard_by": []}
    result = evenface.measure(table[few], vectors[few], **QUICK, **keys)
    overlap = result.explanations.groupby("condition")["overlap"].first()
    assert (overlap["phone"], overlap["light"]) == pytest.approx((1, 0.2))
    assert finding(result, "fnmr")["inseparable"] == ["light"]
    assert "Too few people have similar pairs to judge phone" in finding(result, "fnmr")["text"]


def test_a_column_that_one_group_lacks_is_told_of_and_spoils_no_other():
    table, vectors = selfies(dark=(0.6, 0.1))
    table["lux"] = table["lux"].mask(table["group"] == "B")
    result = evenface.measure(table, vectors, **QUICK, explain_by=["lux", "light"], discard_by=[])
    found = finding(result, "fnmr")
    assert (found["condition"], found["inseparable"]) == ("light", [])
    assert "Only one of the two groups has any values of lux" in found["text"]
    rows = result.explanations.query("rate == 'fnmr'").set_index("condition")
    assert rows["remainder"]["all"] == rows["remainder"]["light"]


def test_no_gap_is_explained_where_no_group_is_named():
    table, vectors = selfies(dark=(0.2, 0.2), people=20)
    result = evenface.measure(table, vectors, **QUICK, explain_by=["lux", "tilt"], discard_by=[])
    assert result.explanations.empty


def test_a_cut_falls_where_one_groups_photos_begin():
    rng = np.random.default_rng(0)
    in_group = np.arange(2000) < 1000
    values = rng.random(2000) + (in_group & (rng.random(2000) < 0.3))
    found = cuts(values, in_group, np.arange(2000))
    assert 2 <= len(found) < MOST_BANDS
    assert np.abs(found - 1).min() < 0.02
    assert list(cuts(np.ones(2000), in_group, np.arange(2000))) == []


@pytest.mark.parametrize("rate", ["fnmr", "fmr"])
def test_the_remainders_interval_covers(rate):
    """A short run of `python -m benchmarks.simulations explanations`."""
    world = simulated.World(people=60, photos=3, dark=(0.5, 0.2), of_dark=0.8)
    found = simulated.coverage((world, ["dark"]), 50, rates=[rate])[rate]
    assert found["covered"] >= 0.92
    assert found["width"] < 1.6
    assert found["gap"] > 1.3 * found["true remainder"]


def test_a_gap_with_no_condition_behind_it_is_seldom_put_down_to_one():
    world = simulated.NULL["The same, with 30 people a group"]
    assert simulated.false_causes(world, 10, rates=["fnmr"])["fnmr"] <= 0.1
