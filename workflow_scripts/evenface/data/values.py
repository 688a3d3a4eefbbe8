"""Names, numbers, yes-or-no values and fold labels, from the text of a table's column."""

import re
import unicodedata
from collections.abc import Container, Mapping

import numpy as np

from evenface.data.cells import as_number, containing, numbers_in
from evenface.data.columns import Column
from evenface.data.sheets import Sheet
from evenface.errors import InputError

YES_NO = {"1": 1, "0": 0, "true": 1, "false": 0, "yes": 1, "no": 0}
GENUINE = (
    *("genuine", "target", "mated", "mate", "match", "same", "positive", "t", "y", "gen", "tgt"),
    *("tar", "pos", "client", "authentic", "matched", "matching", "sameperson", "intra"),
)
IMPOSTOR = (
    *("impostor", "imposter", "nontarget", "nonmated", "nonmate", "nonmatch", "nomatch"),
    *("mismatch", "different", "diff", "notsame", "negative", "f", "n", "imp", "non", "neg"),
    *(
        "unmatched",
        "mismatched",
        "nonmatched",
        "nonmatching",
        "unmated",
        "differentperson",
        "inter",
    ),
)
SAME = YES_NO | {"-1": 0} | dict.fromkeys(GENUINE, 1) | dict.fromkeys(IMPOSTOR, 0)
"""The words for `same`, in lower case and with nothing between their parts."""
MISSING = {"", "none", "nan", "-nan", "na", "<na>", "n/a", "#n/a", "null", "\\n"}
"""How Python, pandas, R, spreadsheets and SQL write a missing value, in lower case."""
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
OTHER_WIDTH = re.compile("[\uff01-\uffee]+")
"""Full-width letters and half-width kana, as East Asian keyboards type them."""


def in_usual_width(text: str) -> str:
    """Return a text without `OTHER_WIDTH`."""
    return OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def names(sheet: Sheet, column: str) -> Column[str]:
    """Return a column of labels, with each run of spaces of any kind as one plain space.

    A character that does not show would split one person or group in two. So would letters of
    another width, which stay only in identities and paths: files bear those too.
    """
    keeps_width = column.startswith(("identity", "path"))

    def name(text: str) -> str:
        spaced = " ".join(text.replace("\N{ZERO WIDTH SPACE}", "").split())
        if CONTROL.search(spaced):
            raise InputError(f"the {column} {text!r} holds a control character. Remove it.")
        return spaced if keeps_width else in_usual_width(spaced)

    together = "".join(sheet.cells[column].distinct)
    one_width = together.isascii() or not OTHER_WIDTH.search(together)
    is_tidy = together.isprintable() and "  " not in together and one_width
    return sheet.cells[column] if is_tidy else sheet.converted(column, name)


def flags(sheet: Sheet, column: str, meanings: Mapping[str, int] = YES_NO) -> Column[int]:
    """Return a column as numbers, 1 and 0 by default, by the `meanings` of its words."""

    def flag(text: str) -> int:
        if (word := _plain(text).casefold()) not in meanings:
            words = ", ".join(filter(None, meanings))
            raise InputError(f"{column} is '{text}'. Write one of: {words}.")
        return meanings[word]

    return sheet.converted(column, flag)


def same_flags(sheet: Sheet) -> np.ndarray:
    """Return the column `same` as booleans. Impostors may be marked 0 or -1, but not both."""
    spelt = {_plain(text): text for text in sheet.cells["same"].distinct}
    if "0" in spelt and "-1" in spelt:
        raise sheet.error(
            sheet.row_of("same", spelt["-1"]),
            f"same is -1 here and 0 in row {sheet.row_of('same', spelt['0'])}, so one of them may "
            "mean 'not known'. Mark all impostor pairs alike, and remove pairs with no label.",
        )

    def flag(text: str) -> int:
        if (meaning := same_meaning(text)) is None:
            raise InputError(
                f"same is '{text}'. Write 1 or 0, true or false, yes or no, genuine or impostor, "
                "target or nontarget, mated or nonmated, match or nonmatch, same or different."
            )
        return meaning

    return sheet.converted("same", flag).array(dtype=bool)


def same_meaning(text: str) -> int | None:
    """Return 1 for a word that says one person, 0 for one that says two, or else None."""
    return SAME.get(re.sub(r"(?<=[a-z])[\s_-]+", "", _plain(text).casefold()))


def fold_numbers(sheet: Sheet) -> np.ndarray:
    """Return the folds, numbered from 1 in the order of their labels: `f2` comes before `f10`."""

    def natural(text: str) -> tuple[int | str, ...]:
        if text.casefold() in MISSING:
            shown = repr(text) if text else "empty"
            raise InputError(f"the fold is {shown}. Fill it in or remove the row.")
        parts = re.split(r"(\d+)", _plain(text).casefold())
        return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))

    return sheet.converted("fold", natural).ranks() + 1


def numbers(
    sheet: Sheet, column: str, remedy: str = "Correct it.", missing: Container[str] = ()
) -> np.ndarray:
    """Return a column of finite numbers, written with decimal points or with decimal commas.

    A cell that holds one of the `missing` words, in any case, gives NaN. `89.6%` gives 89.6.
    """
    texts = sheet.cells[column]
    values = numbers_in(texts)
    odd = np.flatnonzero(~np.isfinite(values))
    if len(wrong := odd[texts[odd].where(lambda text: text.casefold() not in missing)]):
        problem = f"the {column} '{texts[wrong[0]]}' is not a finite number. {remedy}"
        raise sheet.error(sheet.numbers[wrong[0]], problem)

    def refuse_mix(ours: np.ndarray, theirs: np.ndarray, problem: str) -> None:
        if ours.any() and theirs.any():
            here, there = int(ours.argmax()), int(theirs.argmax())
            other = f"'{texts[there]}' in row {sheet.numbers[there]}"
            raise sheet.error(
                sheet.numbers[here], f"the {column} '{texts[here]}' has {problem.format(other)}"
            )

    # A whole number without the sign may be a code for a failure, and 0 is the same either way.
    percent = containing(texts, "%")
    bare = ~percent & np.isfinite(values) & ((values % 1 != 0) | (values == 1))
    refuse_mix(percent, bare, "a percent sign, and {} none. Write all on one scale.")
    if (commas := containing(texts, ",")).any():
        problem = "a comma, and {} a point. Use one decimal mark, and no mark for thousands."
        refuse_mix(commas, containing(texts, "."), problem)
        with_comma = map(texts.__getitem__, np.flatnonzero(commas).tolist())
        if sheet.separator != ";" and all(map(THOUSANDS.fullmatch, with_comma)):
            raise sheet.error(
                sheet.numbers[first := int(commas.argmax())],
                f"the comma in the {column} '{texts[first]}' may mark decimals or thousands. "
                "Use a decimal point, and no mark for thousands.",
            )
    return values


def _plain(text: str) -> str:
    """Return `1` for `1.0` or `1e+00`, as programs that hold only floats write it."""
    number = as_number(text)
    return str(int(number)) if number.is_integer() else text
