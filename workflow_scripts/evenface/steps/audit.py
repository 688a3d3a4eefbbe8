"""Count one method's errors on held-out pairs, at each threshold and by each breakdown."""

from pathlib import Path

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
from evenface.workflow.jobs.audit import Audit

MATRIX, CLEANED = "two groups: both", "group, less likely label errors: all"
MOST_GROUPS_IN_MATRIX = 30


def run(job: Audit) -> None:
    """Fill the folder with the method's rows of each table. With no `fits`, it is the raw score."""
    listed, accounts = pd.read_parquet(job.scores), tables.read_results(job.pair_counts)
    file = read_embeddings(job.embeddings) if job.embeddings else None
    everyone, given = pd.read_parquet(job.photos), tables.read_csv(job.values).drop(columns="#")
    faces, attributes = _of_photos(file, everyone, given) if file else _of_sides(listed, given)
    if file is None:
        listed = listed.assign(a=listed.index, b=listed.index + len(listed))
    for fold, source in enumerate(job.logits, 1):
        listed["score"] = listed["score"].mask(listed["fold"] == fold, np.load(source))
    scored = _scores(job, listed, faces, file, job.fits)
    points = counting.points_for(scored, job.target_fmr)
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
    if not job.fits:
        points[:0] = [counting.Point(t, inclusive=job.inclusive) for t in job.thresholds]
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
        audit_tables.with_failures(stacked, _failed(job, everyone, accounts))
    )
    gaps = [row for name in reported for row in audit_tables.gaps(counts, name)]
    found["gaps"] = pd.DataFrame(gaps, columns=audit_tables.GAP_COLUMNS)
    found["fmr_matrix"] = _matrix(rates.get(MATRIX, stacked.head(0)))
    if culprits:
        found |= {"worst_errors": culprits.pairs(), "error_identities": culprits.people()}
        found["without_label_errors"] = _occupied(rates[CLEANED].assign(attribute="group"))
    with replacing_folder(job.folder) as scratch:
        for name, table in found.items():
            tables.write(table, scratch / f"{name}.parquet")


def _failed(job: Audit, photos: pd.DataFrame, accounts: pd.DataFrame) -> pd.Series:
    if "fold" in photos:
        return failed_shares(photos, job.max_genuine_per_identity)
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
    job: Audit,
    listed: pd.DataFrame,
    faces: pd.DataFrame,
    file: Embeddings | None,
    fits: list[Path],
) -> Scores:
    if file is None or "fold" not in faces:
        return Scores(listed)
    wanted = pairs_wanted(job.evaluation_impostors, job.target_fmr[0])
    balanced = listed.loc[listed["same"] == 0, "group"].value_counts().to_dict()
    further = HeldOutImpostors(faces, file.vectors, balanced, wanted, job.seed)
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
