"""A table of scored pairs, checked and turned into arrays.

Throughout the package, an array "by group" has everyone first and then the groups in sorted
order. An array "by class" has `IMPOSTOR` first and then `GENUINE`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evenface.errors import InputError
from evenface.stats.breakdowns import GROUP, Breakdown
from evenface.stats.counting import Counts, DecisionThreshold, count, neighbouring
from evenface.stats.intervals import Estimate
from evenface.stats.people import numbered
from evenface.stats.rates import Weights, threshold_at_fmr
from evenface.stats.sources import Block
from evenface.stats.standing import is_compared
from evenface.stats.tally import Tally
from evenface.study.listed_pairs import ListedPairs, people_of_sides, sides_of
from evenface.util.groups import ALL

IMPOSTOR, GENUINE = 0, 1
COLUMNS = ("group", "same", "fold", "score", "identity_a", "identity_b", "group_a", "group_b")


class ScoredPairs:
    """The pairs of a study, and the people in them.

    Attributes:
        score, same, fold: one value a pair. Folds count from 0.
        weight: for a matcher's pairs, `balanced_weights`; else None.
        by_score: the pairs' positions, by rising `score`.
        groups: the names, `all` first.
        compared: by group, whether it enters gaps and worst-group figures.
        block: for each pair, 2 * its group's position among the groups + its class.
        counts: the number of pairs, by class and group.
        person_a, person_b: each side's person, as a number. A blank identity is someone who
            appears in that pair alone.
        strata: for each person, a number shared by the people who are resampled together.
        identities: by group, the number of named people; NaN where there are none.
        people: by class and group, the number of people behind the pairs.
        effective_people: the same, lowered where a few people give most pairs (Kish's formula).
    """

    def __init__(self, table: pd.DataFrame) -> None:
        _check(table)
        self.score = table["score"].to_numpy(dtype=np.float64)
        self.by_score = np.argsort(self.score)
        self.same = table["same"].to_numpy(dtype=bool)
        self.fold = table["fold"].to_numpy(dtype=np.int64) - 1
        self.folds = int(self.fold.max()) + 1

        group, names = pd.factorize(table["group"].astype(str), sort=True)
        self.groups: list[str] = [ALL, *names]
        self.compared = is_compared(self.groups)
        self.block = 2 * group + self.same
        self.counts = self.totals(np.ones(group.size))

        self._number_people(table)
        self.weight = balanced_weights(table)
        sides = table[["group", "same", "identity_a", "identity_b"]]
        if self.weight is not None:
            sides = table[[*sides, "group_a", "group_b"]].assign(weight=self.weight)
        faces, self._sides = sides_of(sides)
        self._weighted_faces = None if self.weight is None else faces
        self._people = people_of_sides(faces)
        self._by_group = Breakdown(self.groups[1:], lambda a, _: group[a])
        classes = [self._tally(np.zeros(group.size), self.same == same) for same in (0, 1)]
        self.people = np.array([tally.people() for tally in classes], dtype=float)
        self.effective_people = np.array([tally.rate(0).people for tally in classes])

    def weights(self, rows: np.ndarray | slice) -> Weights:
        """Return the weights of these pairs, if they have any."""
        return None if self.weight is None else self.weight[rows]

    def ranked(self, score: np.ndarray) -> list[np.ndarray]:
        """Return, by group, the positions of its pairs by rising score, to spare further sorts."""
        order = self.by_score
        if (np.diff(score[order]) < 0).any():
            order = np.argsort(score)
        group = (self.block // 2).astype(np.min_scalar_type(len(self.groups)))  # quick to sort
        by_group = order[np.argsort(group[order], kind="stable")]
        return [order, *np.split(by_group, self.counts.sum(axis=0)[1:-1].cumsum().astype(int))]

    def count(self, score: np.ndarray, targets: Sequence[float]) -> Counts:
        """Return the rate table of these scores, at the pooled threshold for each target."""
        impostor, weights = score[~self.same], self.weights(~self.same)
        points, neighbours = (
            [DecisionThreshold(threshold_at_fmr(impostor, fmr, weights), fmr) for fmr in fmrs]
            for fmrs in (targets, neighbouring(targets))
        )
        source = ListedPairs(self._sides.assign(score=score), faces=self._weighted_faces)
        return count(source, points, {GROUP: self._by_group}, self._people, neighbours=neighbours)

    def error_rate(self, errors: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> Estimate:
        """Return, by group, the share of the chosen pairs whose `errors` are 1."""
        return self._tally(errors, chosen).rate(0)

    def _tally(self, errors: np.ndarray, chosen: np.ndarray | slice) -> Tally:
        block = Block(self._sides["a"].to_numpy(), self._sides["b"].to_numpy(), errors).where(
            chosen
        )
        tally = Tally(self._by_group, self._people, 1)
        tally.add(block, [block.score == 1], self.weights(chosen))
        return tally

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of one value a pair, by class and group."""
        return by_class_and_group(np.bincount(self.block, values, 2 * (len(self.groups) - 1)))

    def _number_people(self, table: pd.DataFrame) -> None:
        def both_sides(column: str) -> pd.Series:
            sides = pd.concat([table[f"{column}_a"], table[f"{column}_b"]], ignore_index=True)
            return sides.astype("string")

        person, names = numbered(both_sides("identity"))
        group, group_names = pd.factorize(both_sides("group").fillna(""), sort=True)
        named = person >= 0
        # Someone listed under two groups is resampled once, with the group of most of their pairs.
        votes = np.zeros((len(names), len(group_names)), dtype=np.int64)
        np.add.at(votes, (person[named], group[named]), 1)

        sides = person.reshape(2, -1)
        seen = np.zeros((len(self.groups) - 1, len(names) + 1), bool)  # the last column is blank
        seen[self.block // 2, sides] = True
        identities = np.r_[seen[:, :-1].any(axis=0).sum(), seen[:, :-1].sum(axis=1)]
        self.identities = np.where(identities > 0, identities, np.nan)
        blank = sides < 0
        has_blank = blank.any(axis=0)
        self.person_a, self.person_b = np.where(blank, len(names) + has_blank.cumsum() - 1, sides)
        self.strata = np.concatenate(
            [votes.argmax(axis=1), len(group_names) + self.block[has_blank]]
        )


def balanced_weights(table: pd.DataFrame) -> Weights:
    """Return what turns a matcher's sample into a balanced list, whatever the budget was.

    Each pair weighs as much as those that it stands for, and a group's impostor pairs are then
    scaled to its genuine ones. A group that lacks a class is scaled as everyone would be. The
    lightest pair weighs 1.
    """
    if "weight" not in table:
        return None
    weight, same = table["weight"], table["same"] == 1
    genuine, impostor = weight.where(same, 0), weight.mask(same, 0)
    of_genuine, of_impostor = (
        part.groupby(table["group"]).transform("sum") for part in (genuine, impostor)
    )
    scale = (of_genuine / of_impostor).where(of_genuine > 0, genuine.sum() / impostor.sum())
    weight = weight.where(same, weight * scale)
    return (weight / weight.min()).to_numpy(dtype=float)


def by_class_and_group(block_totals: np.ndarray) -> np.ndarray:
    """Turn a first axis of blocks into an axis of classes and one of groups, everyone first."""
    groups = block_totals.reshape(-1, 2, *block_totals.shape[1:]).swapaxes(0, 1)
    return np.concatenate([groups.sum(axis=1, keepdims=True), groups], axis=1)


def _check(table: pd.DataFrame) -> None:
    if missing := [column for column in COLUMNS if column not in table]:
        raise InputError(f"The table of pairs lacks {', '.join(missing)}. Add these columns.")
    if table.empty:
        raise InputError("There are no scored pairs to evaluate. Check for failed photos.")
    score, fold = (
        pd.to_numeric(table[column], errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
        for column in ("score", "fold")
    )
    rules = {
        "score": (np.isfinite(score), "a finite number"),
        "same": (table["same"].isin([0, 1]), "0 or 1"),
        "fold": (np.isfinite(fold) & (fold >= 1) & (fold == fold.round()), "1, 2, 3 and so on"),
        "group": (table["group"].notna() & (table["group"] != ALL), f"a name other than '{ALL}'"),
    }
    for column, (valid, wanted) in rules.items():
        if not valid.all():
            wrong = table[column][~valid]
            raise InputError(
                f"'{column}' must be {wanted}, but is not in {len(wrong):,} of {len(table):,} "
                f"pairs (the first has '{wrong.iloc[0]}'). Correct those pairs."
            )
