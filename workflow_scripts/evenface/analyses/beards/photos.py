"""Which photos a study keeps, and an account of those that it does not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenface.analyses.beards import PRINTED_AREAS
from evenface.analyses.beards.categories import AREAS, CATEGORIES, CATEGORY_OF
from evenface.errors import InputError
from evenface.stats.breakdowns import Breakdown, by_table
from evenface.stats.people import People
from evenface.stats.rates import share
from evenface.stats.sources import Block

LEFT_OUT = ("no_embedding", "no_beard_area", "low_confidence")
"""The reasons for leaving a photo out. It counts under the first that applies."""


@dataclass(frozen=True)
class Faces:
    """The kept photos of one group, in the order of their paths."""

    vectors: np.ndarray
    identity: np.ndarray
    person: np.ndarray
    """The identities, numbered from 0."""
    area: np.ndarray

    @classmethod
    def load(
        cls, embeddings: np.ndarray, photos: pd.DataFrame, unsure_too: bool = False
    ) -> "Faces":
        """Read the embeddings of the kept rows of a table that `screen` gave.

        With `unsure_too`, read every row that has one. The area of those not kept is -1.
        """
        kept = photos[photos["row"] >= 0 if unsure_too else photos["status"].isin(AREAS)]
        # HDF5 reads rows in rising order only.
        rows, order = np.unique(kept["row"].to_numpy(), return_inverse=True)
        vectors = np.asarray(embeddings[rows], dtype=np.float32)[order]
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        if (wrong := ~(np.abs(lengths - 1) < 1e-3)).any():
            raise InputError(
                f"Embeddings must have length 1, but {wrong.sum():,} do not: that of "
                f"'{kept['path'][wrong].iloc[0]}' has {lengths[wrong][0]:.4g}. Normalise them."
            )
        identity = kept["identity"].to_numpy(dtype=object)  # one long name widens no other
        person = np.unique(identity, return_inverse=True)[1]
        return cls(vectors, identity, person, pd.Index(AREAS).get_indexer(kept["status"]))

    def where(self, chosen: np.ndarray) -> "Faces":
        """Return the photos that a mask or an array of positions selects."""
        person = np.unique(self.person[chosen], return_inverse=True)[1]
        return Faces(self.vectors[chosen], self.identity[chosen], person, self.area[chosen])

    def people(self) -> People:
        """Return the people, as a tally takes them."""
        return People(pd.Series(self.person))

    def by_category(self) -> Breakdown:
        """Return the breakdown of these photos' pairs into categories."""
        return by_table(list(CATEGORIES), CATEGORY_OF, self.area)

    def category(self, pairs: Block) -> np.ndarray:
        """Return the position of each pair's category."""
        return self.by_category().cells(pairs.a, pairs.b)


def screen(
    photos: pd.DataFrame, embedded: int, paths: Sequence[str] | None, min_confidence: float
) -> pd.DataFrame:
    """Return `path`, `identity`, `group`, `true_area`, the embedding's `row` and `status`, by path.

    The status is a kept photo's beard area, or one of `LEFT_OUT`.
    """
    if missing := [
        name for name in ("path", "identity", "group", "beard_area") if name not in photos
    ]:
        raise InputError(f"The table of photos lacks {', '.join(missing)}. Add these columns.")
    photos = photos.reset_index(drop=True)
    table = photos[["path", "identity", "group"]].astype("string").fillna("")
    area = _text(photos["beard_area"]).str.upper()
    table["true_area"] = _text(photos.get("true_area", pd.Series("", photos.index))).str.upper()
    areas = f"{', '.join(PRINTED_AREAS)} or empty"
    typed = _text(photos.get("confidence", pd.Series("", photos.index)))
    confidence = pd.to_numeric(typed.replace("", "1"), errors="coerce").astype(float)
    for column, valid, wanted in (
        ("path", ~table["path"].duplicated(), "listed once"),
        ("identity", table["identity"] != "", "filled in"),
        ("beard_area", area.isin([*AREAS, ""]), areas),
        ("true_area", table["true_area"].isin([*AREAS, ""]), areas),
        ("confidence", confidence.between(0, 1), "a probability from 0 to 1, or empty"),
    ):
        if not valid.all():
            first = photos[~valid].iloc[0]
            raise InputError(
                f"'{column}' must be {wanted}, but is not for {(~valid).sum():,} photos "
                f"(the first, '{first['path']}', has '{first[column]}'). Correct those rows."
            )
    table["row"] = _rows(table["path"], embedded, paths)
    reasons = [table["row"] < 0, area == "", confidence < min_confidence]
    table["status"] = np.select(
        [reason.to_numpy(dtype=bool) for reason in reasons], LEFT_OUT, area.to_numpy(dtype=str)
    )
    return table.sort_values("path")


def account(photos: pd.DataFrame) -> dict[str, float]:
    """Return one group's row of the table of counts."""
    counts = photos["status"].value_counts().reindex([*PRINTED_AREAS, *LEFT_OUT], fill_value=0)
    kept = counts[list(AREAS)].sum()
    return {
        **{area: counts[area] for area in PRINTED_AREAS},
        "kept": kept,
        **{f"{area}_share": float(share(counts[area], kept)) for area in PRINTED_AREAS},
        "identities": photos.loc[photos["status"].isin(AREAS), "identity"].nunique(),
        **{reason: counts[reason] for reason in LEFT_OUT},
        "photos": len(photos),
    }


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.strip()


def _rows(wanted: pd.Series, embedded: int, paths: Sequence[str] | None) -> np.ndarray:
    """Return the row of each photo's embedding, or -1."""
    index = pd.Index(wanted if paths is None else paths)
    if len(index) != embedded:
        raise InputError(
            f"There are {embedded:,} embeddings for {len(index):,} paths. Give one for each path."
        )
    if not index.is_unique:
        raise InputError(f"'{index[index.duplicated()][0]}' has two embeddings. Keep one.")
    return index.get_indexer(wanted)
