"""Signs that a user's scores or embeddings are not what they were meant to be."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from evenface import groups
from evenface.core import rates
from evenface.datasets.labels import examples
from evenface.datasets.records import Dataset, Pair
from evenface.errors import InputError
from evenface.notes import QUOTED, of_file

BEYOND_CHANCE = 3
"""An AUROC differs from chance when it lies this many standard errors from a half."""
USELESS, USEFUL = 0.6, 0.75
"""An AUROC below the first is taken for chance, and one above the second never is."""
SAMPLE = 1000
"""The pairs of each class and group on which embeddings are tried."""
MOST_CODES = 5
"""The distinct values at each end of the scale that are examined as codes of failure."""


class WrongWay(InputError):
    """The scores clearly go against `higher_is_same`."""


def check_scores(source: str, pairs: Sequence[Pair], higher_is_same: bool) -> list[str]:
    """Refuse scores that clearly go the wrong way, and return notes on doubtful ones."""
    scored = [pair for pair in pairs if pair.score is not None]
    scores = np.array([pair.score for pair in scored], dtype=np.float64)
    same = np.array([pair.same for pair in scored], dtype=bool)
    if same.all() or not same.any():
        return []
    notes = _failure_codes(source, scores, same)
    scores *= 1 if higher_is_same else -1
    auroc, error = _auroc(scores, same)
    if auroc < 0.5:
        kind, side = ("distances", "higher") if higher_is_same else ("similarities", "lower")
        message = of_file(
            f"The scores in {QUOTED} look like {kind}: {side} scores go with impostors "
            f"(AUROC {auroc:.3f}). Set `higher_is_same: {str(not higher_is_same).lower()}`, or "
            "check that `same` is 1 for one person.",
            source,
        )
        if 0.5 - auroc > BEYOND_CHANCE * error:
            raise WrongWay(" ".join([message, *notes]))
        notes.append(message)
    advice = "They may be in another order than their labels, or come from another column."
    group = [groups.of_pair(pair.group_a, pair.group_b) for pair in scored]
    doubts = _at_chance(scores, same, group, advice)
    return notes + [of_file(f"The scores in {QUOTED} {one}", source) for one in doubts]


def check_vectors(dataset: Dataset, vectors: np.ndarray) -> list[str]:
    """Return a note if, on a sample of pairs, the vectors do not tell the table's people apart."""
    sample = _sampled_pairs(dataset)
    scores = np.empty(len(sample))
    for start in range(0, len(sample), SAMPLE):
        rows = np.array([pair[:2] for pair in sample[start : start + SAMPLE]])
        a, b = (vectors[side].astype(np.float64) for side in rows.T)
        with np.errstate(all="ignore"):  # `load_vectors` names the rows that are zero or NaN
            lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
            scores[start : start + SAMPLE] = (a * b).sum(axis=1) / lengths
    if not np.isfinite(scores).all():
        return []
    same = np.array([pair[2] for pair in sample], dtype=bool)
    advice = "They may be in another order than the rows of the table."
    doubts = _at_chance(scores, same, [pair[3] for pair in sample], advice)
    return [f"The vectors {one}" for one in doubts]


def _sampled_pairs(dataset: Dataset) -> list[tuple[int, int, int, str]]:
    """Return two rows, `same` and the group for some listed pairs, or some within each group."""
    rng = np.random.default_rng(0)
    if dataset.pairs:
        row = {photo.path: index for index, photo in enumerate(dataset.photos)}
        listed = (dataset.pairs[index] for index in rng.permutation(len(dataset.pairs)))
        cells: dict[tuple[int, str], list[Pair]] = defaultdict(list)
        for pair in listed:
            cells[pair.same, groups.of_pair(pair.group_a, pair.group_b)].append(pair)
        return [
            (row[pair.path_a], row[pair.path_b], *cell)
            for cell, pairs in cells.items()
            for pair in pairs[:SAMPLE]
        ]
    members: dict[str, list[int]] = defaultdict(list)
    for index in rng.permutation(len(dataset.photos)).tolist():
        members[dataset.photos[index].group].append(index)
    sample: list[tuple[int, int, int, str]] = []
    for group, shuffled in members.items():
        # Neighbours are mostly impostors in a random order, and mostly genuine once it is sorted.
        ordered = sorted(shuffled, key=lambda index: dataset.photos[index].identity)
        for same, rows in enumerate((shuffled, ordered)):
            neighbours = [
                (a, b, same, group)
                for a, b in pairwise(rows)
                if (dataset.photos[a].identity == dataset.photos[b].identity) == same
            ]
            sample += neighbours[:: math.ceil(len(rows) / SAMPLE)]
    return sample


