"""Names, numbers, yes-or-no values and fold labels, from the text of a table's column."""

import math
import re
from collections.abc import Container, Mapping

import numpy as np

from evenface.datasets.sheets import Sheet

YES_NO = {"1": 1, "0": 0, "true": 1, "false": 0, "yes": 1, "no": 0}
SAME = YES_NO | {"-1": 0, "genuine": 1, "impostor": 0}
MISSING = {"", "none", "nan", "-nan", "na", "<na>", "n/a", "#n/a", "null", "\\n"}
"""How Python, pandas, R, spreadsheets and SQL write a missing value, in lower case."""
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


def same_flags(sheet: Sheet) -> list[int]:
    """Return the column `same` as 1 and 0. Impostors may be marked 0 or -1, but not both."""
    spelt = {_plain(text): text for text in dict.fromkeys(sheet.cells["same"])}
    if "0" in spelt and "-1" in spelt:
        raise sheet.error(
            sheet.row_of("same", spelt["-1"]),
            f"same is -1 here and 0 in row {sheet.row_of('same', spelt['0'])}, so one of them may "
            "mean 'not known'. Mark all impostor pairs alike, and remove pairs with no label.",
        )
    return flags(sheet, "same", SAME)


def fold_numbers(sheet: Sheet) -> list[int]:
    """Return the folds, numbered from 1 in the order of their labels: `f2` comes before `f10`."""
    for text in dict.fromkeys(sheet.filled("fold")):
        if text.casefold() in MISSING:
            raise sheet.error(
                sheet.row_of("fold", text), f"the fold is '{text}'. Fill it in or remove the row."
            )
    keys = {
        text: tuple(
            int(part) if index % 2 else part
            for index, part in enumerate(re.split(r"(\d+)", _plain(text).casefold()))
        )
        for text in set(sheet.cells["fold"])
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
    values = [*map(_number, texts)]
    for index in np.flatnonzero(~np.isfinite(values)):
        if texts[index].casefold() not in missing:
            problem = f"the {column} '{texts[index]}' is not a finite number. {remedy}"
            raise sheet.error(sheet.numbers[index], problem)
        values[index] = math.nan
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
