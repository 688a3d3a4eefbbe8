"""A called model and another of its data set, on pairs that are fair to both.

A matcher has scored only its sample, so the other is scored on that. Two matchers' samples nest, so
the smaller one serves. Models with embeddings have all pairs, and differ only in what they fail on.
"""

from dataclasses import replace

import pandas as pd

from evenface.study import pair_list
from evenface.study.settings import Counting
from evenface.study.study import Study
from evenface.util.names import RAW

PATHS = ["path_a", "path_b"]


def on_the_same_pairs(first: Study, second: Study) -> tuple[Study, Study]:
    """Return two studies that list the same pairs, or that both count every pair."""
    matchers = [study for study in (first, second) if study.embeddings is None]
    if not matchers:
        # A balanced list leaves out the photos that its own model failed on.
        first, second = (
            _counting(study, evaluation_impostors=Counting.evaluation_impostors)
            for study in (first, second)
        )
        return first, second
    smaller = min(matchers, key=lambda study: len(study.all_listed))
    shares = smaller.shares(smaller.source(RAW))
    first, second = (
        _counting(_on_list(study, smaller.all_listed), population=shares or Counting.population)
        for study in (first, second)
    )
    return first, second


def _counting(study: Study, **keys: object) -> Study:
    return replace(study, counting=replace(study.counting, **keys))  # type: ignore[arg-type]


def _on_list(study: Study, pairs: pd.DataFrame) -> Study:
    if study.embeddings is None:
        answers = study.listed.drop_duplicates(PATHS)[[*PATHS, "score"]]
        pairs = pairs.assign(score=pairs[PATHS].merge(answers, "left", on=PATHS)["score"].array)
        usable = pairs["score"].notna()
    else:
        usable = pairs[PATHS].isin(study.embeddings.paths).all(axis=1)
    pairs = pairs.assign(usable=usable.astype(int))
    listed = pair_list.scored(pairs, study.embeddings, higher_is_same=True)  # signed already
    photos = study.photos.drop(columns="fold", errors="ignore")
    return replace(study, listed=listed, all_listed=pairs, photos=photos)
