"""Using a saved calibrator in production. Nothing here needs more than numpy and safetensors."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenface.calibrators import arguments, candidates, storage
from evenface.calibrators.contract import Calibrator, Pairs, sigmoid
from evenface.calibrators.features import cosines
from evenface.errors import InputError
from evenface.stats.direction import signed

STUDY_KEY = "study"
"""The entry of a file's metadata that holds, as JSON, what `shipping.ship` knew of the study."""

_SAME_VECTORS = (
    *("name", "version"),
    *("size", "width", "template", "channels", "mean", "std", "output"),
)
"""Two records of a model that agree in these, and in the weights' checksum, embed alike."""


@dataclass(frozen=True)
class Threshold:
    """The logit above which a pair matches, for one target FMR."""

    target_fmr: float
    logit: float | None
    """None if the study cannot support this target."""
    impostors: int
    effective_impostors: float
    """The number of independent pairs that would carry as much information."""
    held_out_fmr: float | None = None
    held_out_fnmr: float | None = None
    withheld_because: str | None = None


class ShippedCalibrator:
    """A calibrator with its model's record and its thresholds. See `evenface.load_calibrator`.

    `a` and `b` hold an embedding for each pair, as rows of any length. `groups` and `norms` are
    either a tuple of a's and b's, or an array with a row for each pair. `conditions` is a
    tuple of a's and b's, each a data frame or a mapping of names. See docs/calibrators.md.
    """

    def __init__(self, calibrator: Calibrator) -> None:
        study = json.loads(calibrator.metadata[STUDY_KEY])
        self._calibrator, self._study = calibrator, study
        self.name = calibrator.name
        self.holds_faces = calibrator.holds_faces()
        """Whether its file is biometric data."""
        self.pooling: dict[str, float] | None = study.get("pooling")
        """If its centres are pooled, the held-out `log_loss`, and the `unpooled_log_loss`."""
        self.model: dict[str, Any] = study["model"]
        self.dimensions: int | None = study["dimensions"]
        """None for a calibrator that was fitted on scores alone."""
        self.study_prior: float = study["prior"]
        """The share of genuine pairs that the probabilities assume unless `prior` is given."""
        self.confidence: float = study["confidence"]
        self.population: str | dict[str, float] = study.get("population", "pairs")
        """How groups weigh in the FMR that the thresholds keep."""
        self.roles: dict[str, Any] | None = study.get("roles")
        """If set, the thresholds hold for an enrolment photo as `a` against a probe as `b`."""
        self.failed_scores: list[float] = study["failed_scores"]
        self.score_range: list[float] | None = study.get("score_range")
        """The study's lowest and highest score. None for cosines, and in older files."""
        self.caveats: list[str] = study["caveats"]
        """Reasons why the thresholds may hold with less than that confidence."""
        self.conditions = calibrator.conditions_read()
        """The photos' conditions that it must be given, by name."""
        self.thresholds = {row["target_fmr"]: Threshold(**row) for row in study["thresholds"]}
        self.search_thresholds = [
            candidates.SearchThreshold(**row) for row in study.get("search_thresholds", ())
        ]
        self.group_rates: list[dict[str, Any]] = [
            row
            for row in study.get("group_rates", ())
            if self.thresholds[row["target_fmr"]].logit is not None
        ]
        """The held-out error rates of everyone and of each group, at each saved threshold."""

    def predict_proba(
        self,
        a: ArrayLike,
        b: ArrayLike,
        groups: Any = None,
        norms: Any = None,
        prior: ArrayLike | None = None,
        conditions: Any = None,
    ) -> np.ndarray:
        """Return each pair's probability of showing one person.

        `prior` is the share of genuine pairs in your traffic.
        """
        return self._probabilities(self.logits(a, b, groups, norms, conditions), prior)

    def predict_scores(
        self, scores: ArrayLike, groups: Any = None, prior: ArrayLike | None = None
    ) -> np.ndarray:
        """Return the probability for each cosine, or for each score in a vendor's own units."""
        return self._probabilities(self._score_logits(scores, groups), prior)

    def decide(
        self,
        a: ArrayLike,
        b: ArrayLike,
        fmr: float = 0.001,
        groups: Any = None,
        norms: Any = None,
        conditions: Any = None,
    ) -> np.ndarray:
        """Say whether each pair matches, at the saved threshold for this FMR."""
        threshold = self.threshold(fmr)
        return self.logits(a, b, groups, norms, conditions) > threshold

    def decide_scores(
        self, scores: ArrayLike, fmr: float = 0.001, groups: Any = None
    ) -> np.ndarray:
        """Say whether each score matches, at the saved threshold for this FMR."""
        threshold = self.threshold(fmr)
        return self._score_logits(scores, groups) > threshold

    def search(
        self, probe: ArrayLike, gallery: ArrayLike, fpir: float | None = None, **sides: Any
    ) -> candidates.Candidates:
        """Rank a gallery's rows for one probe. With `fpir`, return only those above the threshold.

        `sides` are keywords of `logits`, for the pairs of each entry (`a`) with the probe (`b`).
        """
        score = partial(self.logits, **sides)
        return candidates.search(score, probe, gallery, self.search_thresholds, fpir)

    def threshold(self, fmr: float) -> float:
        """Return the saved threshold on `logits` for this FMR."""
        for target, saved in self.thresholds.items():
            if math.isclose(target, fmr, rel_tol=1e-6):  # float32 rounds 0.01 by 2e-8 of it
                if saved.logit is None:
                    raise InputError(
                        f"The threshold for an FMR of {fmr:g} is withheld. {saved.withheld_because}"
                    )
                return saved.logit
        held = [f"{fmr:g}" for fmr, saved in self.thresholds.items() if saved.logit is not None]
        raise InputError(
            f"This calibrator has no threshold for an FMR of {fmr:g}. It has: "
            f"{', '.join(held) or 'none'}. Add yours to target_fmr and run the study again."
        )

    def logits(
        self,
        a: ArrayLike,
        b: ArrayLike,
        groups: Any = None,
        norms: Any = None,
        conditions: Any = None,
    ) -> np.ndarray:
        """Return each pair's log odds at the study's prior. Rank on these."""
        if self.dimensions is None:
            raise InputError(
                "This calibrator was fitted on scores, not on embeddings. "
                "Call predict_scores or decide_scores."
            )
        embeddings, lengths = arguments.embeddings(a, b, self.dimensions, self.model["name"])
        first, second = np.arange(len(embeddings)).reshape(2, -1)
        pairs = Pairs(
            cosines(embeddings, first, second),
            embeddings=embeddings,
            norms=arguments.norms(norms, lengths) if self._calibrator.reads_norms() else None,
            a=first,
            b=second,
            roles=bool(self.roles),
            conditions=arguments.conditions(conditions, len(first), self.conditions),
        )
        return self._logits(pairs, groups)

    def out_of_range(self, scores: ArrayLike) -> np.ndarray:
        """Return a mask of the scores that are refused for lying far outside the study's.

        Those are beyond it by half its range, or whole and negative where none of its scores was.
        """
        values = np.asarray(scores, dtype=np.float64)
        if self.score_range is None:
            return np.zeros(values.shape, dtype=bool)
        low, high = self.score_range
        margin = high / 2 - low / 2
        like_a_code = (values < 0) & (values == values.round()) & (low >= 0)
        return (values < low - margin) | (values > high + margin) | like_a_code

    def _score_logits(self, scores: ArrayLike, groups: Any) -> np.ndarray:
        if self._calibrator.entry.needs_embeddings:
            raise InputError(
                f"'{self.name}' reads the embeddings as well as their score. "
                "Call predict_proba or decide, or load a calibrator such as 'beta'."
            )
        cosine = self._study["cosine"]
        values = arguments.scores(scores, cosine, self._study["failed_scores"])
        if self.score_range and (rows := np.flatnonzero(self.out_of_range(values))).size:
            low, high = self.score_range
            raise InputError(
                f"Pair {rows[0]} has the score {values[rows[0]]:g}, far outside the study's "
                f"{low:g} to {high:g}. It may mark a failed comparison, or be on another scale. "
                "Leave such pairs out: `out_of_range(scores)` finds them."
            )
        pairs = Pairs(signed(values, self._study["higher_is_same"]), cosine=cosine)
        return self._logits(pairs, groups)

    def _logits(self, pairs: Pairs, groups: Any) -> np.ndarray:
        if fault := self._study.get("fault"):
            raise InputError(fault)
        if self._calibrator.entry.needs_groups_to_predict:
            group_a, group_b = arguments.groups(groups, len(pairs), self._study["groups"])
            pairs = replace(pairs, group_a=group_a, group_b=group_b)
        return self._calibrator.logits(pairs)

    def _probabilities(self, logits: np.ndarray, prior: ArrayLike | None) -> np.ndarray:
        if prior is None:
            return sigmoid(logits)
        odds = arguments.prior_odds(prior, len(logits))
        return sigmoid(logits + np.log(odds * (1 - self.study_prior) / self.study_prior))


