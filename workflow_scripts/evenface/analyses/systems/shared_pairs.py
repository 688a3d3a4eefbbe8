"""Two systems on the pairs that both scored, with an account of those that only one did.

The baseline's list, or its table of photos, says what is to be compared. What the other system
lacks of it counts as that system's failure. What it has beyond it is counted, and not compared.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenface.analyses.systems import MATCHING
from evenface.calibrators.features import cosines
from evenface.data.matching import ABSENT, Match, match_pairs, match_photos
from evenface.data.records import Pairs
from evenface.faces.embeddings_file import Embeddings
from evenface.stats.sources import Block
from evenface.study import pair_list
from evenface.study.listed_pairs import ListedPairs, rows_of_sides
from evenface.study.study import ErrorCounter, Study
from evenface.util.groups import ALL
from evenface.util.names import RAW

OUTCOMES = ["both", "model_failed", "model_lacks", "baseline_failed", "neither", "baseline_lacks"]
MATCHING_COLUMNS = MATCHING.without("model", "baseline")
FAILED = -np.inf
"""The score of a comparison that failed. It matches at no threshold."""


class Side(NamedTuple):
    """One of two systems. The pairs of both point into the `faces` of either's `study`."""

    study: Study
    counter: ErrorCounter
    """Counts the pairs that both scored."""
    listed: pd.DataFrame
    """Those of them that are in the baseline's `pairs.csv`."""
    rest: Block | None = None
    """The baseline's other genuine pairs, if the two differ in which of them they scored."""
    rest_of_impostors: Block | None = None
    """Its other impostor pairs, if it failed on some that the other system scored."""


def as_they_are(study: Study) -> Side:
    """Return a model's side. Models share their photos, and so their pairs."""
    return Side(study, study.counter(RAW), study.listed)


def shared(baseline: Study, other: Study) -> tuple[Side, Side, pd.DataFrame]:
    """Return both sides, and the rows of `matching.csv`."""
    # A group that only the other system has gets rows too, which say that it was not compared.
    baseline = replace(baseline, accounts=pd.concat([baseline.accounts, other.accounts]))
    return (_of_photos if baseline.generated else _of_lists)(baseline, other)


def _of_lists(baseline: Study, other: Study) -> tuple[Side, Side, pd.DataFrame]:
    first, second = (
        system.all_listed.assign(score=system.listed.set_index("pair")["score"])
        for system in (baseline, other)
    )
    match = match_pairs(Pairs.of_columns(first), Pairs.of_columns(second))
    theirs = second.reindex(match.rows).set_index(first.index)
    scored = first["score"].notna().to_numpy(), theirs["score"].notna().to_numpy()
    for table in first, second:
        table["kind"] = np.where(table["same"], "genuine", "impostor")
    account = _account(first, second, match, *scored)

    people = ["identity_a", "identity_b"]
    if (first[people] == "").all(axis=None):
        first = first.assign(**theirs[people].fillna(""))
    both, genuine = scored[0] & scored[1], first["same"].to_numpy(dtype=bool)
    differ = (genuine & (scored[0] != scored[1])).any()
    newly_scored = (~genuine & ~scored[0] & scored[1]).any()
    kept = both | genuine & differ | ~genuine & newly_scored
    columns = baseline.columns
    if len(columns):
        columns = columns.iloc[rows_of_sides(first, baseline.photos)].reset_index(drop=True)
    sides = []
    for system, scores in (baseline, first["score"]), (other, theirs["score"]):
        table = first.assign(score=scores.fillna(FAILED))[kept].rename_axis("pair").reset_index()
        study = Study(
            table,
            system.higher_is_same,
            counting=system.counting,
            accounts=baseline.accounts,
            columns=columns,
            breakdown_settings=baseline.breakdown_settings,
        )
        source = ListedPairs(study.pairs[both[kept]], faces=study.faces)
        rests = (
            Block(*(study.pairs.loc[rest, name].to_numpy() for name in Block._fields))
            if rest.any()
            else None
            for rest in ((~both & genuine)[kept], (~both & ~genuine)[kept])
        )
        sides.append(Side(study, ErrorCounter(study, RAW, source), table[both[kept]], *rests))
    return sides[0], sides[1], account


