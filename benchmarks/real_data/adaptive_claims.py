"""Adaptive Calibration's claims (arXiv 2606.04469), and what folds that share people add.

python -m benchmarks.real_data.adaptive_claims TABLE MODEL.npy ...

Every method is judged on one balanced list, after fits under each of these protocols:

apart    four folds of people
shared   four folds of pairs, as in RFW's list. A fit gets as many pairs as with `apart`
default  the folds of `shared`, as evenface treats a list that brings such folds

Differences are paired, with 95% intervals from resampling people. The fits are not resampled.
Logits and replicates are kept under `--cache`, so delete it after a change to a method.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_data.calibrators import FOLDS, TARGETS, read
from evenface.data.held_out_people import with_enough_to_fit
from evenface.data.records import Pairs
from evenface.faces.embeddings_file import Embeddings
from evenface.pipeline.fitting import Fit
from evenface.stats import fairness, rates
from evenface.stats.calibration_error import log_loss
from evenface.stats.intervals import Estimate, mean_interval
from evenface.study import pair_list
from evenface.study.bootstrap import Resamples
from evenface.study.scored_pairs import ScoredPairs

SEED, RESAMPLES, FMR = 0, 200, 0.01
METHODS = ("beta", "faircal", "ac_linear", "ac_mlp", "level")
VARIANTS, RIVALS = ("ac_linear", "ac_mlp"), ("beta", "faircal")
MEASURES = ("Log loss", "FNMR", "Worst FMR", "AUC (FPR)", "AUC (FNR)", "AUROC")
"""The first three are pooled, the rates at an FMR of 1%. The others are means over the folds of
people, as in the paper, and each group's AUROC follows them."""
AUROC = MEASURES.index("AUROC")
BETTER = {"AUROC": 1, "AUC (FPR)": -1, "AUC (FNR)": -1}


