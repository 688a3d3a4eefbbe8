"""How often one system is called clearly worse than another: `python -m benchmarks.changes`.

People and scores are those of `benchmarks.power`, in four groups. Two systems' scores have the same
distribution and are correlated, so that any change called clear is a false alarm. In the last
settings, the second system multiplies one group's FMR. Their own threshold gives the first an FMR
of 1%, which is also the target.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.coverage import SEPARATION, TARGET
from benchmarks.power import GROUPS, Setting, Simulation, simulation_parser
from evenface.analyses.systems.changes import Comparison
from evenface.analyses.systems.checks import no_group_worse
from evenface.analyses.systems.shared_pairs import MATCHING_COLUMNS, Side
from evenface.exhibits.outcomes import gate_outcome
from evenface.faces.embeddings_file import Embeddings
from evenface.study.listed_pairs import ListedPairs
from evenface.study.settings import Counting
from evenface.study.study import ErrorCounter, Study
from evenface.util.names import RAW

NOTHING_LACKED = pd.DataFrame(columns=["model", *MATCHING_COLUMNS])


@dataclass(frozen=True)
class Update:
    """With `listed`, that many impostor pairs are drawn for a list. Else every pair is counted."""

    people: Setting = Setting(times=3)  # noqa: RUF009 - it is frozen
    correlation: float = 0.8
    listed: int | None = None
    times: float = 1


SETTINGS = {
    "same": Update(),
    "same, closely correlated": Update(correlation=0.995),
    "one FMR doubled": Update(times=2),
    "one FMR doubled, a list": Update(listed=12000, times=2),
    "one FMR doubled, closely correlated": Update(correlation=0.995, times=2),
}


def outcomes(update: Update, studies: int, seed: int = 0) -> pd.Series:
    """Return the shares of studies by the gate's outcome, and those with any clear change."""
    world, random = Simulation(update.people), np.random.default_rng(seed)
    threshold = brentq(lambda t: world.rates(t)["fmr"].mean() - TARGET, -9, 9)
    rise = ndtri(update.times * ndtr(-threshold)) + threshold
    photos = world.faces.assign(path=world.faces.index.astype(str), fold=1)
    nothing = Embeddings(photos["path"].tolist(), np.empty(0), np.empty(0), {})
    counting = Counting([TARGET], thresholds=[threshold])
    study = Study(world.pairs, counting=counting, photos=photos, embeddings=nothing)
    chosen = world.same | (random.permutation(len(world.same)) < (update.listed or np.inf))
    mean, rows = SEPARATION * world.same + world.shifts[world.group], []
    for _ in range(studies):
        old, apart = world._scores(random), world._scores(random)
        new = update.correlation * old + (1 - update.correlation**2) ** 0.5 * apart
        new += rise * ((world.group == 0) & ~world.same)
        sources = (ListedPairs(world.pairs.assign(score=mean + s)[chosen]) for s in (old, new))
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


def main() -> None:
    parser = simulation_parser(__doc__, SETTINGS)
    options = parser.parse_args()
    for name in options.settings:
        shares = outcomes(SETTINGS[name], options.studies, options.seed)
        print(f"{name}:", "; ".join(f"{k} {v:.1%}" for k, v in shares.items()), flush=True)


if __name__ == "__main__":
    main()
