"""Names, numbers, yes-or-no values and fold labels, from the text of a table's column."""

import math
import re
from collections.abc import Container, Mapping

from evenface.datasets.sheets import Sheet
from evenface.errors import InputError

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

    def name(text: str) -> str:
        spaced = " ".join(text.replace("\N{ZERO WIDTH SPACE}", "").split())
        if CONTROL.search(spaced):
            raise InputError(f"the {column} {text!r} holds a control character. Remove it.")
        return spaced

    return sheet.converted(column, name)


def flags(sheet: Sheet, column: str, meanings: Mapping[str, int] = YES_NO) -> list[int]:
    """Return a column as numbers, 1 and 0 by default, by the `meanings` of its words."""

    def flag(text: str) -> int:
        if (word := _plain(text).casefold()) not in meanings:
            words = ", ".join(filter(None, meanings))
            raise InputError(f"{column} is '{text}'. Write one of: {words}.")
        return meanings[word]

    return sheet.converted(column, flag)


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

    def natural(text: str) -> tuple[int | str, ...]:
        if text.casefold() in MISSING:
            shown = repr(text) if text else "empty"
            raise InputError(f"the fold is {shown}. Fill it in or remove the row.")
        parts = re.split(r"(\d+)", _plain(text).casefold())
        return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))

    labels = sheet.converted("fold", natural)
    number = {label: fold for fold, label in enumerate(sorted(set(labels)), start=1)}
    return [*map(number.__getitem__, labels)]


def numbers(
    sheet: Sheet, column: str, remedy: str = "Correct it.", missing: Container[str] = ()
) -> list[float]:
    """Return a column of finite numbers, written with decimal points or with decimal commas.

    A cell that holds one of the `missing` words, in any case, gives `math.nan`.
    """
    texts = sheet.cells[column]
    values = [*map(as_number, texts)]
    for index in [at for at, value in enumerate(values) if not math.isfinite(value)]:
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
    number = as_number(text)
    return str(int(number)) if number.is_integer() else text


def as_number(text: str) -> float:
    """Return the number in a cell, with either decimal mark, or else NaN."""
    try:
        return math.nan if "_" in text else float(text.replace(",", ".").replace(MINUS, "-"))
    except ValueError:
        return math.nan
