"""The people behind the raw score's errors, and the labels that are likely wrong.

One person may be under two names, or a photo under another's name. A person's template is the
direction of their photos' sum. Distances between templates are judged against those to the next
nearest, since a model packs some groups' faces closer than others'.

Two names must also have photos as alike, on average, as all but a tenth of the genuine pairs. A
photo must also be no more like its namesakes than the top tenth of the impostor pairs are. The rule
and `CLOSER` were chosen on LFW, with names split at random.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from evenface.analyses.label_errors import LABEL_ERRORS, ODD_PHOTO, TWO_NAMES, LabelErrorSettings
from evenface.analyses.label_errors.top_errors import TopErrors
from evenface.stats import rate_tables
from evenface.stats.breakdowns import GROUP, Breakdown
from evenface.stats.direction import for_user
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.names import RAW

NEIGHBOURS = 3
CLOSER = 1.6
"""Two names are flagged if they are this many times closer than each is to its next neighbours."""

FURTHER = 1.1
"""A photo is flagged if it is this many times further from its own name than from the nearest."""

BLOCK = 1024


def run(study: Study, settings: LabelErrorSettings) -> Tables:
    """Return the worst errors at the first point, the suspects, and the rates without them."""
    if study.embeddings:
        suspects = from_embeddings(study.embedded, study.embeddings.vectors, study.listed)
    else:
        suspects = from_scores(study.faces, study.pairs)
    counter = study.counter(RAW)
    top_errors = TopErrors(study.faces, study.by_group, counter.points[0])
    counts = counter.count({"cleaned": without(suspects, study.faces, study.by_group)}, top_errors)
    top_errors.rescore_in_float64(counter.source)
    rates = rate_tables.operating_points(counts, "cleaned", counter.source.available)
    tables = {
        "worst_errors": top_errors.pairs(),
        "error_identities": top_errors.people(),
        "label_errors": suspects,
        "without_label_errors": rate_tables.occupied(rates.assign(attribute=GROUP)),
    }
    return {name: for_user(table, study.higher_is_same) for name, table in tables.items()}


def from_embeddings(faces: pd.DataFrame, vectors: np.ndarray, listed: pd.DataFrame) -> pd.DataFrame:
    """Return the likely errors, strongest first in each kind. `listed` has `score` and `same`."""
    person, names = pd.factorize(faces["identity"], sort=True)
    if "" in names or len(names) < NEIGHBOURS + 2:
        return pd.DataFrame(columns=LABEL_ERRORS.names)
    sizes = np.bincount(person)
    sums = csr_array((np.ones(len(person), np.float32), (person, np.arange(len(person))))) @ vectors
    templates = _unit(sums)
    with_namesakes = _summed_cosines(vectors, sums, person)
    typical = pd.Series(with_namesakes).groupby(person).idxmax().to_numpy()
    impostor, genuine = (listed.loc[listed["same"] == same, "score"] for same in (0, 1))

    nearest, distances = _nearest(templates, templates, np.arange(len(names)))
    usual = distances[:, 1:].mean(axis=1)
    both = np.sort([np.arange(len(names)).repeat(nearest.shape[1]), nearest.ravel()], axis=0)
    (a, b), first = np.unique(both, axis=1, return_index=True)
    ratio = np.sqrt(usual[a] * usual[b]) / distances.ravel()[first]
    score = np.einsum("ij,ij->i", sums[a], sums[b], dtype=float) / (sizes[a] * sizes[b])
    flagged = (ratio > CLOSER) & (score > genuine.quantile(0.1))
    two_names = _rows(
        faces, TWO_NAMES, typical[a[flagged]], typical[b[flagged]], ratio[flagged], score[flagged]
    )

    score = (with_namesakes - 1) / np.maximum(sizes[person] - 1, 1)
    odd = np.flatnonzero((sizes[person] > 2) & (score < impostor.quantile(0.9)))
    from_namesakes = 1 - np.einsum(
        "ij,ij->i", vectors[odd], _unit(sums[person[odd]] - vectors[odd])
    )
    ratio = from_namesakes / _nearest(vectors[odd], templates, person[odd])[1].mean(axis=1)
    odd, ratio = odd[ratio > FURTHER], ratio[ratio > FURTHER]
    strangers = _rows(faces, ODD_PHOTO, odd, typical[person[odd]], ratio, score[odd])
    return pd.concat([two_names, strangers], ignore_index=True)


def from_scores(faces: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs of names whose listed pairs score, on average, above the median genuine."""
    person, names = pd.factorize(faces["identity"], sort=True)
    first, second = np.sort([person[listed[side]] for side in "ab"], axis=0)
    named = (listed["same"] == 0) & (names != "")[first]
    impostors = listed[["a", "b", "score"]].assign(first=first, second=second)[named]
    met = impostors.groupby(["first", "second"]).agg({"a": "first", "b": "first", "score": "mean"})
    met = met[met["score"] > listed.loc[listed["same"] == 1, "score"].median()]
    a, b, score = (met[column].to_numpy() for column in ("a", "b", "score"))
    return _rows(faces, TWO_NAMES, a, b, np.nan, score)


