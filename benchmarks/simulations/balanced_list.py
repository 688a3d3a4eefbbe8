"""How often the nominal 95% intervals cover the truth, in the metrics of a list.

Scores are Gaussian with unit variance, and people differ: each identity gives 15% of an impostor
score's variance and their pairing another 15%; a genuine score has 30% from its identity. The
truth comes from the model's exact distribution. The intervals come from `evaluate`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.simulations.scores import SEPARATION, TARGET, UNEQUAL, USUAL
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.stats.intervals import wilson
from evenface.stats.rates import most_accurate_threshold, threshold_at_fmr
from evenface.util.names import POOLED, at

FOLDS = 2
CALIBRATORS = {"beta": (0.0, 0.0), "other": (0.7, 0.3)}
"""For each, the share of a group's shift that it removes, and the sd of the noise that it adds."""


@dataclass(frozen=True)
class Group:
    """Each person's number of photos, and how far all of the group's scores are raised."""

    photos: tuple[int, ...]
    shift: float = 0.0

    @property
    def pairs(self) -> int:
        """The number of pairs of each class."""
        return sum(count * (count - 1) // 2 for count in self.photos)


SMALL = (4,) * 10
SCENARIOS = {
    "no bias": [Group(USUAL)] * 4,
    "planted bias": [Group(USUAL)] * 3 + [Group(USUAL, 0.65)],
    "small group": [Group(USUAL)] * 3 + [Group(SMALL)],
    "small, biased": [Group(USUAL)] * 3 + [Group(SMALL, 0.65)],
    "unequal photos": [Group(UNEQUAL)] * 4,
}


def simulate(
    groups: list[Group], random: np.random.Generator, folds: int = FOLDS
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Return the pairs of one study, and the logits of each calibrator."""
    parts = [
        _simulate_group(group, f"g{index}", random, folds) for index, group in enumerate(groups)
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    shift, noise = columns.pop("shift"), columns.pop("noise")
    logits = {
        name: np.tile(_logit(columns["score"] - removed * shift + sd * noise), (folds, 1))
        for name, (removed, sd) in CALIBRATORS.items()
    }
    return pd.DataFrame(columns | dict.fromkeys(("group_a", "group_b"), columns["group"])), logits


def _simulate_group(
    group: Group, name: str, random: np.random.Generator, folds: int
) -> dict[str, np.ndarray]:
    photos = np.array(group.photos)
    people, size = photos.size, group.pairs
    fold = np.arange(people) % folds
    genuine = np.repeat(np.arange(people), photos * (photos - 1) // 2)
    first, second = np.nonzero(np.triu(fold[:, None] == fold, 1))
    chances = photos[first] * photos[second]
    meeting = random.choice(first.size, size, p=chances / chances.sum())
    a, b = first[meeting], second[meeting]

    def unit_scores() -> np.ndarray:
        alike, steady = random.normal(size=(2, people))
        shared = alike[a] + alike[b] + random.normal(size=first.size)[meeting]
        return np.concatenate(
            [
                0.15**0.5 * shared + 0.55**0.5 * random.normal(size=size),
                0.3**0.5 * steady[genuine] + 0.7**0.5 * random.normal(size=size),
            ]
        )

    same = np.repeat([0, 1], size)
    identities = np.array([f"{name}-{person}" for person in range(people)])
    return {
        "group": np.full(2 * size, name),
        "same": same,
        "fold": fold[np.concatenate([a, genuine])] + 1,
        "score": unit_scores() + SEPARATION * same + group.shift,
        "identity_a": identities[np.concatenate([a, genuine])],
        "identity_b": identities[np.concatenate([b, genuine])],
        "shift": np.full(2 * size, group.shift),
        "noise": unit_scores(),
    }


def _logit(score: np.ndarray | float) -> np.ndarray | float:
    return SEPARATION * (score - SEPARATION / 2)


class Population:
    """The exact distribution of one calibrator's logits. Arrays have everyone first."""

    def __init__(self, groups: list[Group], calibrator: str) -> None:
        removed, noise = CALIBRATORS[calibrator]
        shifts = np.array([group.shift for group in groups]) * (1 - removed)
        sizes = np.array([group.pairs for group in groups])
        self.shares = sizes / sizes.sum()
        self.impostor, self.genuine = _logit(shifts), _logit(shifts + SEPARATION)
        self.sd = SEPARATION * np.hypot(1, noise)

    def fmr(self, threshold: float) -> np.ndarray:
        return self._with_everyone(ndtr((self.impostor - threshold) / self.sd))

    def fnmr(self, threshold: float) -> np.ndarray:
        return self._with_everyone(ndtr((threshold - self.genuine) / self.sd))

    def truths(self) -> dict[str, np.ndarray]:
        """Return the true value of each metric that does not depend on the study drawn."""
        threshold = brentq(lambda value: self.fmr(value)[0] - TARGET, -100, 100)
        fmr, fnmr = self.fmr(threshold), self.fnmr(threshold)
        ranked = ndtr((self.genuine[:, None] - self.impostor) / (self.sd * 2**0.5))
        nodes, weights = np.polynomial.hermite_e.hermegauss(150)
        wrong_way = np.array([self.impostor, -self.genuine])[..., None] + self.sd * nodes
        loss = np.logaddexp(0, wrong_way).mean(axis=0) @ weights / weights.sum()
        truths = {
            at("fmr", TARGET): fmr,
            at("fnmr", TARGET): fnmr,
            at("tpr", TARGET): 1 - fnmr,
            at("fmr_gap", TARGET): np.ptp(fmr[1:]),
            at("tpr_gap", TARGET): np.ptp(fnmr[1:]),
            at("fmr_ratio", TARGET): fmr[1:].max() / fmr[1:].min(),
            at("fnmr_ratio", TARGET): fnmr[1:].max() / fnmr[1:].min(),
            at("worst_fmr", TARGET): fmr[1:].max(),
            "auroc": [self.shares @ ranked @ self.shares, *ranked.diagonal()],
            "log_loss": self._with_everyone(loss),
        }
        return {name: np.atleast_1d(value) for name, value in truths.items()}

    def _with_everyone(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([[self.shares @ values], values])


def study_outcomes(
    groups: list[Group], seed: int, resamples: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Simulate and evaluate one study, and yield each check with its outcome in each group."""
    pairs, logits = simulate(groups, np.random.default_rng(seed))
    evaluation = evaluate(pairs, logits, [TARGET], resamples=resamples, seed=seed)
    pooled = evaluation.metrics[evaluation.metrics["scope"] == POOLED]
    positions = pooled.groupby(["calibrator", "metric"]).indices
    limits = pooled[["ci_low", "ci_high"]].to_numpy()

    def covers(metric: str, truth: np.ndarray, calibrator: str = "beta") -> np.ndarray:
        low, high = limits[positions[calibrator, metric]].T
        return (low <= truth) & (truth <= high)

    population = Population(groups, "beta")
    truths, others = population.truths(), Population(groups, "other").truths()
    for metric, truth in truths.items():
        if metric != at("tpr", TARGET):
            yield metric, covers(metric, truth)
    for metric, truth in truths.items():
        if ("other", f"delta_{metric}") in positions:
            yield f"delta_{metric}", covers(f"delta_{metric}", others[metric] - truth, "other")

    def values(metric: str) -> np.ndarray:
        return pooled["value"].to_numpy()[positions["beta", metric]]

    threshold = values(at("threshold", TARGET)).item()
    deployed = [
        threshold_at_fmr(row[(pairs["fold"] != fold) & (pairs["same"] == 0)], TARGET)
        for fold, row in enumerate(logits["beta"], start=1)
    ]
    for name, rate in (("fmr", population.fmr), ("fnmr", population.fnmr)):
        yield f"{name} at the reported threshold", covers(at(name, TARGET), rate(threshold))
        metric = at(f"deployed_{name}", TARGET)
        yield metric, covers(metric, np.mean([rate(value) for value in deployed], axis=0))
    best = [
        most_accurate_threshold(row[pairs["fold"] != fold], pairs["same"][pairs["fold"] != fold])
        for fold, row in enumerate(logits["beta"], start=1)
    ]
    errors = [rate(value) for value in best for rate in (population.fmr, population.fnmr)]
    yield "accuracy", covers("accuracy", 1 - np.mean(errors, axis=0))

    for name, size in (("fmr", "impostor_pairs"), ("fnmr", "genuine_pairs")):
        low, high = wilson(values(at(name, TARGET)), values(size), ndtri(0.975))
        truth = truths[at(name, TARGET)]
        yield f"{name}, binomial interval (for contrast)", (low <= truth) & (truth <= high)
    for name in ("fmr_gap", "tpr_gap"):
        yield f"bias claimed by {name}", ~covers(at(name, TARGET), np.zeros(1))


def coverage(groups: list[Group], studies: int, seed: int = 0, resamples: int = 200) -> pd.Series:
    """Return the share of studies that pass each check, in the group where it is lowest."""
    outcomes: dict[str, list[np.ndarray]] = {}
    for study in range(seed, seed + studies):
        for check, outcome in study_outcomes(groups, study, resamples):
            outcomes.setdefault(check, []).append(outcome)
    return pd.Series({check: np.mean(rows, axis=0).min() for check, rows in outcomes.items()})
