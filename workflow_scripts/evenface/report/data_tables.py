"""What became of a data set's photos and pairs."""

import math

import pandas as pd

from evenface.exhibits import Cell, Table, cells
from evenface.exhibits.display_names import group_label
from evenface.faces.columns import STATUSES
from evenface.study.results import Value
from evenface.util.groups import ALL

PAIR_HEADINGS = {
    "possible": "Possible genuine pairs",
    "failed_photo": "Lost to a failed photo",
    "left_out": "Left out",
    "genuine": "Genuine pairs scored",
    "impostor": "Impostor pairs scored",
    "capped_identities": "People at the cap",
    "failed_genuine": "Genuine pairs lost",
    "failed_impostor": "Impostor pairs lost",
    "identities": "People",
    "shared_identities": "People in several folds",
}


def photos(dataset: str, faces: pd.DataFrame) -> Table:
    """Count each group's people, and its photos by status."""
    rows = []
    for group, members in [(ALL, faces), *faces.groupby("group")]:
        people = members.loc[members["identity"] != "", "identity"].nunique()
        counts = members["status"].value_counts().reindex(STATUSES, fill_value=0)
        rows.append(
            [
                Cell.name(group_label(group), group),
                Cell.count(people or math.nan),
                *map(Cell.count, [len(members), *counts]),
                cells.measured(Value(1 - counts["ok"] / len(members)), "fmr"),
            ]
        )
    headings = {"group": "Group", "people": "People", "photos": "Photos"}
    headings |= dict(zip(STATUSES, ("Usable", "No face", "Unreadable", "Missing"), strict=True))
    caption = (
        "A failed photo enters no pair, so a group with more failures fares worse than its error "
        "rates show. faces.csv has a row for every photo."
    )
    headings["failed"] = "Failed (%)"
    return Table(f"photos_{dataset}", "Photos and failures by group", caption, headings, rows)


def pairs(dataset: str, counts: pd.DataFrame) -> Table:
    """Count each group's pairs, scored or not, from `pair_counts.csv`."""
    counts = counts.set_index("group").dropna(axis="columns", how="all")
    everyone = [] if ALL in counts.index else [(ALL, counts.sum())]
    rows = [
        [Cell.name(group_label(str(group)), str(group)), *map(Cell.count, numbers)]
        for group, numbers in [*everyone, *counts.iterrows()]
    ]
    if "possible" in counts:
        caption = (
            "The balanced list, on which calibrators are fitted and the papers' tables measured. "
            "No person is in two folds. Impostor pairs are drawn within a fold, as many as it has "
            "genuine pairs. Genuine pairs are left out where a person reaches the cap on pairs, "
            "or where a fold has too few impostor pairs to balance them."
        )
    else:
        caption = "The data set's own list. A pair is lost when a photo or a comparison failed."
    headings = {"group": "Group"} | {name: PAIR_HEADINGS.get(name, name) for name in counts}
    return Table(f"pairs_{dataset}", "Pairs by group", caption, headings, rows)


def odd_photos(faces: pd.DataFrame) -> list[str]:
    """Return notes on the photos that were turned or rescaled, or may need turning."""
    kinds = {
        "turned_degrees": ("lay sideways or upside down, and were turned", "[1-9]"),
        "detail": ("may not be upright, and were left as they are", "not upright"),
        "rescaled_bits": ("used only some of their 16 bits, and were brightened", "[1-9]"),
    }
    return [
        f"Photos that {what}: {count:,}. The column {column} of faces.csv shows which."
        for column, (what, pattern) in kinds.items()
        if set(kinds) <= set(faces) and (count := faces[column].str.contains(pattern).sum())
    ]


def repeated_photos(faces: pd.DataFrame) -> list[str]:
    """Return notes on files with the very same content."""
    if "sha256" not in faces:
        return []
    copies = faces[faces["status"] == "ok"].groupby("sha256")["identity"].agg(["size", "nunique"])
    across = copies["nunique"] > 1
    kinds = {
        "under two identities": (across, "Such a pair counts as a false match: check the labels"),
        "twice under one identity": (
            (copies["size"] > 1) & ~across,
            "Such a pair is a match that cannot fail",
        ),
    }
    return [
        f"Photos that appear {where}: {repeated.sum():,}. {effect}. The column sha256 of faces.csv "
        "shows which."
        for where, (repeated, effect) in kinds.items()
        if repeated.any()
    ]
