"""How many people it would take, and where the verdict says so."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenface
from evenface.stats.sample_size import rounded_up


def study(groups, named=False, **keys):
    """Measure independent pairs. Each group has (impostor pairs, false matches at 0.5)."""
    rng, parts = np.random.default_rng(0), []
    for group, (pairs, errors) in groups.items():
        impostor = rng.uniform(0, 0.5, pairs) + 0.5 * (np.arange(pairs) < errors)
        scores = {"score": np.r_[impostor, rng.uniform(0.6, 2, 100)], "group": group}
        parts.append(pd.DataFrame(scores).assign(same=np.arange(pairs + 100) >= pairs))
    keys = {"calibrators": [], "folds": 2, "resamples": 100, "target_fmr": [0.01]} | keys
    table = pd.concat(parts, ignore_index=True)
    if named:  # nobody is in two pairs
        table = table.assign(
            identity_a=2 * table.index, identity_b=2 * table.index + ~table["same"]
        )
    result = evenface.measure(table, **keys)
    return result, result.summary["studies"][0]["findings"][0]["text"]


def test_rounding():
    assert [*map(rounded_up, (9.2, 23, 99.1, 101, 1200, 1201))] == [10, 23, 100, 110, 1200, 1300]


def test_independent_pairs_follow_the_textbook():
    result, text = study(
        {"a": (2000, 24), "b": (2000, 16), "c": (2000, 20), "d": (2000, 9)}, thresholds=[0.5]
    )
    needed = result.operating_points.query("threshold == 0.5").set_index("group")
    needed = needed["fmr_people_for_precision"]
    assert needed["c"] == rounded_up(1.96**2 * 0.99 / (0.3**2 * 0.01))
    assert np.isnan(needed["d"])  # nine errors forecast nothing
    z = stats.norm.isf(0.025 / 12) + stats.norm.ppf(0.8)  # six pairs of groups, at two thresholds
    assert "would each need" not in text  # since no number of nameless pairs shows a gap
    groups = {"a": (2000, 24), "b": (2000, 16), "c": (2000, 20), "d": (2000, 18)}
    _, text = study(groups, named=True, thresholds=[0.5])
    pairs = z**2 * (0.988 / 0.012 + 0.992 / 0.008) / np.log(2) ** 2
    # A pair has two people, and the jackknife counts its noise with each of them.
    assert f"'a' and 'b' would each need about {rounded_up(4 * pairs):,.0f} people" in text


@pytest.mark.parametrize(
    "groups",
    [
        pytest.param({"a": (9000, 20), "b": (998, 80)}, id="a firm finding in a small group"),
        pytest.param({"a": (9000, 92), "b": (9000, 88)}, id="enough to have found a gap"),
    ],
)
def test_no_people_are_asked_for_where_no_answer_is_missing(groups):
    assert "need" not in study(groups)[1]


def test_an_unmeasured_group_is_named_beside_a_finding_about_another():
    _, text = study({"a": (9000, 20), "b": (998, 80), "c": (333, 1)})
    assert "in 'c' (it has 333 impostor pairs, and needs at least 1,000 like them)." in text


def test_the_tiny_group_that_holds_back_an_equal_population_is_named():
    keys = {"population": "equal", "gate": {"max_fnmr": 0.9}}
    groups = {"a": (5000, 50), "b": (5000, 50)}
    result, text = study(groups | {"c": (40, 0)}, **keys)
    assert "33.33% of the weight to 'c' (it has 40 impostor pairs, and needs at least 120" in text
    assert "the data of 'c' is too small" in result.summary["gate"]["text"]
    assert "too small" not in study(groups | {"c": (120, 1)}, **keys)[1]
    assert "too small" in study(groups | {"c": (110, 1)}, **keys)[1]
    assert "weight" not in study(dict.fromkeys("abc", (40, 0)), **keys)[1]
