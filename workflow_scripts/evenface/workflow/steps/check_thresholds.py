"""Stop the run if a threshold of the user's does not fit the model's cosines."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.study.cosine_checks import check_cosine_thresholds
from evenface.util.files import write_if_changed


@dataclass(kw_only=True)
class CheckThresholds:
    """The inputs, outputs and params of its rule."""

    scores: Path
    checked: Path
    thresholds: list[float]
    confirm: list[str]


def run(job: CheckThresholds) -> None:
    """Write the mark that the report waits for."""
    listed = pd.read_parquet(job.scores, columns=["score", "same"])
    check_cosine_thresholds(listed, job.thresholds, job.confirm)
    write_if_changed(job.checked, "The thresholds fit the scores, or are confirmed.")
