"""Count one method's errors on held-out pairs, at each threshold and by each breakdown."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses import label_errors
from evenface.calibrators.storage import load
from evenface.core import breakdowns, counting
from evenface.core import tables as audit_tables
from evenface.core.culprits import Culprits
from evenface.core.sampling import HeldOutImpostors, pairs_wanted
from evenface.core.sources import Scores
from evenface.core.tally import People
from evenface.faces.embeddings_file import Embeddings, read_embeddings
from evenface.files import replacing_folder
from evenface.groups import ALL, MIXED, NOT_IN_GAPS
from evenface.protocol.accounts import failed_shares
from evenface.steps import tables

MATRIX, CLEANED = "two groups: both", "group, less likely label errors: all"
MOST_GROUPS_IN_MATRIX = 30


def run(
    settings: dict[str, Any],
    scores: Path,
    embeddings: Path | None,
    photos: Path,
    values: Path,
    pair_counts: Path,
    fits: list[Path],
    logits: list[Path],
    folder: Path,
) -> None:
    """Fill the folder with the method's rows of each table. With no `fits`, it is the raw score."""
    listed, accounts = pd.read_parquet(scores), tables.read_results(pair_counts)
    file = read_embeddings(embeddings) if embeddings else None
    everyone, given = pd.read_parquet(photos), tables.read_csv(values).drop(columns="#")
    faces, attributes = _of_photos(file, everyone, given) if file else _of_sides(listed, given)
    if file is None:
        listed = listed.assign(a=listed.index, b=listed.index + len(listed))
    for fold, source in enumerate(logits, 1):
        listed["score"] = listed["score"].mask(listed["fold"] == fold, np.load(source))
    scored = _scores(settings, listed, faces, file, fits)
    points = counting.points_for(scored, settings["target_fmr"])
    ways = {
        "group": breakdowns.by_value(
            faces["group"], {*accounts["group"], *everyone["group"]} - {ALL}
        )
    }
    ways |= {
        name: breakdowns.by_value(attributes[name], given[name].unique()) for name in attributes
    }
    found, culprits, reported = {}, None, list(ways)
    across = (listed["group"] == MIXED).any() and (faces["group"] != MIXED).all()
    if across and faces["group"].nunique() <= MOST_GROUPS_IN_MATRIX:
        ways[MATRIX] = breakdowns.by_two_groups(faces["group"])
    if not fits:
        points[:0] = [
            counting.Point(t, inclusive=settings["inclusive"]) for t in settings["thresholds"]
        ]
        culprits = Culprits(faces, ways["group"], points[0])
        if file:
            found["label_errors"] = label_errors.from_embeddings(faces, file.vectors, listed)
        else:
            found["label_errors"] = label_errors.from_scores(faces, listed)
        ways[CLEANED] = label_errors.without(found["label_errors"], faces, ways["group"])

    people = People(faces["identity"], None if file else np.tile(listed.index, 2))
    counts = counting.count(scored, points, ways, people, culprits)
    rates = {name: audit_tables.operating_points(counts, name, scored.available) for name in ways}
    stacked = pd.concat([rates[name] for name in reported], ignore_index=True)
    found["operating_points"] = _occupied(
        audit_tables.with_failures(stacked, _failed(settings, everyone, accounts))
    )
    gaps = [row for name in reported for row in audit_tables.gaps(counts, name)]
    found["gaps"] = pd.DataFrame(gaps, columns=audit_tables.GAP_COLUMNS)
    found["fmr_matrix"] = _matrix(rates.get(MATRIX, stacked.head(0)))
    if culprits:
        found |= {"worst_errors": culprits.pairs(), "error_identities": culprits.people()}
        found["without_label_errors"] = _occupied(rates[CLEANED].assign(attribute="group"))
    with replacing_folder(folder) as scratch:
        for name, table in found.items():
            tables.write(table, scratch / f"{name}.parquet")


def _failed(settings: dict[str, Any], photos: pd.DataFrame, accounts: pd.DataFrame) -> pd.Series:
    if "fold" in photos:
        return failed_shares(photos, settings["max_genuine_per_identity"])
    counts = accounts.set_index("group")
    return counts["failed_genuine"] / (counts["failed_genuine"] + counts["genuine"])


def _of_photos(
    file: Embeddings, photos: pd.DataFrame, attributes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    faces = photos.set_index("path")
    attributes = attributes.set_axis(faces.index) if len(attributes) else faces[[]]
    return faces.loc[file.paths].reset_index(), attributes.loc[file.paths]


def _of_sides(listed: pd.DataFrame, attributes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of scores has no photos, so each side of each pair stands for one."""
    names = ("path", "identity", "group")
    faces = pd.DataFrame(
        {n: pd.concat([listed[f"{n}_a"], listed[f"{n}_b"]], ignore_index=True) for n in names}
    )
    if len(attributes):
        attributes = attributes.iloc[np.r_[listed["pair"], listed["pair"] + len(attributes) // 2]]
    return faces, attributes


def _scores(
    settings: dict[str, Any],
    listed: pd.DataFrame,
    faces: pd.DataFrame,
    file: Embeddings | None,
    fits: list[Path],
) -> Scores:
    if file is None or "fold" not in faces:
        return Scores(listed)
    wanted = pairs_wanted(settings["evaluation_impostors"], settings["target_fmr"][0])
    balanced = listed.loc[listed["same"] == 0, "group"].value_counts().to_dict()
    further = HeldOutImpostors(faces, file.vectors, balanced, wanted, settings["seed"])
    return Scores(listed, further, [load(fit) for fit in fits], faces, file.vectors, file.norms)


def _occupied(points: pd.DataFrame) -> pd.DataFrame:
    """Leave out `mixed` and `unknown` where they hold nothing. A real group always stays."""
    empty = (points["impostors"] + points["genuine"] == 0) & ~(points.get("failed_share", 0) > 0)
    return points[~(empty & points["group"].isin(NOT_IN_GAPS))]


def _matrix(points: pd.DataFrame) -> pd.DataFrame:
    cells = points[points["group"] != ALL]
    sides = pd.DataFrame(cells["group"].tolist(), cells.index, ["group_a", "group_b"], dtype="str")
    counts = ["impostors", "false_matches", "fmr", "fmr_low", "fmr_high", "fmr_supported"]
    return sides.join(cells[["target_fmr", "threshold", *counts]])
