"""Groups, identities and further labels that may not mean what they would be taken for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.labels import EITHER_WAY, NO_LABEL, examples, without_missing
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import column_key
from evenface.util import groups
from evenface.util.notes import QUOTED, quoting

NOBODY = NO_LABEL - {""} | {
    *(groups.UNKNOWN, "unidentified", "unnamed", "anonymous", "tbd", "guest", "no id"),
    *("other", "others", "stranger", "distractor", "distractors", "impostor", "imposter"),
    *("unknown person", "unknown subject", "unknown user", "unknown id"),
}
"""Identities, in lower case, that stand for people who are not known."""
NOBODY_IF_FREQUENT = {"Na", "Nan", "Nil", "-1", "0", "999", "9999", "99999"}
"""These are a person's name or number, unless they have far more photos than anyone else."""
ROUNDED = re.compile(r"\d[.,]\d{1,6}E\+\d\d")
NO_GROUP_CODES = {"-1", "-9", "-99", "-999"}
"""These may stand for a missing group, unless the groups are -1 and 1 or others are negative."""
NUMBER_OR_DATE = re.compile(r"[-+.]*\d[-+\d.,:/ eET]*")
OFFICIAL = ("ba_test", "bfw", "bupt", "calfw", "celeba", "cfp", "demogpairs", "lfw", "rfw")
"""The formats whose identities are their makers', and mean what they say."""
MANY_SHARED, FEWEST_SHARED = 0.25, 3
"""The share and the number of a group's people in other groups too that is no stray slip."""

NA_IS_A_LABEL = Stop(
    "na_is_a_label", "a label such as NA was taken for a group or a value like any other"
)
NA_IS_MISSING = Stop("na_is_missing", "a label such as NA was taken for a missing one")
MIXED_PAIRS = Stop("mixed_pairs", "genuine pairs called mixed were taken as pairs across groups")
NOBODY_IS_A_NAME = Stop("odd_identity", "an identity that looks missing or rounded is one person")
ALIKE_IDENTITIES = Stop("alike_identities", "identities that are spelt alike are different people")
PEOPLE_ACROSS_GROUPS = Stop("people_across_groups", "many people are in several groups")


def check_labels(dataset: Dataset, settings: DatasetSettings, grouped: bool) -> None:
    """Resolve or stop on each doubt about the labels. `grouped` says if groups are expected."""
    source = str(settings.table or settings.pairs or settings.genuine or settings.images)
    _resolve_groups(source, dataset, settings)
    for name in settings.named_columns:
        if name not in ("group", *map(column_key, settings.bins)):
            _resolve_column(source, dataset, name, settings)
    _check_mixed(source, dataset, settings.confirm)
    people = dataset.people()
    if settings.format not in OFFICIAL:
        _check_nobody(source, dataset, people, settings.confirm)
        _check_spellings(source, people, settings.confirm)
        _check_shared(source, dataset, settings.confirm)
    dataset.notes += _unknown_note(dataset, grouped and bool(settings.group_by)) + _shared_note(
        people
    )


def _means_missing(source: str, what: str, word: str, confirm: Collection[str]) -> bool:
    """Return the user's word on a label such as NA."""
    if NA_IS_MISSING.name in confirm:
        return True
    NA_IS_A_LABEL.unless_confirmed(
        confirm,
        f"{source}: {what} '{word}' may stand for a missing value, or be a real one, as NA is for "
        f"North America. If it is missing, empty those cells or add `confirm: "
        f"[{NA_IS_MISSING.name}]`.",
    )
    return False


def _resolve_groups(source: str, dataset: Dataset, settings: DatasetSettings) -> None:
    """Make `unknown` of the groups that mean it. Most words for that were resolved when read."""
    unknown, labels = set(), {group for _, group in dataset.people()}
    negative = {group for group in labels if group.startswith("-")}
    signs = len(negative) > 1 or labels <= {"-1", "1", *groups.NOT_IN_GAPS}
    doubtful = EITHER_WAY if signs or len(settings.group_by) > 1 else EITHER_WAY | NO_GROUP_CODES
    for group in sorted(labels):
        words = group.split() if len(settings.group_by) > 1 else [group]
        if word := min(doubtful.intersection(words), default=""):
            if _means_missing(source, "the group", word, settings.confirm):
                unknown.add(group)
        elif settings.format == "folders" and group.casefold() in NO_LABEL:
            unknown.add(group)
    if not unknown:
        return

    def resolved(group: str) -> str:
        return groups.UNKNOWN if group in unknown else group

    dataset.photos = [photo._replace(group=resolved(photo.group)) for photo in dataset.photos]
    if dataset.attempts:
        dataset.attempts.group = dataset.attempts.group.map(resolved)
    if pairs := dataset.pairs:
        a, b = pairs.group_a.map(resolved), pairs.group_b.map(resolved)
        dataset.pairs = replace(pairs, group_a=a, group_b=b)


