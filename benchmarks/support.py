"""Whether the intervals of supported rates cover: `python -m benchmarks.support`.

People and scores are those of `benchmarks.power`, at the thresholds for true FMRs of 0.1% and 1%.
The more of an impostor score's variance each person gives, the fewer people carry the errors.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.coverage import SEPARATION, UNEQUAL
from benchmarks.power import Setting, Simulation
from evenface.stats import intervals, rate_tables
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import DecisionThreshold, count
from evenface.study.listed_pairs import ListedPairs

FMRS = 0.001, 0.01
SETTINGS = {
    "15% from each person": Setting(),
    "15%, 2 to 18 photos": Setting(UNEQUAL),
    "30%": Setting(person=0.3),
    "30%, 2 to 18 photos": Setting(UNEQUAL, person=0.3),
}


def outcomes(setting: Setting, studies: int, seed: int = 0) -> pd.DataFrame:
    """Return the share of groups' FMRs that are supported, and the coverage of those and of all."""
    world, rows = Simulation(setting), []
    points = [DecisionThreshold(-ndtri(fmr)) for fmr in FMRS]
    for study in range(seed, seed + studies):
        score = world._scores(np.random.default_rng(study)) + SEPARATION * world.same
        counts = count(ListedPairs(world.pairs.assign(score=score)), points, world.by, world.people)
        for index, fmr in enumerate(FMRS):
            low, high = intervals.reported_interval(counts.fmr(GROUP, index))
            supported = rate_tables.supported_rates(counts, GROUP, index)[0]
            rows += [(fmr, supported[row], low[row] <= fmr <= high[row]) for row in range(1, 5)]
    table = pd.DataFrame(rows, columns=["fmr", "supported", "covered"])
    table["covered if supported"] = table["covered"].astype(float).where(table["supported"])
    return table.groupby("fmr").mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400, help="for each setting")
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    tables = {name: outcomes(s, options.studies, options.seed) for name, s in SETTINGS.items()}
    print((100 * pd.concat(tables)).to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
