"""The people behind the raw score's errors, and the labels that are likely wrong.

One person may be under two names, or a photo under another's name. A person's template is the
direction of their photos' sum. Distances between templates are judged against those to the next
nearest, since a model packs some groups' faces closer than others'.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from evenface.analyses import Analysis
from evenface.core import tables
from evenface.core.breakdowns import GROUP, Breakdown
from evenface.core.culprits import Culprits
from evenface.core.direction import for_user
from evenface.core.names import RAW
from evenface.core.results import Results, Tables
from evenface.core.study import Study
from evenface.report.exhibits import Section

ANALYSIS = Analysis(
    rule="label_errors",
    reads=("photos",),
    outputs=(
        "worst_errors.csv",
        "error_identities.csv",
        "label_errors.csv",
        "without_label_errors.csv",
    ),
    order=20,
)
TWO_NAMES, ODD_PHOTO = "one_person_two_names", "photo_of_someone_else"
COLUMNS = [
    *("kind", "evidence", "score", "identity_a", "identity_b", "path_a", "path_b"),
    *("group_a", "group_b", "across_folds"),
]
NEIGHBOURS = 3
CLOSER = 1.6
"""Two names are flagged if they are this many times closer than each is to its next neighbours."""

FURTHER = 1.1
"""A photo is flagged if it is this many times further from its own name than from the nearest."""

BLOCK = 1024


@dataclass
class Settings:
    """It needs no keys but those of the study's `counting`."""


def run(study: Study, settings: Settings) -> Tables:
    """Return the worst errors at the first point, the suspects, and the rates without them."""
    if study.embeddings:
        suspects = from_embeddings(study.embedded, study.embeddings.vectors, study.listed)
    else:
        suspects = from_scores(study.faces, study.pairs)
    counter = study.counter(RAW)
    culprits = Culprits(study.faces, study.by_group, counter.points[0])
    counts = counter.count({"cleaned": without(suspects, study.faces, study.by_group)}, culprits)
    culprits.sharpen(counter.source)
    rates = tables.operating_points(counts, "cleaned", counter.source.available)
    found = {
        "worst_errors": culprits.pairs(),
        "error_identities": culprits.people(),
        "label_errors": suspects,
        "without_label_errors": tables.occupied(rates.assign(attribute=GROUP)),
    }
    return {name: for_user(table, study.higher_is_same) for name, table in found.items()}


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the tables of suspects and of the worst errors."""
    from evenface.report.audit_sections import AuditSections

    return [AuditSections.of(results, figures).people()]


def from_embeddings(faces: pd.DataFrame, vectors: np.ndarray, listed: pd.DataFrame) -> pd.DataFrame:
    """Return the likely errors, strongest first in each kind. `listed` has `score` and `same`."""
    person, names = pd.factorize(faces["identity"], sort=True)
    if "" in names or len(names) < NEIGHBOURS + 2:
        return pd.DataFrame(columns=COLUMNS)
    sizes = np.bincount(person)
    sums = csr_array((np.ones(len(person), np.float32), (person, np.arange(len(person))))) @ vectors
    templates = _unit(sums)
    with_own = _summed_cosines(vectors, sums, person)
    typical = pd.Series(with_own).groupby(person).idxmax().to_numpy()
    impostor, genuine = (listed.loc[listed["same"] == same, "score"] for same in (0, 1))

    nearest, distances = _nearest(templates, templates, np.arange(len(names)))
    usual = distances[:, 1:].mean(axis=1)
    both = np.sort([np.arange(len(names)).repeat(nearest.shape[1]), nearest.ravel()], axis=0)
    (a, b), first = np.unique(both, axis=1, return_index=True)
    ratio = np.sqrt(usual[a] * usual[b]) / distances.ravel()[first]
    score = np.einsum("ij,ij->i", sums[a], sums[b], dtype=float) / (sizes[a] * sizes[b])
    found = (ratio > CLOSER) & (score > genuine.quantile(0.1))
    twins = _rows(
        faces, TWO_NAMES, typical[a[found]], typical[b[found]], ratio[found], score[found]
    )

    score = (with_own - 1) / np.maximum(sizes[person] - 1, 1)
    odd = np.flatnonzero((sizes[person] > 2) & (score < impostor.quantile(0.9)))
    own = 1 - np.einsum("ij,ij->i", vectors[odd], _unit(sums[person[odd]] - vectors[odd]))
    ratio = own / _nearest(vectors[odd], templates, person[odd])[1].mean(axis=1)
    odd, ratio = odd[ratio > FURTHER], ratio[ratio > FURTHER]
    strangers = _rows(faces, ODD_PHOTO, odd, typical[person[odd]], ratio, score[odd])
    return pd.concat([twins, strangers], ignore_index=True)


def from_scores(faces: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Return the pairs of names whose listed pairs score, on average, above the median genuine."""
    names = np.sort(
        [faces["identity"].to_numpy(dtype=object)[listed[side]] for side in "ab"], axis=0
    )
    impostors = listed.assign(first=names[0], second=names[1]).query("same == 0 and first != ''")
    met = impostors.groupby(["first", "second"]).agg({"a": "first", "b": "first", "score": "mean"})
    met = met[met["score"] > listed.loc[listed["same"] == 1, "score"].median()]
    a, b, score = (met[column].to_numpy() for column in ("a", "b", "score"))
    return _rows(faces, TWO_NAMES, a, b, np.nan, score)


