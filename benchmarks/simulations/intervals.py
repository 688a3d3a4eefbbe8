"""Whether the intervals on rates, gaps and summary measures cover, on the studies of `scores`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.simulations.scores import GROUPS, TARGET, UNEQUAL, Setting, Simulation
from evenface.analyses.error_rates.differentials import differentials
from evenface.stats import fairness, intervals, paired, rate_tables
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import DecisionThreshold

FMRS = 0.001, 0.01
FOLDS, REMOVED, NOISE = 10, 0.7, 0.3
FOUR = (4,) * 120
SUPPORT = {
    "15% from each person": Setting(),
    "15%, 2 to 18 photos": Setting(UNEQUAL),
    "30%": Setting(person=0.3),
    "30%, 2 to 18 photos": Setting(UNEQUAL, person=0.3),
}
POWER = {
    "fair": Setting(),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "tripled": Setting(times=3),
    "five-fold, 30% from each person": Setting(times=5, person=0.3),
}
MEASURES = {
    "fair": Setting(FOUR[:60]),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "fair, 120 to 15 people": Setting(FOUR, sizes=(120, 40, 25, 15)),
    "tripled": Setting(FOUR[:60], times=3),
    "five-fold, 30% from each person": Setting(FOUR[:60], times=5, person=0.3),
}


def support(setting: Setting, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return the share of groups' FMRs that are supported, and the coverage of those and of all.

    The more of an impostor score's variance each person gives, the fewer people carry the errors.
    """
    world, rows = Simulation(setting), []
    points = [DecisionThreshold(-ndtri(fmr)) for fmr in FMRS]
    for study in range(seed, seed + studies):
        counts = world.counts_at(world.draw(study), points)
        for index, fmr in enumerate(FMRS):
            low, high = intervals.reported_interval(counts.fmr(GROUP, index))
            supported = rate_tables.supported_rates(counts, GROUP, index)[0]
            rows += [(fmr, supported[row], low[row] <= fmr <= high[row]) for row in range(1, 5)]
    table = pd.DataFrame(rows, columns=["fmr", "supported", "covered"])
    table["covered if supported"] = table["covered"].astype(float).where(table["supported"])
    return table.groupby("fmr").mean()


def power(setting: Setting, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return each figure's `coverage` and `width` in its worst group, and how often it is `found`.

    The raw score is judged on every pair within a group. Beta, and a calibrator that removes 70% of
    a group's shift and adds noise, are judged on those within one of ten folds. A width is the mean
    width over 3.92 standard errors.

    The first three groups are alike, and are pooled. For a change, `found` is that of the last.
    """
    world = Simulation(setting)
    rows = [row for study in range(seed, seed + studies) for row in _figures(world, study)]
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


def _figures(world: Simulation, seed: int) -> Iterator[tuple]:
    """Yield each figure's name, group, value, limits and truth, and whether it is claimed."""
    random = np.random.default_rng(seed)
    score = world.scores(world.noise(random))
    counts = world.counts_at_target(score)
    points = rate_tables.operating_points(counts, GROUP).set_index("group").loc[GROUPS]
    gaps = pd.DataFrame(rate_tables.gaps(counts, GROUP)).set_index("rate")
    for rate, truth in world.rates(counts.points[0].threshold).items():
        name, gap = rate.upper(), gaps.loc[rate]
        columns = (points[rate + end] for end in ("", "_low", "_high"))
        for row in zip(GROUPS, *columns, truth, strict=True):
            yield f"Group {name}", *row, np.nan
        right = world.setting.times == 1 or rate == "fnmr" or gap["worst_group"] == GROUPS[-1]
        limits = gap[["gap", "gap_low", "gap_high"]]
        yield f"{name} gap", "", *limits, np.ptp(truth), gap["significant"] and right
    yield "Either gap", "", *[np.nan] * 4, gaps["significant"].any()

    other = score - REMOVED * world.shifts[world.group] + NOISE * world.noise(random)
    within = world.one % FOLDS == world.other % FOLDS
    both = (paired.at_equal_fmr(world.counts_at_target(own, within)) for own in (other, score))
    changes = paired.differences(*both).set_index(["rate", "group"])
    calibrator = REMOVED, np.hypot(1, NOISE)
    after = world.rates(world.threshold(*calibrator), *calibrator)
    before = world.rates(world.threshold())
    wanted = [
        (f"Change in a group's {rate.upper()}", rate, group, truth)
        for rate in after
        for group, truth in zip(GROUPS, after[rate] - before[rate], strict=True)
    ]
    for name, rate, of in (("worst FMR", "worst_fmr", np.max), ("FMR gap", "fmr_gap", np.ptp)):
        wanted.append((f"Change in the {name}", rate, "all", of(after["fmr"]) - of(before["fmr"])))
    for name, rate, group, truth in wanted:
        value, low, high = changes.loc[(rate, group), ["difference", "ci_low", "ci_high"]]
        claimed = low > 0 or high < 0 if group in (GROUPS[-1], "all") else np.nan
        yield name, group, value, low, high, truth, claimed


def measures(setting: Setting, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return each measure's `coverage`, and how often it is `beyond` what chance gives.

    The threshold gives a fair system an FMR of 1%. Of a measure that each group has, the two are
    the lowest and the highest among the groups.
    """
    world, threshold, parts = Simulation(setting), float(-ndtri(TARGET)), []
    for study in range(seed, seed + studies):
        counts = world.counts_at(world.draw(study), [DecisionThreshold(threshold)])
        parts.append(differentials(counts, GROUP, study))
    table, rates = pd.concat(parts), world.rates(threshold)
    truth = {("both", "fdr", ""): fairness.fdr(*rates.values())}
    truth["both", "garbe", ""] = fairness.garbe(*rates.values())
    for (rate, own), tally in zip(rates.items(), (counts.impostor, counts.genuine), strict=True):
        truth |= {(rate, name, ""): fairness.spread(name, own) for name in fairness.SPREADS}
        ratios = own / (tally[GROUP].shares()[1:5] @ own)
        truth |= {(rate, "over_everyone", g): one for g, one in zip(GROUPS, ratios, strict=True)}
        truth[rate, "max_over_everyone", ""] = ratios.max()
    table["group"] = table["group"].where(table["measure"] == "over_everyone", "")
    keys = ["rate", "measure", "group"]
    table["truth"] = [truth[key] for key in table[keys].itertuples(index=False, name=None)]
    table["coverage"] = table.eval("value_low - 1e-9 <= truth <= value_high + 1e-9")
    worse = (table["value"] - table["by_chance"]) * np.where(table["measure"] == "fdr", -1, 1)
    each = table.assign(beyond=worse > 0).groupby(keys, sort=False)[["coverage", "beyond"]].mean()
    return each.groupby(keys[:2], sort=False).agg({"coverage": "min", "beyond": "max"})
