"""The last check before a calibrator is saved: it must work on the pairs that it was fitted on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evenface.stats import rates

CLEAR_LEAD = 0.1
"""Raw scores whose AUROC is less than this above a half are too weak to judge a calibrator by."""
LEAD_KEPT = {True: 0.75, False: 0.25}
"""The least share of the raw scores' lead over chance that a calibrator must keep, by whether it
is monotone in each group. The others may trade accuracy for fairness, which the verdict weighs."""
LEAST_MATCHED = 0.01
"""The least share of its own study's genuine pairs that a threshold must match."""
REMEDY = "Look for outlying scores, and list a vendor's codes under `failed_scores`."


def vetted(
    record: Mapping[str, Any],
    scores: np.ndarray,
    logits: np.ndarray,
    same: np.ndarray,
    monotone: bool,
) -> dict[str, Any]:
    """Return a study's record, with whatever fails on the study's own pairs made unusable.

    A calibrator that has lost the scores' ranking gets a `fault`, and then refuses to score. A
    threshold that rejects nearly every genuine pair is withheld. The run goes on in both cases,
    so that its report can say what happened.
    """
    same, fault = np.asarray(same, dtype=bool), None
    raw, fitted = rates.auroc(scores, same), rates.auroc(logits, same)
    if raw - 0.5 >= CLEAR_LEAD and fitted - 0.5 < LEAD_KEPT[monotone] * (raw - 0.5):
        fault = (
            f"The calibrator fails on its own study, with an AUROC of {fitted:.3f} where the "
            f"raw scores have {raw:.3f}. Choose another. {REMEDY}"
        )

    def checked(threshold: dict[str, Any]) -> dict[str, Any]:
        reason = fault
        if not fault and threshold["logit"] is not None:
            matched = np.mean(logits[same] > threshold["logit"])
            if matched < LEAST_MATCHED:
                reason = f"It rejects {1 - matched:.1%} of the study's own genuine pairs. {REMEDY}"
        blank = dict.fromkeys(("logit", "held_out_fmr", "held_out_fnmr"))
        return threshold | blank | {"withheld_because": reason} if reason else threshold

    return {**record, "fault": fault, "thresholds": [*map(checked, record["thresholds"])]}
