"""Times as logs hold them, against what pandas wrote them from."""

import numpy as np
import pandas as pd
import pytest

from evenface.data.sheets import sheet_from_frame
from evenface.data.times import read_times
from evenface.errors import InputError

SECONDS = 1_767_225_600 + np.random.default_rng(0).integers(0, 365 * 86_400, 60)
UTC = pd.Series(pd.to_datetime(SECONDS, unit="s", utc=True))
BERLIN, NEW_YORK = UTC.dt.tz_convert("Europe/Berlin"), UTC.dt.tz_convert("America/New_York")


def read(cells, **keys):
    return read_times(sheet_from_frame(pd.DataFrame({"time": cells}), "log"), "time", **keys)


FORMS = {
    "timestamps": UTC.dt.tz_localize(None),
    "timestamps in a zone": NEW_YORK,
    "seconds": SECONDS,
    "seconds as text": (SECONDS + 0.0).astype(str),
    "milliseconds": SECONDS * 1000,
    "nanoseconds": (SECONDS * 10**9).astype(str),
    "two zones": BERLIN.astype(str).where(SECONDS % 2 == 0, NEW_YORK.astype(str)),
    **{form: BERLIN.dt.strftime(form) for form in ("%a %b %d %H:%M:%S %Z %Y", "%d/%b/%Y:%T %z")},
    **{
        form: NEW_YORK.dt.strftime(form)
        for form in ("%a, %d %b %Y %T %z", "%F %T America/New_York")
    },
    **{
        form: UTC.dt.strftime(form)
        for form in (
            *("%F %T", "%FT%T.000Z", "%FT%T.000000000+00:00", " %F %T,000 UTC", "%Y%m%dT%H%M%SZ"),
            *("%Y%m%d%H%M%S", "%d/%m/%Y %T", "%d.%m.%y, %T", "%m/%d/%Y %I:%M:%S %p", "%Y/%m/%d %T"),
            *("%B %d, %Y at %I:%M:%S\N{NARROW NO-BREAK SPACE}%p", "%a %b %d %Y %T GMT+0000 (UTC)"),
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_instants(form):
    times = read(FORMS[form])
    np.testing.assert_array_equal(times.instants, SECONDS * 10**6)
    assert times.days.tolist() == UTC.dt.date.tolist()


@pytest.mark.parametrize("cells", [SECONDS, NEW_YORK.dt.strftime("%F %T"), BERLIN.astype(str)])
def test_days_follow_the_time_zone(cells):
    times = read(cells, time_zone="America/New_York")
    np.testing.assert_array_equal(times.instants, SECONDS * 10**6)
    assert times.days.tolist() == NEW_YORK.dt.date.tolist() != UTC.dt.date.tolist()


def test_an_ambiguous_order_stops_until_it_is_given():
    cells = ["01/01/2026 10:00", "02/03/2026 10:00"]
    with pytest.raises(InputError, match=r"row 1: .*2026-03-02 or 2026-02-03.*date_order"):
        read(cells)
    assert str(read(cells, date_order="month_first").days[1]) == "2026-02-03"
    with pytest.raises(InputError, match=r"row 2: .*no date in the order month_first"):
        read([*cells, "13/01/2026"], date_order="month_first")


@pytest.mark.parametrize(
    ("good", "bad", "said"),
    [
        ("2026-03-01 10:00:00", "2026-02-30 10:00:00", "is no date"),
        ("2026-03-01 10:00:00", "2026-03-01 25:00:00", "impossible time of day"),
        ("2026-03-01 10:00:00", None, "is empty"),
        ("2026-03-01 10:00:00", "1970-01-01 00:00:00", "not between the years"),
        ("2026-03-01 10:00:00Z", "2026-03-01 10:00:00", "has no zone.*time_zone"),
        ("2026-03-01 10:00:00Z", "2026-03-01 10:00:00 IST", "no zone that has one meaning"),
        ("13/01/2026", "01/13/2026", "day first.*month first"),
        ("1772359200", "0", "no Unix time"),
        ("1772359200000", "1.77236E+12", "rounded by a spreadsheet"),
    ],
)
def test_a_bad_time_is_named_with_its_row(good, bad, said):
    with pytest.raises(InputError, match=f"row 2: .*{said}"):
        read([good, good, bad, good.replace("13", "14")])
