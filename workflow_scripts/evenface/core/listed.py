"""A list of pairs as a source: the user's own, or the balanced one with further impostor pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenface.calibrators.contract import Calibrator, Pairs
from evenface.core import sampling
from evenface.core.breakdowns import by_value
from evenface.core.people import People
from evenface.core.sampling import HeldOutImpostors
from evenface.core.sources import Block, Floor, PairSource, Rescore
from evenface.core.tally import Tally


class ListedPairs(PairSource):
    """The listed pairs, and any further impostor pairs.

    Args:
        listed: `a`, `b`, `same`, `group`, and the method's held-out `score` of each listed pair.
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
        self.most_impostors = counted.total() + (further.most if further else 0)
        self.available = further.available if further else None

    def genuine_blocks(self) -> Iterator[Block]:
        return _in_blocks(self.genuine)

    def add_impostor_pairs(self, tallies: Sequence[Tally]) -> None:
        for block in self._blocks(None):
            for tally in tallies:
                tally.add_pairs(block)

    def _impostor_blocks(self, floor: Floor) -> Iterator[Block]:
        return self._blocks(self._rescore)

    def _blocks(self, rescore: Rescore | None) -> Iterator[Block]:
        yield from _in_blocks(self._listed)
        for fold, block in self._further.blocks() if self._further else ():
            yield rescore(fold, block) if rescore else block

    impostors = PairSource.impostor_blocks


def _in_blocks(pairs: Block) -> Iterator[Block]:
    for start in range(0, len(pairs.a), sampling.BLOCK):
        yield pairs.where(slice(start, start + sampling.BLOCK))


def sides_of(listed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of faces with a row for each side of each pair, and the list pointed at it."""
    names = [name for name in ("path", "identity", "group") if f"{name}_a" in listed]
    faces = pd.DataFrame(
        {n: pd.concat([listed[f"{n}_a"], listed[f"{n}_b"]], ignore_index=True) for n in names}
    )
    rows = np.arange(len(listed))
    return faces, listed.assign(a=rows, b=rows + len(listed))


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


Scores = ListedPairs
