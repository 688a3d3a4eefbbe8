"""FNMR without the worst photos, against a list of every pair."""

import numpy as np
import pytest

import evenface
from tests.analyses.why.selfies import QUICK, ROLES, selfies, written_out

TABLE, VECTORS = selfies(dark=(0.4, 0.02), people=25)


def goes(row, values):
    if row.discards in ("lowest", "highest"):
        return values <= row.cutoff if row.discards == "lowest" else values >= row.cutoff
    return values == row.discards


@pytest.mark.parametrize("roles", [False, True])
def test_each_step_equals_a_count_of_the_pairs_that_are_left(roles):
    table = TABLE.assign(lux=TABLE["lux"].mask(TABLE.index % 9 == 0))
    keys = {"explain_by": ["lux", "tilt", "light"], "sides": {"tilt": "highest"}}
    if roles:
        keys |= {"roles": ROLES, "sides": {"tilt": "highest", "lux": "probe"}}
    typed = table["light"].mask(table.index > 200, table["light"].str.upper())
    result = evenface.measure(table.assign(light=typed), VECTORS, **QUICK, **keys)
    table = table.assign(norm=result.study.embeddings.norms)
    np.testing.assert_allclose(table["norm"], np.linalg.norm(VECTORS, axis=1), rtol=1e-6)
    pairs, found = written_out(table, VECTORS, roles).query("same"), result.discard
    ends = found[found["share"] > 0].groupby("condition")["discards"].unique().map(set).to_dict()
    assert ends == {
        "lux": {"lowest"},
        "norm": {"lowest"},
        "tilt": {"highest"},
        "light": {"dark", "good"},
    }
    assert found.query("condition == 'norm'")["share"].unique()[4] == pytest.approx(0.1)
    for row in found.itertuples():
        probes = roles and row.condition == "lux"
        photos = table[table["kind"] == "selfie"] if probes else table
        gone = goes(row, photos[row.condition])
        left = pairs[~goes(row, pairs[f"{row.condition}_b"])]
        left = left if probes else left[~goes(row, left[f"{row.condition}_a"])]
        assert row.share == pytest.approx(gone.mean())
        if row.group != "all":
            gone, left = gone[photos["group"] == row.group], left[left["group"] == row.group]
        assert (row.discarded, row.genuine) == pytest.approx((gone.mean(), len(left)))
        assert row.fnmr == pytest.approx((left["score"] <= row.threshold).mean(), nan_ok=True)


def test_the_verdict_tells_of_a_filter_that_falls_on_one_group():
    result = evenface.measure(TABLE, VECTORS, **QUICK, discard_by=["tilt", "lux"])
    [found] = result.summary["studies"][0]["analyses"]
    assert found["condition"] == "lux"
    assert found["fnmr"] < found["fnmr_before"] == result.operating_points["fnmr"].iloc[0]
    assert [(own["condition"], own["group"]) for own in found["falls_on"]] == [("lux", "A")]
    assert "It would fall on 'A'" in found["text"]


def test_norms_that_were_set_to_one_length_make_no_filter():
    unit = (VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)).astype(np.float16)
    result = evenface.measure(TABLE, unit, **QUICK)
    assert result.discard.empty
    assert not result.summary["studies"][0]["analyses"]