def load(
    path: Path | str,
    model: str | Mapping[str, Any] | None = None,
    calibrator_class: type | str | None = None,
) -> ShippedCalibrator:
    """Read a file that `shipping.ship` wrote, and check that it is for `model`."""
    calibrator = storage.load(path, calibrator_class)
    if STUDY_KEY not in calibrator.metadata:
        raise InputError(
            f"{path} holds a calibrator without its model and thresholds, such as one fold's. "
            "Choose a file from a study's 'calibrators' folder."
        )
    shipped = ShippedCalibrator(calibrator)
    if model is not None:
        _check_model(path, shipped.model, _record(model))
    return shipped


def _record(model: str | bytes | Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the record for a name, or for the JSON text that `embeddings.h5` holds."""
    model = model.decode() if isinstance(model, bytes) else model
    if not isinstance(model, str):
        return model
    try:
        return json.loads(model) if model.lstrip().startswith("{") else {"name": model}
    except ValueError as error:
        raise InputError(f"'model' is neither a name nor a whole record: {error}.") from error


def _check_model(path: Path | str, fitted: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """Compare whatever both records state."""

    def facts(record: Mapping[str, Any]) -> dict[str, Any]:
        stated = {key: record.get(key) for key in _SAME_VECTORS}
        stated["weights"] = (record.get("weights") or {}).get("sha256")
        if "weights_sha256" in record:  # that of a run, which names its precision only if lowered
            stated["weights_sha256"] = record["weights_sha256"]
            stated["precision"] = record.get("precision", "float32")
        # The saved record has been through JSON, which turns tuples into lists.
        return json.loads(json.dumps(stated))

    if "name" not in given:
        raise InputError("A model's record needs its 'name'. Pass the name alone to check that.")
    ours, theirs = facts(fitted), facts(given)
    for key, value in ours.items():
        if None not in (value, theirs.get(key)) and value != theirs[key]:
            raise InputError(
                f"{path} was fitted for the model '{fitted['name']}', which is not yours: "
                f"its {key} is {value!r}, and yours {theirs[key]!r}. Run a study with your model."
            )
