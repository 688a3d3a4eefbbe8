"""How often the answers and the gate blame a fair system, and find an unfair one.

The people and their scores are those of `scores`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from benchmarks.simulations.scores import GROUPS, TARGET, UNEQUAL, Setting, Simulation
from evenface.analyses.error_rates.failed_comparisons import Attempts, failed_shares, with_failures
from evenface.analyses.systems.changes import Comparison
from evenface.analyses.systems.checks import no_group_worse
from evenface.analyses.systems.shared_pairs import MATCHING_COLUMNS, Side
from evenface.exhibits.disparities import WRONG_MATCH
from evenface.exhibits.findings import GateSettings
from evenface.exhibits.outcomes import gate_outcome
from evenface.faces.embeddings_file import Embeddings
from evenface.report.gate_rates import LIMITS, rate_checks
from evenface.report.headline import pair_disparities
from evenface.stats import rate_tables
from evenface.stats.breakdowns import GROUP, by_value
from evenface.stats.counting import points_for
from evenface.stats.standing import standing_columns
from evenface.study.results import Results, Value
from evenface.study.settings import Counting
from evenface.study.study import ErrorCounter, Study
from evenface.util.names import POOLED, RAW

TARGETS, FAILING = [0.001, 0.01], 0.01
RATIOS = [limit for limit, (_, measure) in LIMITS.items() if measure != "rate"]
NOTHING_LACKED = pd.DataFrame(columns=["model", *MATCHING_COLUMNS])


@dataclass(frozen=True)
class Update:
    """With `listed`, that many impostor pairs are drawn for a list. Else every pair is counted."""

    people: Setting = Setting(times=3)  # noqa: RUF009 - it is frozen
    correlation: float = 0.8
    listed: int | None = None
    times: float = 1


NAMING = {
    "fair": Setting(),
    "fair, 2 to 18 photos": Setting(UNEQUAL),
    "fair, 30% from each person": Setting(person=0.3),
    "fair, of 60, 30, 10 and 4 people": Setting(sizes=(60, 30, 10, 4)),
    "tripled": Setting(times=3),
    "tripled, 2 to 18 photos": Setting(UNEQUAL, times=3),
}
GATE = {
    "fair": Setting(),
    "fair, groups of 60 to 6": Setting(sizes=(60, 30, 12, 6)),
    "fair, 2 to 18 photos, 30% from each person": Setting(UNEQUAL, person=0.3),
    "tripled": Setting(times=3),
}
CHANGES = {
    "same": Update(),
    "same, closely correlated": Update(correlation=0.995),
    "one FMR doubled": Update(times=2),
    "one FMR doubled, a list": Update(listed=12000, times=2),
    "one FMR doubled, closely correlated": Update(correlation=0.995, times=2),
}


def naming(setting: Setting, studies: int, seed: int = 0) -> pd.Series:
    """Return the shares of studies that name a group, that do so or say that one alone is spared,
    and that name the last group for its FMR. A claim counts for either rate at either target.
    """
    world, rows = Simulation(setting), []
    for study in range(seed, seed + studies):
        scores = world.draw(study)
        counts = world.counts_at(scores, points_for(world.source(scores), TARGETS))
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


def gate(setting: Setting, studies: int, seed: int = 0, attributes: bool = True) -> pd.Series:
    """Return the shares of studies with any broken ratio, and with the last group's FMR so.

    The gate sets all four of its ratios to the limit, with `judge_on: lower_limit`. A limit of 1 is
    the hardest test, since every true ratio then equals it. With `attributes`, it also judges each
    person's sex and one of five bands of age, which change nothing.
    """
    world, rows = Simulation(setting), []
    strictest = GateSettings(limits=dict.fromkeys(RATIOS, 1), judge_on="lower_limit")
    for number in range(seed, seed + studies):
        checks = rate_checks(_with_failures(world, number, attributes), strictest)
        broken = [check for check in checks if check.outcome == "broken"]
        row = {}
        for limit in (1, 1.25):
            beyond = [check for check in broken if check.value_low > limit]
            row[f"any broken at {limit}"] = bool(beyond)
            row[f"last FMR at {limit}"] = any(
                check.group == GROUPS[-1] and "fmr" in check.limit for check in beyond
            )
        rows.append(row)
    return pd.DataFrame(rows).mean()


def _with_failures(world: Simulation, seed: int, attributes: bool) -> Results:
    """Return as much of one study's results as the gate reads.

    Comparisons fail at random, and ten times as often for a fifth of the people.
    """
    random = np.random.default_rng(seed)
    score = world.scores(world.noise(random))
    often = random.random(world.people.columns) < 0.2
    a, b = world.a[world.same], world.b[world.same]
    failed = random.random(len(a)) < FAILING * (1 + 9 * often[world.one[world.same]])
    scored = np.ones(len(score), dtype=bool)
    scored[world.same] = ~failed
    person = world.faces["identity"]
    further = {"sex": person % 2, "age": person % 5} if attributes else {}
    by = world.by | {name: by_value(values.map(str)) for name, values in further.items()}
    counts = world.counts_at_target(score, scored, by)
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


def changes(update: Update, studies: int, seed: int = 0) -> pd.Series:
    """Return the shares of studies by the gate's outcome, and those with any clear change.

    Two systems' scores have one distribution and are correlated, so any change called clear is a
    false alarm, unless the second multiplies one group's FMR. Their own threshold gives the first
    an FMR of 1%, which is also the target.
    """
    world, random = Simulation(update.people), np.random.default_rng(seed)
    threshold = world.threshold()
    rise = ndtri(update.times * ndtr(-threshold)) + threshold
    photos = world.faces.assign(path=world.faces.index.astype(str), fold=1)
    nothing = Embeddings(photos["path"].tolist(), np.empty(0), np.empty(0), {})
    counting = Counting([TARGET], thresholds=[threshold])
    study = Study(world.pairs, counting=counting, photos=photos, embeddings=nothing)
    chosen = world.same | (random.permutation(len(world.same)) < (update.listed or np.inf))
    rows = []
    for _ in range(studies):
        old, apart = world.noise(random), world.noise(random)
        new = update.correlation * old + (1 - update.correlation**2) ** 0.5 * apart
        new += rise * ((world.group == 0) & ~world.same)
        sources = (world.source(world.scores(noise), chosen) for noise in (old, new))
        sides = (Side(study, ErrorCounter(study, RAW, own), world.pairs) for own in sources)
        table = Comparison(*sides).table().assign(model="new", baseline="old")
        row = {}
        for at_target, own in table.groupby(table["target_fmr"].notna()):
            where = "equal FMR" if at_target else "own threshold"
            checks = list(no_group_worse("", own, NOTHING_LACKED))
            outcome = gate_outcome(check.outcome for check in checks)
            row |= {f"{name}, {where}": outcome == name for name in ("passed", "failed")}
            row[f"first FMR kept, {where}"] = any(
                check.passed and (check.group, check.rate) == (GROUPS[0], "fmr") for check in checks
            )
            row[f"any clear, {where}"] = (own["change"] != "").any()
        rows.append(row)
    return pd.DataFrame(rows).mean()
