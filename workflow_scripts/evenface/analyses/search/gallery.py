"""A study as a one-to-many search: a gallery entry for each person, and probes that search it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from evenface.calibrators.candidates import entries_of
from evenface.calibrators.contract import Calibrator
from evenface.data.folds import seed_for
from evenface.data.roles import ENROLMENT, PROBE
from evenface.stats.breakdowns import by_value
from evenface.stats.people import People
from evenface.stats.sources import Block, Floor
from evenface.study.every_pair import CALIBRATOR_BUDGET
from evenface.study.listed_pairs import held_out_logits
from evenface.study.study import Study
from evenface.util.groups import ALL

NOBODY = -1
SCORES_AT_ONCE = 1 << 22
KEPT, KEPT_SHARE = 16_000_000, 0.2
"""The most scores that are kept from one pass for the next: in all, and as a share."""
_TIE = 1e-12
"""Equal embeddings get scores this close, wherever they stand in a matrix product."""


class Gallery:
    """Who is enrolled, and which photos search for them.

    Args:
        faces: `path`, `identity`, `group` and `fold` of each embedded photo, and any `role`.
        vectors, norms, conditions: of its rows. An entry has its photos' mean conditions.

    Attributes:
        entries: for each enrolled person, the first of their enrolment photos.
        probes: the photos that search. `mate` is the position of their own entry, or `NOBODY`.
            In both tables, `face` is the row in `faces`, and `column` the person's in a tally.
    """

    def __init__(
        self,
        faces: pd.DataFrame,
        vectors: np.ndarray,
        norms: np.ndarray,
        conditions: pd.DataFrame | None = None,
    ) -> None:
        self.vectors, self.norms, people = vectors, norms, People(faces["identity"])
        self.columns = people.columns
        faces = faces.assign(face=np.arange(len(faces)), column=people.column).sort_values("path")
        enrols, probes = _enrolments_and_probes(faces)
        enrolments = faces[enrols]
        self.entries = enrolments.drop_duplicates("identity").reset_index(drop=True)
        entry_of = pd.Index(self.entries["identity"]).get_indexer
        self.entry_vectors, self.entry_norms = entries_of(
            vectors, norms, enrolments["face"].to_numpy(), entry_of(enrolments["identity"])
        )
        self.conditions = self.entry_conditions = conditions
        if conditions is not None:
            of_entries = conditions.iloc[enrolments["face"]].groupby(
                entry_of(enrolments["identity"])
            )
            self.entry_conditions = of_entries.mean()
        self.probes = faces[probes].assign(mate=entry_of(faces["identity"][probes]))

    @classmethod
    def of(cls, study: Study) -> Self:
        """Return a study's gallery. Its photos all search, even if it brings a list of pairs."""
        assert study.embeddings is not None
        faces = study.embedded
        if not study.generated:
            # Only a person whose pairs all lie in one fold is new to the fit without that fold.
            sides = study.listed.melt("fold", ["identity_a", "identity_b"]).groupby("value")["fold"]
            fold = sides.first().where(sides.nunique() == 1)
            faces = faces.assign(fold=faces["identity"].map(fold).fillna(0).astype(int))
        conditions = study.photo_conditions
        if conditions is not None:
            conditions = conditions.set_index("path").reindex(faces["path"])
        return cls(faces, study.embeddings.vectors, study.embeddings.norms, conditions)


