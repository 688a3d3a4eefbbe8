"""The calendar of a log: which period a day lies in, and which periods are the reference."""

from datetime import date

import numpy as np

from evenface.analyses.attempts import Settings
from evenface.data.dates import dates_of, is_date
from evenface.data.records import Dataset
from evenface.errors import InputError

MOST_PERIODS = 1100


def period_of(days: np.ndarray, length: str) -> np.ndarray:
    """Return the first day of each day's period. A week starts on Monday."""
    if length == "day":
        return days
    if length == "week":
        return days - ((days.astype(int) + 3) % 7).astype("timedelta64[D]")
    months = days.astype("datetime64[M]").astype(int)
    months -= months % 3 if length == "quarter" else 0
    return months.astype("datetime64[M]").astype("datetime64[D]")


def reference_count(periods: np.ndarray, settings: Settings) -> int:
    """Return how many of the rising periods are the reference, which takes whole ones."""
    if not settings.reference_until:
        return max(len(periods) // 3, 1)
    until = np.datetime64(_reference_end(settings.reference_until))
    if not (count := int((periods <= until).sum())):
        raise InputError(
            f"`reference_until` is {until}, before the log's first {settings.period}, which starts "
            f"on {periods[0]}. Set a later day, or remove it."
        )
    return count


def _reference_end(text: str) -> date:
    if not is_date(text):
        raise InputError(f"`reference_until` takes a day, such as 2026-06-30, and not '{text}'.")
    return dates_of([text], "reference_until")[text]


def check(dataset: Dataset, settings: Settings) -> None:
    """Refuse a reference without attempts, and more periods than a chart can show."""
    assert dataset.attempts is not None
    periods = np.unique(period_of(np.unique(dataset.attempts.day), settings.period))
    if len(periods) > MOST_PERIODS:
        raise InputError(
            f"The log has {len(periods):,} periods of a {settings.period}, and the limit is "
            f"{MOST_PERIODS:,}. Set a longer one, such as `period: month`."
        )
    reference_count(periods, settings)
