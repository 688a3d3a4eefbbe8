"""Signs that a user's vectors are not the embeddings of the table's rows."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.doubts.chance import check_chance
from evenface.data.records import Dataset, Photo
from evenface.data.stored_vectors import SCORE_MATRIX, StoredVectors
from evenface.data.vector_names import naming_columns
from evenface.data.vectors import TableVectors

SAMPLE = 1000
"""The rows, and the pairs of each class and group, on which embeddings are tried."""
FEWEST_GENUINE = 10
"""Fewer genuine pairs are those of a few people, who may well be unlucky."""
FAR_LARGER, MOST_LABELS, FEWEST_DIMENSIONS = 15, 5, 8
"""Up to five columns at one end, so much larger than all of at least eight others, are labels."""
MOST_COMPARED, FEWEST_SHARING, MANY_COPIES = 200_000, 4, 0.1
"""The rows that are searched for copies, and the people or the share of copies that stop a run."""

REPEATED_VECTORS = Stop("repeated_vectors", "many photos have the very same vector as another")
SQUARE_VECTORS = Stop("square_vectors", "the vectors look like a matrix of scores")
ODD_COLUMN = Stop("odd_column", "a column of the vectors looks like a label")
OFFSET_CODES = Stop("offset_codes", "the vectors look like quantised codes with an offset")
VECTOR_NAMES = Stop("vector_names", "the names saved with the vectors are not the table's")
SHIFTED_VECTORS = Stop("shifted_vectors", "neighbouring rows of different people often match")


class Sample(NamedTuple):
    """Some pairs, by the table's rows."""

    a: np.ndarray
    b: np.ndarray
    same: np.ndarray
    group: np.ndarray


def check_vectors(dataset: Dataset, vectors: TableVectors, confirm: Collection[str]) -> None:
    """Stop unless the array holds embeddings, and each is that of its row's photo."""
    stored, array = vectors.stored, vectors.array
    _check_not_scores(stored, confirm)
    if not vectors.by_name:
        _check_names(stored, dataset, confirm)
    if not np.isfinite(_some(array)).all():  # `load_vectors` names the rows that are zero or NaN
        return
    check_values(stored.source, array, confirm)
    check_repeats(stored.source, array, dataset.photos, bool(dataset.pairs), confirm)
    sample = _listed_pairs(dataset) if dataset.pairs else _generated_pairs(dataset)
    scores = _cosines(array, sample.a, sample.b)
    scored = np.isfinite(scores)
    same, group, scores = sample.same[scored], sample.group[scored], scores[scored]
    advice = "They may be in another order than the rows of the table."
    if same.sum() >= FEWEST_GENUINE:
        check_chance(f"{stored.source}: the vectors", scores, same, group, confirm, advice)
    if not vectors.by_name:
        _check_shift(vectors, dataset, confirm)


def check_values(source: str, array: np.ndarray, confirm: Collection[str]) -> None:
    """Stop on finite vectors that hold a label, or quantised codes."""
    _check_columns(source, some := _some(array), confirm)
    _check_offset(source, some, confirm)


def check_repeats(
    source: str, array: np.ndarray, photos: Sequence[Photo], listed: bool, confirm: Collection[str]
) -> None:
    """Stop on a vector that stands for photos without a face, and on many rows that are copies.

    Where the pairs are `listed`, a photo may well have a row for each of its pairs.
    """
    if array.shape[1] < FEWEST_DIMENSIONS:  # such short codes agree by chance
        return
    holders = defaultdict(list)
    for row in range(0, len(array), math.ceil(len(array) / MOST_COMPARED)):
        holders[hashlib.sha1(array[row].tobytes()).digest()].append(photos[row])
    for held in holders.values():
        if len(held) > 1 and len(people := {photo.identity for photo in held}) >= FEWEST_SHARING:
            REPEATED_VECTORS.unless_confirmed(
                confirm,
                f"{source}: photos of {len(people):,} people, such as {held[0].path} and "
                f"{held[-1].path}, have the very same vector, and would all match. If it stands "
                "for a photo without a face, remove those rows, or let `embed` return None and "
                "change `version`.",
            )
    rows = sum(map(len, holders.values()))
    if not listed and rows - len(holders) >= max(FEWEST_GENUINE, MANY_COPIES * rows):
        first, second, *_ = max(holders.values(), key=len)
        REPEATED_VECTORS.unless_confirmed(
            confirm,
            f"{source}: {1 - len(holders) / rows:.0%} of the vectors repeat another, as that of "
            f"{second.path} does that of {first.path}. A photo always matches its copy, so the "
            "FNMR would be too low. List each photo once.",
        )


def _some(array: np.ndarray) -> np.ndarray:
    return array[:: math.ceil(len(array) / SAMPLE)].astype(np.float64)


