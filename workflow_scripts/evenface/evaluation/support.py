"""Which rates and gaps rest on enough pairs for their value to be quoted."""

from collections.abc import Sequence

import numpy as np

from evenface.core import support as core
from evenface.core.names import at
from evenface.core.support import enough, enough_errors, expected_fnmr
from evenface.evaluation.measures import Measures
from evenface.evaluation.pairs import GENUINE, IMPOSTOR, ScoredPairs

MIN_ERRORS, MIN_PEOPLE, REFERENCE_FNMR = core.MIN_ERRORS, core.MIN_PEOPLE, core.REFERENCE_FNMR


def supported(
    pairs: ScoredPairs, values: Measures, targets: Sequence[float], folds: int = 1
) -> Measures:
    """Return a flag for each rate and gap. For a mean over `folds`, judge the average fold."""
    flags = {}
    for target in targets:
        for prefix, counts in (("deployed_", pairs.counts), ("", pairs.counts / folds)):
            threshold_holds = enough_errors(counts[IMPOSTOR, 0] * target)
            misses = at(f"{prefix}fnmr", target)
            for kind, name, expected in (
                (IMPOSTOR, at(f"{prefix}fmr", target), target),
                (GENUINE, misses, expected_fnmr(values[misses][0])),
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