def _auroc(scores: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """Return the AUROC, and its standard error by chance (Mann and Whitney). Both may be NaN."""
    contests = int(same.sum()) * int((~same).sum())
    return rates.auroc(scores, same), math.sqrt((len(same) + 1) / 12 / (contests or math.nan))


def _at_chance(
    scores: np.ndarray, same: np.ndarray, group: Sequence[str], advice: str
) -> list[str]:
    """Return the end of a note if everyone is at chance, or else the groups that clearly are."""
    auroc, error = _auroc(scores, same)
    if auroc < USELESS or auroc < min(USEFUL, 0.5 + BEYOND_CHANCE * error):
        return [f"do little or no better than chance (AUROC {auroc:.3f}). {advice}"]
    code = {name: index for index, name in enumerate(set(group))}
    codes = np.array([code[name] for name in group])
    found = []
    for name in code.keys() - {*groups.NOT_IN_GAPS}:
        auroc, error = _auroc(scores[codes == code[name]], same[codes == code[name]])
        if auroc < USELESS and auroc + 2 * error < USEFUL:
            found.append(name)
    note = f"do little or no better than chance in {examples(found)}. {advice}"
    return [note] if found else []


def _failure_codes(source: str, scores: np.ndarray, same: np.ndarray) -> list[str]:
    """Return a note on values that stand apart from all others, as a vendor's codes do."""

    def most_of_one_class(indices: Sequence[int]) -> bool:
        found = np.isin(scores, values[indices])
        return bool((found[same].mean() > 0.5) != (found[~same].mean() > 0.5))

    values, counts = np.unique(scores, return_counts=True)
    rest = _without_far_ends(values, counts > 1)
    # What most of one class has is its usual score, or a floor at which the vendor cuts scores off.
    far = [*range(rest.start), *range(rest.stop, len(values))]
    far = [index for index in far if not most_of_one_class([index])]
    far, where = [] if most_of_one_class(far) else far, "far from"
    negative = np.flatnonzero(values[rest] < 0) + rest.start
    if len(negative) == 1 and values[negative[0]].is_integer():  # such as -1 among 0 to 100
        far, where = sorted([*far, negative[0]]), "apart from"
    others = np.delete(values, far)
    if not far or not others.size:
        return []
    codes = [repr(value).removesuffix(".0") for value in values[far].tolist()]
    found = ", ".join(
        f"{code} occurs {'once' if count == 1 else f'{count:,} times'}"
        for code, count in zip(codes, counts[far], strict=True)
    )
    return [
        of_file(
            f"In {QUOTED}, {found}, {where} every other score ({others[0]:g} to "
            f"{others[-1]:g}). If that marks a failed comparison, set `failed_scores: "
            f"[{', '.join(codes)}]`.",
            source,
        )
    ]


@np.errstate(over="ignore")  # a code may be the largest float
def _without_far_ends(values: np.ndarray, repeated: np.ndarray) -> slice:
    """Return what is left of rising, distinct values once those beyond a wide gap are cut off.

    The gap is measured against the range of the rest. It is a quarter of that for repeated values,
    more where the rest are only a few steps, and three times that for values that occur once.
    At most a quarter of the values are cut off.
    """
    start, stop = 0, len(values)
    for _ in range(MOST_CODES):  # a code at one end can hide a nearer one at the other
        for depth in range(1, MOST_CODES + 1):
            for low, high in ((depth, stop), (start, len(values) - depth)):
                inside = start <= low and high <= stop and (low, high) != (start, stop)
                if not inside or high - low < 0.75 * len(values):
                    continue
                below = low > start
                gap = values[low] - values[low - 1] if below else values[high] - values[high - 1]
                ends = repeated[start:low] if below else repeated[high:stop]
                share = max(0.25 if ends.all() else 3, 8 / (high - low - 1))
                if gap / share > values[high - 1] - values[low]:
                    start, stop = low, high
    return slice(start, stop)
