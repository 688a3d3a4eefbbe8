"""The intervals on one calibrator's pooled metrics, and on its differences from the baseline.

Error rates are counted by the core, as in every other table. The bootstrap serves the two metrics
that are no rates: AUROC and log loss.
"""

import numpy as np
import pandas as pd

from evenface.analyses.paper_metrics.measures import HeldOut, Measures
from evenface.stats import intervals, paired
from evenface.stats.breakdowns import GROUP
from evenface.stats.calibration_error import pair_losses
from evenface.stats.counting import Counts
from evenface.stats.intervals import Estimate, Interval
from evenface.stats.rate_tables import fnmr_interval, large_enough
from evenface.stats.rates import share
from evenface.study.bootstrap import Resamples, auroc_estimate
from evenface.util.names import DELTA, at


class Uncertainty:
    """The `limits` of one calibrator's pooled `values`."""

    def __init__(self, resamples: Resamples, held: HeldOut, values: Measures) -> None:
        self._resamples, self._pairs, self._values = resamples, resamples.pairs, values
        self._estimates: dict[str, Estimate] = {}
        self.limits: dict[str, Interval] = {}
        targets = list(held.deployed_errors)
        counts = self._pairs.count(held.score, targets)
        self._at_equal_fmr = paired.at_equal_fmr(counts)

        self._estimates["auroc"] = auroc_estimate(resamples, held.score)
        self.limits["auroc"] = intervals.rate_interval(self._estimates["auroc"])
        low, high = intervals.rate_interval(self._pairs.error_rate(held.errors))
        self.limits["accuracy"] = 1 - high, 1 - low
        if "log_loss" in values:
            self._add_log_loss(held.score)
        for index, (target, errors) in enumerate(held.deployed_errors.items()):
            self._add_operating_point(counts, index, target)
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
        for (rate, gap), estimate, comparable in zip(
            names, estimates, large_enough(counts, GROUP, index, *estimates), strict=True
        ):
            groups, against = (
                estimate.of(compared),
                comparable[compared & ~np.isnan(estimate.value)],
            )
            limits[at(gap, target)] = intervals.gap_interval(groups, against)
            limits[at(f"{rate}_ratio", target)] = intervals.ratio_interval(groups, against)
        limits[at("worst_fmr", target)] = intervals.highest_interval(estimates[0].of(compared))
        limits[at("fmr", target)] = intervals.reported_interval(estimates[0])
        low, high = limits[at("fnmr", target)] = fnmr_interval(counts, GROUP, index)
        limits[at("tpr", target)] = 1 - high, 1 - low

    def _add_log_loss(self, logits: np.ndarray) -> None:
        pairs, resamples = self._pairs, self._resamples
        losses = pair_losses(logits, pairs.same)
        replicates = share(resamples.totals(losses).sum(axis=0), resamples.counts.sum(axis=0))
        self._losses = (
            losses if pairs.weight is None else losses * pairs.weight / pairs.weight.mean()
        )
        people = pairs.effective_people.min(axis=0, where=pairs.counts > 0, initial=np.inf)
        loss = Estimate(self._values["log_loss"], replicates, pairs.counts.sum(axis=0), people)
        self._estimates["log_loss"] = loss
        self.limits["log_loss"] = intervals.loss_interval(
            loss, intervals.telling_size(self._losses)
        )
