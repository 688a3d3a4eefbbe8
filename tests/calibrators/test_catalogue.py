import numpy as np
import pytest

from evenface.calibrators.catalogue import CALIBRATORS, create
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.entry import Entry, number
from evenface.calibrators.methods.clustered import FairCal
from evenface.errors import InputError


@pytest.mark.parametrize("name", CALIBRATORS)
def test_each_default_meets_its_own_schema(name):
    defaults = create(name).settings
    assert create(name, defaults).settings == defaults


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("FairCall", {}, "Did you mean 'faircal'"),
        ("faircal", {"cluster": 5}, "Did you mean 'clusters'"),
        ("beta", {"clusters": 5}, "takes none"),
        ("faircal", {"clusters": 0}, "a whole number, at least 1"),
        ("faircal", {"clusters": 2.5}, "a whole number"),
        ("faircal", {"clusters": True}, "a whole number"),
        ("gst", {"fmr": 1}, "above 0 and below 1"),
        ("gst", {"fmr": "5%"}, "a number"),
        ("frappe", {"fairness_weight": float("inf")}, "a number"),
    ],
)
def test_a_wrong_name_or_setting_gets_a_remedy(name, settings, message):
    with pytest.raises(InputError, match=message):
        create(name, settings)


def test_a_class_is_built_as_in_scikit_learn():
    built = FairCal(clusters=20, seed=1)
    assert (built.name, built.seed) == ("faircal", 1)
    assert built.settings == {"clusters": 20, "min_pairs": 10}
    assert built.entry.module == "clustered"
    with pytest.raises(InputError, match="Did you mean 'clusters'"):
        FairCal(cluster=20)


class Midpoint(Calibrator):
    entry = Entry("Midpoint", settings={"slope": number(1.0, "Log odds for a unit of score.")})

    def _fit(self, pairs, same):
        return {"middle": np.array([pairs.scores.mean()])}, {}

    def _logits(self, arrays, pairs):
        return self.settings["slope"] * (pairs.scores - arrays["middle"])


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (FairCal, {"cluster": 20}, "Did you mean 'clusters'"),
        (FairCal, {"clusters": 0}, "at least 1"),
        (Midpoint, {"slop": 2}, "Did you mean 'slope'"),
    ],
)
def test_a_dict_of_settings_is_checked_as_keywords_are(kind, settings, message):
    with pytest.raises(InputError, match=message):
        kind(settings=settings)


def test_a_class_from_elsewhere_fits_without_being_registered():
    pairs = Pairs(np.array([0.0, 0.25, 0.75, 1.0]))
    logits = Midpoint(slope=4).fit(pairs, np.array([0, 0, 1, 1])).logits(pairs)
    assert logits.tolist() == [-2, -1, 1, 2]


def test_a_subclass_is_not_saved_under_its_parents_name():
    assert type("Mine", (FairCal,), {})().name == "Mine"
