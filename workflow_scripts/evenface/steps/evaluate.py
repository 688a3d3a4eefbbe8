"""Measure every calibrator of one data set and model."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.core.names import RAW
from evenface.evaluation.group_fits import COLUMNS, compare_fits
from evenface.evaluation.study import evaluate
from evenface.steps import tables
from evenface.workflow.jobs.audit import Evaluate


class FoldLogits(Mapping[str, np.ndarray]):
    """For each calibrator an array of folds x pairs, read when it is asked for."""

    def __init__(self, files: list[Path]) -> None:
        self._files: dict[str, list[Path]] = {}
        for file in files:
            self._files.setdefault(file.parent.name, []).append(file)

    def __getitem__(self, name: str) -> np.ndarray:
        return np.stack([np.load(file) for file in self._files[name]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def held_out(self, name: str, folds: pd.Series) -> np.ndarray:
        """Return each pair's logit from the fit that did not see its fold."""
        return self[name][folds.to_numpy() - 1, np.arange(len(folds))]


def run(job: Evaluate) -> None:
    """Write the study's tables. Scores and raw thresholds go back to the user's own sign."""
    pairs, fitted, own = (
        pd.read_parquet(job.scores),
        FoldLogits(job.logits),
        FoldLogits(job.group_logits),
    )
    result = evaluate(
        pairs,
        fitted,
        job.target_fmr,
        resamples=job.resamples,
        seed=job.seed,
        not_ranked=[name for name in fitted if CALIBRATORS[name].monotone_in_group],
    )
    sign = 1 if job.higher_is_same else -1
    table = result.metrics
    table.loc[
        table["metric"].str.startswith("threshold@") & (table["calibrator"] == RAW), "value"
    ] *= sign
    tables.write(table, job.metrics)

    held = {name: fitted.held_out(name, pairs["fold"]) for name in fitted}
    tables.write(_predictions(pairs.assign(score=sign * pairs["score"]), held), job.predictions)
    compared = [
        compare_fits(pairs, held[name], own.held_out(name, pairs["fold"])).assign(calibrator=name)
        for name in own
    ]
    both = pd.concat(compared) if compared else pd.DataFrame()
    tables.write(both.reindex(columns=["calibrator", *COLUMNS]), job.group_fits)


def _predictions(pairs: pd.DataFrame, held: Mapping[str, np.ndarray]) -> pd.DataFrame:
    table = pairs[["pair", "fold", "group", "same", "score"]]
    table = table.iloc[np.tile(np.arange(len(pairs)), len(held))]
    table.insert(1, "calibrator", pd.Series(list(held), dtype="str").repeat(len(pairs)).array)
    logits = np.concatenate([[], *held.values()])
    return table.assign(logit=logits, probability=expit(logits))
