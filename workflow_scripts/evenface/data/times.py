"""A column of points in time, as logs hold them: dates with times and zones, or Unix times.

A log has millions of different times, but few different days, times of day and zones. So Arrow cuts
each cell into those, and Python reads each of them once.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import available_timezones

import numpy as np

from evenface.data.cells import ArrowColumn, as_arrow, numbers_in
from evenface.data.columns import Column
from evenface.data.dates import UnclearDate, dates_of, is_date
from evenface.data.sheets import Sheet
from evenface.errors import InputError, suggest

SECOND, HOUR, DAY = 10**6, 3600 * 10**6, 86_400 * 10**6
"""In microseconds."""
FIRST_YEAR, LAST_YEAR = 1990, 2100
"""A time outside these is a placeholder or a slip. Within them, a Unix time shows its unit."""
EARLIEST, LATEST = (datetime(y, 1, 1, tzinfo=UTC).timestamp() for y in (FIRST_YEAR, LAST_YEAR))
PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:[T ,:_]+| at )(?P<clock>\d\d?:\d\d(?::\d\d)?)"
    r"(?:[.,](?P<fraction>\d+))? ?(?P<half>[AP]\.?M\b\.?)?(?P<rest>.*))?$"
)
COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)"
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+", re.I)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?)(?::?([0-5]\d))?(?: ?[(\[A-Z].*)?")
HOURS_AHEAD = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2}
HOURS_AHEAD |= {"EET": 2, "EEST": 3, "JST": 9, "EST": -5, "EDT": -4, "MST": -7, "MDT": -6}
HOURS_AHEAD |= {"PST": -8, "PDT": -7}
"""Not BST, CST or IST, each of which stands for several zones."""
EXAMPLE = "Write it as in 2026-03-31 14:05:00, with +02:00 for a zone, or as a Unix time."


class Times(NamedTuple):
    """Each row's time."""

    instants: np.ndarray
    """Microseconds since 1970 in UTC, which put the rows in order."""
    days: np.ndarray
    """Its date in the calendar of the `time_zone`, as `datetime64[D]`."""


def read_times(sheet: Sheet, column: str, time_zone: str = "", date_order: str = "") -> Times:
    """Read a column. A time without a zone is in `time_zone`, and the default for that is UTC."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if time_zone and time_zone not in (known := available_timezones()):
        raise InputError(
            f"`time_zone` takes a name such as Europe/Berlin. {suggest(time_zone, known)}"
            if "/" in time_zone
            else f"`time_zone` takes a name such as Europe/Berlin or UTC, and not '{time_zone}'."
        )
    cells = _Cells(sheet, column)
    instants, zoned = _iso(cells) or _unix(cells) or _written(cells, date_order)
    outside = (instants < EARLIEST * SECOND) | (instants >= LATEST * SECOND)
    cells.refuse(outside, f"is not between the years {FIRST_YEAR} and {LAST_YEAR}. Correct it.")
    if zoned.any() and not time_zone:
        other = f"'{cells.column[int(zoned.argmax())]}' in row {sheet.numbers[zoned.argmax()]}"
        remedy = "Say in which zone such times are, as in `time_zone: Europe/Berlin`."
        cells.refuse(~zoned, f"has no zone, and {other} has one. {remedy}")
    local = instants
    if time_zone:
        instants = np.where(zoned, instants, _in_zone(instants, time_zone))
        stamps = pa.array(instants, pa.timestamp("us", time_zone))
        local = pc.local_timestamp(stamps).cast("int64").to_numpy()
    return Times(instants, (local // DAY).astype("datetime64[D]"))


class _Cells:
    """The column, and errors that name its rows."""

    def __init__(self, sheet: Sheet, name: str) -> None:
        self.sheet, self.name, self.column = sheet, name, sheet.cells[name]
        self.arrow = as_arrow(self.column)

    def refuse(self, rows: np.ndarray, problem: str) -> None:
        if rows.any():
            first, count = int(rows.argmax()), int(rows.sum())
            what = f"'{self.column[first]}' {problem}"
            what = what if self.column[first] else "is empty. Fill it in or remove the row."
            more = f" Such rows: {count:,}." if count > 1 else ""
            raise self.sheet.error(self.sheet.numbers[first], f"the {self.name} {what}{more}")

    def each(self, parts: Column[str], read: Callable[[str], int | None], bad: str) -> np.ndarray:
        """Return the number that `read` gives for each row's part. None is refused."""
        values = parts.map(read)
        self.refuse(values.where(lambda value: value is None), bad)
        return values.array(dtype=np.int64)


Reading = tuple[np.ndarray, np.ndarray]
"""Microseconds since 1970, and which rows say their zone. The others are as their clocks showed."""


def _iso(cells: _Cells) -> Reading | None:
    """Read a column of timestamps, or one that is in one form of ISO 8601 throughout."""
    import pyarrow as pa

    array = cells.arrow
    if pa.types.is_temporal(array.type):
        cells.refuse(array.is_null().to_numpy(zero_copy_only=False), "is empty.")
    elif not (pa.types.is_string(array.type) or pa.types.is_large_string(array.type)):
        return None
    for zone in [array.type.tz] if pa.types.is_timestamp(array.type) else [None, "UTC"]:
        with suppress(pa.ArrowException):
            array[:1].cast(pa.timestamp("us", zone), safe=False)  # fails sooner than the whole
            stamps = array.cast(pa.timestamp("us", zone), safe=False)
            if not stamps.null_count:
                return stamps.cast("int64").to_numpy(), np.full(len(array), zone is not None)
    return None


