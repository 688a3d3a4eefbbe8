"""The key `roles`: which photos are enrolled, such as documents, and which are probes."""

import unicodedata
from collections import Counter
from collections.abc import Collection

from evenface.data.columns import Column
from evenface.data.doubts.roles import check_roles
from evenface.data.labels import examples
from evenface.data.records import Dataset, exchanged
from evenface.data.roles import ENROLMENT, NEITHER, PROBE
from evenface.data.settings import Roles
from evenface.data.sheets import column_key
from evenface.errors import InputError, suggest
from evenface.util.notes import QUOTED, quoting


def assign_roles(dataset: Dataset, asked: Roles, confirm: Collection[str] = ()) -> None:
    """Give each photo its role, and keep of a list only its enrolment photos against probes."""
    column = column_key(asked.column)
    if not dataset.photos:
        a, b = (dataset.pair_columns[f"{column}_{side}"] for side in "ab")
        assert dataset.pairs is not None
        roles = _roles_of(a + b, asked)
        check_roles(asked.column, (a + b).map(_key), roles, dataset.pairs.groups, confirm)
        _turn_pairs(dataset, roles)
        return
    if column not in (columns := dataset.photos[0].columns):
        raise InputError(
            f"roles: beside path, identity and group, this data set has no column "
            f"'{asked.column}'. {suggest(column, columns)}"
        )
    values = Column.of(photo.columns[column] for photo in dataset.photos)
    roles, group = _roles_of(values, asked), [photo.group for photo in dataset.photos]
    check_roles(asked.column, values.map(_key), roles, group, confirm)
    dataset.roles = list(roles)
    if others := [v for v, role in zip(values, dataset.roles, strict=True) if role == NEITHER]:
        dataset.notes.append(
            quoting(
                f"Photos that are neither for enrolment nor probes: {len(others):,} "
                f"of {len(values):,} ({column}: {QUOTED}). They enter no pair.",
                examples(set(others)),
            )
        )
    if dataset.pairs:
        role = dict(zip((photo.path for photo in dataset.photos), dataset.roles, strict=True))
        _turn_pairs(dataset, dataset.pairs.paths.map(role.__getitem__))
    else:
        dataset.notes += _one_sided_people(dataset)


def _roles_of(values: Column[str], asked: Roles) -> Column[str]:
    """Return the role of each value. Letter case, letter width and spacing do not count."""
    keys = {value: _key(value) for value in values.distinct}
    if not any(keys.values()):
        raise InputError(f"roles: the column '{asked.column}' is empty. Fill it in.")
    role_of: dict[str, str] = {}
    for role, marks in (ENROLMENT, asked.enrolment), (PROBE, asked.probe):
        for typed in marks:
            if _key(typed) not in keys.values():
                raise InputError(
                    f"roles: no photo has '{typed}' in the column '{asked.column}'. "
                    f"{suggest(typed, sorted(set(keys) - {''}))}"
                )
            if role_of.setdefault(_key(typed), role) != role:
                raise InputError(
                    f"roles: '{typed}' stands under both enrolment and probe, and a photo has one "
                    "role. To pair all photos with each other, remove `roles`."
                )
    return values.map(lambda value: role_of.get(keys[value], NEITHER))


def _key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def _turn_pairs(dataset: Dataset, roles: Column[str]) -> None:
    """Put each listed pair's enrolment photo first, and count the pairs of other kinds.

    `roles` are those of all first sides, and then of all second ones.
    """
    assert dataset.pairs is not None
    enrolled, probe = (roles.holds(role).reshape(2, -1) for role in (ENROLMENT, PROBE))
    kept = enrolled.any(axis=0) & probe.any(axis=0)
    if not kept.any():
        raise InputError(
            "roles: no listed pair is an enrolment photo against a probe. Check the column (a "
            "table of scores needs one for each side, ending in _a and _b), or remove `roles`."
        )
    if others := int((~kept).sum()):
        dataset.notes.append(
            f"Listed pairs that are not an enrolment photo against a probe: {others:,} of "
            f"{len(kept):,}. They are left out."
        )
    dataset.pairs, columns = dataset.pairs.turned(probe[0]), dataset.pair_columns
    for name in {name[:-2] for name in columns}:
        a, b = f"{name}_a", f"{name}_b"
        columns[a], columns[b] = exchanged(columns[a], columns[b], probe[0])
    dataset.keep_pairs(kept)


def _one_sided_people(dataset: Dataset) -> list[str]:
    photos = zip(dataset.photos, dataset.roles or (), strict=True)
    has = {(photo.identity, role) for photo, role in photos if role != NEITHER}
    roles = Counter(identity for identity, _ in has)
    alone = Counter(role for identity, role in has if roles[identity] == 1)
    kinds = {ENROLMENT: "an enrolment photo and no probe", PROBE: "a probe and no enrolment photo"}
    return [
        f"People with {what}: {alone[role]:,} of {len(roles):,}. They give impostor pairs only."
        for role, what in kinds.items()
        if alone[role]
    ]
