"""A user's own list of pairs, over the photos of their table."""

from collections.abc import Callable, Sequence

import numpy as np

from evenface.data.columns import Column
from evenface.data.records import NO_FOLD, Pairs, Photo
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, column_key, read_sheet
from evenface.data.values import fold_numbers, same_flags
from evenface.errors import InputError

PAIR_COLUMNS = ("path_a", "path_b", "same", "fold")


def read_pairs(
    settings: DatasetSettings, photos: Sequence[Photo], name: Callable[[str], str]
) -> Pairs:
    """Read `settings.pairs`. `name` turns a path as typed into a photo's `path`."""
    headers = {k: v for k, v in settings.columns.items() if column_key(k) in PAIR_COLUMNS}
    required = ["path_a", "path_b"] if photos[0].identity else ["path_a", "path_b", "same"]
    header = settings.pairs_header
    sheet = read_sheet(
        settings.pairs, required, headers, PAIR_COLUMNS, header=header, header_key="pairs_header"
    )
    listed = {photo.path: index for index, photo in enumerate(photos)}

    def photo(typed: str) -> int:
        if (path := name(typed)) in listed:
            return listed[path]
        table = settings.table
        raise InputError(
            f"{typed or 'an empty path'} is not in {table}. Add it, or remove this pair."
        )

    a, b = (sheet.converted(column, photo).array(dtype=int) for column in ("path_a", "path_b"))
    path, identity, group = (
        Column.of(getattr(photo, label) for photo in photos)
        for label in ("path", "identity", "group")
    )
    pairs = Pairs(
        *(path[a], path[b], identity[a], identity[b], group[a], group[b]),
        same=same_flags(sheet) if "same" in sheet.cells else identity[a].equals(identity[b]),
        fold=folds_if_given(sheet),
        score=np.full(len(a), np.nan),
        row=sheet.numbers,
    )
    check_same(sheet, pairs)
    return pairs


def folds_if_given(sheet: Sheet) -> np.ndarray:
    """Return each row's fold, or `NO_FOLD` for all if the table has no such column."""
    if "fold" in sheet.cells:
        return fold_numbers(sheet)
    return np.full(len(sheet.numbers), NO_FOLD)


def check_same(sheet: Sheet, pairs: Pairs) -> None:
    """Refuse a row whose `same` goes against its identities."""
    if len(wrong := pairs.contradictions()):
        pair = pairs[wrong[0]]
        raise sheet.error(
            pairs.row[wrong[0]],
            f"`same` says {'one person' if pair.same else 'two people'}, but the identities "
            f"are '{pair.identity_a}' and '{pair.identity_b}'. Correct one or the other.",
        )
