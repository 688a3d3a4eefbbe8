"""A photo against itself, and pairs that a user's list holds again. Official lists keep theirs."""

from collections.abc import Collection

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.doubts.chance import members
from evenface.data.doubts.failure_codes import stop_on_codes
from evenface.data.records import Dataset, Pairs
from evenface.errors import InputError
from evenface.stats.direction import signed

ROUNDING = 0.01
"""Scores within this share of the list's standard deviation are the same but for rounding."""
PERFECT = {True: (0, 1, 100, 1000), False: (0,)}
"""What a photo scores against itself, by `higher_is_same`. A negated distance has 0."""
APART = 12
"""Scores that are cut off at a ceiling would leave about so many just below it, in the gap."""
FEWEST_VALUES, BEYOND_CHANCE = 20, 50
FEW_RESCORED = 0.01
"""Up to this share of a class may be listed again with another score. Its first score counts."""
RESCORED = Stop("repeated_pairs", "pairs are listed several times, with different scores")


def drop_repeats(
    source: str, dataset: Dataset, higher_is_same: bool, confirm: Collection[str]
) -> None:
    """Leave out each photo against itself, keep each pair once, and count both in the notes."""

    def listed() -> Pairs:
        assert dataset.pairs is not None
        return dataset.pairs

    def drop(rows: np.ndarray, what: str, outcome: str) -> None:
        if rows.any():
            first = listed().row[rows][0]
            dataset.notes.append(f"{what}: {rows.sum():,} (the first in row {first}). {outcome}")
            dataset.keep_pairs(~rows)

    itself, left_out = "Pairs of a photo with itself", "They are left out."
    by_side = named_by_side(listed(), higher_is_same)
    if not by_side:
        drop(_one_path(listed()) & listed().same, itself, left_out)
    perfect = _perfect(source, listed(), higher_is_same, confirm)
    drop(perfect, f"{itself} or with a copy, going by their perfect score", left_out)
    if not listed():
        return
    a, b = _sides(dataset)
    has_paths = ~(listed().path_a.holds("") | listed().path_b.holds(""))
    again = np.zeros(len(has_paths), bool)
    if has_paths.any():
        b_of_paths = b + by_side * (1 + a.max())
        named = listed() if has_paths.all() else listed()[has_paths]
        again[has_paths] = _by_paths(source, a[has_paths], b_of_paths[has_paths], named, confirm)
    if (pathless := ~has_paths & listed().scored).any():
        again[pathless] = _by_scores(a[pathless], b[pathless], listed()[pathless])
    drop(again, "Pairs that the list holds again", "Each pair counts once.")


def named_by_side(pairs: Pairs, higher_is_same: bool) -> bool:
    """Tell whether one name means two photos, as where each side has a folder with a `001.jpg`."""
    equal = _one_path(pairs) & pairs.scored
    if not equal.any():
        return False
    scores = signed(pairs.score, higher_is_same)
    if not pairs.same[equal].all():
        return True
    if (others := scores[pairs.same & pairs.scored & ~equal]).size:
        return bool(np.median(scores[equal]) < np.quantile(others, 0.9))
    return bool(np.ptp(scores[equal]) > ROUNDING * np.nanstd(scores))


def _one_path(pairs: Pairs) -> np.ndarray:
    a, b = pairs.paths.codes.reshape(2, -1)
    one_person = np.equal(*pairs.identities.codes.reshape(2, -1))
    return (a == b) & ~pairs.path_a.holds("") & one_person


def _perfect(
    source: str, pairs: Pairs, higher_is_same: bool, confirm: Collection[str]
) -> np.ndarray:
    """Return a mask of the genuine pairs that share a perfect score, well apart from the next."""
    scores, none = signed(pairs.score, higher_is_same), np.zeros(len(pairs), bool)
    genuine = scores[pairs.same & pairs.scored]
    if not genuine.size:
        return none
    with np.errstate(over="ignore", invalid="ignore"):  # a code may be the largest float
        tolerance = ROUNDING * np.subtract(*np.quantile(genuine, [0.75, 0.25]))
    best = [value for value in PERFECT[higher_is_same] if abs(genuine.max() - value) <= tolerance]
    if not best:
        return none
    perfect = scores >= best[0] - tolerance
    values = np.unique(others := genuine[genuine < best[0] - tolerance])
    if len(values) < 5 or not pairs.same[perfect].all():
        return none
    gap = best[0] - tolerance - values[-1] - np.diff(values).min()
    if perfect.sum() < 2 or gap * min(perfect.sum(), len(others)) < APART * others.std():
        return none
    # Every photo has itself. What spares a whole group is more likely a code.
    share = perfect.sum() / len(genuine)
    for _, inside in members(pairs.group):
        expected = share * pairs.same[inside].sum()
        if perfect[inside].sum() < expected / 2 - min(np.sqrt(expected), 5):
            reason = (
                "in genuine pairs of some groups more than others. If these are photos against "
                "themselves, remove their rows."
            )
            stop_on_codes(
                source, pairs, np.unique(pairs.score[perfect])[:3].tolist(), reason, confirm
            )
            return none
    return perfect


