"""A user's own list of pairs, over the photos of their table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evenface.datasets.records import NO_FOLD, Pair, Photo
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.values import fold_numbers, same_flags
from evenface.errors import InputError

PAIR_COLUMNS = ("path_a", "path_b", "same", "fold")


def read_pairs(
    settings: Mapping[str, Any], photos: Sequence[Photo], name: Callable[[str], str]
) -> list[Pair]:
    """Read `settings["pairs"]`. `name` turns a path as typed into a photo's `path`."""
    headers = {k: v for k, v in settings["columns"].items() if column_key(k) in PAIR_COLUMNS}
    required = ["path_a", "path_b"] if photos[0].identity else ["path_a", "path_b", "same"]
    header = settings.get("pairs_header", ())
    sheet = read_sheet(
        settings["pairs"], required, headers, PAIR_COLUMNS, header=header, header_key="pairs_header"
    )
    listed = {photo.path: photo for photo in photos}

    def photo(typed: str) -> Photo:
        if found := listed.get(name(typed)):
            return found
        table = settings["table"]
        raise InputError(
            f"{typed or 'an empty path'} is not in {table}. Add it, or remove this pair."
        )

    sides = [sheet.converted(column, photo) for column in ("path_a", "path_b")]
    if "same" in sheet.cells:
        same = same_flags(sheet)
    else:
        same = [int(a.identity == b.identity) for a, b in zip(*sides, strict=True)]
    pairs = [*map(Pair.of, sides[0], sides[1], same, folds_if_given(sheet))]
    check_same(sheet, pairs)
    return pairs


def folds_if_given(sheet: Sheet) -> list[int]:
    """Return each row's fold, or `NO_FOLD` for all if the table has no such column."""
    return fold_numbers(sheet) if "fold" in sheet.cells else [NO_FOLD] * len(sheet.numbers)


def check_same(sheet: Sheet, pairs: Sequence[Pair]) -> None:
    """Refuse a row whose `same` goes against its identities."""
    for number, pair in zip(sheet.numbers, pairs, strict=True):
        if pair.contradicts_itself():
            raise sheet.error(
                number,
                f"`same` says {'one person' if pair.same else 'two people'}, but the identities "
                f"are '{pair.identity_a}' and '{pair.identity_b}'. Correct one or the other.",
            )
