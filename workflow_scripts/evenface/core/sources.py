"""One method's held-out scores for the pairs of an audit."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evenface.calibrators.contract import Calibrator, Pairs
from evenface.core.sampling import BLOCK, Block, HeldOutImpostors

REMEMBERED = 1 << 22
"""Up to this many further pairs are scored once and kept. More are scored again in each pass."""


class Scores:
    """The listed pairs, and any further impostor pairs.

    Args:
        listed: `a`, `b`, `same`, `group`, and the method's held-out `score` of each listed pair.
        further: impostor pairs that take the place of some groups' listed ones.
        fits: the calibrator fitted without each fold, or none for the raw score.
        faces: the table that `a` and `b` point into.
        vectors, norms: of its rows.
    """

    def __init__(
        self,
        listed: pd.DataFrame,
        further: HeldOutImpostors | None = None,
        fits: Sequence[Calibrator] = (),
        faces: pd.DataFrame | None = None,
        vectors: np.ndarray | None = None,
        norms: np.ndarray | None = None,
    ) -> None:
        self._further, self._fits, self._vectors, self._norms = further, fits, vectors, norms
        self._groups = None if faces is None else faces["group"].to_numpy(dtype=str)
        pairs = Block(*(listed[column].to_numpy() for column in ("a", "b", "score")))
        same = listed["same"].to_numpy(dtype=bool)
        replaced = listed["group"].isin(further.replaced if further else ()).to_numpy()
        self.genuine, self._listed = pairs.where(same), pairs.where(~same & ~replaced)
        self.most_impostors = len(self._listed.a) + (further.most if further else 0)
        self.available = further.available if further else None
        self._remembered = None
        if further and further.most <= REMEMBERED:
            self._remembered = list(self._scored(further))

    def impostors(self) -> Iterator[Block]:
        """Yield the impostor pairs. Every call gives the same."""
        for start in range(0, len(self._listed.a), BLOCK):
            yield self._listed.where(np.arange(start, min(start + BLOCK, len(self._listed.a))))
        if self._further:
            yield from self._remembered or self._scored(self._further)

    def _scored(self, further: HeldOutImpostors) -> Iterator[Block]:
        for fold, block in further.blocks():
            yield (
                block._replace(score=self._logits(self._fits[fold - 1], block))
                if self._fits
                else block
            )

    def _logits(self, fit: Calibrator, block: Block) -> np.ndarray:
        sides = {}
        if fit.entry.needs_groups_to_predict and self._groups is not None:
            sides = {"group_a": self._groups[block.a], "group_b": self._groups[block.b]}
        return fit.logits(
            Pairs(block.score, True, self._vectors, self._norms, block.a, block.b, **sides)
        )