def _unix(cells: _Cells) -> Reading | None:
    """Read seconds since 1970, or their thousandths and so on. Most of the column must be such."""
    if np.isnan(_as_instants(numbers_in(cells.column[:1000]))).mean() > 0.5:
        return None
    instants = _as_instants(numbers_in(cells.column))
    cells.refuse(np.isnan(instants), "is no Unix time, as the others are. Correct it.")
    rounded = cells.column[:1000].map(lambda text: bool(re.fullmatch(r"\d[.,]\d{1,6}E\+\d+", text)))
    cells.refuse(rounded.array(dtype=bool), "was rounded by a spreadsheet. Export it in full.")
    return instants.round().astype(np.int64), np.ones(len(instants), bool)


def _as_instants(numbers: np.ndarray) -> np.ndarray:
    instants = np.full(len(numbers), np.nan)
    for per_second in 1, 10**3, 10**6, 10**9:
        fits = (numbers >= EARLIEST * per_second) & (numbers < LATEST * per_second)
        instants[fits] = numbers[fits] * (SECOND / per_second)
    return instants


def _written(cells: _Cells, date_order: str) -> Reading:
    import pyarrow as pa
    import pyarrow.compute as pc

    is_text = isinstance(cells.column, ArrowColumn) and cells.column.is_text
    texts = cells.arrow if is_text else as_arrow(Column(cells.column.distinct, cells.column.codes))
    texts = pc.utf8_trim_whitespace(texts.fill_null(""))
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(texts, r"\p{Zs}", " ")
    if re.match(COMPACT, texts[0].as_py()):
        with_time = rf"{COMPACT}[T _]?(\d\d):?(\d\d):?(\d\d)"
        texts = pc.replace_substring_regex(texts, with_time, r"\1-\2-\3 \4:\5:\6")
        texts = pc.replace_substring_regex(texts, rf"{COMPACT}( |$)", r"\1-\2-\3\4")
    parts = pc.extract_regex(texts, PARTS)
    cells.refuse(parts.is_null().to_numpy(zero_copy_only=False), f"is no time. {EXAMPLE}")
    day, clock, half, rest = (ArrowColumn(parts.field(n)) for n in ("day", "clock", "half", "rest"))
    # C and Java write the year after the time, as in `Mon Mar 2 10:00:00 CET 2026`.
    year = rest.map(lambda text: last if re.fullmatch(r"\d{4}", last := _last_word(text)) else "")
    zone = Column.zipped(rest, year).map(lambda both: both[0].removesuffix(both[1]).strip())
    days = Column.zipped(day, year).map(lambda both: WEEKDAY.sub("", " ".join(both).strip()))
    cells.refuse(~days.where(is_date), f"is no date. {EXAMPLE}")
    try:
        dates = dates_of(days.distinct, cells.name, date_order)
    except UnclearDate as doubt:
        orders = "`date_order: day_first` or `date_order: month_first`"
        remedy = f" Or set {orders}." if doubt.either_way else ""
        row = cells.sheet.numbers[days.index(doubt.text)]
        raise cells.sheet.error(row, f"{doubt}{remedy}") from None
    instants = days.array(dates.__getitem__, "datetime64[D]").astype(np.int64) * DAY
    clocks = Column.zipped(clock, half).map("".join)
    instants += cells.each(clocks, _since_midnight, "has an impossible time of day. Correct it.")
    digits = pc.utf8_slice_codeunits(pc.utf8_rpad(parts.field("fraction"), 6, "0"), 0, 6)
    instants += digits.cast(pa.int64()).to_numpy()
    named = {name for name in zone.distinct if "/" in name and not OFFSET.fullmatch(name)}
    for name in named & available_timezones() if named else ():
        rows = zone.holds(name)
        instants[rows] = _in_zone(instants[rows], name)
        zone = zone.map(
            {text: "UTC" if text == name else text for text in zone.distinct}.__getitem__
        )
    unclear = "ends in no zone that has one meaning. Write its offset, such as +01:00."
    return instants - cells.each(zone, _ahead_of_utc, unclear), ~zone.holds("")


def _last_word(text: str) -> str:
    return text.rpartition(" ")[2]


def _since_midnight(clock: str) -> int | None:
    hours, minutes, seconds, *_ = *map(int, re.findall(r"\d+", clock)), 0, 0, 0
    if half := re.search("[AP]", clock.upper()):
        hours = hours % 12 + (12 if half[0] == "P" else 0) if hours <= 12 else 99
    since = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    possible = minutes < 60 and seconds <= 60 and since <= timedelta(days=1)
    return int(since.total_seconds()) * SECOND if possible else None


def _ahead_of_utc(zone: str) -> int | None:
    if not zone or zone.upper() in HOURS_AHEAD:
        return HOURS_AHEAD.get(zone.upper(), 0) * HOUR
    if not (offset := OFFSET.fullmatch(zone)) or int(offset[2]) > 14:
        return None
    ahead = int(offset[2]) * HOUR + int(offset[3] or 0) * 60 * SECOND
    return ahead if offset[1] == "+" else -ahead


def _in_zone(clocks: np.ndarray, zone: str) -> Any:
    """Return the instants at which a zone's clocks showed these times."""
    import pyarrow as pa
    import pyarrow.compute as pc

    stamps = pa.array(clocks, pa.timestamp("us"))
    stamps = pc.assume_timezone(stamps, zone, ambiguous="earliest", nonexistent="latest")
    return stamps.cast("int64").to_numpy()
