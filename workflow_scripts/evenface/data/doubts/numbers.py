"""A few bad cells in a column of numbers, which would make a category of each of its values."""

import re
from collections.abc import Iterable
from functools import partial

from evenface.data.breakdown_settings import check_number_or_date, plain_number
from evenface.data.doubts import Stop
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key

MIXED_COLUMN = Stop("mixed_column", "a column that holds mostly numbers is read as categories")
MARKED = re.compile(r"[-+(<>]?\d[\d.,' ]*[-)%]?")
"""A number with a mark that `plain_number` does not take, such as `1,000.5` or `(3)`."""
FEW = 0.1
"""Words in less than this share of the rows are no categories, however few the numbers are."""


def check_number_columns(sheet: Sheet, settings: DatasetSettings) -> None:
    """Stop at the first bad cell of a column that `bins`, `explain_by` or `discard_by` names."""

    def present(names: Iterable[str]) -> list[str]:
        sided = (f"{name}{side}" for name in names for side in ("", "_a", "_b"))
        return [name for name in sided if name in sheet.cells]

    for name in present(map(column_key, settings.bins)):
        sheet.converted(name, partial(check_number_or_date, "bins", name))
    for name in present(settings.condition_columns):
        counts = sheet.cells[name].counts()
        words = [text for text in counts if plain_number(text) is None]
        numeric = len(counts) - len(words) + sum(bool(MARKED.fullmatch(text)) for text in words)
        bad = sum(counts[text] for text in words)
        if bad and (numeric > len(counts) / 2 + 1 or (numeric > 2 and bad < FEW * counts.total())):
            MIXED_COLUMN.unless_confirmed(
                settings.confirm,
                f"{sheet}, row {sheet.row_of(name, words[0])}: '{words[0]}' in the column "
                f"'{name}' is not a plain number ({bad:,} of {counts.total():,} cells are not), so "
                "each value would be a category. Write one, such as 34.5, or leave the cell empty.",
            )
