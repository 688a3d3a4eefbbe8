"""What the beard areas cost each group, and pairs with one area against pairs with two."""

import numpy as np
import pandas as pd
import pytest

from evenface.analyses.beards import left_out
from evenface.analyses.beards.findings import uneven_loss
from evenface.analyses.beards.study import analyse
from tests.analyses.beards.people import AREAS, every_pair, simulated, threshold_of


def study(vectors, photos):
    return analyse(vectors, photos, study="s", reference_group="a", fmr=0.01)


def test_an_uneven_loss_of_photos_is_told():
    vectors, photos = simulated(0)
    assert not uneven_loss(study(vectors, photos).counts)
    photos.loc[(photos["group"] == "b") & (photos.index % 3 == 0), "confidence"] = 0.5
    counts = study(vectors, photos).counts
    lost = ((photos["confidence"] < 0.9) | (photos["beard_area"] == "")).groupby(photos["group"])
    assert counts["left_out"].tolist() == pytest.approx(lost.mean().tolist())
    assert counts["left_out_more"].tolist() == [0, 1]
    assert "in 'b', against" in uneven_loss(counts)[0]


def test_equal_groups_are_seldom_told_apart_though_a_persons_photos_go_together():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(40), 8)

    def group(name):
        lost = rng.random(person.size) < rng.beta(0.3, 0.6, 40)[person]
        return pd.DataFrame({"identity": person + 100 * name, "status": np.where(lost, "", "CS")})

    told = [
        left_out.shares({n: group(n) for n in range(3)})["left_out_more"].any() for _ in range(100)
    ]
    assert sum(told) <= 8


def test_the_confusion_matrix_is_a_crosstab():
    vectors, photos = simulated(1)
    photos["true_area"] = np.random.default_rng(0).choice([*AREAS, ""], len(photos))
    confusion = study(vectors, photos).confusion.set_index(["group", "true_area"]).sort_index()
    photos = photos[photos["true_area"] != ""]
    taken = photos["beard_area"].where(photos["confidence"] >= 0.9, "").replace("", "not_kept")
    expected = pd.crosstab([photos["group"], photos["true_area"]], taken)
    assert np.array_equal(confusion[expected.columns], expected)
    row = expected.loc["b", "CA"]
    assert confusion.loc[("b", "CA"), "right"] == row["CA"] / row[AREAS].sum()


@pytest.mark.parametrize(("beard", "above"), [(0.5, True), (0, False)])
def test_the_contrast_is_that_of_all_pairs(beard, above):
    vectors, photos = simulated(2, beard=beard)
    row = study(vectors, photos).contrast.iloc[0]
    pairs = every_pair(vectors, photos).query("group == 'a' and not same")
    matches = pairs["score"] > threshold_of(pairs, 100) + 1e-13
    two, one = matches.groupby(pairs["beard_area_x"] == pairs["beard_area_y"]).mean()
    assert [row["one_area"], row["two_areas"]] == pytest.approx([one, two])
    assert row["fmr_ratio_low"] < one / two < row["fmr_ratio_high"]
    assert (row["fmr_ratio_low"] > 1) == above
