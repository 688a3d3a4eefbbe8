"""Summary measures and forecasts of people, tried out: `python -m benchmarks.differentials`.

The studies are those of `benchmarks.power` with fewer photos, at the threshold that gives a fair
system an FMR of 1%.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.coverage import TARGET, UNEQUAL
from benchmarks.power import GROUPS, Setting, Simulation
from evenface.analyses.error_rates.differentials import differentials
from evenface.stats import fairness, rate_tables, sample_size
from evenface.stats.breakdowns import GROUP

THRESHOLD = float(-ndtri(TARGET))
FOUR = (4,) * 120
SETTINGS = {
    "fair": Setting(FOUR[:60]),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "fair, 120 to 15 people": Setting(FOUR, sizes=(120, 40, 25, 15)),
    "tripled": Setting(FOUR[:60], times=3),
    "five-fold, 30% from each person": Setting(FOUR[:60], times=5, person=0.3),
}
PILOT = Setting((3,) * 60)


def outcomes(setting: Setting, studies: int) -> pd.DataFrame:
    """Return each measure's `coverage`, and how often it is `beyond` what chance gives.

    Of a measure that each group has, they are the lowest and the highest among the groups.
    """
    simulation, parts = Simulation(setting), []
    for seed in range(studies):
        counts = simulation.at_threshold(seed, THRESHOLD)
        parts.append(differentials(counts, GROUP, seed))
    table, rates = pd.concat(parts), simulation.rates(THRESHOLD)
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


def forecasts(pilots: int) -> pd.DataFrame:
    """Return, for each fair pilot study, the people a group that it asks for."""
    simulation, rows = Simulation(PILOT), []
    for seed in range(pilots):
        counts = simulation.at_threshold(seed, THRESHOLD)
        point = rate_tables.operating_points(counts, GROUP).iloc[1]
        gap = dict(zip(rate_tables.GAP_COLUMNS, next(rate_tables.gaps(counts, GROUP)), strict=True))
        rows.append((point["fmr_people_for_precision"], gap["people_needed"]))
    return pd.DataFrame(rows, columns=["precision", "ratio"])


def precision_reached(people: int, studies: int) -> float:
    """Return 1.96 standard deviations of a group's FMR over studies, as a share of that FMR."""
    simulation = Simulation(replace(PILOT, photos=PILOT.photos[:1] * people))
    counts = (simulation.at_threshold(1000 + seed, THRESHOLD) for seed in range(studies))
    return 1.96 * float(np.std([one.fmr(GROUP, 0).value[1:5] for one in counts])) / TARGET


def power_reached(people: int, studies: int) -> float:
    """Return how often the verdict names the group whose FMR is `RATIO` times the others'."""
    simulation = Simulation(Setting(PILOT.photos[:1] * people, times=sample_size.RATIO))
    counts = (simulation.at_threshold(1000 + seed, THRESHOLD) for seed in range(studies))
    gaps = pd.DataFrame(
        [next(rate_tables.gaps(one, GROUP)) for one in counts], columns=rate_tables.GAP_COLUMNS
    )
    return float((gaps["raised_group"] == GROUPS[-1]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each setting")
    parser.add_argument("--only", choices=["measures", "people"])
    options = parser.parse_args()
    for name, setting in SETTINGS.items() if options.only != "people" else ():
        print(f"\n{name}\n{(100 * outcomes(setting, options.studies)).round(1)}", flush=True)
    if options.only != "measures":
        asked = forecasts(options.studies).quantile([0.1, 0.5, 0.9], interpolation="nearest")
        print(f"\nPeople a group that pilots of 60 ask for\n{asked}", flush=True)
        people = asked.loc[0.5].astype(int)
        print(f"Precision at the median: {precision_reached(people['precision'], options.studies)}")
        print(f"Power at the median: {power_reached(people['ratio'], options.studies)}")


if __name__ == "__main__":
    main()
