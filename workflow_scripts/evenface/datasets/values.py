"""Names, numbers, yes-or-no values and fold labels, from the text of a table's column."""

import math
import re
from collections.abc import Container, Mapping

from evenface.datasets.sheets import Sheet

YES_NO = {"1": 1, "0": 0, "true": 1, "false": 0, "yes": 1, "no": 0}
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MINUS = "\N{MINUS SIGN}"


def names(sheet: Sheet, column: str) -> list[str]:
    """Return a column of labels, with each run of spaces of any kind as one plain space.

    A character that does not show would split one person or group in two.
    """
    known = {}
    for text in dict.fromkeys(sheet.cells[column]):
        known[text] = " ".join(text.replace("\N{ZERO WIDTH SPACE}", "").split())
        if CONTROL.search(known[text]):
            raise sheet.error(
                sheet.row_of(column, text),
                f"the {column} {text!r} holds a control character. Remove it.",
            )
    return [known[text] for text in sheet.cells[column]]


def flags(sheet: Sheet, column: str, meanings: Mapping[str, int] = YES_NO) -> list[int]:
    """Return a column as numbers, 1 and 0 by default, by the `meanings` of its words."""
    known = {}
    for text in dict.fromkeys(sheet.cells[column]):
        word = _plain(text).casefold()
        if word not in meanings:
            raise sheet.error(
                sheet.row_of(column, text),
                f"{column} is '{text}'. Write one of: {', '.join(filter(None, meanings))}.",
            )
        known[text] = meanings[word]
    return [known[text] for text in sheet.cells[column]]


def fold_numbers(sheet: Sheet) -> list[int]:
    """Return the folds, numbered from 1 in the order of their labels: `f2` comes before `f10`."""
    keys = {
        text: tuple(
            int(part) if index % 2 else part
            for index, part in enumerate(re.split(r"(\d+)", _plain(text).casefold()))
        )
        for text in set(sheet.filled("fold"))
    }
    number = {key: fold for fold, key in enumerate(sorted(set(keys.values())), start=1)}
    return [number[keys[text]] for text in sheet.cells["fold"]]


def numbers(
    sheet: Sheet, column: str, remedy: str = "Correct it.", missing: Container[str] = ()
) -> list[float]:
    """Return a column of finite numbers, written with decimal points or with decimal commas.

    A cell that holds one of the `missing` words, in any case, gives `math.nan`.
    """
    texts = sheet.cells[column]
    values = [math.nan if text.casefold() in missing else _number(text) for text in texts]
    for number, text, value in zip(sheet.numbers, texts, values, strict=True):
        if not math.isfinite(value) and text.casefold() not in missing:
            raise sheet.error(number, f"the {column} '{text}' is not a finite number. {remedy}")
    if commas := [text for text in texts if "," in text]:
        row = sheet.row_of(column, commas[0])
        if point := next((text for text in texts if "." in text), None):
            raise sheet.error(
                row,
                f"the {column} '{commas[0]}' has a comma, and '{point}' in row "
                f"{sheet.row_of(column, point)} a point. Use one decimal mark, and no mark for "
                "thousands.",
            )
        if sheet.separator != ";" and all(map(THOUSANDS.fullmatch, commas)):
            raise sheet.error(
                row,
                f"the comma in the {column} '{commas[0]}' may mark decimals or thousands. "
                "Use a decimal point, and no mark for thousands.",
            )
    return values


def _plain(text: str) -> str:
    """Return `1` for `1.0` or `1e+00`, as programs that hold only floats write it."""
    number = _number(text)
    return str(int(number)) if number.is_integer() else text


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text.replace(",", ".").replace(MINUS, "-"))
    except ValueError:
        return math.nan
