"""How often the gate blames a fair system, and finds an unfair one: `python -m benchmarks.gate`.

People and scores are those of `benchmarks.power`. Each person also has a sex and one of five bands
of age, which change nothing. Comparisons fail at random, and ten times as often for a fifth of the
people. The gate sets all four of its ratios to the limit, on all three attributes, with
`judge_on: lower_limit`. A limit of 1 is the hardest test, since every true ratio then equals it.
"""

import numpy as np
import pandas as pd

from benchmarks.coverage import SEPARATION, TARGET, UNEQUAL
from benchmarks.power import GROUPS, Setting, Simulation, simulation_parser
from evenface.analyses.error_rates.failed_comparisons import Attempts, failed_shares, with_failures
from evenface.exhibits.findings import Check, GateSettings
from evenface.report.gate_rates import LIMITS, rate_checks
from evenface.stats import rate_tables
from evenface.stats.breakdowns import by_value
from evenface.stats.counting import count, points_and_neighbours
from evenface.study.listed_pairs import ListedPairs
from evenface.study.results import Results, Value
from evenface.util.names import POOLED, RAW

SETTINGS = {
    "fair": Setting(),
    "fair, groups of 60 to 6": Setting(sizes=(60, 30, 12, 6)),
    "fair, 2 to 18 photos, 30% from each person": Setting(UNEQUAL, person=0.3),
    "tripled": Setting(times=3),
}
RATIOS = [limit for limit, (_, measure) in LIMITS.items() if measure != "rate"]
FAILING = 0.01


def study(world: Simulation, seed: int, attributes: bool = True) -> Results:
    """Return as much of one study's results as the gate reads."""
    random = np.random.default_rng(seed)
    score = world._scores(random) + SEPARATION * world.same + world.shifts[world.group]
    often = random.random(world.people.columns) < 0.2
    a, b = world.a[world.same], world.b[world.same]
    failed = random.random(len(a)) < FAILING * (1 + 9 * often[world.one[world.same]])
    scored = np.ones(len(score), dtype=bool)
    scored[world.same] = ~failed
    source = ListedPairs(world.pairs.assign(score=score)[scored])
    person = world.faces["identity"]
    further = {"sex": person % 2, "age": person % 5} if attributes else {}
    by = world.by | {name: by_value(values.map(str)) for name, values in further.items()}
    points, neighbours = points_and_neighbours(source, [TARGET])
    counts = count(source, points, by, world.people, neighbours=neighbours)
    attempts = Attempts(a, b, failed, np.ones(len(a)), np.ones(len(a)))
    failures = pd.concat({name: failed_shares(attempts, by[name], world.people) for name in by})
    table = pd.concat(
        [rate_tables.operating_points(counts, name) for name in by], ignore_index=True
    )
    table = rate_tables.occupied(with_failures(table, failures)).assign(calibrator=RAW)
    metrics = pd.DataFrame(
        [(RAW, "all", POOLED, "identities", *Value(world.people.columns))],
        columns=["calibrator", "group", "scope", "metric", *Value._fields],
    )
    return Results("simulated", "system", [TARGET], metrics, table, pd.DataFrame())


def broken(results: Results, limit: float) -> list[Check]:
    """Return the checks that are broken."""
    gate = GateSettings(limits=dict.fromkeys(RATIOS, limit), judge_on="lower_limit")
    return [check for check in rate_checks(results, gate) if check.outcome == "broken"]


def outcomes(setting: Setting, studies: int, seed: int = 0, attributes: bool = True) -> pd.Series:
    """Return the shares of studies with any broken ratio, and with the last group's FMR so."""
    world, rows = Simulation(setting), []
    for number in range(seed, seed + studies):
        checks = broken(study(world, number, attributes), 1)
        row = {}
        for limit in (1, 1.25):
            beyond = [check for check in checks if check.value_low > limit]
            row[f"any broken at {limit}"] = bool(beyond)
            row[f"last FMR at {limit}"] = any(
                check.group == GROUPS[-1] and "fmr" in check.limit for check in beyond
            )
        rows.append(row)
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = simulation_parser(__doc__, SETTINGS)
    parser.add_argument("--group-only", action="store_true", help="leave out sex and age")
    options = parser.parse_args()
    for name in options.settings:
        shares = outcomes(SETTINGS[name], options.studies, options.seed, not options.group_only)
        print(f"{name}:", "; ".join(f"{k} {v:.1%}" for k, v in shares.items()), flush=True)


if __name__ == "__main__":
    main()