def _resolve_column(source: str, dataset: Dataset, name: str, settings: DatasetSettings) -> None:
    """Empty the cells of a column for `report_by` or its like that say that a value is missing."""
    sides = [side for side in (f"{name}_a", f"{name}_b") if side in dataset.pair_columns]
    if sides:
        typed = dataset.pair_columns[sides[0]] + dataset.pair_columns[sides[1]]
    elif dataset.attempts:
        typed = dataset.attempts.columns[name]
    elif dataset.photos and name in dataset.photos[0].columns:
        typed = Column.of(photo.columns[name] for photo in dataset.photos)
    else:
        return
    values = without_missing(typed, name)
    words = EITHER_WAY.intersection(values.distinct)
    others = set(values.distinct) - words - {""}
    numbers = 2 * sum(bool(NUMBER_OR_DATE.fullmatch(text)) for text in others) > len(others) > 1
    if numbers and (
        name not in settings.breakdown_columns or name in map(column_key, settings.sides)
    ):
        return  # these are read as numbers, which have their own checks
    if words and (numbers or _means_missing(source, f"the {name}", min(words), settings.confirm)):
        values = values.map(lambda value: "" if value in words else value)
    if not (changed := ~values.equals(typed)).any():
        return
    if sides:
        half = len(values) // 2
        dataset.pair_columns |= {sides[0]: values[:half], sides[1]: values[half:]}
    elif dataset.attempts:
        dataset.attempts.columns[name] = values
    else:
        dataset.photos = [
            photo._replace(columns={**photo.columns, name: value}) if blank else photo
            for photo, value, blank in zip(dataset.photos, values, changed, strict=True)
        ]
    dataset.notes.append(
        f"Values of '{name}' that say that it is missing ({examples(typed[changed].distinct, 6)}): "
        f"{changed.sum():,} of {len(changed):,}. They are taken as '{groups.UNKNOWN}'."
    )


def _check_mixed(source: str, dataset: Dataset, confirm: Collection[str]) -> None:
    """In a table of scores `mixed` may mark pairs across groups, which seldom show one person."""
    if not (pairs := dataset.pairs):
        return
    if len(rows := pairs.row[pairs.group_a.holds(groups.MIXED) & pairs.same]):
        MIXED_PAIRS.unless_confirmed(
            confirm,
            f"{source}, row {rows[0]}: '{groups.MIXED}' marks pairs across two groups, which enter "
            f"no gap. But it has genuine pairs ({len(rows):,}), as a group of people would. If it "
            "is one, rename it; 'Mixed' will do.",
        )


def _check_nobody(
    source: str, dataset: Dataset, people: Counter[tuple[str, str]], confirm: Collection[str]
) -> None:
    counts: Counter[str] = Counter()
    for (identity, _), count in people.items():
        counts[identity] += count
    del counts[""]
    most = max((n for name, n in counts.items() if name not in NOBODY_IF_FREQUENT), default=0)
    zero_counts = bool(dataset.photos or dataset.attempts)
    for identity, count in counts.items():
        if ROUNDED.fullmatch(identity):
            NOBODY_IS_A_NAME.unless_confirmed(
                confirm,
                f"{source}: the identity '{identity}' ({_first(dataset, identity)}) looks like a "
                "long number that a spreadsheet has rounded, which makes several people one. "
                "Export that column as text.",
            )
        if identity in NOBODY_IF_FREQUENT:
            # Where everyone meets one person, as in a list made by hand, the first is often 0.
            suspect = most > 0 and count > 3 * most and (identity != "0" or zero_counts)
        else:
            suspect = identity.casefold().replace("_", " ") in NOBODY
        if suspect:
            NOBODY_IS_A_NAME.unless_confirmed(
                confirm,
                f"{source}: the identity '{identity}' ({_first(dataset, identity)}; {count:,} in "
                "all) looks like a missing value, and would be taken as one person. Remove those "
                "rows, or give each person a name.",
            )


