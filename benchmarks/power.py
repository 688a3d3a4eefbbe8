"""Coverage, width and power of the audit's intervals: `python -m benchmarks.power`.

Four groups of 60 people lie in ten folds, and the target FMR is 1%. Scores are Gaussian with unit
variance. An impostor score has a share of it from each person and 15% from their pairing, and a
genuine score 30% from its person. The raw score is judged on every pair within a group. Beta, and
a calibrator that removes 70% of a group's shift and adds noise, are judged on those within a fold.
The truth comes from the exact distribution. A width is the mean width over 3.92 standard errors.
"""

import argparse
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.coverage import SEPARATION, TARGET, UNEQUAL, USUAL
from evenface.stats import paired, rate_tables
from evenface.stats.breakdowns import GROUP, by_value
from evenface.stats.counting import Counts, DecisionThreshold, count, points_and_neighbours
from evenface.stats.people import People
from evenface.study.listed_pairs import ListedPairs

GROUPS, FOLDS = list("abcd"), 10
REMOVED, NOISE = 0.7, 0.3


@dataclass(frozen=True)
class Setting:
    """The last group's FMR is `times` the others'. `person` is each one's share of variance."""

    photos: tuple[int, ...] = USUAL
    times: float = 1
    person: float = 0.15
    sizes: tuple[int, ...] = ()
    """Each group's number of people, if it is not that of `photos`."""


SETTINGS = {
    "fair": Setting(),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "tripled": Setting(times=3),
    "five-fold, 30% from each person": Setting(times=5, person=0.3),
}


class Simulation:
    """The people and pairs of one setting, which get new scores in each study."""

    def __init__(self, setting: Setting) -> None:
        self.setting, sizes = setting, setting.sizes or (len(setting.photos),) * 4
        photos = np.concatenate([setting.photos[:size] for size in sizes])
        person = np.arange(sum(sizes)).repeat(photos)
        group = np.arange(4).repeat(sizes)[person]
        self.faces = pd.DataFrame({"identity": person, "group": np.array(GROUPS)[group]})
        self.a, self.b = np.nonzero(np.triu(group[:, None] == group, 1))
        self.one, self.other, self.group = person[self.a], person[self.b], group[self.a]
        self.same = self.one == self.other
        self.within = self.one % FOLDS == self.other % FOLDS
        self.pairs = pd.DataFrame({"a": self.a, "b": self.b, "same": self.same})
        self.pairs["group"] = pd.Categorical.from_codes(self.group, GROUPS)
        low = 4 * TARGET / (3 + setting.times)
        self.shifts = np.r_[0, 0, 0, ndtri(setting.times * low) - ndtri(low)]
        self.people, self.by = (
            People(self.faces["identity"]),
            {GROUP: by_value(self.faces["group"])},
        )

    def rates(self, threshold: float, removed: float = 0, sd: float = 1) -> dict[str, np.ndarray]:
        """Return each group's true FMR and FNMR."""
        above = (self.shifts * (1 - removed) - threshold) / sd
        return {"fmr": ndtr(above), "fnmr": ndtr(-above - SEPARATION / sd)}

    def at_target(self, *calibrator: float) -> dict[str, np.ndarray]:
        """Return the true rates where the true overall FMR is the target."""
        threshold = brentq(lambda t: self.rates(t, *calibrator)["fmr"].mean() - TARGET, -9, 9)
        return self.rates(threshold, *calibrator)

    def _scores(self, random: np.random.Generator) -> np.ndarray:
        share, size = self.setting.person, self.people.columns
        (alike, steady), pairing = random.normal(size=(2, size)), random.normal(size=(size, size))
        noise = random.normal(size=len(self.a))
        impostor = share**0.5 * (alike[self.one] + alike[self.other])
        impostor += 0.15**0.5 * pairing[self.one, self.other] + (0.85 - 2 * share) ** 0.5 * noise
        return np.where(self.same, 0.3**0.5 * steady[self.one] + 0.7**0.5 * noise, impostor)

    def _count(self, score: np.ndarray, chosen: np.ndarray | slice) -> Counts:
        source = ListedPairs(self.pairs.assign(score=score)[chosen])
        points, neighbours = points_and_neighbours(source, [TARGET])
        return count(source, points, self.by, self.people, neighbours=neighbours)

    def at_threshold(self, seed: int, threshold: float) -> Counts:
        """Return a study's counts on every pair, at a threshold that was given."""
        score = self._scores(np.random.default_rng(seed)) + self.shifts[self.group]
        source = ListedPairs(self.pairs.assign(score=score + SEPARATION * self.same))
        return count(source, [DecisionThreshold(threshold)], self.by, self.people)

    def study(self, seed: int) -> Iterator[tuple]:
        """Yield each figure's name, group, value, limits and truth, and whether it is claimed."""
        random = np.random.default_rng(seed)
        score = self._scores(random) + SEPARATION * self.same + self.shifts[self.group]
        counts = self._count(score, slice(None))
        points = rate_tables.operating_points(counts, GROUP).set_index("group").loc[GROUPS]
        gaps = pd.DataFrame(
            rate_tables.gaps(counts, GROUP), columns=rate_tables.GAP_COLUMNS
        ).set_index("rate")
        for rate, truth in self.rates(counts.points[0].threshold).items():
            name, gap = rate.upper(), gaps.loc[rate]
            columns = (points[rate + end] for end in ("", "_low", "_high"))
            for row in zip(GROUPS, *columns, truth, strict=True):
                yield f"Group {name}", *row, np.nan
            right = self.setting.times == 1 or rate == "fnmr" or gap["worst_group"] == GROUPS[-1]
            limits = gap[["gap", "gap_low", "gap_high"]]
            yield f"{name} gap", "", *limits, np.ptp(truth), gap["significant"] and right
        yield "Either gap", "", *[np.nan] * 4, gaps["significant"].any()

        other = score - REMOVED * self.shifts[self.group] + NOISE * self._scores(random)
        both = (paired.at_equal_fmr(self._count(own, self.within)) for own in (other, score))
        changes = paired.differences(*both).set_index(["rate", "group"])
        after, before = self.at_target(REMOVED, np.hypot(1, NOISE)), self.at_target()
        wanted = [
            (f"Change in a group's {rate.upper()}", rate, group, truth)
            for rate in after
            for group, truth in zip(GROUPS, after[rate] - before[rate], strict=True)
        ]
        for name, rate, of in (("worst FMR", "worst_fmr", np.max), ("FMR gap", "fmr_gap", np.ptp)):
            wanted.append(
                (f"Change in the {name}", rate, "all", of(after["fmr"]) - of(before["fmr"]))
            )
        for name, rate, group, truth in wanted:
            value, low, high = changes.loc[(rate, group), ["difference", "ci_low", "ci_high"]]
            claimed = low > 0 or high < 0 if group in (GROUPS[-1], "all") else np.nan
            yield name, group, value, low, high, truth, claimed


