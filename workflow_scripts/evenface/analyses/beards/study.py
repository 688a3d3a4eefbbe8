"""Run one study of error rates by group and beard area."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evenface.analyses.beards import histograms, left_out, thresholds
from evenface.analyses.beards.categories import CATEGORIES
from evenface.analyses.beards.photos import Faces, account, screen
from evenface.analyses.beards.rates import count_rules
from evenface.errors import InputError, suggest
from evenface.stats.all_pairs import AllPairs
from evenface.stats.rates import allowed_false_matches, impostors_needed
from evenface.stats.support import MIN_ERRORS, MIN_PEOPLE
from evenface.stats.thresholds import find_thresholds
from evenface.util.groups import NOT_IN_GAPS

KEPT_BEYOND = 3
"""A category with an FMR more than this many times below everyone's is multiplied again."""


@dataclass(frozen=True)
class BeardStudy:
    """The tables of a study. `__init__.py` has their schemas. A rate without pairs is NaN."""

    fmr: pd.DataFrame
    counts: pd.DataFrame
    confusion: pd.DataFrame
    contrast: pd.DataFrame
    histograms: pd.DataFrame
    thresholds: pd.DataFrame
    spread: pd.DataFrame
    notes: list[str]
    """Sentences for the report. They say why, if `thresholds` and `spread` are empty."""

    def tables(self, study: str) -> dict[str, pd.DataFrame]:
        """Return them all under their schemas' names."""
        return {
            "beard_fmr": self.fmr,
            "counts": self.counts,
            "confusion": self.confusion,
            "contrast": self.contrast,
            "histograms": self.histograms,
            "thresholds": self.thresholds,
            "spread": self.spread,
            "notes": pd.DataFrame({"study": study, "note": self.notes}),
        }


def analyse(
    embeddings: np.ndarray,
    photos: pd.DataFrame,
    *,
    study: str,
    reference_group: str,
    groups: Sequence[str] | None = None,
    fmr: float = 0.0001,
    min_confidence: float = 0.9,
    paths: Sequence[str] | None = None,
    seed: int = 0,
    device: str = "cpu",
    threshold_from: str = "kept",
) -> BeardStudy:
    """Count every pair within each group, at the threshold that gives the reference group `fmr`.

    Args:
        embeddings: unit vectors. Only one group's rows are read at a time.
        photos: `path`, `identity`, `group`, `beard_area` and, if known, `confidence` and
            `true_area`.
        study: the name that goes into each table.
        reference_group: sets the threshold. It is reported whether or not it is in `groups`.
        groups: the groups to report, in order. The default is all but `unknown`.
        fmr: the reference group's FMR.
        min_confidence: the lowest confidence that is kept.
        paths: the path of each embedding. The default is the paths of `photos`.
        seed: picks the people that thresholds are fitted on, and the photos of sampled curves.
        device: `cpu` or `cuda`.
        threshold_from: the reference group's `kept` photos, or `all` that have an embedding.
    """
    if not 0 < fmr < 1:
        raise InputError(f"`fmr` lies between 0 and 1, unlike {fmr}. 1% is 0.01.")
    if not 0 <= min_confidence <= 1:
        raise InputError(f"`min_confidence` is a probability from 0 to 1, unlike {min_confidence}.")
    if threshold_from not in ("kept", "all"):
        raise InputError(f"`threshold_from` is kept or all, unlike '{threshold_from}'.")
    members = _members(
        screen(photos, len(embeddings), paths, min_confidence), groups, reference_group
    )
    counts = {group: account(members_of_group) for group, members_of_group in members.items()}
    lost = left_out.shares(members)

    rates, contrast, curves, held_out, spread = {}, {}, {}, {}, {}
    for group in sorted(members, key=lambda name: name != reference_group):
        faces = Faces.load(embeddings, members[group])
        pairs = AllPairs(faces.vectors, faces.person, device=device)
        if group == reference_group:
            reference = pairs
            if threshold_from == "all":
                whole = Faces.load(embeddings, members[group], unsure_too=True)
                reference = AllPairs(whole.vectors, whole.person, device=device)
                del whole
            impostors = reference.impostors
            _check_reference(group, impostors, counts[group], fmr)
            # The looser target makes the pass keep the pairs that the categories' thresholds need.
            looser = max(fmr, min(KEPT_BEYOND * fmr, 0.5, pairs.max_cached_pairs / 4 / impostors))
            threshold, _ = find_thresholds(reference, [fmr, looser])
            del reference
            fitted = thresholds.fit(faces, fmr, seed, pairs)
        curves[group] = histograms.Histograms(faces, seed)
        rule = np.full((1, len(CATEGORIES)), threshold)
        [counted] = count_rules(faces, pairs, rule, partial(curves[group].watch, faces))
        rates[group], contrast[group] = counted.table(fmr), counted.contrast()
        if fitted:
            held_out[group], spread[group] = thresholds.judge(faces, fitted, fmr, pairs)

    def stacked(tables: Mapping[str, pd.DataFrame], columns: Sequence[str] = ()) -> pd.DataFrame:
        if not tables:
            return pd.DataFrame(columns=["study", "group", *columns])
        named = pd.concat(
            {(study, group): tables[group] for group in members}, names=["study", "group"]
        )
        return named.reset_index(["study", "group"]).reset_index(drop=True)

    distributions = histograms.table({group: curves[group] for group in members})
    distributions.insert(0, "study", study)
    return BeardStudy(
        fmr=stacked(rates),
        counts=stacked({group: pd.DataFrame([row]) for group, row in counts.items()}).join(
            lost, on="group"
        ),
        confusion=stacked({group: left_out.confusion(members[group]) for group in members}),
        contrast=stacked(contrast),
        histograms=distributions,
        thresholds=stacked(held_out, ["rule", *rates[reference_group], "fitted"]),
        spread=stacked(spread, thresholds.SPREAD_COLUMNS),
        notes=_notes(reference_group, impostors, fmr, fitted),
    )


