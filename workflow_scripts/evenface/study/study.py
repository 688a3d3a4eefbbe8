"""One data set under one model, in memory: what every analysis is given."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenface.calibrators.contract import Calibrator
from evenface.data.breakdown_settings import BEARD_AREA, NORM, BreakdownSettings
from evenface.data.roles import ENROLMENT, NEITHER, PROBE
from evenface.stats.breakdowns import GROUP, Breakdown, by_value
from evenface.stats.counting import Counts, DecisionThreshold, Watch, count, points_and_neighbours
from evenface.stats.direction import signed
from evenface.stats.people import People
from evenface.stats.population import PAIRS, group_shares
from evenface.stats.sources import PairSource
from evenface.study import attributes, every_pair
from evenface.study.impostor_sampling import HeldOutImpostors, pairs_wanted
from evenface.study.listed_pairs import (
    ListedPairs,
    held_out_logits,
    is_sample,
    people_of_sides,
    rows_of_sides,
    sides_of,
)
from evenface.study.settings import Counting
from evenface.util.groups import ALL, MIXED
from evenface.util.names import RAW

if TYPE_CHECKING:
    from evenface.faces.embeddings_file import Embeddings


@dataclass
class Study:
    """A method is `raw` or a calibrator's name. Higher scores always mean the same person."""

    listed: pd.DataFrame
    """The usable rows of `pairs.csv`, each with its `pair` (the row) and `score`. With embeddings,
    `a` and `b` are the rows of its two. The pairs of a `compare` have a `weight`."""
    higher_is_same: bool = True
    """False if the user's scores are distances, which were negated."""
    logits: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For each calibrator, folds x listed pairs. Row k - 1 is from the fit without fold k."""
    group_logits: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The same, from fits on each group alone."""
    fits: Mapping[str, Sequence[Calibrator]] = field(default_factory=dict)
    """Each calibrator's fit without each fold."""
    counting: Counting = field(default_factory=Counting)
    photos: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`path`, `identity`, `group` and `status` of every photo; `fold` if pairs are generated,
    and `role` if the study has roles."""
    accounts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`pair_counts.csv`."""
    embeddings: "Embeddings | None" = None
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The user's columns that the config names, as text. A row is one of `photos` or, without any,
    a side of a row of `pairs.csv`: all first sides, and then all second ones."""
    breakdown_settings: BreakdownSettings = field(default_factory=BreakdownSettings)
    beard_areas: pd.DataFrame | None = None
    """`beard_areas.csv`, if the config names `beard_area` as a column."""
    audit: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The raw score's `operating_points` and `gaps`, for an analysis that builds on them."""
    photo_conditions: pd.DataFrame | None = None
    """`conditions.csv`, if the study began with photos."""
    all_listed: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`pairs.csv`, with the pairs that could not be scored too."""

    @property
    def generated(self) -> bool:
        """Whether the pairs were made from the photos, so that any others may be counted too."""
        return "fold" in self.photos

    @cached_property
    def embedded(self) -> pd.DataFrame:
        """The photo of each embedding, with its `row` in `photos`."""
        assert self.embeddings is not None
        rows = pd.Index(self.photos["path"]).get_indexer(self.embeddings.paths)
        return self.photos.iloc[rows].reset_index(drop=True).assign(row=rows)

    @cached_property
    def faces(self) -> pd.DataFrame:
        """What counted pairs point into: the embedded photos, or each side of a given list.

        It has a column `role` if, and only if, the study has roles.
        """
        if self.generated:
            return self.embedded
        sides = sides_of(self.listed)[0]
        if self.counting.roles:
            sides["role"] = np.repeat([ENROLMENT, PROBE], len(self.listed))
        return sides

    @cached_property
    def conditions(self) -> pd.DataFrame | None:
        """The row of `photo_conditions` for each of `faces`. What is unknown is NaN."""
        if self.photo_conditions is None:
            return None
        return self.faces[["path"]].merge(self.photo_conditions, "left", on="path")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The listed pairs, with `a` and `b` as rows of `faces`."""
        return self.listed if self.generated else sides_of(self.listed)[1]

    @cached_property
    def people(self) -> People:
        """The person in each of `faces`."""
        return People(self.faces["identity"]) if self.generated else people_of_sides(self.faces)

    @cached_property
    def across_groups(self) -> bool:
        """Whether any impostor pairs show people of two groups."""
        return bool((self.listed.loc[self.listed["same"] == 0, "group"] == MIXED).any())

    @cached_property
    def by_group(self) -> Breakdown:
        """Has a cell for every group, even one whose photos all failed."""
        named = {*self.accounts.get("group", ()), *self.photos.get("group", ())}
        return by_value(self.faces["group"], named - {ALL})

    @property
    def attributes(self) -> list[str]:
        """The names of the entries of `report_by`."""
        return list(self.breakdown_settings.report_by)

    def by_attribute(self, name: str) -> Breakdown:
        """Return the breakdown by one entry of `report_by`."""
        return self.breakdown(name, self.rows, self.probes)

    def breakdown(self, name: str, rows: np.ndarray, probes: np.ndarray | None) -> Breakdown:
        """Return the same for other faces, which are at these rows of `columns`."""
        settings = self.breakdown_settings
        columns = {column: self.column(column) for column in settings.report_by[name]}
        return attributes.breakdown(name, columns, self.labels, settings, rows, probes)

    def labels(self, name: str) -> pd.Categorical:
        """Return a `column` as the results name its values."""
        if name not in self._labels:
            self._labels[name] = attributes.labels(self.column(name), name, self.breakdown_settings)
        return self._labels[name]

    @cached_property
    def _labels(self) -> dict[str, pd.Categorical]:
        return {}

    def column(self, name: str) -> pd.Series:
        """Return a column of the user's, as text, or else what was measured under that name.

        Its rows are those of `columns`, and `rows` picks those of `faces` from them.
        """
        if name in self.columns:
            return self.columns[name]
        if name == NORM:
            assert self.embeddings is not None
            table = pd.DataFrame({"path": self.embeddings.paths, NORM: self.embeddings.norms})
        else:
            table = self.beard_areas if name == BEARD_AREA else self.photo_conditions
        return self.photos[["path"]].merge(table, "left", on="path")[name]

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of `columns` for each of `faces`."""
        listed = self.listed
        if self.embeddings is None and len(self.photos):
            return rows_of_sides(listed, self.photos)
        if self.embeddings is None:
            return np.r_[listed["pair"], listed["pair"] + len(self.columns) // 2]
        rows = self.embedded["row"].to_numpy()
        return rows if self.generated else rows[np.r_[listed["a"], listed["b"]]]

    @cached_property
    def probes(self) -> np.ndarray | None:
        """Which of `faces` are probes, as a given list's second sides are. None without order."""
        if not self.generated:
            return np.arange(len(self.faces)) >= len(self.listed)
        return (self.faces["role"] == PROBE).to_numpy() if "role" in self.faces else None

    def held_out(self, logits: np.ndarray) -> np.ndarray:
        """Return, of folds x listed pairs, each pair's value from the fit without its own fold."""
        return logits[self.listed["fold"].to_numpy() - 1, np.arange(len(self.listed))]

    def source(self, method: str) -> PairSource:
        """Return the pairs that a method is judged on, as `evaluation_impostors` says."""
        if method == RAW:
            return self.source_of(self.listed["score"].to_numpy(), ())
        return self.source_of(self.held_out(self.logits[method]), self.fits.get(method, ()))

    def source_of(
        self, listed_scores: np.ndarray, fits: Sequence[Calibrator], as_calibrator: bool = False
    ) -> PairSource:
        """Return `source` for these scores of the list, and a fit to score each fold's others.

        With `as_calibrator` and no fits, the raw score gets the pairs that a calibrator would.
        """
        listed, faces, asked = self.pairs.assign(score=listed_scores), self.faces, self.counting
        if self.embeddings is None or not self.generated:
            return ListedPairs(listed, faces=faces)
        vectors, norms = self.embeddings.vectors, self.embeddings.norms
        wanted = pairs_wanted(asked.evaluation_impostors, min(asked.target_fmr))
        if not asked.every_pair:
            balanced = listed.loc[listed["same"] == 0, "group"].value_counts().to_dict()
            further = HeldOutImpostors(faces, vectors, balanced, wanted, asked.seed)
            return ListedPairs(listed, further, fits, faces, vectors, norms, self.conditions)
        rescore = held_out_logits(fits, faces, vectors, norms, self.conditions)
        across = self.across_groups
        if as_calibrator:
            rescore = rescore or (lambda fold, block: block)
        if math.isinf(wanted):
            return every_pair.EveryPair(faces, vectors, across, rescore)
        budget = every_pair.CALIBRATOR_BUDGET if rescore else every_pair.RAW_BUDGET
        return every_pair.EveryPair(
            faces, vectors, across, rescore, budget, int(wanted), asked.seed
        )

    def shares(self, source: PairSource) -> dict[str, float] | None:
        """Return each group's weight in everyone's FMR, as `population` says."""
        if self.counting.population == PAIRS:
            return None
        # A sample may miss people, the more so the larger their group is.
        faces = self.photos if is_sample(self.listed) and len(self.photos) else self.faces
        faces = faces[faces["role"] != NEITHER] if "role" in faces else faces
        people = faces[["identity", "group"]].drop_duplicates()
        labels = zip(people["identity"].tolist(), people["group"].tolist(), strict=True)
        paired = [group for group, pairs in source.counted.items() if pairs]
        return group_shares(self.counting.population, list(labels), paired)

    def audited_point(self, row: pd.Series) -> DecisionThreshold:
        """Return the operating point of a row of a table of `audit`."""
        inclusive = math.isnan(row["target_fmr"]) and "=" in self.counting.match_rule
        return DecisionThreshold(
            signed(row["threshold"], self.higher_is_same), row["target_fmr"], inclusive
        )

    def in_use(self, thresholds: Sequence[float], match_rule: str) -> list[DecisionThreshold]:
        """Return the raw score's points for the config's keys of these names."""
        inclusive = "=" in match_rule
        return [
            DecisionThreshold(signed(threshold, self.higher_is_same), inclusive=inclusive)
            for threshold in thresholds
        ]

    def counter(self, method: str) -> "ErrorCounter":
        """Return what counts a method's errors. The raw score's is kept for the next analysis."""
        return self._raw_counter if method == RAW else ErrorCounter(self, method)

    @cached_property
    def _raw_counter(self) -> "ErrorCounter":
        return ErrorCounter(self, RAW)


class ErrorCounter:
    """One method's `source` of pairs, and its `points`: the user's thresholds, then the targets."""

    def __init__(self, study: Study, method: str, source: PairSource | None = None) -> None:
        self._people, self._by_group, asked = study.people, study.by_group, study.counting
        self.source = source or study.source(method)
        self._shares = study.shares(self.source)
        targets, self._neighbours = points_and_neighbours(
            self.source, asked.target_fmr, self._shares
        )
        in_use = study.in_use(asked.thresholds, asked.match_rule) if method == RAW else []
        self.points = in_use + targets

    def count(
        self, breakdowns: Mapping[str, Breakdown] | None = None, watch: Watch | None = None
    ) -> Counts:
        """Return the rate table by `group` and by any further breakdowns."""
        wanted = {GROUP: self._by_group, **(breakdowns or {})}
        return count(
            self.source, self.points, wanted, self._people, watch, self._shares, self._neighbours
        )