def _enrolments_and_probes(photos: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return a mask for each. Without roles, a person's first photo in the table is enrolled."""
    if "role" in photos:
        return photos["role"] == ENROLMENT, photos["role"] == PROBE
    again = photos["identity"].duplicated()
    return ~again, again


def accounts(gallery: Gallery, photos: pd.DataFrame) -> pd.DataFrame:
    """Count, for everyone and by group, what became of the people and of all the `photos`.

    A mated search is lost if its probe has no usable face, or none of its person's enrolment
    photos has one.
    """
    entries, probes = gallery.entries, gallery.probes
    # Without roles, the first usable photo is enrolled, as it would be after a second attempt.
    photos = photos.assign(failed=photos["status"] != "ok").sort_values(["failed", "path"])
    enrols, searches = _enrolments_and_probes(photos)
    meant = photos[searches & photos["identity"].isin(photos["identity"][enrols])]
    mated = probes[probes["mate"] != NOBODY]
    counted = {
        "entries": entries,
        "distractors": entries[~entries["identity"].isin(probes["identity"])],
        "probes": probes,
        "probes_without_entry": probes[probes["mate"] == NOBODY],
        "lost_mated_searches": meant[~meant["path"].isin(mated["path"])],
    }
    names = by_value(photos["group"]).names
    table = pd.DataFrame(
        {
            name: [len(own), *own["group"].value_counts().reindex(names, fill_value=0)]
            for name, own in counted.items()
        },
        index=pd.Index([ALL, *names], name="group"),
    )
    return table[table.any(axis=1)]


class Scores(NamedTuple):
    """The highest scores of some probes against the entries of other people.

    The probes are of one group. Either none has a mate, or all have one among a group's entries.
    """

    group: str
    column: np.ndarray
    """Of each probe's person."""
    entries: pd.DataFrame
    floor: float
    probe: np.ndarray
    entry: np.ndarray
    score: np.ndarray
    """Every score above `floor`, probe by probe and falling. `entry` is a position in `entries`."""
    mate: np.ndarray | None
    """The position of each probe's mate in `entries`."""
    mate_score: np.ndarray | None
    rivals: np.ndarray
    """Two rows: the probe and the entry of each score that is at least as high as the mate's."""

    @property
    def strangers(self) -> int:
        """The number of other people that each probe is compared with."""
        return len(self.entries) - (self.mate is not None)


class Searches:
    """Every probe against the whole gallery or, with a calibrator, against its own fold's entries.

    Args:
        fits: the calibrator fitted without each fold, or none for the raw score.
        budget: past this many comparisons, a random sample of the probes searches.

    Attributes:
        largest: the largest gallery that every probe can search without meeting its own person.
    """

    def __init__(
        self,
        gallery: Gallery,
        fits: Sequence[Calibrator] = (),
        budget: float = math.inf,
        seed: int = 0,
    ) -> None:
        self.gallery, self._fits = gallery, fits
        entries, probes = gallery.entries, gallery.probes
        if fits:
            entries, probes = entries[entries["fold"] > 0], probes[probes["fold"] > 0]
        else:
            entries, probes = entries.assign(fold=1), probes.assign(fold=1)
        self.pools = {fold: entries[entries["fold"] == fold] for fold in probes["fold"].unique()}
        sizes = {fold: len(pool) for fold, pool in self.pools.items()}
        self.largest = max(min(sizes.values(), default=0) - 1, 0)
        if (comparisons := probes["fold"].map(sizes).sum()) > budget:
            rng = np.random.default_rng(seed_for(seed, "searches"))
            probes = probes.sample(frac=budget / comparisons, random_state=rng)
        self.probes, self._share = probes, min(KEPT / max(min(comparisons, budget), 1), KEPT_SHARE)
        self._kept: dict[int, Scores] = {}

    @classmethod
    def of(cls, study: Study, fits: Sequence[Calibrator] = ()) -> Self:
        """Return a study's searches, within the budget that a calibrator's pairs have."""
        limited = fits and study.counting.evaluation_impostors != "exhaustive"
        budget = CALIBRATOR_BUDGET if limited else math.inf
        return cls(Gallery.of(study), fits, budget, study.counting.seed)

    def above(self, floor: Floor) -> Iterator[Scores]:
        """Yield every probe's scores down to `floor`, and often further.

        The highest are kept, so a later pass seldom has to compare anything again.
        """
        for number, (fold, probes) in enumerate(self._batches):
            block = self._kept.get(number)
            if block is None or block.floor > floor():
                block = self._scored(fold, probes, floor())
                room = 2 * self._share * len(probes) * len(block.entries)
                if len(block.score) + block.rivals.shape[1] <= room:
                    self._kept[number] = block
            yield block

    @cached_property
    def _batches(self) -> list[tuple[int, pd.DataFrame]]:
        mate_group = np.r_[pd.factorize(self.gallery.entries["group"])[0], NOBODY]
        batches = []
        for _, alike in self.probes.groupby(["fold", "group", mate_group[self.probes["mate"]]]):
            fold = alike["fold"].iloc[0]
            height = np.clip(SCORES_AT_ONCE // len(self.pools[fold]), 32, np.iinfo(np.int16).max)
            batches += [(fold, alike[top : top + height]) for top in range(0, len(alike), height)]
        return batches

    @cached_property
    def _enrolled(self) -> dict[int, np.ndarray]:
        vectors = self.gallery.entry_vectors
        return {fold: vectors[pool.index].astype(float) for fold, pool in self.pools.items()}

    def _scored(self, fold: int, probes: pd.DataFrame, floor: float) -> Scores:
        entries, first = self.pools[fold], probes.iloc[0]
        scores = self.gallery.vectors[probes["face"]].astype(float) @ self._enrolled[fold].T
        if self._fits:
            scores = self._logits(fold, entries, probes, scores)
        mate, own, rivals = None, None, np.empty((2, 0), np.int32)
        if first["mate"] != NOBODY:
            rows, mate = np.arange(len(probes)), entries.index.get_indexer(probes["mate"])
            own, scores[rows, mate] = scores[rows, mate], -np.inf
            rivals = np.array(_where(scores >= own[:, None] - _TIE))
        floor = min(floor, np.quantile(scores.ravel()[::37], 1 - self._share, method="lower"))
        probe, entry = _where(scores > floor)
        high = scores[probe, entry]
        order = np.argsort(-high)
        order = order[np.argsort(probe[order].astype(np.int16), kind="stable")]
        found = floor, probe[order], entry[order], high[order]
        return Scores(
            first["group"], probes["column"].to_numpy(), entries, *found, mate, own, rivals
        )

    def _logits(
        self, fold: int, entries: pd.DataFrame, probes: pd.DataFrame, scores: np.ndarray
    ) -> np.ndarray:
        """An entry is side `a` of a pair, as an enrolment photo is."""
        gallery, (probe, entry) = self.gallery, np.indices(scores.shape).reshape(2, -1)
        conditions = None
        if gallery.conditions is not None and gallery.entry_conditions is not None:
            of_entries = gallery.entry_conditions.iloc[entries.index]
            conditions = pd.concat([of_entries, gallery.conditions.iloc[probes["face"]]])
        rescore = held_out_logits(
            self._fits,
            pd.concat([entries, probes], ignore_index=True),
            np.r_[gallery.entry_vectors[entries.index], gallery.vectors[probes["face"]]],
            np.r_[gallery.entry_norms[entries.index], gallery.norms[probes["face"]]],
            conditions,
        )
        assert rescore is not None
        pairs = Block(entry, len(entries) + probe, scores.ravel())
        return rescore(fold, pairs).score.reshape(scores.shape)


def _where(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.nonzero`, which is several times slower on two axes."""
    return np.divmod(np.flatnonzero(mask).astype(np.int32), mask.shape[1])
