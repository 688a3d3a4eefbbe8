"""A list of pairs as a source: the user's own, or the balanced one with further impostor pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenface.calibrators.contract import Calibrator, Pairs
from evenface.stats.breakdowns import by_value
from evenface.stats.people import People
from evenface.stats.sources import Block, Floor, PairSource, Rescore
from evenface.stats.tally import Tally
from evenface.study import impostor_sampling
from evenface.study.impostor_sampling import HeldOutImpostors


class ListedPairs(PairSource):
    """The listed pairs, and any further impostor pairs.

    Args:
        listed: `a`, `b`, `same`, `group`, and the method's held-out `score` of each listed pair.
            A sample also has each pair's `weight`, which is one for a group and class.
        further: impostor pairs that take the place of some groups' listed ones.
        fits: the calibrator fitted without each fold, or none for the raw score.
        faces: the table that `a` and `b` point into.
        vectors, norms, conditions: of its rows.
    """

    def __init__(
        self,
        listed: pd.DataFrame,
        further: HeldOutImpostors | None = None,
        fits: Sequence[Calibrator] = (),
        faces: pd.DataFrame | None = None,
        vectors: np.ndarray | None = None,
        norms: np.ndarray | None = None,
        conditions: pd.DataFrame | None = None,
    ) -> None:
        self._further = further
        self._rescore = (
            held_out_logits(fits, faces, vectors, norms, conditions) if further else None
        )
        self.by_group = None if faces is None else by_value(faces["group"])
        pairs = Block(*(listed[column].to_numpy() for column in ("a", "b", "score")))
        same = listed["same"].to_numpy(dtype=bool)
        kept = ~same & ~listed["group"].isin(further.replaced if further else ()).to_numpy()
        self.genuine, self._listed = pairs.where(same), pairs.where(kept)
        counted = Counter(listed["group"][kept].value_counts().to_dict())
        self.counted = dict(counted + Counter(further.counted() if further else {}))
        self.available = further.available if further else None
        self._weights = None
        if is_sample(listed) and faces is not None:
            self._weights = faces["weight"].to_numpy()
            self.represented = listed[kept].groupby("group")["weight"].sum().to_dict()
            self.available = {group: round(total) for group, total in self.represented.items()}

    def weights(self, block: Block, same: bool) -> np.ndarray | None:
        return None if self._weights is None else self._weights[block.a]

    def genuine_blocks(self) -> Iterator[Block]:
        return _in_blocks(self.genuine)

    def add_impostor_pairs(self, tallies: Sequence[Tally]) -> None:
        for block in self._blocks(None):
            for tally in tallies:
                tally.add(block, [], self.weights(block, False))

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        return self._blocks(self._rescore)

    def _blocks(self, rescore: Rescore | None) -> Iterator[Block]:
        yield from _in_blocks(self._listed)
        for fold, block in self._further.blocks() if self._further else ():
            yield rescore(fold, block) if rescore else block


def is_sample(listed: pd.DataFrame) -> bool:
    """Tell whether any pair of a list stands for more than itself."""
    return "weight" in listed and bool((listed["weight"] > 1).any())


def _in_blocks(pairs: Block) -> Iterator[Block]:
    for start in range(0, len(pairs.a), impostor_sampling.BLOCK):
        yield pairs.where(slice(start, start + impostor_sampling.BLOCK))


def sides_of(listed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of faces with a row for each side of each pair, and the list pointed at it."""
    names = [name for name in ("path", "identity", "group") if f"{name}_a" in listed]
    faces = pd.DataFrame(
        {n: pd.concat([listed[f"{n}_a"], listed[f"{n}_b"]], ignore_index=True) for n in names}
    )
    if "weight" in listed:
        faces["weight"] = np.tile(listed["weight"], 2)
    rows = np.arange(len(listed))
    return faces, listed.assign(a=rows, b=rows + len(listed))


def rows_of_sides(pairs: pd.DataFrame, photos: pd.DataFrame) -> np.ndarray:
    """Return the row of a study's columns for each first side of `pairs.csv`, then each second."""
    if photos.empty:
        return np.arange(2 * len(pairs))
    return pd.Index(photos["path"]).get_indexer(pd.concat([pairs["path_a"], pairs["path_b"]]))


def people_of_sides(faces: pd.DataFrame) -> People:
    """Return the people of `sides_of`. Without names, the two sides of a pair are one unit."""
    return People(faces["identity"], np.tile(np.arange(len(faces) // 2), 2))


def held_out_logits(
    fits: Sequence[Calibrator],
    faces: pd.DataFrame | None,
    vectors: np.ndarray | None,
    norms: np.ndarray | None,
    conditions: pd.DataFrame | None = None,
) -> Rescore | None:
    """Return what scores a fold's pairs by the fit without that fold, or None without fits."""

    def rescore(fold: int, block: Block) -> Block:
        fit = fits[fold - 1]
        sides: dict[str, Any] = {"roles": faces is not None and "role" in faces}
        if fit.entry.needs_groups_to_predict and faces is not None:
            groups = faces["group"].to_numpy(dtype=object)
            sides |= {"group_a": groups[block.a], "group_b": groups[block.b]}
        if conditions is not None:
            sides["conditions"] = {n: conditions[n].to_numpy(float) for n in fit.conditions_read()}
        pairs = Pairs(block.score.clip(-1, 1), True, vectors, norms, block.a, block.b, **sides)
        return block._replace(score=fit.logits(pairs))

    return rescore if fits else None
