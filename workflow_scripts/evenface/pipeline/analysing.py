"""Running an analysis. `settings` is what its `settings_in` took from the config."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenface.analyses import Analysis
from evenface.study.results import Tables, stacked
from evenface.study.study import Study
from evenface.util.progress import progress


def analyse(
    analysis: Analysis,
    studies: Mapping[str, Study],
    settings: Mapping[str, Any],
    method: str | None = None,
) -> Tables:
    """Return its tables or, with the scope `method`, that method's part of them.

    `studies` holds one model's study or, with the scope `dataset`, that of each model.
    """
    run, typed = analysis.module("compute").run, analysis.settings(**settings)
    with progress(f"Analysing: {analysis.rule}" + (f" for {method}" if method else "")):
        if analysis.scope == "dataset":
            return run(studies, typed)
        [study] = studies.values()
        return run(study, typed, method) if analysis.scope == "method" else run(study, typed)


def analyse_log(analysis: Analysis, attempts: pd.DataFrame, settings: Mapping[str, Any]) -> Tables:
    """Return the tables of an analysis with the scope `log`."""
    return analysis.module("compute").run(attempts, analysis.settings(**settings))


def gather(analysis: Analysis, parts: Mapping[str, Tables], settings: Mapping[str, Any]) -> Tables:
    """Return its tables, from the parts of the raw score and of each calibrator."""
    return analysis.module("compute").gather(stacked(parts), analysis.settings(**settings))
