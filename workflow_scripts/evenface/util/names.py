"""Names that appear in the tables of results."""

from typing import Self

RESULTS_VERSION = 5
"""The format version of the tables. `summary.json` and each Parquet file record it."""

RAW = "raw"
"""Stands for the uncalibrated score wherever a calibrator is named."""

BASELINE = "beta"
"""The calibrator that the others are compared with."""

FOLD_MEAN = "fold_mean"
"""The scope in which each fold is measured alone, and the folds are averaged."""

POOLED = "pooled"
"""The scope in which the held-out pairs of all folds are measured together."""

CONDITIONS = ("yaw", "roll", "eye_distance", "sharpness", "brightness", "contrast")
"""What `conditions.csv` holds of each photo, after its path."""

_MEASURES = ("auroc", "log_loss", "ece", "tpr", "fmr", "fnmr", "worst_fmr", "fmr_gap")
DELTA = {measure: f"delta_{measure}" for measure in _MEASURES}
"""The name of each measure's difference from a baseline."""
LOG = "attempts"
"""The `format` of a deployed system's log, and what that format gives."""
EXTERNAL = "external"
"""The name of the model behind a user's own embeddings or scores."""


# The values of the config's `sides`: which of a pair's two photos gives the pair its value.
BOTH, PROBE, ENROLMENT, HIGHEST, LOWEST = "both", "probe", "enrolment", "highest", "lowest"
DIFFERENCE, MEAN = "difference", "mean"
BY_ROLE, BY_SIZE = (PROBE, ENROLMENT), (HIGHEST, LOWEST)
OF_THE_TWO = (DIFFERENCE, MEAN)
"""These give a pair a number that neither of its photos need have."""
FOR_NUMBERS = (*BY_SIZE, *OF_THE_TWO)


class AtTarget(str):
    """The name of a measure at a target FMR, such as `tpr@0.001`. It keeps its two parts."""

    measure: str
    target: float

    def __new__(cls, measure: str, target: float) -> Self:
        name = super().__new__(cls, f"{measure}@{target:g}")
        name.measure, name.target = measure, target
        return name

    def __reduce__(self) -> tuple:
        return AtTarget, (self.measure, self.target)


def at(metric: str, target: float | None) -> str:
    """Return the name of `metric` at a target FMR, or `metric` itself without one."""
    return metric if target is None else AtTarget(metric, target)


def delta(metric: str) -> str:
    """Return the name of a metric's difference from a baseline."""
    measure, target = parts(metric)
    return at(DELTA[measure], target)


def parts(metric: str) -> tuple[str, float | None]:
    """Return the measure and the target that `at` was given."""
    if isinstance(metric, AtTarget):
        return metric.measure, metric.target
    measure, _, target = metric.partition("@")  # a name from a file, or a caller's own
    return measure, float(target) if target else None
