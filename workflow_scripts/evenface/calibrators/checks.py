"""The contract's tests, which every built-in calibrator passes, for authors to run on their own.

`check_calibrator(Mine)` runs them all. Each of `CHECKS` takes a `Candidate`, for use in pytest.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from evenface.calibrators import storage
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.custom import checked_class, guarded
from evenface.calibrators.simulated import cosines, people, unit
from evenface.stats.rates import auroc

PAIRS, SAME = people()
NEW, NEW_SAME = people(seed=1)


class Candidate:
    """A class with its settings, and its fit to the simulated people."""

    def __init__(self, kind: type[Calibrator], **settings: Any) -> None:
        self.kind, self.entry = checked_class(kind), kind.entry
        self.settings = self.entry.complete(kind.name, settings)

    def fit(self, pairs: Pairs = PAIRS, same: np.ndarray = SAME) -> Calibrator:
        """Return a new fit."""
        return self.kind(None, self.settings).fit(self.complete(pairs), same)

    def complete(self, pairs: Pairs) -> Pairs:
        """Add the norms that a study's embeddings come with."""
        if pairs.embeddings is None:
            return pairs
        return replace(pairs, norms=10 + pairs.embeddings[:, -1])

    def predict(self, fitted: Calibrator, pairs: Pairs = NEW) -> np.ndarray:
        """Return a fit's logits."""
        return fitted.logits(self.complete(pairs))

    @cached_property
    def fitted(self) -> Calibrator:
        """The fit that the checks share."""
        return self.fit()

    @cached_property
    def logits(self) -> np.ndarray:
        """Its logits for new people."""
        return self.predict(self.fitted)


CHECKS: list[Callable[[Candidate], None]] = []


def check_calibrator(kind: type[Calibrator], skip: tuple[str, ...] = (), **settings: Any) -> None:
    """Run every check but those named in `skip`, and raise an AssertionError with all that fail."""
    if unknown := set(skip) - {check.__name__ for check in CHECKS}:
        raise ValueError(f"There is no check called {', '.join(sorted(unknown))}.")
    declared = kind.entry.settings if checked_class(kind).entry.label else settings
    candidate, failed = Candidate(guarded(kind, kind.__name__, settings=declared), **settings), []
    _ = candidate.logits  # a class that cannot run at all says so once
    for check in (check for check in CHECKS if check.__name__ not in skip):
        try:
            check(candidate)
        except Exception as error:
            failed.append(f"{check.__name__}: {error}")
    if failed:
        raise AssertionError("\n".join([f"{kind.__name__} breaks the contract.", *failed]))


def _check(function: Callable[[Candidate], None]) -> Callable[[Candidate], None]:
    CHECKS.append(function)
    return function


