"""The key `roles`: which photos are enrolled, such as documents, and which are probes."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from evenface.datasets.labels import examples
from evenface.datasets.records import Dataset, Pair
from evenface.datasets.sheets import column_key
from evenface.errors import InputError, suggest
from evenface.notes import QUOTED, quoting
from evenface.protocol.roles import ENROLMENT, NEITHER, PROBE


def assign_roles(dataset: Dataset, asked: Mapping[str, Any]) -> None:
    """Give each photo its role, and keep of a list only its enrolment photos against probes."""
    column = column_key(asked["column"])
    if not dataset.photos:
        a, b = (dataset.pair_columns[f"{column}_{side}"] for side in "ab")
        sides = _roles_of([*a, *b], asked)
        _turn_pairs(dataset, [*zip(sides[: len(a)], sides[len(a) :], strict=True)])
        return
    if column not in (columns := dataset.photos[0].columns):
        raise InputError(
            f"roles: beside path, identity and group, this data set has no column "
            f"'{asked['column']}'. {suggest(column, columns)}"
        )
    values = [photo.columns[column] for photo in dataset.photos]
    dataset.roles = _roles_of(values, asked)
    if others := [v for v, role in zip(values, dataset.roles, strict=True) if role == NEITHER]:
        dataset.notes.append(
            quoting(
                f"Photos that are neither for enrolment nor probes: {len(others):,} "
                f"of {len(values):,} ({column}: {QUOTED}). They enter no pair.",
                examples(set(others)),
            )
        )
    if dataset.pairs:
        role = {photo.path: own for photo, own in zip(dataset.photos, dataset.roles, strict=True)}
        _turn_pairs(dataset, [(role[pair.path_a], role[pair.path_b]) for pair in dataset.pairs])
    else:
        dataset.notes += _one_sided_people(dataset)


def _roles_of(values: Sequence[str], asked: Mapping[str, Any]) -> list[str]:
    """Return the role of each value. Letter case, letter width and spacing do not count."""
    keys = {value: _key(value) for value in set(values)}
    if not any(keys.values()):
        raise InputError(f"roles: the column '{asked['column']}' is empty. Fill it in.")
    role_of: dict[str, str] = {}
    for role in (ENROLMENT, PROBE):
        for typed in asked[role]:
            if _key(typed) not in keys.values():
                raise InputError(
                    f"roles: no photo has '{typed}' in the column '{asked['column']}'. "
                    f"{suggest(typed, sorted(set(keys) - {''}))}"
                )
            if role_of.setdefault(_key(typed), role) != role:
                raise InputError(
                    f"roles: '{typed}' stands under both enrolment and probe, and a photo has one "
                    "role. To pair all photos with each other, remove `roles`."
                )
    return [role_of.get(keys[value], NEITHER) for value in values]


def _key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def _turn_pairs(dataset: Dataset, roles: Sequence[tuple[str, str]]) -> None:
    """Put each listed pair's enrolment photo first, and count the pairs of other kinds."""
    pairs = dataset.pairs or []
    turned = {row: a == PROBE for row, (a, b) in enumerate(roles) if {a, b} == {ENROLMENT, PROBE}}
    if not turned:
        raise InputError(
            "roles: no listed pair is an enrolment photo against a probe. Check the column (a "
            "table of scores needs one for each side, ending in _a and _b), or remove `roles`."
        )
    if others := len(pairs) - len(turned):
        dataset.notes.append(
            f"Listed pairs that are not an enrolment photo against a probe: {others:,} of "
            f"{len(pairs):,}. They are left out."
        )
    dataset.pairs = [_turned(pairs[row]) if turn else pairs[row] for row, turn in turned.items()]
    columns = dataset.pair_columns
    dataset.pair_columns = {}
    for name, own in columns.items():
        other = columns[name[:-1] + ("b" if name.endswith("a") else "a")]
        dataset.pair_columns[name] = [(other if turn else own)[row] for row, turn in turned.items()]


def _turned(pair: Pair) -> Pair:
    path_a, path_b, identity_a, identity_b, group_a, group_b = pair[:6]
    return Pair(path_b, path_a, identity_b, identity_a, group_b, group_a, *pair[6:])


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
