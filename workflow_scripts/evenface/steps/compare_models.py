"""Compare the models of one data set."""

from pathlib import Path
from typing import Any

import pandas as pd

from evenface.analyses.comparison import compare_models
from evenface.steps import tables


def run(settings: dict[str, Any], scores: list[Path], comparison: Path) -> None:
    """Write `comparison.csv`."""
    scored = dict(zip(settings["models"], map(pd.read_parquet, scores), strict=True))
    table = compare_models(scored, settings["target_fmr"], settings["resamples"], settings["seed"])
    tables.write(table, comparison)