def _sides(dataset: Dataset) -> np.ndarray:
    """Number the two sides of each pair, alike where the list tells them apart in no way."""
    pairs, columns = dataset.pairs, dataset.pair_columns
    assert pairs is not None
    names = {name[:-2] for name in columns}
    further = [columns[f"{name}_a"] + columns[f"{name}_b"] for name in names]
    return Column.zipped(pairs.paths, pairs.identities, pairs.groups, *further).codes.reshape(2, -1)


def _first_alike(*keys: np.ndarray) -> np.ndarray:
    """Return, for each row, the first row that has the same whole numbers in all the keys."""
    joined = np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys])
    _, rows, inverse = np.unique(joined, True, True)
    return rows[inverse]


def _by_paths(
    source: str, a: np.ndarray, b: np.ndarray, pairs: Pairs, confirm: Collection[str]
) -> np.ndarray:
    """Return a mask of the repeats.

    A pair with its sides exchanged is one, unless the system's score depends on the order. Such
    pairs of a list that has but a few stay, as those of VoxCeleb's published lists do.
    """
    rows, scores, failed = np.arange(len(a)), pairs.score, ~pairs.scored
    with np.errstate(over="ignore", invalid="ignore"):
        tolerance = 0 if failed.all() else ROUNDING * np.nanstd(scores)

    def agree(first: np.ndarray, within: float) -> np.ndarray:
        return (abs(scores - scores[first]) <= within) | (failed & failed[first])

    either_way = _first_alike(np.minimum(a, b), np.maximum(a, b))
    if len(relabelled := np.flatnonzero(pairs.same != pairs.same[either_way])):
        row = relabelled[0]
        raise InputError(
            f"In {source}, rows {pairs.row[either_way[row]]} and {pairs.row[row]} both have "
            f"{pairs.path_a[row]} with {pairs.path_b[row]}, once as one person and once as two. "
            f"Such rows: {len(relabelled):,}. Correct `same`, or give each photo a path of its own."
        )
    first = _first_alike(a, b)
    again, differs = first != rows, ~agree(first, tolerance)
    if any(
        differs[kind].sum() > 1 + FEW_RESCORED * kind.sum() for kind in (pairs.same, ~pairs.same)
    ):
        row = differs.argmax()
        RESCORED.unless_confirmed(
            confirm,
            f"In {source}, {differs.sum():,} of {len(rows):,} rows list a pair again with another "
            f"score, as row {pairs.row[row]} does that of row {pairs.row[first[row]]}. If it holds "
            "several systems, give each a file under `systems`. If it holds several conditions, "
            "name their column under `report_by`. If those are retries, keep the row that counts.",
        )
        again &= ~differs
    turned = a != a[either_way]
    both_ways = turned.mean() > 0.4
    if turned.any() and agree(either_way, tolerance if both_ways else 0)[turned].mean() > 0.5:
        again |= turned
    return again


def _by_scores(a: np.ndarray, b: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Return a mask of the rows that repeat another's labels and score, far beyond chance."""
    values, score = np.unique(pairs.score, return_inverse=True)
    rows, again = np.arange(len(pairs)), np.zeros(len(pairs), bool)
    if not FEWEST_VALUES <= len(values) < len(pairs):
        return again
    couple = _first_alike(np.minimum(a, b), np.maximum(a, b), pairs.same)
    first = _first_alike(couple, score)
    times = np.unique(first, return_counts=True)[1]
    copies = np.gcd.reduce(times)
    if copies == 1 and np.mean(times % 2 == 0) >= 0.95:
        copies = 2
    if copies > 1:  # the whole list is there several times, as a matrix holds it both ways
        order = np.argsort(first, kind="stable")
        again[order] = (rows - first[order].searchsorted(first[order])) * copies >= times.repeat(
            times
        )
        return again
    # Whole numbers and the ends of the scale are shared for other reasons.
    fine = (pairs.score % 1 != 0) & (score > 0) & (score < len(values) - 1)
    for kind in fine & pairs.same, fine & ~pairs.same:
        alike, of_couple, of_score = (_twos(key[kind]) for key in (first, couple, score))
        of_others = kind.sum() * (kind.sum() - 1) / 2 - of_couple
        if of_others and alike > 1 + BEYOND_CHANCE * of_couple * (of_score - alike + 1) / of_others:
            again |= kind & (first != rows)
    return again


def _twos(keys: np.ndarray) -> float:
    """Return the number of ways to pick two rows with one key."""
    counts = np.bincount(keys).astype(float)
    return float(counts @ (counts - 1) / 2)
