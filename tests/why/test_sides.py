"""`sides`, measured columns and the value-by-value table, against a list of every pair."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.core import tables
from evenface.datasets.breakdowns import Sorting
from evenface.errors import InputError
from tests.audit import brute_force
from tests.why.selfies import QUICK, ROLES, selfies, written_out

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
        sorting=Sorting.of(keys | {"sides": {"yaw": "lowest"}}),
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
        check(tables.operating_points(counts, name), pairs, cells)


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
