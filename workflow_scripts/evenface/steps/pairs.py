"""Make a data set's pairs, or take over its own list, and account for those that are lost."""

from pathlib import Path

import pandas as pd

from evenface import groups
from evenface.errors import InputError
from evenface.protocol.accounts import account_for_list, account_for_pairs
from evenface.protocol.folds import assign_folds
from evenface.protocol.pairs import COLUMNS, make_pairs
from evenface.steps import tables
from evenface.workflow.jobs.calibration import MakePairs


def run(job: MakePairs) -> None:
    """Write `pairs.csv`, in which `usable` is 0 for a listed pair that cannot be scored."""
    faces = tables.read_csv(job.labels).assign(status="ok")
    if job.landmarks:
        statuses = tables.read_shards(job.landmarks).set_index("path")["status"]
        faces["status"] = faces["path"].map(statuses)
    table, account = _listed(job.listed, faces) if job.has_list else _made(faces, job)
    tables.write(table, job.pairs)
    tables.write(account, job.accounts)
    if not job.has_list:
        usable = faces.loc[faces["status"] == "ok", ["identity", "group"]].to_numpy(dtype=object)
        folds = assign_folds(map(tuple, usable), job.folds, job.seed)
        faces["fold"] = [folds.get(identity, 0) for identity in faces["identity"]]
    tables.write(faces, job.photos)


def _made(faces: pd.DataFrame, job: MakePairs) -> tuple[pd.DataFrame, pd.DataFrame]:
    usable, cap = faces[faces["status"] == "ok"], job.max_genuine_per_identity
    try:
        table = make_pairs(usable, job.folds, job.seed, cap, job.impostors)
    except InputError as error:
        raise InputError(
            f"A face was found in {len(usable):,} of {len(faces):,} photos (the target `faces` "
            f"lists them in faces.csv). {error}"
        ) from error
    return table.assign(usable=1), account_for_pairs(faces, table, cap)


def _listed(listed: Path, faces: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = tables.read_csv(listed, ["score"], ["same", "fold"])
    table["group"] = list(map(groups.of_pair, table["group_a"], table["group_b"]))
    if faces.empty:
        table = table[[*COLUMNS, "score"]].assign(usable=table["score"].notna().astype(int))
    else:
        found = faces.loc[faces["status"] == "ok", "path"]
        usable = table["path_a"].isin(found) & table["path_b"].isin(found)
        table = table[COLUMNS].assign(usable=usable.astype(int))
    return table, account_for_list(table, table["usable"].to_numpy())
