"""The pairs and the people behind each group's errors."""

import numpy as np
import pandas as pd

from evenface.analyses.label_errors import ERROR_IDENTITIES, LONGEST_LIST, WORST_ERRORS
from evenface.stats.breakdowns import Breakdown
from evenface.stats.counting import DecisionThreshold
from evenface.stats.sources import Block, PairSource

KINDS = ("false_match", "false_non_match")


class TopErrors:
    """Watches the pairs go by, and keeps each group's worst errors at one point."""

    def __init__(self, faces: pd.DataFrame, by_group: Breakdown, point: DecisionThreshold) -> None:
        self._faces, self._by_group, self._point = faces, by_group, point
        self._worst = dict.fromkeys(KINDS, Block.joined([]))
        self._group = pd.factorize(faces["group"])[0]
        self._errors = np.zeros((len(KINDS), len(faces)), np.int64)

    def __call__(self, block: Block, same: bool) -> None:
        wrong = block.where(self._point.errors(block, same))
        within = self._group[wrong.a] == self._group[wrong.b]
        for side in (wrong.a, wrong.b):
            np.add.at(self._errors[int(same)], side[within], 1)
        self._keep(Block.joined([self._worst[KINDS[same]], wrong]), same)

    def rescore_in_float64(self, source: PairSource) -> None:
        """Give the kept pairs their exact scores."""
        for same, kind in enumerate(KINDS):
            source.rescore_in_float64(self._worst[kind], -np.inf, np.inf)
            self._keep(self._worst[kind], bool(same))

    def _keep(self, kept: Block, same: bool) -> None:
        cells = self._by_group.cells(kept.a, kept.b)
        order = np.lexsort((kept.score if same else -kept.score, cells))
        rank = np.arange(len(order)) - cells[order].searchsorted(cells[order])
        self._worst[KINDS[same]] = kept.where(order[rank < LONGEST_LIST])

    def pairs(self) -> pd.DataFrame:
        """Return each group's highest false matches and lowest false non-matches."""
        parts = []
        for kind, block in self._worst.items():
            a, b = (self._faces.iloc[side].reset_index(drop=True) for side in (block.a, block.b))
            group = np.array(self._by_group.names)[self._by_group.cells(block.a, block.b)]
            both = a.add_suffix("_a").join(b.add_suffix("_b"))
            parts.append(both.assign(group=group, kind=kind, score=block.score)[WORST_ERRORS.names])
        return pd.concat(parts, ignore_index=True)

    def people(self) -> pd.DataFrame:
        """Return the people with most errors within their group, and their share of those."""
        parts = []
        for same, kind in enumerate(KINDS):
            # Each error was counted for two photos: one person's, if the pair is genuine.
            errors = self._errors[same]
            counted = self._faces[["group", "identity"]].assign(errors=errors)[errors > 0]
            table = counted.groupby(["group", "identity"], as_index=False)["errors"].sum()
            table["errors"] = -(-table["errors"] // (1 + same))
            total = table.groupby("group")["errors"].transform("sum") / (2 - same)
            table = table.assign(kind=kind, share=(table["errors"] / total).clip(upper=1))
            table = table[table["identity"] != ""]
            ranked = table.sort_values(["group", "errors"], ascending=[True, False], kind="stable")
            parts.append(ranked.groupby("group").head(LONGEST_LIST)[ERROR_IDENTITIES.names])
        return pd.concat(parts, ignore_index=True)