def outcomes(setting: Setting, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return each figure's `coverage` and `width` in its worst group, and how often it is `found`.

    The first three groups are alike, and are pooled. For a change, `found` is that of the last.
    """
    simulation = Simulation(setting)
    rows = [row for study in range(seed, seed + studies) for row in simulation.study(study)]
    table = pd.DataFrame(
        rows, columns=["figure", "group", "value", "low", "high", "truth", "found"]
    )
    table["group"] = table["group"].replace(GROUPS[:-1], "alike")
    table = table.astype(dict.fromkeys(table.columns[2:], float))
    covered = table.eval("low <= truth <= high").where(table["truth"].notna())
    table = table.assign(covered=covered.astype(float), error=table["value"] - table["truth"])
    groups = table.assign(width=table["high"] - table["low"]).groupby(
        ["figure", "group"], sort=False
    )
    each = groups.agg({"covered": "mean", "width": "mean", "error": "std", "found": "mean"})
    each["width"] /= 3.92 * each["error"]
    return each.groupby("figure", sort=False).agg(
        coverage=("covered", "min"), width=("width", "max"), found=("found", "max")
    )


def simulation_parser(description: str, settings: Collection[str]) -> argparse.ArgumentParser:
    """Return the options of a script that simulates many studies for each of its settings."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--studies", type=int, default=400, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--settings", nargs="+", choices=settings, default=list(settings))
    return parser


def main() -> None:
    parser = simulation_parser(__doc__, SETTINGS)
    options = parser.parse_args()
    for name in options.settings:
        table = outcomes(SETTINGS[name], options.studies, options.seed) * [100, 1, 100]
        print(f"\n{name}\n{table.to_string(float_format='{:.2f}'.format, na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