def _first(dataset: Dataset, identity: str) -> str:
    if dataset.attempts:
        return f"row {dataset.attempts.row[dataset.attempts.identity.index(identity)]}"
    if dataset.photos or not dataset.pairs:
        return next(photo.path for photo in dataset.photos if photo.identity == identity)
    pairs = dataset.pairs
    return (
        f"row {pairs.row[pairs.identity_a.holds(identity) | pairs.identity_b.holds(identity)][0]}"
    )


def _plain_spelling(identity: str) -> str:
    """`Ann Lee` is `ann_lee` and `AnnLee`, and `7.0` is `7`. But `1_11` is not `11_1`."""
    folded = unicodedata.normalize("NFKC", identity).casefold()
    if re.search(r"[a-z]\.\d", folded):  # in a Freebase code, such as m.03f4r_b, `_` is a digit
        return folded
    plain = re.sub(r"[\s_]+", " ", folded).strip(" .")
    return re.sub(r"(?<=\D) | (?=\D)|(?<=[a-z])-(?=[a-z])|(?<=\d)\.0$", "", plain)


def _check_spellings(
    source: str, people: Collection[tuple[str, str]], confirm: Collection[str]
) -> None:
    spellings, numbers = defaultdict(list), defaultdict(list)
    for identity in {identity for identity, _ in people if identity}:
        spellings[_plain_spelling(identity)].append(identity)
    for identity, group in people:
        if identity.isdecimal():
            numbers[identity.lstrip("0"), group].append(identity)
    # One 007 beside a 7 may be two people. Several show that a spreadsheet dropped the zeros.
    padded = [ways for ways in numbers.values() if len(ways) > 1]
    candidates = [*spellings.values(), *(padded if len(padded) >= FEWEST_SHARED else ())]
    if alike := sorted(sorted(ways) for ways in candidates if len(ways) > 1):
        ALIKE_IDENTITIES.unless_confirmed(
            confirm,
            f"{source}: the identities {examples(alike[0])} differ only in case, spacing, leading "
            "zeros or a decimal point, and would be taken as different people. Such names: "
            f"{len(alike):,}. If they are one person's, spell them alike.",
        )


def _groups_of(people: Collection[tuple[str, str]]) -> dict[str, list[str]]:
    groups_of = defaultdict(list)
    for identity, group in people:
        if identity and group not in groups.NOT_IN_GAPS:
            groups_of[identity].append(group)
    return groups_of


def _check_shared(source: str, dataset: Dataset, confirm: Collection[str]) -> None:
    """Among scores only genuine pairs count: an impostor may bear the other side's group."""
    pairs = dataset.pairs
    people = pairs.labels(pairs.same) if pairs and not dataset.photos else dataset.people()
    groups_of = _groups_of(people)
    shared = {identity: held for identity, held in groups_of.items() if len(held) > 1}
    sizes = Counter(group for held in groups_of.values() for group in held)
    for group, count in Counter(group for held in shared.values() for group in held).most_common():
        if count >= max(FEWEST_SHARED, MANY_SHARED * sizes[group]) or count == sizes[group] > 1:
            names = [identity for identity, held in shared.items() if group in held]
            PEOPLE_ACROSS_GROUPS.unless_confirmed(
                confirm,
                f"{source}: {count:,} of the {sizes[group]:,} identities of '{group}' "
                f"({examples(names)}) recur in several groups, and each would be taken as one "
                "person. If people are numbered anew in each group, give each a name of their own, "
                "or take it from the paths with `identity_pattern`. If the column describes photos "
                "and not people, name it under `report_by`.",
            )


def _unknown_note(dataset: Dataset, grouped: bool) -> list[str]:
    if dataset.pairs and not dataset.photos:
        what, counts = "Pairs", dataset.pairs.group.counts()
    elif dataset.attempts:
        what, counts = "Attempts", dataset.attempts.group.counts()
    else:
        what, counts = "Photos", Counter(photo.group for photo in dataset.photos)
    blank = counts[groups.UNKNOWN]
    if not blank or (blank == counts.total() and not grouped):
        return []
    return [
        f"{what} whose group is blank or unknown: {blank:,} of {counts.total():,}. That takes in "
        f"words such as N/A and None. They are reported as '{groups.UNKNOWN}', and enter no gap."
    ]


def _shared_note(people: Collection[tuple[str, str]]) -> list[str]:
    shared = [identity for identity, held in _groups_of(people).items() if len(held) > 1]
    note = f"Identities under more than one group: {len(shared):,} ({QUOTED}). Each is one person."
    return [quoting(note, examples(shared))] if shared else []
