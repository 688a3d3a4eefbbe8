"""Print the shares of simulated studies with each outcome, for each setting of a simulation."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.simulations import (
    balanced_list,
    doubts,
    explanations,
    intervals,
    logs,
    search,
    verdicts,
)


class Trial(NamedTuple):
    """`outcomes(setting, studies, seed)`, with the defaults that give the manual's figures."""

    outcomes: Callable[[Any, int, int], pd.Series | pd.DataFrame]
    settings: Mapping[str, Any]
    studies: int = 400
    seed: int = 0


TRIALS = {
    "support": Trial(intervals.support, intervals.SUPPORT, seed=1000),
    "power": Trial(intervals.power, intervals.POWER),
    "differentials": Trial(intervals.measures, intervals.MEASURES, 200),
    "balanced_list": Trial(balanced_list.coverage, balanced_list.SCENARIOS, seed=1000),
    "naming": Trial(verdicts.naming, verdicts.NAMING),
    "gate": Trial(verdicts.gate, verdicts.GATE),
    "gate_by_group": Trial(partial(verdicts.gate, attributes=False), verdicts.GATE),
    "changes": Trial(verdicts.changes, verdicts.CHANGES),
    "search": Trial(search.intervals, search.SETTINGS, 100),
    "search_thresholds": Trial(search.thresholds, search.CALIBRATORS, 50),
    "explanations": Trial(explanations.coverage, explanations.COVERAGE, 100),
    "false_causes": Trial(explanations.false_causes, explanations.NULL, 100),
    "steady_logs": Trial(logs.steady, logs.STEADY, 100),
    "rising_logs": Trial(logs.rising, logs.RISING, 100),
    "stops": Trial(doubts.false_alarms, doubts.CLEAN, 1000, 10_000),
    "unnamed": Trial(doubts.called_biased, doubts.UNNAMED, 100),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulations", description=__doc__)
    parser.add_argument("name", choices=TRIALS)
    parser.add_argument("--studies", type=int, help="for each setting")
    parser.add_argument("--seed", type=int, help="of the first study")
    parser.add_argument("--settings", nargs="+", help="the default is all")
    asked = parser.parse_args()
    trial = TRIALS[asked.name]
    if unknown := set(asked.settings or ()) - trial.settings.keys():
        parser.error(f"no setting is named {min(unknown)!r}; choose from {[*trial.settings]}")
    studies, seed = asked.studies or trial.studies, trial.seed if asked.seed is None else asked.seed
    for name in asked.settings or trial.settings:
        outcomes = trial.outcomes(trial.settings[name], studies, seed)
        print(f"\n{name}, {studies:,} studies\n{outcomes.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
