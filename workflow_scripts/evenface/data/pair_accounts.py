"""Where each pair went, so that none is dropped uncounted."""

import numpy as np
import pandas as pd

from evenface.data.roles import ENROLMENT, PROBE, pairs_among
from evenface.util import groups


def account_for_pairs(
    faces: pd.DataFrame, pairs: pd.DataFrame, cap: int, roles: bool = False
) -> pd.DataFrame:
    """Return, for each group, its possible genuine pairs and what became of them.

    `faces` has `identity`, `group` and `status` for every photo; `pairs` were made from the
    usable ones. In each row `possible` = `failed_photo` + `left_out` + `genuine`. Pairs are left
    out by the cap on an identity (`capped_identities` met it) or for want of impostor pairs.
    Genuine pairs across two groups are all left out, and counted under `mixed`.
    With `roles`, `faces` has a column `role`, and only an enrolment photo and a probe make a pair.
    """
    usable = faces[faces["status"] == "ok"]
    table = pd.DataFrame({"possible": _genuine_pairs(faces, roles)})
    table["failed_photo"] = table["possible"].sub(_genuine_pairs(usable, roles), fill_value=0)
    table["genuine"] = pairs[pairs["same"] == 1].groupby("group").size()
    table["impostor"] = pairs[pairs["same"] == 0].groupby("group").size()
    over_cap = pairs_of_people(usable, roles).groupby("identity").transform("sum") > cap
    table["capped_identities"] = over_cap.groupby("group").sum()
    table = table.fillna(0).astype(int)
    table["left_out"] = table["possible"] - table["failed_photo"] - table["genuine"]
    shown = (table.index != groups.MIXED) | (table["possible"] + table["impostor"] > 0)
    columns = ["possible", "failed_photo", "left_out", "genuine", "impostor", "capped_identities"]
    return table.loc[shown, columns].rename_axis("group").reset_index()


def account_for_list(pairs: pd.DataFrame, scored: np.ndarray) -> pd.DataFrame:
    """Return, for everyone and for each group, what a list of pairs lost and what its folds share.

    `scored` is false for a pair with a failed photo or a failed score. `genuine` and `impostor`
    count the scored pairs, and `failed_genuine` and `failed_impostor` the others. Of the
    `identities` in a group's pairs, `shared_identities` occur in more than one fold of the whole
    list; both are missing where the list names nobody.
    """
    same, scored = pairs["same"].to_numpy(dtype=bool), np.asarray(scored, dtype=bool)
    kinds = pd.DataFrame(
        {
            "genuine": same & scored,
            "impostor": ~same & scored,
            "failed_genuine": same & ~scored,
            "failed_impostor": ~same & ~scored,
        }
    )
    by_group = kinds.groupby(pairs["group"].array).sum()
    table = pd.concat([kinds.sum().to_frame(groups.ALL).T, by_group])
    people = pd.concat(
        pairs[["group", "fold", side]].drop_duplicates().rename(columns={side: "identity"})
        for side in ("identity_a", "identity_b")
    )
    people = people[people["identity"].fillna("") != ""]
    people = people.assign(shared=people.groupby("identity")["fold"].transform("nunique") > 1)
    people = pd.concat([people.assign(group=groups.ALL), people])
    shared = people.drop_duplicates(["group", "identity"]).groupby("group")["shared"]
    table["identities"] = shared.size().astype("Int64")
    table["shared_identities"] = shared.sum().astype("Int64")
    return table.rename_axis("group").reset_index()


def pairs_of_people(
    faces: pd.DataFrame, roles: bool, by: tuple[str, ...] = ("group", "identity")
) -> pd.Series:
    """Return the number of genuine pairs that each person's photos give within a group."""
    if not roles:
        return pairs_among(faces.groupby(list(by)).size())
    keys, role = [faces[name] for name in by], faces["role"]
    paired = role.isin([ENROLMENT, PROBE])
    return pairs_among(paired.groupby(keys).sum(), (role == PROBE).groupby(keys).sum())


def _genuine_pairs(faces: pd.DataFrame, roles: bool) -> pd.Series:
    within = pairs_of_people(faces, roles).groupby("group").sum()
    within[groups.MIXED] = pairs_of_people(faces, roles, ("identity",)).sum() - within.sum()
    return within