def _expect(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _close(first: np.ndarray, second: Any, tolerance: float = 1e-9) -> bool:
    return np.allclose(first, second, rtol=1e-7, atol=tolerance)


def _with_embeddings(pairs: Pairs, embeddings: np.ndarray) -> Pairs:
    return replace(pairs, embeddings=embeddings, scores=cosines(embeddings, *pairs.faces()[1:]))


def only(pairs: Pairs, embeddings: bool, groups: bool, identities: bool) -> Pairs:
    """Return the pairs with nothing but their scores and what is asked for."""
    fields = []
    if embeddings:
        fields += ["embeddings", "a", "b"]
    if groups:
        fields += ["group_a", "group_b"]
    if identities:
        fields += ["identity_a", "identity_b"]
    return Pairs(pairs.scores, **{field: getattr(pairs, field) for field in fields})


@_check
def tells_new_people_apart(candidate: Candidate) -> None:
    area = auroc(candidate.logits, NEW_SAME)
    _expect(area > 0.8, f"Its AUROC is {area:.2f}. A higher logit must mean the same person.")


@_check
def gives_log_odds(candidate: Candidate) -> None:
    _expect(
        candidate.logits.min() < 0 < candidate.logits.max(),
        "Its logits all have one sign on balanced pairs. Return log odds, not probabilities.",
    )


@_check
def a_seed_repeats_its_fit(candidate: Candidate) -> None:
    again = candidate.predict(candidate.fit())
    _expect(
        np.array_equal(again, candidate.logits), "Two fits differ. Draw from `self.seed` alone."
    )


@_check
def predicts_the_same_once_saved(candidate: Candidate) -> None:
    with TemporaryDirectory() as folder:
        storage.save(candidate.fitted, Path(folder, "saved"))
        loaded = storage.load(Path(folder, "saved"), candidate.kind)
    _expect(
        np.array_equal(candidate.predict(loaded), candidate.logits)
        and (loaded.settings, loaded.notes())
        == (candidate.fitted.settings, candidate.fitted.notes()),
        "It changes when it is saved and loaded. Return all that is learnt from `_fit`.",
    )


@_check
def ignores_the_order_of_the_two_faces(candidate: Candidate) -> None:
    sides = {
        f"{field}{side}": getattr(NEW, f"{field}{other}")
        for field in ("", "group_", "identity_")
        for side, other in ("ab", "ba")
    }
    swapped = candidate.predict(candidate.fitted, replace(NEW, **sides))
    _expect(
        _close(swapped, candidate.logits), "Swapping the faces changes a logit. Skip this if meant."
    )


@_check
def ignores_the_other_pairs(candidate: Candidate) -> None:
    in_blocks = copy.copy(candidate.fitted)
    vars(in_blocks)["block_size"] = 37
    embeddings, a, b = NEW.faces()
    first, second = np.array([[0], [1]])
    alone = replace(NEW.subset(slice(7, 8)), embeddings=embeddings[[a[7], b[7]]], a=first, b=second)
    _expect(
        _close(candidate.predict(in_blocks), candidate.logits)
        and _close(candidate.predict(candidate.fitted, alone), candidate.logits[7], 1e-6)
        and candidate.predict(candidate.fitted, NEW.subset(slice(0))).shape == (0,),
        "A logit depends on the pairs or faces beside it. Learn means and scales in `_fit`.",
    )


@_check
def fits_on_no_other_faces(candidate: Candidate) -> None:
    training_faces, a, b = PAIRS.faces()
    for held_out in (NEW.embeddings, np.nan) if candidate.entry.needs_embeddings else ():
        embeddings = np.repeat(training_faces, 2, axis=0)
        embeddings[1::2] = held_out
        logits = candidate.predict(
            candidate.fit(replace(PAIRS, embeddings=embeddings, a=2 * a, b=2 * b))
        )
        _expect(
            np.array_equal(logits, candidate.logits), "It reads faces that its pairs do not name."
        )


@_check
def needs_only_what_it_declares(candidate: Candidate) -> None:
    entry = candidate.entry
    groups = entry.needs_groups_to_fit or entry.reads_groups
    to_fit = only(PAIRS, entry.needs_embeddings, groups, entry.needs_identities)
    to_predict = only(NEW, entry.needs_embeddings, entry.needs_groups_to_predict, False)
    logits = candidate.predict(candidate.fit(to_fit), to_predict)
    _expect(_close(logits, candidate.logits), "It reads more than its entry declares.")


@_check
def is_monotone_in_group_if_it_says_so(candidate: Candidate) -> None:
    group = NEW.group_a == "group 0"
    rising = (np.diff(candidate.logits[group][np.argsort(NEW.scores[group])]) >= 0).all()
    _expect(
        rising or not candidate.entry.monotone_in_group,
        "It reorders a group's pairs. Remove `monotone_in_group` from its entry.",
    )


@_check
def gives_even_odds_when_scores_are_constant(candidate: Candidate) -> None:
    cases = [_with_embeddings(PAIRS, unit(np.ones_like(PAIRS.faces()[0])))]
    if not candidate.entry.needs_embeddings:
        cases += [
            replace(PAIRS, scores=np.full(len(PAIRS), score), cosine=False) for score in (0, 80)
        ]
    for pairs in cases:
        fitted = candidate.fit(pairs)
        logits = candidate.predict(fitted, pairs)
        even = _close(logits, 0, 0.2 if pairs.cosine else 4e-6)
        _expect(even, "Balanced pairs that all look alike must get a probability of one half.")
        if pairs.cosine:
            candidate.predict(fitted)


@_check
def survives_separated_classes(candidate: Candidate) -> None:
    pairs, same = people(dimensions=32, crowding=(0.2, 0.2), noise=0.05)
    logits = candidate.predict(candidate.fit(pairs, same), pairs)
    _expect(auroc(logits, same) > 0.95, "It loses the order of classes that do not overlap.")


@_check
def survives_a_group_with_one_class(candidate: Candidate) -> None:
    pairs, same = people(crowding=(4.0, 0.3))
    for kept in (True, False):
        chosen = (pairs.group_a == "group 1") | (same == kept)
        candidate.predict(candidate.fit(pairs.subset(chosen), same[chosen]), pairs)


@_check
def survives_cosines_of_one_and_minus_one(candidate: Candidate) -> None:
    embeddings, a, b = PAIRS.faces()
    embeddings = embeddings.copy()
    chosen = np.r_[np.flatnonzero(SAME)[:2], np.flatnonzero(~SAME)[:2]]
    embeddings[a[chosen]] = np.eye(16)[:4]
    embeddings[b[chosen]] = np.eye(16)[:4] * [[1], [-1], [1], [-1]]
    pairs = _with_embeddings(PAIRS, embeddings)
    for fitted in (candidate.fitted, candidate.fit(pairs)):
        candidate.predict(fitted, pairs)


@_check
def survives_a_handful_of_pairs(candidate: Candidate) -> None:
    candidate.predict(candidate.fit(*people(count=2, photos=2)))


@_check
def ignores_a_vendors_scale(candidate: Candidate) -> None:
    def logits(factor: float, offset: float) -> np.ndarray:
        old, new = (
            replace(pairs, scores=factor * pairs.scores + offset, cosine=False)
            for pairs in (PAIRS, NEW)
        )
        return candidate.predict(candidate.fit(old), new)

    if not candidate.entry.needs_embeddings:
        plain = logits(1, 0)
        for scale in (50, 50), (1e-6, 0), (1e6, -3e7):
            same = _close(logits(*scale), plain, 1e-4)
            _expect(same, "The scores' units change its logits. Standardise them in `_fit`.")


@_check
def takes_groups_that_are_numbers(candidate: Candidate) -> None:
    def numbered(pairs: Pairs) -> Pairs:
        numbers = (pairs.groups()[0] == "group 1").astype(int)
        return replace(pairs, group_a=numbers, group_b=numbers)

    if candidate.entry.needs_groups_to_fit:
        logits = candidate.predict(candidate.fit(numbered(PAIRS)), numbered(NEW))
        _expect(
            np.array_equal(logits, candidate.logits), "Groups' names matter. Use `pairs.groups()`."
        )
