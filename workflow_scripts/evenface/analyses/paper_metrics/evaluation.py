"""Evaluate every calibrator of a study. `docs/methods.md` defines what the tables hold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenface.analyses.paper_metrics import METRICS
from evenface.analyses.paper_metrics.measures import (
    RATIOS,
    Measures,
    hold_out,
    measure,
    over_folds,
    supported,
)
from evenface.analyses.paper_metrics.uncertainty import Uncertainty
from evenface.errors import InputError
from evenface.stats import fairness
from evenface.stats.intervals import Interval
from evenface.study.bootstrap import Resamples
from evenface.study.scored_pairs import GENUINE, IMPOSTOR, ScoredPairs
from evenface.util.names import BASELINE, FOLD_MEAN, POOLED, RAW, at, delta, parts

METRIC_COLUMNS = METRICS.names
COMPARED_WITH_BASELINE = ("auroc", "log_loss", "tpr", "fmr", "worst_fmr", "fmr_gap")


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found."""

    metrics: pd.DataFrame
    """A row for each calibrator, group, scope and metric."""


def evaluate(
    pairs: pd.DataFrame,
    logits: Mapping[str, np.ndarray],
    target_fmr: Sequence[float],
    *,
    resamples: int = 1000,
    seed: int = 0,
    not_ranked: Collection[str] = (),
) -> Evaluation:
    """Measure the raw score and each calibrator, for everyone and for each group.

    Args:
        pairs: `group`, `same`, `fold` (from 1), `score` (higher is same), `identity_a`,
            `identity_b` (blank if unknown), `group_a` and `group_b`; a sample's `weight`.
        logits: for each calibrator, an array of folds x pairs. Row k - 1 holds the logits of all
            pairs from the fit without fold k. Each array is read once, and one at a time.
        target_fmr: the operating points.
        resamples: the number of bootstrap replicates.
        seed: fixes the replicates.
        not_ranked: calibrators that keep the order within each group, and so have no
            levelling-down score.
    """
    targets = list(dict.fromkeys(float(target) for target in target_fmr))
    _check_settings(targets, resamples, list(logits))
    study = ScoredPairs(pairs)
    weights = Resamples(study, resamples, seed)

    results = {RAW: _Result(study, None, targets, weights)}
    for name in logits:
        results[name] = _Result(study, _checked(name, logits[name], study), targets, weights)
    for name, result in results.items():
        if BASELINE in results:
            ranked = name not in (RAW, BASELINE) and name not in not_ranked
            result.compare(results[BASELINE], ranked)

    metrics = [(name, *row) for name, result in results.items() for row in result.metric_rows()]
    return Evaluation(pd.DataFrame(metrics, columns=METRIC_COLUMNS))


class _Result:
    """All that is kept of one calibrator."""

    def __init__(
        self,
        pairs: ScoredPairs,
        logits: np.ndarray | None,
        targets: list[float],
        resamples: Resamples,
    ) -> None:
        self.pairs = pairs
        held = hold_out(pairs, logits, targets)
        self.pooled: Measures = {
            "genuine_pairs": pairs.counts[GENUINE],
            "impostor_pairs": pairs.counts[IMPOSTOR],
            "identities": pairs.identities,
            **measure(pairs, held, held.ranked),
        }
        self.mean, self.sd = over_folds(pairs, held)
        ranked_groups = fairness.defined(self.mean["auroc"][pairs.compared]).size
        self.mean["groups_compared"] = np.array([ranked_groups])
        self.mean["levelling_down"] = self.mean["groups_improved"] = np.array([np.nan])

        self.pooled_flags = supported(pairs, self.pooled, targets)
        self.mean_flags = supported(pairs, self.mean, targets, np.unique(pairs.fold).size)
        self.uncertainty = Uncertainty(resamples, held, self.pooled)
        self.limits: dict[str, Interval] = dict(self.uncertainty.limits)

    def compare(self, baseline: "_Result", ranked: bool) -> None:
        """Add the differences from the baseline and, if `ranked`, the levelling-down score."""
        for name in list(self.pooled):
            if parts(name)[0] in COMPARED_WITH_BASELINE and name in baseline.pooled:
                self.pooled[delta(name)] = self.pooled[name] - baseline.pooled[name]
                if name in (flags := self.pooled_flags):
                    flags[delta(name)] = flags[name] & baseline.pooled_flags[name]
        if self is not baseline:
            self.limits |= self.uncertainty.against(baseline.uncertainty)
        if ranked:
            compared = self.pairs.compared
            run, count = fairness.levelling_down(
                baseline.mean["auroc"][compared], self.mean["auroc"][compared]
            )
            self.mean["levelling_down"] = np.array([run])
            self.mean["groups_improved"] = np.array([count])

    def metric_rows(self) -> Iterator[tuple]:
        """Yield the rows of the table of metrics, less the calibrator's name."""
        blank = np.full(len(self.pairs.groups), np.nan)
        for scope, values, sds, limits, flags in (
            (FOLD_MEAN, self.mean, self.sd, {}, self.mean_flags),
            (POOLED, self.pooled, {}, self.limits, self.pooled_flags),
        ):
            for name, value in values.items():
                low, high = limits.get(name, (blank, blank))
                if np.isnan(value).all() and parts(name)[0] not in RATIOS:
                    low = high = blank  # only a ratio can have a limit and no value
                columns = value, sds.get(name, blank), low, high, flags.get(name, blank)
                for row, group in enumerate(self.pairs.groups[: value.size]):
                    yield group, scope, name, *(float(column[row]) for column in columns)


def _check_settings(targets: list[float], resamples: int, calibrators: list[str]) -> None:
    for target in targets:
        if not 0 < target < 1:
            raise InputError(f"A target FMR lies between 0 and 1, unlike {target}. 1% is 0.01.")
    if len({at("fmr", target) for target in targets}) < len(targets):
        raise InputError("Two target FMRs agree in their first six digits. Keep one of them.")
    if resamples < 2:
        raise InputError(f"Intervals need at least 2 resamples, not {resamples}.")
    if RAW in calibrators:
        raise InputError(f"'{RAW}' names the score as it came. Give the calibrator another name.")


def _checked(name: str, logits: np.ndarray, pairs: ScoredPairs) -> np.ndarray:
    logits = np.asarray(logits, dtype=np.float64)
    if logits.ndim != 2 or len(logits) < pairs.folds or logits.shape[1] != pairs.same.size:
        raise InputError(
            f"The logits of '{name}' have shape {logits.shape}. Give a row for each of the "
            f"{pairs.folds} folds and a column for each of the {pairs.same.size:,} pairs."
        )
    if broken := np.count_nonzero(~np.isfinite(logits)):
        raise InputError(f"'{name}' gave {broken:,} logits that are not finite. Check its fit.")
    return logits
