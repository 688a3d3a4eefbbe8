"""From a data set's labels to its scored pairs, with an account of those that are lost."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from evenface.calibrators.features import cosines
from evenface.data.balanced_pairs import COLUMNS, make_pairs
from evenface.data.columns import Column
from evenface.data.folds import assign_folds
from evenface.data.pair_accounts import account_for_list, account_for_pairs
from evenface.data.records import LABELS, Pairs
from evenface.data.roles import NEITHER
from evenface.errors import InputError
from evenface.stats.direction import signed
from evenface.util import groups

if TYPE_CHECKING:
    from evenface.faces.embeddings_file import Embeddings


class Paired(NamedTuple):
    """A data set's pairs, the counts of those kept and lost, and its photos.

    In `pairs`, `usable` is 0 for a listed pair that cannot be scored.
    """

    pairs: pd.DataFrame
    accounts: pd.DataFrame
    photos: pd.DataFrame


def generated(photos: pd.DataFrame, folds: int, seed: int, cap: int, impostors: str) -> Paired:
    """Make the balanced list from the photos whose `status` is `ok`, and give each its `fold`."""
    usable, roles = photos[photos["status"] == "ok"], "role" in photos
    try:
        table = make_pairs(usable, folds, seed, cap, impostors, roles)
    except InputError as error:
        raise InputError(
            f"A face was found in {len(usable):,} of {len(photos):,} photos (the target `faces` "
            f"lists them in faces.csv). {error}"
        ) from error
    usable = usable[usable["role"] != NEITHER] if roles else usable
    labels = usable[["identity", "group"]].to_numpy(dtype=object)
    fold_of = assign_folds(map(tuple, labels), folds, seed)
    with_folds = photos.assign(fold=[fold_of.get(identity, 0) for identity in photos["identity"]])
    accounts = account_for_pairs(photos, table, cap, roles)
    return Paired(table.assign(usable=1), accounts, with_folds)


def as_frame(pairs: Pairs) -> pd.DataFrame:
    """Return a data set's own list, as `given` takes it."""
    labels = frame_of_text({name: getattr(pairs, name) for name in LABELS})
    return labels.assign(same=pairs.same.astype(int), fold=pairs.fold, score=pairs.score)


def frame_of_text(columns: Mapping[str, Column[str]]) -> pd.DataFrame:
    """Return columns as a data frame, without making a Python string for each cell."""
    return pd.DataFrame(
        {name: pd.array(of.distinct, "str").take(of.codes) for name, of in columns.items()}
    )


def given(listed: pd.DataFrame, photos: pd.DataFrame) -> Paired:
    """Take over a data set's own list. Without photos, or with weights, it brings its scores."""
    a, b = listed["group_a"], listed["group_b"]
    unknown = (a == groups.UNKNOWN) | (b == groups.UNKNOWN)
    table = listed.assign(group=a.where(a == b, groups.MIXED).mask(unknown, groups.UNKNOWN))
    if photos.empty or "weight" in table:
        table = table.filter([*COLUMNS, "score", "weight"])
        table["usable"] = table["score"].notna().astype(int)
    else:
        with_face = photos.loc[photos["status"] == "ok", "path"]
        usable = table["path_a"].isin(with_face) & table["path_b"].isin(with_face)
        table = table[COLUMNS].assign(usable=usable.astype(int))
    return Paired(table, account_for_list(table, table["usable"].to_numpy()), photos)


def scored(
    pairs: pd.DataFrame, embeddings: "Embeddings | None", higher_is_same: bool
) -> pd.DataFrame:
    """Return the usable pairs as `Study.listed` holds them."""
    table = pairs[pairs["usable"] == 1].drop(columns="usable").rename_axis("pair").reset_index()
    if table["same"].nunique() < 2:
        raise InputError(
            "pairs.csv has no usable genuine pair, or no usable impostor pair. The target `faces` "
            "lists the photos that failed in faces.csv."
        )
    if embeddings is None:
        return table.assign(score=signed(table["score"], higher_is_same))
    rows = pd.Series(np.arange(len(embeddings.paths)), embeddings.paths)
    a, b = (rows.loc[table[f"path_{side}"]].to_numpy() for side in "ab")
    return table.assign(a=a, b=b, score=cosines(embeddings.vectors, a, b))
