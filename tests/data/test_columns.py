"""A `Column` against plain lists."""

import numpy as np
import pytest

from evenface.data.columns import Column


@pytest.mark.parametrize("strays", [0, 1])
def test_zipped_columns_tell_rows_apart_even_where_one_nearly_follows_from_another(strays):
    photos = np.random.default_rng(0).integers(300, size=1000).tolist()
    people = [photo // 3 for photo in photos]
    photos, people = [*photos, photos[0]], [*people, people[0] + strays]
    rows = list(zip(photos, people, strict=True))
    zipped = Column.zipped(Column.of(photos), Column.of(people))
    assert list(zipped) == rows
    assert zipped.distinct == list(dict.fromkeys(rows))


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_mask_keeps_its_rows_and_only_their_values(share):
    rng = np.random.default_rng(0)
    values, mask = rng.integers(40, size=60), rng.random(60) < share
    kept = Column.of(values.tolist())[mask]
    assert list(kept) == values[mask].tolist()
    assert kept.distinct == list(dict.fromkeys(values[mask].tolist()))
