"""A user's own list of pairs, over the photos of their table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evenface.datasets.records import NO_FOLD, Pair, Photo
from evenface.datasets.sheets import Sheet, column_key, read_sheet
from evenface.datasets.values import fold_numbers, same_flags

PAIR_COLUMNS = ("path_a", "path_b", "same", "fold")


def read_pairs(
    settings: Mapping[str, Any], photos: Sequence[Photo], name: Callable[[str], str]
) -> list[Pair]:
    """Read `settings["pairs"]`. `name` turns a path as typed into a photo's `path`."""
    headers = {
        ours: theirs
        for ours, theirs in settings["columns"].items()
        if column_key(ours) in PAIR_COLUMNS
    }
    required = ["path_a", "path_b"] if photos[0].identity else ["path_a", "path_b", "same"]
    sheet = read_sheet(
        settings["pairs"],
        required,
        headers,
        PAIR_COLUMNS,
        header=settings.get("pairs_header", ()),
        header_key="pairs_header",
    )
    listed = {photo.path: photo for photo in photos}
    sides = []
    for column in ("path_a", "path_b"):
        found = {}
        for typed in dict.fromkeys(sheet.filled(column)):
            if (photo := listed.get(name(typed))) is None:
                raise sheet.error(
                    sheet.row_of(column, typed),
                    f"{typed} is not in {settings['table']}. Add it there, or remove this pair.",
                )
            found[typed] = photo
        sides.append([found[typed] for typed in sheet.cells[column]])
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
