"""Dates as people write them. A column's cells must show whether day or month comes first."""

import re
from collections.abc import Collection
from datetime import date, datetime

from evenface.errors import InputError

EITHER_WAY = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
"""The forms that mean the same everywhere, once their marks are spaces."""
DAY_FIRST, MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
TIME_OF_DAY = re.compile(r"[T ,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([AP]M)? ?(Z|[-+][\d:]+)?$", re.I)


class UnclearDate(InputError):
    """The cell `text` does not fit the order of day and month, or would fit `either_way`."""

    def __init__(self, message: str, text: str = "", either_way: bool = False) -> None:
        super().__init__(message)
        self.text, self.either_way = text, either_way


def is_date(text: str) -> bool:
    """Tell whether a cell holds a date, in any order."""
    return _read(text, (*EITHER_WAY, *DAY_FIRST, *MONTH_FIRST)) is not None


def dates_of(texts: Collection[str], column: str, date_order: str = "") -> dict[str, date]:
    """Return the date of each text, for all of which `is_date` holds. A time of day is ignored.

    `date_order` is `day_first` or `month_first`, if the user has said which.
    """
    either_way = {text: _read(text, EITHER_WAY) for text in texts}
    day_first, month_first = (
        {text: day for text in texts if (day := either_way[text] or _read(text, order))}
        for order in (DAY_FIRST, MONTH_FIRST)
    )
    european = [text for text in texts if text not in month_first]
    american = [text for text in texts if text not in day_first]
    if date_order:
        for text in american if date_order == "day_first" else european:
            problem = f"In the column '{column}', '{text}' is no date in the order {date_order}."
            raise UnclearDate(f"{problem} Correct it, or `date_order`.", text)
        return day_first if date_order == "day_first" else month_first
    if european and american:
        raise UnclearDate(
            f"The column '{column}' has the day first in '{european[0]}', and the month first in "
            f"'{american[0]}'. Write every date as year-month-day.",
            min(european, american, key=len)[0],
        )
    if not european and not american:
        for text in (text for text in texts if day_first[text] != month_first[text]):
            if not re.match(r"\d+\.\d+\.", text):  # nobody writes dots with the month first
                raise UnclearDate(
                    f"In the column '{column}', '{text}' may be {day_first[text]} or "
                    f"{month_first[text]}, and no other date shows which. Write every date as "
                    "year-month-day.",
                    text,
                    either_way=True,
                )
    return month_first if american else day_first


def in_years(day: date) -> float:
    """Return a date as a number of years. Two anniversaries lie a whole number apart."""
    return day.year + (day.month - 1 + (day.day - 1) / 31) / 12


def _read(text: str, forms: Collection[str]) -> date | None:
    spaced = re.sub(r"[-/.:,\s]+", " ", TIME_OF_DAY.sub("", text)).strip()
    for form in forms:
        try:
            return datetime.strptime(spaced, form).date()
        except ValueError:
            continue
    return None
