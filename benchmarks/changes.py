"""How often one system is called clearly worse than another: `python -m benchmarks.changes`.

People and scores are those of `benchmarks.power`, in four groups. Two systems' scores have the same
distribution and are correlated, so that any change called clear is a false alarm. In the last
settings, the second system multiplies one group's FMR. Their own threshold gives the first an FMR
of 1%, which is also the target.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from benchmarks.coverage import SEPARATION, TARGET, UNEQUAL, USUAL
from benchmarks.power import Setting, Simulation
from evenface.core.changes import Comparison
from evenface.core.listed import ListedPairs
from evenface.core.names import RAW
from evenface.core.settings import Counting
from evenface.core.shared_pairs import MATCHING_COLUMNS, Side
from evenface.core.study import ErrorCounter, Study
from evenface.faces.embeddings_file import Embeddings
from evenface.verdict.changes import no_group_worse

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
    "same, a list": Update(listed=12000),
    "same, unrelated, 2 to 18 photos": Update(Setting(UNEQUAL, 5, 0.3), 0, 12000),
    "same, 12 people a group": Update(Setting(USUAL[::5], 3)),
    "one FMR tripled": Update(times=3),
    "one FMR tripled, a list": Update(listed=12000, times=3),
}


def outcomes(update: Update, studies: int, seed: int = 0) -> pd.Series:
    """Return the shares of studies in which the gate fails, and in which any change is clear."""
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
            checks = no_group_worse("", own, NOTHING_LACKED)
            row[f"gate, {where}"] = not all(one["passed"] for one in checks)
            row[f"any clear, {where}"] = (own["change"] != "").any()
        rows.append(row)
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    options = parser.parse_args()
    for name in options.settings:
        shares = outcomes(SETTINGS[name], options.studies, options.seed)
        print(f"{name}:", "; ".join(f"{k} {v:.1%}" for k, v in shares.items()), flush=True)


if __name__ == "__main__":
    main()