def _check_not_scores(stored: StoredVectors, confirm: Collection[str]) -> None:
    """Scores are symmetric or, from a matcher that is not, best for a photo against itself."""
    rows, dimensions = stored.array.shape
    if rows != dimensions or rows < 6:
        return
    corner = stored.array[:SAMPLE, :SAMPLE].astype(np.float64)
    above = np.triu_indices(len(corner), 1)
    upper, lower, diagonal = corner[above], corner.T[above], corner.diagonal()[:, None]
    on_top = max(np.all(side, axis=1).mean() for side in (corner <= diagonal, corner >= diagonal))
    if np.allclose(upper, lower, rtol=0.01, atol=1e-4, equal_nan=True):
        sign = "symmetric"
    elif on_top > 0.9:
        sign = "most extreme on its diagonal"
    elif any(np.isnan(half).all() or not half.any() for half in (upper, lower)):
        sign = "empty on one side of its diagonal"
    else:
        return
    message = f"{stored.source} is square, and {sign}. {SCORE_MATRIX}"
    SQUARE_VECTORS.unless_confirmed(confirm, message)


def _check_names(stored: StoredVectors, dataset: Dataset, confirm: Collection[str]) -> None:
    """Vectors that are taken in order must not carry labels that speak against that order."""
    photos = dataset.photos
    table = {name: [photo.columns[name] for photo in photos] for name in photos[0].columns}
    table = {"identity": [photo.identity for photo in photos]} | table
    table["group"] = [photo.group for photo in photos]
    has_paths, unexplained = photos[0].path != "row_0", []
    for header, typed in naming_columns(stored).items():
        labels = _identities_in(typed, table["identity"]) or list(typed)
        if labels in table.values():
            if len(set(labels)) == len(labels):
                return  # a key of the table confirms every row
            continue
        for name, column in table.items():
            if _are_the_same_labels(labels, column, loosely=name == "identity"):
                row = next(row for row, label in enumerate(labels) if label != column[row])
                VECTOR_NAMES.unless_confirmed(
                    confirm,
                    f"{stored.source} is not in the order of its table: vector {row}, counting "
                    f"from 0, is labelled '{typed[row]}', and that row of the table has the {name} "
                    f"'{column[row]}'. Sort both alike, or give both a column `path`.",
                )
        is_text = any(re.search(r"[^-+.,:\deE ]", label) for label in labels[:SAMPLE])
        if has_paths and is_text and len(set(labels)) == len(labels) > 1:
            unexplained.append((header, typed[0]))
    for header, first in unexplained:
        VECTOR_NAMES.unless_confirmed(
            confirm,
            f"{stored.source} names its rows ('{first}' under '{header}'), but not by the table's "
            f"paths ('{photos[0].path}'), so their order cannot be trusted. Use the same names.",
        )


def _identities_in(paths: Sequence[str], identities: list[str]) -> list[str]:
    """Return the identity in each path, if every one has a folder or a prefix of that name."""
    known = set(identities) - {""}
    if not any(re.search(r"[/\\]|\.[A-Za-z]", path) for path in paths[:1]):
        return []
    named = []
    for path, identity in zip(paths, identities, strict=True):
        *folders, file = re.split(r"[/\\]", path)
        parts = [
            part for part in (*folders[::-1], re.sub(r"[_-][^_-]*$", "", file)) if part in known
        ]
        if not parts:
            return []
        named.append(identity if identity in parts else parts[0])
    return named


def _are_the_same_labels(ours: list[str], theirs: list[str], loosely: bool) -> bool:
    """Numbers may be any label, such as a class's index, so they must agree in their counts."""
    if loosely and not all(map(str.isdecimal, ours)):
        ours, theirs = ([label.casefold() for label in labels] for labels in (ours, theirs))
        return ours != theirs and len(set(ours) & set(theirs)) > len(set(ours)) / 2
    return Counter(ours) == Counter(theirs)


def _check_columns(source: str, some: np.ndarray, confirm: Collection[str]) -> None:
    """A label differs from the dimensions in being whole, or in its size."""
    width = some.shape[1]
    whole = (some == some.round()).all(axis=0)
    labels = np.flatnonzero(whole & (np.ptp(some, axis=0) > 0))
    if labels.size and whole.mean() < 0.5 and len(some) > 4:
        ODD_COLUMN.unless_confirmed(confirm, _odd_column(source, labels[0], "all whole, unlike"))
    sizes = np.abs(some).mean(axis=0)
    for order in np.arange(width), np.arange(width)[::-1]:
        for count in range(1, min(MOST_LABELS, width - FEWEST_DIMENSIONS) + 1):
            ends, rest = order[:count], order[count:]
            if sizes[ends].max() > FAR_LARGER * sizes[rest].max() > 0:
                largest = ends[sizes[ends].argmax()]
                ODD_COLUMN.unless_confirmed(confirm, _odd_column(source, largest, "far above"))