def _members(
    photos: pd.DataFrame, groups: Sequence[str] | None, reference: str
) -> dict[str, pd.DataFrame]:
    present = dict(list(photos.groupby("group")))
    if groups is None:
        groups = [group for group in present if group not in ("", *NOT_IN_GAPS)]
    for group in (*groups, reference):
        if group not in present:
            raise InputError(f"No photo is in the group '{group}'. {suggest(group, present)}")
    return {group: present[group] for group in (*groups, reference)}


def _check_reference(group: str, impostors: int, counts: Mapping[str, float], fmr: float) -> None:
    needed = impostors_needed(fmr)
    if impostors < needed:
        raise InputError(
            f"The reference group '{group}' has {impostors:,} impostor pairs, and an FMR of "
            f"{fmr:g} needs at least {needed:,}: {math.ceil(0.5 + math.sqrt(0.25 + 2 * needed)):,} "
            f"photos, if each shows another person. {counts['kept']:,} of its {counts['photos']:,} "
            f"photos are kept ({counts['no_embedding']:,} have no embedding, "
            f"{counts['no_beard_area']:,} no beard area, {counts['low_confidence']:,} too low a "
            "confidence). Add photos, raise `fmr` or lower `min_confidence`."
        )


def _notes(group: str, impostors: int, fmr: float, fitted: thresholds.Fit | None) -> list[str]:
    notes = []
    enough = impostors_needed(fmr, MIN_ERRORS)
    if impostors < enough:
        notes.append(
            f"The threshold is rough: it lets through {allowed_false_matches(impostors, fmr)} of "
            f"the {impostors:,} impostor pairs of '{group}'. A steady one takes {enough:,} pairs."
        )
    if fitted is None:
        notes.append(
            f"No thresholds by category were fitted: half of the people of '{group}' give fewer "
            f"than the {impostors_needed(fmr):,} impostor pairs that an FMR of {fmr:g} needs."
        )
    elif lacking := [
        name
        for name, threshold in zip(CATEGORIES, fitted.by_category, strict=True)
        if np.isnan(threshold)
    ]:
        notes.append(
            f"The single threshold stands in for {', '.join(lacking)}. A category's own takes "
            f"{enough:,} impostor pairs, and {MIN_PEOPLE} people with each of its beard areas, in "
            f"the half of '{group}' that it is fitted on."
        )
    return notes