def without(suspects: pd.DataFrame, faces: pd.DataFrame, breakdown: Breakdown) -> Breakdown:
    """Return the breakdown less the pairs that these errors would make wrong."""
    person, names = pd.factorize(faces["identity"])
    twins = suspects[suspects["kind"] == TWO_NAMES]
    first, second = (names.get_indexer(twins[f"identity_{side}"]) for side in "ab")
    keys = np.concatenate([first * len(names) + second, second * len(names) + first])
    has_twin = np.isin(person, [first, second])
    odd = faces["path"].isin(suspects.loc[suspects["kind"] == ODD_PHOTO, "path_a"]).to_numpy()

    def cells(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        gone, maybe = odd[a] | odd[b], np.flatnonzero(has_twin[a] & has_twin[b])
        gone[maybe] |= np.isin(person[a[maybe]] * len(names) + person[b[maybe]], keys)
        return np.where(gone, -1, breakdown.cells(a, b))

    usual = np.arange(len(faces)) if breakdown.kinds is None else breakdown.kinds
    kinds = np.unique([usual, odd, np.where(has_twin, person, -1)], axis=1, return_inverse=True)[1]
    return Breakdown(breakdown.names, cells, kinds)


def _summed_cosines(vectors: np.ndarray, sums: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return the sum of each photo's cosines with all of its person's photos, itself among them."""
    parts = [slice(start, start + BLOCK) for start in range(0, len(vectors), BLOCK)]
    return np.concatenate([np.einsum("ij,ij->i", vectors[at], sums[person[at]]) for at in parts])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def _nearest(
    points: np.ndarray, templates: np.ndarray, own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's nearest templates but its own, in order, and their cosine distances."""
    nearest = np.empty((len(points), NEIGHBOURS + 1), int)
    distances = np.empty(nearest.shape)
    for start in range(0, len(points), BLOCK):
        at = slice(start, start + BLOCK)
        block = 1 - points[at] @ templates.T
        block[np.arange(len(block)), own[at]] = np.inf
        nearest[at] = block.argpartition(range(NEIGHBOURS + 1))[:, : NEIGHBOURS + 1]
        distances[at] = np.take_along_axis(block, nearest[at], axis=1)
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
    return table.sort_values(["evidence", "score"], ascending=False, kind="stable")[COLUMNS]