def _odd_column(source: str, column: int, how: str) -> str:
    return (
        f"{source}: the numbers in column {column} of the vectors, counting from 0, are {how} the "
        "others. So they may be labels, such as an identity or an age, and would distort every "
        "cosine. Remove that column or, in a table, add a header such as id,e0,e1,..."
    )


def _check_offset(source: str, some: np.ndarray, confirm: Collection[str]) -> None:
    """Codes without an offset lie around 0 or, after a ReLU, mostly at it."""
    if (some != some.round()).any() or np.abs(some).max() < 16:
        return
    codes, counts = np.unique(some, return_counts=True)
    rectified = codes[0] == 0 and counts[0] > max(0.1 * some.size, counts[1:].max())
    by_chance = np.clip(4 / math.sqrt(some.shape[1]), 0.25, 1.5)
    if abs(some.mean()) > by_chance * some.std() and not rectified:
        OFFSET_CODES.unless_confirmed(
            confirm,
            f"{source} holds whole numbers from {codes[0]:.0f} to {codes[-1]:.0f}, around "
            f"{some.mean():.0f} and not around 0. They look like quantised codes, whose offset "
            "makes all cosines high. Subtract the quantiser's zero point, as in "
            "`codes.astype('float32') - 128`.",
        )


def _check_shift(vectors: TableVectors, dataset: Dataset, confirm: Collection[str]) -> None:
    """Where vectors have slipped by some rows, one person's last row matches the next one's first.

    Most rows may then keep their person, so that the scores stay well above chance.
    """
    people = Column.of(photo.identity for photo in dataset.photos).codes
    group = Column.of(photo.group for photo in dataset.photos)
    rng, within = np.random.default_rng(0), group.codes[:-1] == group.codes[1:]
    for code, name in enumerate(group.distinct):
        rows = np.flatnonzero(within & (group.codes[:-1] == code))
        changes = people[rows] != people[rows + 1]
        borders, inner = (rng.permutation(rows[mask])[:SAMPLE] for mask in (changes, ~changes))
        if min(len(borders), len(inner)) < 8:
            continue
        a, b = rng.choice(rows, (2, SAMPLE))
        apart = people[a] != people[b]
        impostors = _cosines(vectors.array, a[apart], b[apart])
        genuine = _cosines(vectors.array, inner, inner + 1)
        # Either class may be spoilt by the slip, so each is read from its far side.
        high = max(np.nanquantile(impostors, 0.97), np.nanquantile(genuine, 0.6))
        matching = borders[_cosines(vectors.array, borders, borders + 1) > high]
        expected = 0.03 * len(borders)
        if len(matching) > max(0.1 * len(borders), expected + 4 * math.sqrt(expected) + 2):
            first = dataset.photos[matching.min()].path
            SHIFTED_VECTORS.unless_confirmed(
                confirm,
                f"{vectors.stored.source}: in the group '{name}', {len(matching):,} of "
                f"{len(borders):,} people's last vectors match the next person's first, from "
                f"{first} on. The vectors may have slipped against the table's rows, or be sorted "
                "otherwise. Save them in the table's order, or with a column `path`.",
            )


def _cosines(vectors: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    scores = np.empty(len(a))
    for start in range(0, len(a), SAMPLE):
        block = slice(start, start + SAMPLE)
        first, second = (vectors[rows[block]].astype(np.float64) for rows in (a, b))
        with np.errstate(all="ignore"):
            lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
            scores[block] = (first * second).sum(axis=1) / lengths
    return scores


def _listed_pairs(dataset: Dataset) -> Sample:
    assert dataset.pairs is not None
    pairs, row = dataset.pairs, {photo.path: index for index, photo in enumerate(dataset.photos)}
    cells = 2 * pairs.group.codes + pairs.same
    order = np.random.default_rng(0).permutation(len(pairs))
    some = pairs[np.concatenate([order[cells[order] == c][:SAMPLE] for c in np.unique(cells)])]
    a, b = (side.array(row.__getitem__, int) for side in (some.path_a, some.path_b))
    return Sample(a, b, some.same, some.group.array())


def _generated_pairs(dataset: Dataset) -> Sample:
    """Neighbours are mostly impostors in a random order, and mostly genuine once it is sorted."""
    people = Column.of(photo.identity for photo in dataset.photos).codes
    group = Column.of(photo.group for photo in dataset.photos)
    order, pairs = np.random.default_rng(0).permutation(len(people)), []
    for code in range(len(group.distinct)):
        shuffled = order[group.codes[order] == code]
        by_person = shuffled[np.argsort(people[shuffled], kind="stable")]
        for same, rows in (False, shuffled), (True, by_person):
            neighbours = np.column_stack([rows[:-1], rows[1:]])
            wanted = neighbours[(people[rows[:-1]] == people[rows[1:]]) == same]
            pairs.append(wanted[:: math.ceil(len(rows) / SAMPLE)])
    a, b = np.concatenate(pairs).T
    return Sample(a, b, people[a] == people[b], group.array()[a])
