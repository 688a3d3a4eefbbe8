"""From a data set to the scores that a user's `compare` gives a sample of its pairs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenface.callers.answers import PhotoFile, opened
from evenface.callers.calling import answers_to
from evenface.callers.pair_choice import choose_pairs
from evenface.callers.settings import CalledModel, Caller
from evenface.data.doubts.scores import check_scores
from evenface.data.doubts.selection import DECISIONS, check_refusals
from evenface.data.pair_lists import check_folds
from evenface.data.records import Dataset, Pairs
from evenface.data.settings import DatasetSettings


class CalledScores(NamedTuple):
    """A list whose scores are NaN where a comparison failed, and the pairs that each stands for."""

    pairs: Pairs
    weight: np.ndarray
    photos: list[PhotoFile]
    notes: list[str]


def called_scores(
    dataset: Dataset,
    settings: DatasetSettings,
    model: CalledModel,
    seed: int,
    caller: Caller,
) -> CalledScores:
    """Ask for the scores that the store lacks. A doubt about them stops the run, and loses none."""
    files = [photo.file for photo in dataset.photos]
    photos, answers = opened(model, files, caller.store, caller.keeps_unlisted)
    chosen = choose_pairs(dataset, photos, settings, model, seed)
    scores = np.array(answers_to(chosen.calls, model, answers, caller.function), float)
    scores[np.isin(scores, settings.failed_scores)] = np.nan
    pairs, source = replace(chosen.pairs, score=scores), f"the answers of '{model.name}'"
    check_refusals(source, pairs, settings.confirm)
    check_folds(pairs, f"The list of {source}", scored=True)
    # No label can be the system's own decision, since the pairs were labelled before it was asked.
    notes = check_scores(
        source, pairs, replace(settings, confirm=[*settings.confirm, DECISIONS.name])
    )
    return CalledScores(pairs, chosen.weight, photos, notes)
