"""`sides`, measured columns and the value-by-value table, against a list of every pair."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.data.breakdown_settings import BreakdownSettings
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.stats import rate_tables
from tests.analyses.why.selfies import QUICK, ROLES, selfies, written_out
from tests.study import brute_force

pytestmark = pytest.mark.slow

TABLE, VECTORS = selfies(people=15)
TABLE.loc[::7, "light"] = ""
BANDS = np.array(["under -5", "-5 to under 5", "5 and over"])


def band(values):
    return pd.Series(BANDS[np.digitize(values, [-5, 5])])


def check(rows, pairs, cells):
    expected = brute_force.counts(pairs.assign(group=cells), rows["threshold"].iloc[0])
    found = rows.set_index("group")[list(expected)]
    assert found[found.any(axis=1)].to_dict() == expected.to_dict()


@pytest.mark.parametrize("source", ["embeddings", "list", "scores"])
def test_a_pair_takes_the_value_of_its_side(source):
    pairs = written_out(TABLE, VECTORS, roles=True)
    keys = QUICK | {
        "report_by": ["light", "tilt", "kind", ["light", "tilt"]],
        "bins": {"tilt": [-5, 5]},
        "sides": {"Light": "probe", "tilt": "highest", "kind": "enrolment"},
        "discard_by": [],
    }
    if source == "scores":
        result = evenface.measure(pairs, **keys)
    elif source == "list":
        result = evenface.measure(TABLE, VECTORS, pairs=pairs[["path_a", "path_b", "same"]], **keys)
    else:
        result = evenface.measure(TABLE, VECTORS, roles=ROLES, **keys)
    points = dict(list(result.operating_points.groupby("attribute")))
    light, tilt = (
        pairs["light_b"].replace("", "unknown"),
        band(pairs[["tilt_a", "tilt_b"]].max(axis=1)),
    )
    check(points["light"], pairs, light)
    check(points["tilt"], pairs, tilt)
    check(points["light, tilt"], pairs, (light + " " + tilt).mask(light == "unknown", "unknown"))
    assert list(points["kind"]["group"]) == ["all", "document"]
    assert set(points["light, tilt"]["sides"]) == {"probe, highest"}


@pytest.mark.parametrize("source", ["embeddings", "scores"])
def test_a_pair_takes_the_difference_or_the_mean_of_its_photos(source):
    table = TABLE.assign(lux=TABLE["lux"].mask(TABLE.index % 11 == 0))
    table["taken"] = [f"17/05/{2010 + tilt}" for tilt in table["tilt"]]
    pairs = written_out(table, VECTORS)
    keys = QUICK | {
        "report_by": ["tilt", "taken", "lux", ["taken", "kind"]],
        "bins": {"taken": [3, 10], "lux": [200]},
        "sides": {"tilt": "difference", "taken": "difference", "lux": "mean"},
    }
    data = [pairs] if source == "scores" else [table, VECTORS]
    result = evenface.measure(*data, **keys)
    points = dict(list(result.operating_points.groupby("attribute")))
    years, lux = (pairs["tilt_a"] - pairs["tilt_b"]).abs(), (pairs["lux_a"] + pairs["lux_b"]) / 2
    names = ["under 3", "3 to under 10", "10 and over"]
    apart = pd.cut(years, [0, 3, 10, 99], right=False, labels=names).astype(str)
    one_kind = pairs["kind_a"] == pairs["kind_b"]
    bright = np.select([lux < 200, lux >= 200], ["under 200", "200 and over"], "unknown")
    check(points["tilt"], pairs, years.astype(str))
    check(points["taken"], pairs, apart)
    check(points["lux"], pairs, bright)
    check(points["taken, kind"], pairs, (apart + " " + pairs["kind_a"]).where(one_kind, "mixed"))


def test_a_gap_that_comes_from_the_years_between_photos_goes_with_their_difference():
    """Both groups have the same ages, but only A's people are seen both young and old."""
    rng, person = np.random.default_rng(0), np.arange(160).repeat(6)
    aged = person < 80
    late = np.where(aged & (person % 4 > 0) | (person % 4 == 0), np.arange(960) % 2, person % 2)
    late = np.where(aged & (person % 4 == 0), person // 4 % 2, late)
    vectors = rng.normal(size=(160, 24))[person] + rng.normal(size=(160, 2, 24))[person, late]
    vectors += 0.3 * rng.normal(size=vectors.shape)
    table = pd.DataFrame({"identity": person, "group": np.where(aged, "A", "B"), "age": 20 * late})
    keys = {"explain_by": ["age"], "sides": {"age": "difference"}, "bins": {"age": [10]}}
    result = evenface.measure(table, vectors, **QUICK, **keys)
    [row] = result.explanations.query("rate == 'fnmr' and condition == 'age'").itertuples()
    assert row.accounted == pytest.approx(row.gap, rel=0.25)


def test_lowest_compares_numbers_and_not_their_text():
    keys = {"report_by": "tilt", "sides": {"tilt": "lowest"}, "discard_by": []}
    points = evenface.measure(TABLE, VECTORS, **QUICK, **keys).operating_points
    pairs = written_out(TABLE, VECTORS)
    lowest = pairs[["tilt_a", "tilt_b"]].min(axis=1).astype(str)
    check(points.query("attribute == 'tilt'"), pairs, lowest)


def test_measured_columns_count_like_the_users_own_which_win():
    study = evenface.measure(TABLE, VECTORS, **QUICK, discard_by=[]).study
    measured = pd.DataFrame({"path": TABLE["path"], "yaw": TABLE["tilt"], "roll": 0.0})[::-1]
    keys = {"report_by": ["yaw", "roll", "beard_area"], "bins": {"yaw": [-5, 5]}}
    study = replace(
        study,
        photo_conditions=measured,
        beard_areas=TABLE.assign(
            beard_area=TABLE["light"].map({"dark": "CS", "good": "CA", "": ""})
        ),
        columns=pd.DataFrame({"roll": TABLE["kind"]}),
        breakdown_settings=BreakdownSettings.of(
            DatasetSettings(format="table", sides={"yaw": "lowest"}, **keys)
        ),
    )
    counts = study.counter("raw").count(
        {name: study.by_attribute(name) for name in study.attributes}
    )
    pairs = written_out(TABLE, VECTORS)
    areas = pairs["light_a"].map({"dark": "CS", "good": "CA"})
    areas = areas.where(pairs["light_a"] == pairs["light_b"], "mixed")
    for name, cells in {
        "yaw": band(pairs[["tilt_a", "tilt_b"]].min(axis=1)),
        "roll": pairs["kind_a"].where(pairs["kind_a"] == pairs["kind_b"], "mixed"),
        "beard_area": areas.mask((pairs["light_a"] == "") | (pairs["light_b"] == ""), "unknown"),
    }.items():
        check(rate_tables.operating_points(counts, name), pairs, cells)


@pytest.mark.parametrize("roles", [False, True])
def test_each_two_values_have_a_row_in_each_group(roles):
    keys = QUICK | {"report_by": "light", "discard_by": []} | ({"roles": ROLES} if roles else {})
    found = evenface.measure(TABLE, VECTORS, **keys).value_pairs
    pairs = written_out(TABLE, VECTORS, roles).query("light_a != '' and light_b != ''")
    sides = pairs[["light_a", "light_b"]].to_numpy()
    first, second = (sides if roles else np.sort(sides, axis=1)).T
    pairs = pairs.assign(cell=first + " " + second)
    assert set(found["group"]) == {"all", "A", "B"}
    for group, rows in found.groupby("group"):
        own = pairs if group == "all" else pairs[pairs["group"] == group]
        expected = brute_force.counts(own.assign(group=own["cell"]), rows["threshold"].iloc[0])
        rows = rows.set_index(rows["value_a"] + " " + rows["value_b"])[list(expected)]
        assert rows[rows.any(axis=1)].to_dict() == expected.drop("all").to_dict()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"report_by": "light", "sides": {"light": "probe"}}, "Add `roles`"),
        ({"report_by": "light", "sides": {"light": "highest"}}, "'dark' in the column 'light'"),
        ({"report_by": "light", "sides": {"light": "worst"}}, "cannot be 'worst'"),
        ({"sides": {"tilt": "highest"}}, "`sides` names 'tilt'"),
        ({"report_by": "beard_area"}, "facial_hair.studies"),
        ({"explain_by": "yaw"}, "explain_by: this data set has no column 'yaw'"),
        ({"explain_by": "norm"}, "explain_by: this data set has no column 'norm'"),
        ({"explain_by": "group"}, "cannot be a condition"),
        ({"discard_by": "ligth"}, "light"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        evenface.measure(TABLE, VECTORS, **QUICK, **keys)
