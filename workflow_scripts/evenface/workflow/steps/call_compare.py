"""Call a user's `compare` for a sample of the pairs."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenface.callers.scores import called_scores
from evenface.callers.settings import CalledModel, Caller
from evenface.data.records import Pairs
from evenface.data.settings import DatasetSettings
from evenface.study.pair_list import as_frame
from evenface.workflow.steps import tables
from evenface.workflow.steps.called import Calls

log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class CallCompare(Calls):
    """The inputs, outputs and params of its rule."""

    listed: Path
    scored: Path
    settings: dict[str, Any]
    """The fields of `DatasetSettings` that choose the pairs, and that judge the scores."""
    seed: int


def run(job: CallCompare) -> None:
    """Write the pairs with their scores and weights."""
    dataset, settings = job.dataset(), DatasetSettings(**job.settings)
    if len(listed := tables.read_csv(job.listed, ["score"], ["same", "fold"])):
        dataset.pairs = Pairs.of_columns(listed)
    model, caller = CalledModel(**job.model), Caller(store=job.store)
    called = called_scores(dataset, settings, model, job.seed, caller)
    for note in called.notes:
        log.warning("evenface: %s", note)
    tables.write(as_frame(called.pairs).assign(weight=called.weight), job.scored)
    job.write_statuses(dataset, called.photos, "ok")
