"""How often the answers name a group, falsely and rightly: `python -m benchmarks.naming`.

The studies are those of `benchmarks.power`, judged at the default targets of 0.1% and 1%. A claim
about a group counts if it is made for either rate at either target.
"""

import numpy as np
import pandas as pd

from benchmarks.coverage import SEPARATION, UNEQUAL
from benchmarks.power import GROUPS, Setting, Simulation, simulation_parser
from evenface.exhibits.disparities import WRONG_MATCH
from evenface.report.headline import pair_disparities
from evenface.stats import rate_tables
from evenface.stats.breakdowns import GROUP
from evenface.stats.counting import count, points_for
from evenface.stats.standing import standing_columns
from evenface.study.listed_pairs import ListedPairs
from evenface.study.results import Results
from evenface.util.names import RAW

TARGETS = [0.001, 0.01]
SETTINGS = {
    "fair": Setting(),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "fair, 30% from each person": Setting(person=0.3),
    "fair, of 60, 30, 10 and 4 people": Setting(sizes=(60, 30, 10, 4)),
    "tripled": Setting(times=3),
    "tripled, 2 to 18 photos": Setting(UNEQUAL, times=3),
}


def outcomes(setting: Setting, studies: int, seed: int = 0) -> pd.Series:
    """Return the share of studies that name a group, that also or instead say that one alone is
    spared, and that name the last group for its FMR."""
    simulation, rows = Simulation(setting), []
    for study in range(seed, seed + studies):
        score = simulation._scores(np.random.default_rng(study))
        score += simulation.shifts[simulation.group] + SEPARATION * simulation.same
        source = ListedPairs(simulation.pairs.assign(score=score))
        counts = count(source, points_for(source, TARGETS), simulation.by, simulation.people)
        points = rate_tables.operating_points(counts, GROUP).join(standing_columns(counts, GROUP))
        points = points.assign(calibrator=RAW)
        results = Results("", "", TARGETS, pd.DataFrame(), points, pd.DataFrame())
        disparities = [d for at in results.reported_points for d in pair_disparities(results, at)]
        last = [each for each in disparities if GROUPS[-1] in each.named]
        rows.append(
            {
                "named": any(each.named for each in disparities),
                "named or spared": any(each.clear for each in disparities),
                "last named for FMR": any(each.kind == WRONG_MATCH for each in last),
            }
        )
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = simulation_parser(__doc__, SETTINGS)
    options = parser.parse_args()
    shares = {
        name: outcomes(SETTINGS[name], options.studies, options.seed) for name in options.settings
    }
    print((100 * pd.DataFrame(shares).T).to_string(float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
