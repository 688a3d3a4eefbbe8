"""Methods with one monotone map for each group, which must be told each pair's group."""

from functools import partial

import numpy as np

from evenface.calibrators.contract import Arrays, Calibrator, Notes, Pairs
from evenface.calibrators.entry import SHARED_FMR, Entry, minimum
from evenface.calibrators.features import moments, standardised
from evenface.calibrators.methods.beta import (
    fit_global,
    fit_local,
    global_logits,
    map_logits,
    observed_scale,
)
from evenface.calibrators.methods.labels import group_names, pack, pair_codes, unpack
from evenface.calibrators.methods.outliers import is_usual
from evenface.calibrators.methods.shifts import fit_shifted, fit_shifts

_entry = partial(
    Entry, needs_groups_to_fit=True, needs_groups_to_predict=True, monotone_in_group=True
)


class Oracle(Calibrator):
    """A beta map for each group."""

    name = "oracle"
    entry = _entry(
        "Oracle",
        summary="Fits a beta curve for each group.",
        settings={"min_pairs": minimum(10, "group", "pairs of either class")},
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        names, _, members = _split(pairs)
        # A last mask with no pairs gets the global map, for the pairs that are in no one group.
        masks = [*members, np.zeros(len(pairs), dtype=bool)]
        arrays, fallbacks = fit_local(pairs, same, masks, self.settings["min_pairs"])
        return {**arrays, "groups": pack(names)}, _notes(names, fallbacks - 1)

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return map_logits(pairs.scores, arrays["maps"][_codes(arrays, pairs)], arrays["scale"])


class GroupThresholds(Calibrator):
    """GST, after Robinson et al., "Face Recognition: Too Bias, or Not Too Bias?"."""

    name = "gst"
    entry = _entry(
        "GST",
        summary="Shifts each group's scores so that the groups share a threshold.",
        settings={"fmr": SHARED_FMR, "min_impostors": minimum(20, "group", "impostor pairs")},
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        names, codes, members = _split(pairs)
        shifts, fallbacks = fit_shifts(
            pairs, same, members, self.settings["fmr"], self.settings["min_impostors"]
        )
        arrays = fit_shifted(pairs, same, shifts, pairs.scores - shifts[codes])
        return {**arrays, "groups": pack(names)}, _notes(names, fallbacks)

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        return global_logits(arrays, pairs.scores - arrays["shifts"][_codes(arrays, pairs)])


class DemoNorm(Calibrator):
    """M3 of Linghu et al., "Score Normalization for Demographic Fairness in Face Recognition"."""

    name = "demonorm"
    entry = _entry(
        "DemoNorm",
        summary="Standardises each group's scores by the mean and spread of its impostor scores.",
        settings={"min_impostors": minimum(20, "group", "impostor pairs")},
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        names, codes, members = _split(pairs)
        counted = ~same & is_usual(pairs.scores, same)
        overall = moments(pairs.scores[counted], pairs.weights_of(counted))
        table = np.tile(overall, (len(names) + 1, 1))
        fallbacks = 0
        for code, mask in enumerate(members):
            impostors = pairs.scores[mask & counted]
            if len(impostors) >= self.settings["min_impostors"] and np.ptp(impostors) > 0:
                table[code] = moments(impostors)
            else:
                fallbacks += 1
        scores = standardised(pairs.scores, table[codes])
        arrays = fit_global(scores, same, observed_scale(scores, same), pairs.weights)
        return {**arrays, "moments": table, "groups": pack(names)}, _notes(names, fallbacks)

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        scores = standardised(pairs.scores, arrays["moments"][_codes(arrays, pairs)])
        return global_logits(arrays, scores)


def _split(pairs: Pairs) -> tuple[list[str], np.ndarray, list[np.ndarray]]:
    """Return the groups' names, each pair's code, and each group's mask."""
    names = group_names(pairs)
    codes = pair_codes(pairs, names)
    return names, codes, [codes == code for code in range(len(names))]


def _codes(arrays: Arrays, pairs: Pairs) -> np.ndarray:
    return pair_codes(pairs, unpack(arrays["groups"]))


def _notes(names: list[str], fallbacks: int) -> Notes:
    return {"groups": len(names), "fallback_groups": fallbacks}
