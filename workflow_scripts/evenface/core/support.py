"""Which rates and gaps rest on enough pairs for their value to be quoted."""

from collections.abc import Sequence

import numpy as np

from evenface.core.names import at
from evenface.evaluation.measures import Measures
from evenface.evaluation.pairs import GENUINE, IMPOSTOR, Pairs

MIN_ERRORS = 10
MIN_PEOPLE = 10
REFERENCE_FNMR = 0.01
"""Stands in for a target when judging whether a group has enough genuine pairs."""


def enough(rate: np.ndarray, pairs: np.ndarray, people: np.ndarray, expected: float) -> np.ndarray:
    """Return whether there are enough people, and enough errors either seen or expected."""
    return (people >= MIN_PEOPLE) & _reaches(np.maximum(rate, expected) * pairs)


def supported(pairs: Pairs, values: Measures, targets: Sequence[float], folds: int = 1) -> Measures:
    """Return a flag for each rate and gap. For a mean over `folds`, judge the average fold."""
    flags = {}
    for target in targets:
        for prefix, counts in (("deployed_", pairs.counts), ("", pairs.counts / folds)):
            threshold_holds = _reaches(counts[IMPOSTOR, 0] * target)
            for kind, name, expected in (
                (IMPOSTOR, at(f"{prefix}fmr", target), target),
                (GENUINE, at(f"{prefix}fnmr", target), REFERENCE_FNMR),
            ):
                rate_holds = enough(values[name], counts[kind], pairs.people[kind], expected)
                flags[name] = threshold_holds & rate_holds
        flags[at("tpr", target)] = flags[at("fnmr", target)]

        fmr, fnmr = (
            flags[at(rate, target)][pairs.compared & (pairs.counts[kind] > 0)].all()
            for kind, rate in ((IMPOSTOR, "fmr"), (GENUINE, "fnmr"))
        )
        for holds, metrics in (
            (fmr, ("fmr_gap", "fmr_ratio", "fmr_max_geomean", "worst_fmr")),
            (fnmr, ("tpr_gap", "fnmr_ratio", "fnmr_max_geomean")),
            (fmr and fnmr, ("fdr", "garbe")),
        ):
            for metric in metrics:
                flags[at(metric, target)] = holds & ~np.isnan(values[at(metric, target)])
    return flags


def _reaches(errors: np.ndarray) -> np.ndarray:
    return np.round(errors, 6) >= MIN_ERRORS
