"""Folders of person, clip and frame, which look like those of group, person and photo."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from evenface.data.doubts import Stop
from evenface.data.labels import examples
from evenface.stats.rates import auroc

GROUP_FOLDERS = Stop("group_folders", "folders that look like one person's were taken as groups")

CLIP_NAME = re.compile(r"(clip|video|vid|session|track|take|scene|seq|sequence)[ _-]?\d+", re.I)
MANY_FOLDERS = 20
SAMPLE = 40, 10, 3
"""The most groups, identities of a group and photos of an identity whose faces are compared."""
REMEDY = 'If each first folder is one person, add `identity_pattern: "^([^/]+)/"` to the data set.'


def people_come_first(folders: Collection[Sequence[str]]) -> bool:
    """Tell whether many first folders share a few names below them, as people share views."""
    outer, inner = ({*names} for names in zip(*folders, strict=True))
    return len(outer) >= MANY_FOLDERS and 4 * len(inner) <= len(outer)


def check_folder_names(root: str, identities: Collection[str], confirm: Collection[str]) -> None:
    """Stop on identities that are named like clips. Each clip could still show another person."""
    if all(map(CLIP_NAME.fullmatch, identities)):
        GROUP_FOLDERS.unless_confirmed(
            confirm,
            f"{root} is read as <group>/<identity>/<photo>, but its identities "
            f"({examples(identities)}) are named like clips, as in <person>/<clip>/<frame>. "
            f"{REMEDY}",
        )


def check_folder_faces(paths: Sequence[str], vectors: Any, confirm: Collection[str] = ()) -> None:
    """Stop if each group's people have one face. `vectors` has a unit row for each path."""
    rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for row, path in enumerate(paths):
        rows[tuple(path.split("/")[:-1])].append(row)
    if {*map(len, rows)} != {2} or people_come_first(rows):
        return
    people = defaultdict(list)
    for (outer, _), photos in rows.items():
        people[outer].append(photos)
    sample = sorted(
        (row, group, photos[0])
        for group, members in enumerate([*people.values()][: SAMPLE[0]])
        for photos in members[: SAMPLE[1]]
        for row in photos[: SAMPLE[2]]
    )
    chosen, groups, identities = np.array(sample).T
    units, (a, b) = vectors[chosen], np.triu_indices(len(chosen), 1)
    scores = (units @ units.T)[a, b]
    same, across = identities[a] == identities[b], groups[a] != groups[b]
    within = ~same & ~across
    if not (same.any() and within.any() and across.any()):
        return
    genuine, inside, outside = (scores[kind].mean() for kind in (same, within, across))
    apart = auroc(scores[~same], within[~same])
    # A weak model draws a real group together too: dlib's by up to 0.56 of the way from strangers
    # to one person, with an AUROC of up to 0.993, in samples of 20 people of LFW.
    beyond_doubt = apart > 0.997 and len(rows) >= 16
    if apart > 0.95 and inside - outside > (0.45 if beyond_doubt else 0.6) * (genuine - outside):
        GROUP_FOLDERS.unless_confirmed(
            confirm,
            f"The folders are read as <group>/<identity>/<photo>, as in {paths[0]}, but each "
            f"group's people look like one person, as in <person>/<clip>/<frame>. The mean cosine "
            f"is {genuine:.2f} for one identity, {inside:.2f} within a group and {outside:.2f} "
            f"across groups. {REMEDY}",
        )
