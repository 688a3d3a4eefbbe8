"""Dates in the spellings that people use, against `datetime`'s own formatting."""

from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pytest

from evenface.data.dates import dates_of, in_years, is_date
from evenface.errors import InputError

DAYS = [date(1975, 1, 1) + timedelta(int(n)) for n in np.random.default_rng(0).choice(17_000, 40)]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y:%m:%d 23:10:05", "%Y-%m-%dT08:00:00.5+02:00", "%d.%m.%Y"),
        *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y 1:05 PM", "%d-%b-%y", "%B %d, %Y", "%d %b %Y"),
    ],
)
def test_every_spelling_gives_the_same_days(form):
    written = {day.strftime(form): day for day in DAYS}
    assert all(map(is_date, written))
    assert dates_of(written, "taken") == written


def test_an_order_that_no_date_shows_is_not_guessed():
    with pytest.raises(InputError, match="'01/02/2024' may be 2024-02-01 or 2024-01-02"):
        dates_of(["03/03/2024", "01/02/2024"], "taken")
    with pytest.raises(InputError, match="day first in '13/02/2024', and the month first"):
        dates_of(["13/02/2024", "02/13/2024"], "taken")
    assert dates_of(["01.02.2024"], "taken") == {"01.02.2024": date(2024, 2, 1)}
    assert not any(map(is_date, ["31/31/2024", "2023-02-29", "old", "12.5"]))


def test_years_follow_the_calendar():
    for first, second in pairwise(DAYS):
        apart = (second - first).days / 365.2425
        assert in_years(second) - in_years(first) == pytest.approx(apart, abs=0.012)
    assert in_years(date(2024, 1, 15)) - in_years(date(2021, 1, 15)) == pytest.approx(3, abs=1e-10)
