"""The intervals on one calibrator's pooled metrics, and on its differences from the baseline."""

from dataclasses import replace

import numpy as np

from evenface.core import intervals
from evenface.core.calibration_error import pair_losses
from evenface.core.intervals import Estimate, Interval
from evenface.core.names import at
from evenface.core.rates import share, share_below
from evenface.evaluation.held_out import HeldOut, errors_at
from evenface.evaluation.measures import Measures
from evenface.evaluation.pairs import GENUINE, IMPOSTOR
from evenface.evaluation.resampling import Resamples


class Uncertainty:
    """The replicates of one calibrator's pooled `values`, and the `limits` that they give."""

    def __init__(self, resamples: Resamples, held: HeldOut, values: Measures) -> None:
        self._resamples = resamples
        self._pairs = resamples.pairs
        self._targets = list(held.deployed_errors)
        self._values = values
        self._estimates: dict[str, Estimate] = {}
        self.limits: dict[str, Interval] = {}

        self._add_auroc(held.score)
        accuracy = self._mean("accuracy", 1 - held.errors)
        self.limits["accuracy"] = intervals.rate_interval(replace(accuracy, fixed_threshold=True))
        if "log_loss" in values:
            self._losses = pair_losses(held.score, self._pairs.same)
            loss = self._estimates["log_loss"] = self._mean("log_loss", self._losses)
            rare = intervals.telling_size(self._losses)
            self.limits["log_loss"] = intervals.loss_interval(loss, rare)
        for target, errors in held.deployed_errors.items():
            self._add_operating_point(held.score, target)
            deployed = resamples.rates(errors)
            for kind, rate in ((IMPOSTOR, "deployed_fmr"), (GENUINE, "deployed_fnmr")):
                name = at(rate, target)
                estimate = replace(self._rate(name, kind, deployed), fixed_threshold=True)
                self.limits[name] = intervals.rate_interval(estimate)

    def against(self, baseline: "Uncertainty") -> dict[str, Interval]:
        """Return the limits of the paired differences from the baseline."""
        ours, theirs, compared = self._estimates, baseline._estimates, self._pairs.compared
        limits = {"delta_auroc": intervals.difference_interval(ours["auroc"], theirs["auroc"])}
        if "log_loss" in ours and "log_loss" in theirs:
            limits["delta_log_loss"] = intervals.mean_interval(
                ours["log_loss"].minus(theirs["log_loss"]),
                intervals.telling_size(self._losses - baseline._losses),
            )
        for target in self._targets:
            fmr, fnmr = at("fmr", target), at("fnmr", target)
            limits[at("delta_fmr", target)] = intervals.difference_interval(ours[fmr], theirs[fmr])
            limits[at("delta_tpr", target)] = intervals.difference_interval(
                theirs[fnmr], ours[fnmr]
            )
            groups = ours[fmr].of(compared), theirs[fmr].of(compared)
            limits[at("delta_worst_fmr", target)] = intervals.highest_difference_interval(*groups)
            limits[at("delta_fmr_gap", target)] = intervals.gap_difference_interval(*groups)
        return limits

    def _add_operating_point(self, score: np.ndarray, target: float) -> None:
        resamples, limits = self._resamples, self.limits
        threshold = self._values[at("threshold", target)]
        afresh = resamples.rates_at(score, resamples.thresholds_at_fmr(score, target))
        fixed = resamples.rates(errors_at(score, self._pairs.same, threshold))
        for kind, rate, gap in ((IMPOSTOR, "fmr", "fmr_gap"), (GENUINE, "fnmr", "tpr_gap")):
            name = at(rate, target)
            estimate = self._estimates[name] = self._rate(name, kind, afresh)
            # A rate is read both as "at this FMR" and as "at this threshold". Cover both.
            low, high = intervals.rate_interval(estimate)
            fixed_low, fixed_high = intervals.rate_interval(self._rate(name, kind, fixed))
            limits[name] = np.minimum(low, fixed_low), np.maximum(high, fixed_high)
            groups = estimate.of(self._pairs.compared)
            limits[at(gap, target)] = intervals.gap_interval(groups)
            limits[at(f"{rate}_ratio", target)] = intervals.ratio_interval(groups)
            if kind == IMPOSTOR:
                limits[at("worst_fmr", target)] = intervals.highest_interval(groups)
        low, high = limits[at("fnmr", target)]
        limits[at("tpr", target)] = 1 - high, 1 - low

    def _add_auroc(self, score: np.ndarray) -> None:
        """Resample DeLong's placement values, which give AUROC to first order with no new sort."""
        pairs, resamples, value = self._pairs, self._resamples, self._values["auroc"]
        overall = _placements(score, pairs.same)
        within = np.empty(score.size)
        for rows in pairs.members[1:]:
            within[rows] = _placements(score[rows], pairs.same[rows])
        totals = resamples.totals(within)
        totals[:, 0] = resamples.totals(overall)[:, 0]
        replicates = share(totals, resamples.counts).sum(axis=0) - value[:, None]
        people = pairs.effective_people.min(axis=0)
        estimate = Estimate(value, replicates, pairs.counts.prod(axis=0), people)
        self._estimates["auroc"] = estimate
        self.limits["auroc"] = intervals.rate_interval(estimate)

    def _rate(self, name: str, kind: int, replicates: np.ndarray) -> Estimate:
        counts, people = self._pairs.counts[kind], self._pairs.effective_people[kind]
        return Estimate(self._values[name], replicates[kind], counts, people)

    def _mean(self, name: str, values: np.ndarray) -> Estimate:
        pairs, resamples = self._pairs, self._resamples
        replicates = share(resamples.totals(values).sum(axis=0), resamples.counts.sum(axis=0))
        people = pairs.effective_people.min(axis=0, where=pairs.counts > 0, initial=np.inf)
        return Estimate(self._values[name], replicates, pairs.counts.sum(axis=0), people)


def _placements(score: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Return, for each pair, the share of the other class that it is rightly ranked against."""
    placements = np.zeros(score.size)
    order = np.argsort(score)
    impostor, genuine = order[~same[order]], order[same[order]]
    if impostor.size and genuine.size:
        placements[genuine] = share_below(score[impostor], score[genuine])
        placements[impostor] = 1 - share_below(score[genuine], score[impostor])
    return placements