def without(suspects: pd.DataFrame, faces: pd.DataFrame, breakdown: Breakdown) -> Breakdown:
    """Return the breakdown by group, less the pairs that these errors would make wrong."""
    person, names = pd.factorize(faces["identity"])
    two_names = suspects[suspects["kind"] == TWO_NAMES]
    first, second = (names.get_indexer(two_names[f"identity_{side}"]) for side in "ab")
    keys = np.concatenate([first * len(names) + second, second * len(names) + first])
    has_two_names = np.isin(person, [first, second])
    odd = faces["path"].isin(suspects.loc[suspects["kind"] == ODD_PHOTO, "path_a"]).to_numpy()

    def cells(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        gone, maybe = odd[a] | odd[b], np.flatnonzero(has_two_names[a] & has_two_names[b])
        gone[maybe] |= np.isin(person[a[maybe]] * len(names) + person[b[maybe]], keys)
        return np.where(gone, -1, breakdown.cells(a, b))

    usual = np.arange(len(faces)) if breakdown.kinds is None else breakdown.kinds
    suspect = np.where(has_two_names, person + 1, 0)
    key = (2 * usual.astype(np.int64) + odd) * (len(names) + 1) + suspect
    kinds = pd.factorize(key, sort=True)[0]
    return Breakdown(breakdown.names, cells, kinds, of_groups=True)


def _summed_cosines(vectors: np.ndarray, sums: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return the sum of each photo's cosines with all of its person's photos, itself among them."""
    parts = [slice(start, start + BLOCK) for start in range(0, len(vectors), BLOCK)]
    return np.concatenate([np.einsum("ij,ij->i", vectors[at], sums[person[at]]) for at in parts])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _nearest(
    points: np.ndarray, templates: np.ndarray, excluded: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's nearest templates but the `excluded` one, and their distances."""
    nearest = np.empty((len(points), NEIGHBOURS + 1), int)
    distances = np.empty(nearest.shape)
    for start in range(0, len(points), BLOCK):
        at = slice(start, start + BLOCK)
        block = 1 - points[at] @ templates.T
        rows = np.arange(len(block))
        block[rows, excluded[at]] = np.inf
        for place in range(NEIGHBOURS + 1):  # for so few, far quicker than a partition
            closest = nearest[at, place] = block.argmin(axis=1)
            distances[at, place], block[rows, closest] = block[rows, closest], np.inf
    return nearest, np.maximum(distances, 1e-6)  # float32 cannot tell smaller ones from 0


def _rows(
    faces: pd.DataFrame,
    kind: str,
    a: np.ndarray,
    b: np.ndarray,
    evidence: np.ndarray | float,
    score: np.ndarray,
) -> pd.DataFrame:
    first, second = (faces.iloc[side].reset_index(drop=True) for side in (a, b))
    table = first.add_suffix("_a").join(second.add_suffix("_b"))
    across = (first["fold"] != second["fold"]).astype(int) if "fold" in faces else np.nan
    table = table.assign(kind=kind, evidence=evidence, score=score, across_folds=across)
    return table.sort_values(["evidence", "score"], ascending=False, kind="stable")[
        LABEL_ERRORS.names
    ]
