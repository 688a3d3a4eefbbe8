"""Thresholds for a saved calibrator that keep a target FPIR on new people and new galleries."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from evenface.analyses.search import SearchSettings
from evenface.analyses.search.gallery import Searches
from evenface.analyses.search.gallery_limits import gallery_sizes
from evenface.analyses.search.search_counts import (
    SearchCounts,
    SearchPoint,
    Wanted,
    find_thresholds,
)
from evenface.calibrators.candidates import SearchThreshold
from evenface.calibrators.contract import Calibrator, Pairs
from evenface.stats.confidence import MIN_PEOPLE, allowed_rate, pairs_needed
from evenface.stats.intervals import effective_size
from evenface.study.study import Study

_ERRORS_TO_SHOW_CLUSTERING = 30


def record(
    study: Study,
    fitted: Calibrator,
    confidence: float,
    shift: Callable[[float], float],
    settings: SearchSettings,
) -> dict[str, Any]:
    """Return the entry of a saved calibrator's record that its `search` reads in production."""
    found = search_thresholds(study, fitted, confidence, shift, settings.search)
    return {"search_thresholds": [asdict(one) for one in found]}


def search_thresholds(
    study: Study,
    fitted: Calibrator,
    confidence: float,
    shift: Callable[[float], float],
    search: Mapping[str, Any],
) -> Iterator[SearchThreshold]:
    """Yield the threshold for each size and target, or the reason for having none.

    Args:
        fitted: the calibrator that is saved. The study holds its folds' fits.
        shift: how far its threshold for an FMR lies above those fits'.
    """
    entry = fitted.entry
    # One rising map of the score ranks as the score does, which is fitted on nobody. So its
    # threshold is the score's, and may be for a gallery of the whole study.
    reads_more = entry.needs_embeddings or entry.needs_groups_to_predict
    as_raw = entry.monotone_in_group and not reads_more
    fits = () if as_raw else study.fits[fitted.name]
    held_out = Searches.of(study, fits)
    sizes = gallery_sizes(search, len(held_out.gallery.entries))
    asked = list(product(sizes, sorted(search["target_fpir"])))
    within = [own for own in asked if own[0] <= held_out.largest]
    rates, reasons = allowed_rates(held_out, within, confidence)

    wanted = [(size, rate) for (size, _), rate in rates.items()]
    found = find_thresholds(held_out, wanted)
    if fits:  # the saved fit is another than those of the folds, so they must hold for it too
        own = find_thresholds(Searches.of(study, [fitted] * len(fits)), wanted)
        for size, rate in found:
            raised = found[size, rate] + max(0.0, shift(rate / size))
            found[size, rate] = max(raised, own[size, rate])
    points = {key: SearchPoint(key[0], found[key[0], rate]) for key, rate in rates.items()}
    counts = SearchCounts(held_out, [*points.values()], [1]) if points else None

    too_large = (
        "The calibrator can be tried only on people whom it was not fitted on, and a fold allows "
        f"a gallery of {held_out.largest:,}. Use fewer folds, or add people."
    )
    for key in asked:
        if counts is None or key not in points:
            yield SearchThreshold(*key, withheld_because=reasons.get(key, too_large))
            continue
        logit = points[key].threshold
        if as_raw:
            logit = fitted.logits(Pairs(np.clip([logit], -1, 1)))[0]
            logit += 1e-9 * max(1, abs(logit))  # rounding must not lift a tie above it
        errors = counts.fpir(points[key]).value[0], counts.fnir(points[key], 1).value[0]
        yield SearchThreshold(*key, logit, *errors)


def allowed_rates(
    searches: Searches, wanted: list[Wanted], confidence: float
) -> tuple[dict[Wanted, float], dict[Wanted, str]]:
    """Return the highest FPIR in the study that vouches for each target, or why none does."""
    if not wanted:
        return {}, {}
    # A few errors cannot show that errors come in clusters, so a looser threshold is asked too.
    loose = min(_ERRORS_TO_SHOW_CLUSTERING / len(searches.probes), 0.5)
    both = {(size, fpir): [(size, fpir), (size, max(fpir, loose))] for size, fpir in wanted}
    found = find_thresholds(searches, (own for two in both.values() for own in two))
    points = {own: SearchPoint(own[0], threshold) for own, threshold in found.items()}
    counts = SearchCounts(searches, [*points.values()])
    rates, reasons = {}, {}
    for key, two in both.items():
        estimates, target = [counts.fpir(points[own]) for own in two], key[1]
        freedom = max(estimates[0].people[0] - 1, 1)
        trials = min(effective_size(estimate)[0] for estimate in estimates)
        trials *= (ndtri(confidence) / stdtrit(freedom, confidence)) ** 2
        if (people := counts.people[0][0]) < MIN_PEOPLE:
            reasons[key] = (
                f"The study's probes show {people} people, and a threshold takes at least "
                f"{MIN_PEOPLE}. Add people."
            )
        elif trials < (needed := pairs_needed(target, confidence)):
            reasons[key] = (
                f"The study's {len(searches.probes):,} searches tell as much as {trials:,.0f} "
                f"independent ones, and this FPIR takes at least {needed:,.0f} at "
                f"{100 * confidence:g}% confidence. Add people, or choose a higher FPIR."
            )
        else:
            rates[key] = allowed_rate(target, trials, confidence)
    return rates, reasons
