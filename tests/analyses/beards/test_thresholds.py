import numpy as np
import pandas as pd
import pytest

from evenface.analyses.beards import thresholds
from evenface.analyses.beards.photos import Faces, screen
from evenface.analyses.beards.study import analyse
from evenface.stats.all_pairs import AllPairs
from tests.analyses.beards.people import CATEGORIES, counted, every_pair, simulated, threshold_of


def run(vectors, photos, fmr=0.01):
    return analyse(vectors, photos, study="men", reference_group="b", fmr=fmr)


def fitted_people(vectors, photos):
    reference = screen(photos, len(vectors), None, 0.9).query("group == 'b'")
    faces = Faces.load(vectors, reference)
    return thresholds.fit(faces, 0.01, 0, AllPairs(faces.vectors, faces.person)).identities


@pytest.mark.parametrize("tied", [False, True])
def test_thresholds_come_from_some_people_and_rates_from_the_others(tied):
    vectors, photos = simulated(0, people=120, tied=tied)
    # Some of the reference group's people are listed in the other group too.
    photos.loc[photos.index[-120::3], "group"] = "a"
    people = fitted_people(vectors, photos)
    assert 50 < len(people) < 70
    assert photos[photos.group == "a"].identity.isin(people).any()

    pairs = every_pair(vectors, photos)
    first, second = pairs.identity_x.isin(people), pairs.identity_y.isin(people)
    fit, test = pairs[first & second & (pairs.group == "b")], pairs[~first & ~second]
    own = {category: threshold_of(rows, 100) for category, rows in fit.groupby("category")}
    table = run(vectors, photos).thresholds.set_index(["rule", "group", "category"]).sort_index()
    for rule, cut in (("single", threshold_of(fit, 100)), ("by_category", test.category.map(own))):
        expected = counted(test, cut)
        pd.testing.assert_frame_equal(table.loc[rule][list(expected)], expected)
    assert table.threshold["by_category", "a"].dropna().to_dict() == pytest.approx(own)


def test_they_even_out_a_planted_effect_of_beards():
    result = run(*simulated(1, people=250, beard=0.45))
    spread = result.spread.set_index(["group", "rule"])
    rates = result.thresholds.query("category != 'all'").groupby(["group", "rule"]).fmr
    assert spread.fmr_ratio.to_dict() == pytest.approx((rates.max() / rates.min()).to_dict())
    assert spread.fmr_gap.to_dict() == pytest.approx((rates.max() - rates.min()).to_dict())
    for group in "ab":
        before, after = spread.loc[group, "single"], spread.loc[group, "by_category"]
        assert after.fmr_ratio < 2 < before.fmr_ratio_low
        assert after.fmr == pytest.approx(0.01, rel=0.3)
    assert result.notes == []


def test_a_rare_category_keeps_the_single_threshold():
    vectors, photos = simulated(0, people=150)
    photos.loc[np.flatnonzero(photos.beard_area == "S2S")[:-12], "beard_area"] = "CS"
    result = run(vectors, photos)
    table = result.thresholds.query("group == 'a'").set_index(["rule", "category"])
    rare = [category for category in CATEGORIES if "S2S" in category]
    own = table.loc["by_category"]
    assert own.index[own.fitted == 0].tolist() == rare
    assert (own.threshold[rare] == table.threshold["single", "all"]).all()
    assert ", ".join(rare) in result.notes[0]
