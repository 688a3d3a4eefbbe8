"""`cohort` with the photos' conditions: a low score means less where a face is in profile."""

import numpy as np

from evenface.calibrators.contract import Arrays, Notes, Pairs
from evenface.calibrators.entry import Entry
from evenface.calibrators.features import column_moments, moments, standardised
from evenface.calibrators.methods.cohort import Cohort, inner_folds, score_inputs
from evenface.calibrators.methods.labels import pack, unpack
from evenface.calibrators.methods.tempered import fit_line, held_out_loss, line_logits
from evenface.errors import InputError

NORM = "norm"
CONDITION_LOSS_RATIO = 0.99
"""A condition is used only if it cuts the inner folds' log loss to less than this share."""
MOST_PAIRS_TO_CHOOSE_ON = 20_000
_QUANTILES = (0.01, 0.5, 0.99)
_ROUNDING = 1e-3


class CohortConditions(Cohort):
    """Adds to `cohort`'s inputs each condition's two values, and their products with the cosine.

    The two are the pair's lower and higher value or, with roles, the enrolment photo's and the
    probe's. Values beyond a condition's 1st and 99th percentile count as those, and an unknown one
    as its median. The embedding's norm is one more condition.
    """

    name = "cohort_conditions"
    entry = Entry(
        "Cohort with conditions",
        summary="Cohort, which also allows for each photo's pose, size, sharpness and light.",
        needs_embeddings=True,
        needs_identities=True,
        settings=Cohort.entry.settings,
        reads_conditions=True,
    )

    def _fit(self, pairs: Pairs, same: np.ndarray) -> tuple[Arrays, Notes]:
        arrays = self._cohort(pairs)
        arrays |= {"score": moments(pairs.scores), "roles": np.array([int(pairs.roles)])}
        blocks = pairs.blocks(self.block_size)
        inputs = np.concatenate([score_inputs(arrays, block) for block in blocks])
        sample = np.random.default_rng(self.seed).permutation(len(pairs))[:MOST_PAIRS_TO_CHOOSE_ON]
        folds = inner_folds(pairs)[sample]

        def loss(columns: np.ndarray) -> float:
            columns = standardised(columns[sample], column_moments(columns))
            return held_out_loss(columns, same[sample], folds, **self._shape())

        chosen, candidates = {}, _ranges(pairs)
        lowest = loss(inputs) if candidates else 0.0
        for name, quantiles in candidates.items():
            wider = np.c_[inputs, _condition_inputs(arrays, pairs, name, quantiles)]
            if (wider_loss := loss(wider)) < CONDITION_LOSS_RATIO * lowest:
                inputs, lowest, chosen[name] = wider, wider_loss, quantiles
        arrays |= {"conditions": pack([*chosen]), "moments": column_moments(inputs)}
        arrays["ranges"] = np.reshape([*chosen.values()], (-1, len(_QUANTILES)))
        arrays["line"] = fit_line(standardised(inputs, arrays["moments"]), same, **self._shape())
        notes = self._notes(arrays, NORM in chosen)
        return arrays, notes | {"conditions": len(chosen.keys() - {NORM})}

    def _logits(self, arrays: Arrays, pairs: Pairs) -> np.ndarray:
        read = zip(unpack(arrays["conditions"]), arrays["ranges"], strict=True)
        further = [_condition_inputs(arrays, pairs, name, quantiles) for name, quantiles in read]
        inputs = standardised(np.hstack([score_inputs(arrays, pairs), *further]), arrays["moments"])
        return line_logits(inputs, arrays["line"], self.settings["knee"])

    def conditions_read(self) -> list[str]:
        return [name for name in unpack(self.arrays()["conditions"]) if name != NORM]


def _values(pairs: Pairs) -> dict[str, np.ndarray]:
    """Return each condition's value for each row of the embeddings."""
    return {**(pairs.conditions or {}), **({} if pairs.norms is None else {NORM: pairs.norms})}


def _ranges(pairs: Pairs) -> dict[str, np.ndarray]:
    """Return the `_QUANTILES` of each condition that varies among the pairs' faces."""
    ranges, rows = {}, pairs.rows()
    for name, values in _values(pairs).items():
        values = np.asarray(values, dtype=np.float64)[rows]
        if (known := values[np.isfinite(values)]).size:
            low, _, high = quantiles = np.quantile(known, _QUANTILES)
            if high - low > _ROUNDING * max(abs(low), abs(high)):
                ranges[name] = quantiles
    return ranges


def _condition_inputs(arrays: Arrays, pairs: Pairs, name: str, quantiles: np.ndarray) -> np.ndarray:
    _, a, b = pairs.faces()
    if (values := _values(pairs).get(name)) is None:
        raise InputError(
            f"The calibrator 'cohort_conditions' was fitted with each photo's {name}, which these "
            "pairs lack. Provide it."
        )
    low, median, high = quantiles
    sides = np.asarray(values)[[a, b]].astype(np.float64)
    if name == NORM and not np.all(np.isfinite(sides) & (sides > 0)):
        raise InputError("Each embedding's norm must be a positive number. Check the norms.")
    sides = np.nan_to_num((sides.clip(low, high) - median) / (high - low))
    sides = sides if arrays["roles"][0] else np.sort(sides, axis=0)
    return np.r_[sides, sides * standardised(pairs.scores, arrays["score"])].T
