import numpy as np
import pandas as pd
import pytest

from evenface.data.breakdown_settings import breakdowns
from evenface.data.records import Dataset, Photo
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.stats.breakdowns import by_value


def of(ages, **settings):
    photos = [
        Photo(str(n), "x", "A", "", {"age": age, "eye_wear": "no"}) for n, age in enumerate(ages)
    ]
    return breakdowns(Dataset(photos), DatasetSettings(format="table", **settings))


def test_a_band_holds_its_lower_edge():
    found = of(
        ["29,5", "30", "50", ""], report_by=["Age", ["age", "Eye wear"]], bins={"age": [50, 30]}
    )
    assert found["age"] == ["under 30", "30 to under 50", "50 and over", "unknown"]
    assert found["age, eye_wear"][::3] == ["under 30 no", "unknown"]


@pytest.mark.parametrize(
    ("ages", "settings", "message"),
    [
        (["old"], {"report_by": ["age"], "bins": {"age": [30]}}, "'old' in the column 'age'"),
        (["1,200"], {"report_by": ["age"], "bins": {"age": [30]}}, "not a plain number"),
        (["1"], {"bins": {"age": [30]}}, "which `report_by` does not"),
        (["Old", "old"], {"report_by": ["age"]}, "differ only in case"),
        (list(map(str, range(300))), {"report_by": ["age"]}, "300 values"),
    ],
)
def test_refusals(ages, settings, message):
    with pytest.raises(InputError, match=message):
        of(ages, **settings)


def test_a_pair_counts_under_a_value_that_both_photos_have():
    way = by_value(pd.Series(["10 and over", "under 5", "5 to under 10", "unknown", "under 5"]))
    assert way.names == ["under 5", "5 to under 10", "10 and over", "mixed", "unknown"]
    cells = way.cells(np.array([1, 1, 1, 3]), np.array([4, 2, 3, 3]))
    assert [way.names[cell] for cell in cells] == ["under 5", "mixed", "unknown", "unknown"]