def _of_photos(baseline: Study, other: Study) -> tuple[Side, Side, pd.DataFrame]:
    first, second = baseline.photos, other.photos
    match = match_photos(first.to_dict("list"), second.to_dict("list"))
    paths = first["path"].to_numpy(), second["path"].reindex(match.rows).to_numpy()
    ours, theirs = map(_embedding_rows, (baseline, other), paths)
    both = (ours != ABSENT) & (theirs != ABSENT)
    photos = first.assign(kind="photo"), second.assign(kind="photo")
    account = _account(*photos, match, ours != ABSENT, theirs != ABSENT)

    def of_rows(system: Study, rows: np.ndarray, system_rows: np.ndarray) -> Study:
        """Return the baseline's study of some of its photos, with a system's vectors for them."""
        assert system.embeddings is not None
        paths, listed = first["path"].iloc[rows].tolist(), baseline.all_listed
        vectors = Embeddings(
            paths, system.embeddings.vectors[system_rows], system.embeddings.norms[system_rows], {}
        )
        usable = listed["path_a"].isin(paths) & listed["path_b"].isin(paths)
        listed = pair_list.scored(listed.assign(usable=usable.astype(int)), vectors, True)
        return replace(baseline, listed=listed, embeddings=vectors, counting=system.counting)

    # The shared photos come first, so that a pair has the same two rows with or without the rest.
    order, size = np.argsort(~both, kind="stable"), both.sum()
    common = order[:size]
    studies = of_rows(baseline, common, ours[common]), of_rows(other, common, theirs[common])
    whole, rest = studies[0], Block.joined([])
    if ((ours == ABSENT) != (theirs == ABSENT)).any():
        whole = of_rows(baseline, order, ours[order])  # for its pairs, and not for their scores
        blocks = whole.source(RAW).genuine_blocks()
        rest = Block.joined(block.where(np.maximum(block.a, block.b) >= size) for block in blocks)
    sides = []
    for system, of_system, rows in zip((baseline, other), studies, (ours, theirs), strict=True):
        assert system.embeddings is not None
        a, b = rows[order][rest.a], rows[order][rest.b]
        scores = cosines(system.embeddings.vectors, a, b)
        lost = rest._replace(score=np.where((a == ABSENT) | (b == ABSENT), FAILED, scores))
        study = replace(whole, counting=system.counting, higher_is_same=system.higher_is_same)
        counter = ErrorCounter(study, RAW, of_system.source(RAW))
        sides.append(Side(study, counter, of_system.listed, lost if len(a) else None))
    return sides[0], sides[1], account


def _embedding_rows(system: Study, paths: np.ndarray) -> np.ndarray:
    """Return the row of each photo's vector, or `ABSENT` if the system lacks it or failed on it."""
    assert system.embeddings is not None
    return pd.Index(system.embeddings.paths).get_indexer(paths)


def _account(
    first: pd.DataFrame, second: pd.DataFrame, match: Match, ours: np.ndarray, theirs: np.ndarray
) -> pd.DataFrame:
    """Count each `group` and `kind` by outcome. `ours` and `theirs` say who scored a first row."""
    outcome = np.select(
        [ours & theirs, ours & (match.rows != ABSENT), ours, theirs], OUTCOMES[:4], "neither"
    )
    first, second = first[["group", "kind"]], second[["group", "kind"]]
    beyond = second[~np.isin(np.arange(len(second)), match.rows)]
    rows = pd.concat([first.assign(outcome=outcome), beyond.assign(outcome="baseline_lacks")])
    counts = rows.groupby(["group", "kind", "outcome"]).size().unstack(fill_value=0)
    counts = counts.reindex(columns=OUTCOMES, fill_value=0).rename_axis(columns=None)
    everyone = counts.groupby("kind").sum().reset_index().assign(group=ALL)
    return pd.concat([everyone, counts.reset_index()]).assign(matched_by=match.by)[MATCHING_COLUMNS]