def measures(pairs: ScoredPairs, logits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return `MEASURES` and each group's AUROC, times 100, of these rows. A row may repeat."""
    score, same, group, fold = (a[rows] for a in (logits, pairs.same, pairs.block // 2, pairs.fold))
    groups = range(len(pairs.groups) - 1)
    threshold = rates.threshold_at_fmr(score[~same], FMR)
    fmrs = np.array([rates.fmr(score[~same & (group == code)], threshold) for code in groups])
    pooled = log_loss(score, same), rates.fnmr(score[same], threshold), fairness.highest(fmrs)

    def of_fold(score: np.ndarray, same: np.ndarray, group: np.ndarray) -> list[float]:
        members = [group == code for code in groups]
        return [
            fairness.auc_fpr(score[~same], [score[same & member] for member in members]),
            fairness.auc_fnr(score[same], [score[~same & member] for member in members]),
            rates.auroc(score, same),
            *(rates.auroc(score[member], same[member]) for member in members),
        ]

    folds = [of_fold(*(a[fold == k] for a in (score, same, group))) for k in range(pairs.folds)]
    means = rates.share(np.nansum(folds, axis=0), np.isfinite(folds).sum(axis=0))
    return 100 * np.r_[pooled, means]


def outcome(low: np.ndarray, high: np.ndarray) -> str:
    """Judge the claim that every one of some gains is positive, from their intervals."""
    if (high < 0).any():
        return "not held"
    return "held" if (low > 0).all() else "too close"


@dataclass
class Trial:
    """One model on one table of photos."""

    photos: pd.DataFrame
    embeddings: Embeddings
    cache: Path
    pairs_per_person: float | None = None

    @cached_property
    def listed(self) -> pd.DataFrame:
        paired = pair_list.generated(
            self.photos.assign(status="ok"), FOLDS, SEED, 200, "within_group"
        )
        listed = pair_list.scored(paired.pairs, self.embeddings, True)
        if self.pairs_per_person:
            size = round(self.pairs_per_person * self.photos["identity"].nunique())
            listed = listed.sample(size, random_state=SEED).sort_index(ignore_index=True)
        return listed

    @cached_property
    def pairs(self) -> ScoredPairs:
        return ScoredPairs(self.listed)

    def with_folds(self, protocol: str) -> pd.DataFrame:
        if protocol == "apart":
            return self.listed
        # Shuffling within a group and class leaves each fold as many such pairs as it had.
        rng = np.random.default_rng(SEED)
        fold = self.listed.groupby(["group", "same"])["fold"].transform(rng.permutation)
        listed = self.listed.assign(fold=fold)
        if protocol == "default":
            return listed.assign(fold=with_enough_to_fit(Pairs.of_columns(listed), SEED)[0].fold)
        return listed

    def held_out_logits(self, method: str, protocol: str) -> np.ndarray:
        listed = self.with_folds(protocol)
        fit = Fit(
            name=method,
            settings={},
            device="cpu",
            roles=False,
            cosine=True,
            seed=SEED,
            target_fmr=list(TARGETS),
            hold_out="pairs" if protocol == "shared" else "people",
        )
        pairs, logits = fit.pairs(listed, self.embeddings, None), np.empty(len(listed))
        for fold, rows in listed.groupby("fold").indices.items():
            logits[rows] = fit.without(fold, pairs, listed)[1][rows]
        return logits

    def estimate(self, method: str, protocol: str = "apart") -> Estimate:
        """Return `measures`, with replicates that weigh people alike for every method."""

        def resampled() -> np.ndarray:
            logits = self._kept(
                f"{method}-{protocol}-logits", lambda: self.held_out_logits(method, protocol)
            )
            order = np.argsort(logits)
            weights = Resamples(self.pairs, RESAMPLES, SEED).pair_weights(order).T
            samples = [order, *(order.repeat(weight) for weight in weights)]
            return np.array([measures(self.pairs, logits, rows) for rows in samples]).T

        values = self._kept(f"{method}-{protocol}-replicates", resampled)
        by_group = np.r_[np.zeros(AUROC, int), : len(self.pairs.groups)]
        counts, people = self.pairs.counts.sum(axis=0), self.pairs.effective_people.min(axis=0)
        return Estimate(values[:, 0], values[:, 1:], counts[by_group], people[by_group])

    def _kept(self, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        file = self.cache / f"{name}.npy"
        if not file.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            np.save(file, compute())
        return np.load(file)


def cell(change: Estimate, row: int) -> str:
    low, high = mean_interval(change)
    return f"{change.value[row]:+.3f} ({low[row]:+.3f} to {high[row]:+.3f})"


def gains(trial: Trial) -> Iterator[list[str]]:
    """Yield each variant's differences from each rival, and whether it is the better."""
    yield ["Variant", "Less", *BETTER]
    for variant, rival in ((variant, rival) for variant in VARIANTS for rival in RIVALS):
        change, cells = trial.estimate(variant).minus(trial.estimate(rival)), []
        for name, sign in BETTER.items():
            row = MEASURES.index(name)
            low, high = np.sort(sign * np.array(mean_interval(change))[:, [row]], axis=0)
            cells.append(f"{cell(change, row)}: {outcome(low, high)}")
        yield [variant, rival, *cells]


def levelling(trial: Trial) -> Iterator[list[str]]:
    """Yield the change from beta in each group's AUROC, and whether none falls."""
    groups, beta = slice(AUROC + 1, None), trial.estimate("beta")
    yield ["Variant", *trial.pairs.groups[1:], "The paper's score", "No group falls"]
    for variant in VARIANTS:
        estimate = trial.estimate(variant)
        change = estimate.minus(beta)
        run, _ = fairness.levelling_down(beta.value[groups], estimate.value[groups])
        cells = [cell(change, row) for row in range(len(change.value))[groups]]
        verdict = outcome(*(limits[groups] for limits in mean_interval(change)))
        yield [variant, *cells, f"{run:.0f}/{len(cells)}", verdict]


def values(trial: Trial, methods: Iterable[str]) -> Iterator[list[str]]:
    yield ["Method", *MEASURES]
    for method in methods:
        yield [method, *(f"{value:.3f}" for value in trial.estimate(method).value[: AUROC + 1])]


def shifts(trial: Trial, methods: Iterable[str], protocol: str) -> Iterator[list[str]]:
    """Yield what a protocol adds to each method's measures."""
    yield [f"`{protocol}` less `apart`", *MEASURES]
    for method in methods:
        change = trial.estimate(method, protocol).minus(trial.estimate(method))
        yield [method, *(cell(change, row) for row in range(len(MEASURES)))]


def show(table: Iterator[list[str]]) -> None:
    header, *rows = table
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    print("", *lines, sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="a CSV with path, identity and a group")
    parser.add_argument("embeddings", type=Path, nargs="+", help="in the table's order")
    parser.add_argument("--group", default="group", help="the table's column of groups")
    parser.add_argument("--methods", nargs="+", default=METHODS, help="to try the protocols on")
    parser.add_argument("--protocols", nargs="*", default=["shared"], choices=["shared", "default"])
    parser.add_argument("--pairs-per-person", type=float, help="thin the list; RFW's has 2.1")
    parser.add_argument("--cache", type=Path, default=Path("results/adaptive_claims"))
    asked = parser.parse_args()
    labels = pd.read_csv(asked.table, dtype=str)
    labels = labels[["path", "identity"]].assign(group=labels[asked.group])
    for file in asked.embeddings:
        model = file.stem if file.suffix == ".npy" else file.parent.name
        name = f"{asked.table.stem}-{asked.group}-{model}-{asked.pairs_per_person or 'all'}"
        trial = Trial(*read(labels, file), asked.cache / name, asked.pairs_per_person)
        print(f"\n## {model}: {len(trial.listed):,} pairs. Every measure is times 100.")
        for table in (values(trial, asked.methods), gains(trial), levelling(trial)):
            show(table)
        for protocol in asked.protocols:
            show(shifts(trial, asked.methods, protocol))


if __name__ == "__main__":
    main()
