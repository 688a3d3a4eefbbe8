"""Cross-fitting: each calibrator is fitted once without each fold, and judged on that fold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evenface.calibrators.catalogue import entry_of
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.data.held_out_people import PEOPLE
from evenface.study import cross_fitting
from evenface.util import extras
from evenface.util.progress import progress

if TYPE_CHECKING:
    from evenface.faces.embeddings_file import Embeddings


@dataclass(kw_only=True)
class Fit:
    """One calibrator, as the config asks for it. `listed` is always the study's scored pairs."""

    name: str
    settings: dict[str, Any]
    device: str
    roles: bool
    cosine: bool
    seed: int
    target_fmr: list[float]
    hold_out: str = PEOPLE

    def unfitted(self) -> Calibrator:
        """Return a fresh calibrator."""
        if entry_of(self.name).needs_torch:
            extras.require(extras.TORCH, f"The calibrator `{self.name}`")
        return cross_fitting.unfitted(
            self.name, self.settings, self.seed, self.device, self.target_fmr
        )

    def pairs(
        self, listed: pd.DataFrame, embeddings: "Embeddings | None", conditions: pd.DataFrame | None
    ) -> Pairs:
        """Return the scored pairs as the calibrator takes them."""
        return cross_fitting.as_pairs(listed, embeddings, self.cosine, self.roles, conditions)

    def without(
        self, fold: int, pairs: Pairs, listed: pd.DataFrame
    ) -> tuple[Calibrator, np.ndarray]:
        """Fit on the other folds. Every pair gets a logit, since thresholds are set on theirs."""
        with progress(f"Fitting {self.name}, fold {fold} of {listed['fold'].max()}"):
            fitted = cross_fitting.fit_without(fold, self.unfitted(), pairs, listed, self.hold_out)
            return fitted, fitted.logits(pairs)

    def by_group(self, fold: int, pairs: Pairs, listed: pd.DataFrame) -> np.ndarray:
        """Return the logits of the fold's pairs, from a fit on each group alone."""
        return cross_fitting.logits_by_group(fold, self.unfitted, pairs, listed, self.hold_out)
