"""The intervals on one calibrator's pooled metrics, and on its differences from the baseline.

Error rates are counted by the core, as in every other table. The bootstrap serves the two metrics
that are no rates: AUROC and log loss.
"""

import numpy as np
import pandas as pd

from evenface.core import intervals, paired
from evenface.core.breakdowns import GROUP
from evenface.core.calibration_error import pair_losses
from evenface.core.counting import Counts
from evenface.core.intervals import Estimate, Interval
from evenface.core.names import DELTA, at
from evenface.core.rates import auroc, share, share_below
from evenface.core.tables import fnmr_interval, large_enough
from evenface.evaluation.held_out import HeldOut
from evenface.evaluation.measures import Measures
from evenface.evaluation.resampling import Resamples


class Uncertainty:
    """The `limits` of one calibrator's pooled `values`, and the `counts` behind its rates."""

    def __init__(self, resamples: Resamples, held: HeldOut, values: Measures) -> None:
        self._resamples, self._pairs, self._values = resamples, resamples.pairs, values
        self._estimates: dict[str, Estimate] = {}
        self.limits: dict[str, Interval] = {}
        targets = list(held.deployed_errors)
        self.counts = self._pairs.count(held.score, targets)
        self._at_equal_fmr = paired.at_equal_fmr(self.counts)

        self._estimates["auroc"] = auroc_estimate(resamples, held.score)
        self.limits["auroc"] = intervals.rate_interval(self._estimates["auroc"])
        low, high = intervals.rate_interval(self._pairs.error_rate(held.errors))
        self.limits["accuracy"] = 1 - high, 1 - low
        if "log_loss" in values:
            self._add_log_loss(held.score)
        for index, (target, errors) in enumerate(held.deployed_errors.items()):
            self._add_operating_point(self.counts, index, target)
            for same, rate in enumerate(("deployed_fmr", "deployed_fnmr")):
                estimate = self._pairs.error_rate(errors, self._pairs.same == same)
                self.limits[at(rate, target)] = intervals.reported_interval(estimate)

    def differences(self, baseline: "Uncertainty") -> pd.DataFrame:
        """Return the paired differences of the error rates from the baseline's."""
        return paired.differences(self._at_equal_fmr, baseline._at_equal_fmr)

    def against(self, baseline: "Uncertainty") -> dict[str, Interval]:
        """Return the limits of the paired differences from the baseline."""
        ours, theirs = self._estimates, baseline._estimates
        limits = {DELTA["auroc"]: intervals.difference_interval(ours["auroc"], theirs["auroc"])}
        if "log_loss" in ours and "log_loss" in theirs:
            limits[DELTA["log_loss"]] = intervals.mean_interval(
                ours["log_loss"].minus(theirs["log_loss"]),
                intervals.telling_size(self._losses - baseline._losses),
            )
        for (rate, target), rows in self.differences(baseline).groupby(["rate", "target_fmr"]):
            rows = rows.set_index("group").reindex(self._pairs.groups)
            low, high = rows["ci_low"].to_numpy(), rows["ci_high"].to_numpy()
            if rate == "fnmr":
                rate, low, high = "tpr", -high, -low
            limits[at(DELTA[rate], target)] = low, high
        return limits

    def _add_operating_point(self, counts: Counts, index: int, target: float) -> None:
        limits, compared = self.limits, self._pairs.compared
        estimates = counts.fmr(GROUP, index), counts.fnmr(GROUP, index)
        names = ("fmr", "fmr_gap"), ("fnmr", "tpr_gap")
        for (rate, gap), estimate, holds in zip(
            names, estimates, large_enough(counts, GROUP, index, *estimates), strict=True
        ):
            groups, against = estimate.of(compared), holds[compared & ~np.isnan(estimate.value)]
            limits[at(gap, target)] = intervals.gap_interval(groups, against)
            limits[at(f"{rate}_ratio", target)] = intervals.ratio_interval(groups, against)
        limits[at("worst_fmr", target)] = intervals.highest_interval(estimates[0].of(compared))
        limits[at("fmr", target)] = intervals.reported_interval(estimates[0])
        low, high = limits[at("fnmr", target)] = fnmr_interval(counts, GROUP, index)
        limits[at("tpr", target)] = 1 - high, 1 - low

    def _add_log_loss(self, logits: np.ndarray) -> None:
        pairs, resamples = self._pairs, self._resamples
        self._losses = pair_losses(logits, pairs.same)
        replicates = share(resamples.totals(self._losses).sum(axis=0), resamples.counts.sum(axis=0))
        people = pairs.effective_people.min(axis=0, where=pairs.counts > 0, initial=np.inf)
        loss = Estimate(self._values["log_loss"], replicates, pairs.counts.sum(axis=0), people)
        self._estimates["log_loss"] = loss
        self.limits["log_loss"] = intervals.loss_interval(
            loss, intervals.telling_size(self._losses)
        )


def auroc_estimate(resamples: Resamples, score: np.ndarray) -> Estimate:
    """Resample DeLong's placement values, which give AUROC to first order with no new sort."""
    pairs, within = resamples.pairs, np.empty(score.size)
    for rows in pairs.members[1:]:
        within[rows] = _placements(score[rows], pairs.same[rows])
    totals = resamples.totals(within)
    totals[:, 0] = resamples.totals(_placements(score, pairs.same))[:, 0]
    value = np.array([auroc(score[rows], pairs.same[rows]) for rows in pairs.members])
    replicates = share(totals, resamples.counts).sum(axis=0) - value[:, None]
    return Estimate(
        value, replicates, pairs.counts.prod(axis=0), pairs.effective_people.min(axis=0)
    )


def _placements(score: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Return, for each pair, the share of the other class that it is rightly ranked against."""
    placements = np.zeros(score.size)
    order = np.argsort(score)
    impostor, genuine = order[~same[order]], order[same[order]]
    if impostor.size and genuine.size:
        placements[genuine] = share_below(score[impostor], score[genuine])
        placements[impostor] = 1 - share_below(score[genuine], score[impostor])
    return placements
