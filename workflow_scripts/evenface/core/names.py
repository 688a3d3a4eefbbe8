"""Names that appear in the tables of results."""

RAW = "raw"
"""The calibrator that is the score as it came."""

FOLD_MEAN = "fold_mean"
"""The scope in which each fold is measured alone, and the folds are averaged."""

POOLED = "pooled"
"""The scope in which the held-out pairs of all folds are measured together."""


def at(metric: str, target: float) -> str:
    """Return the name of `metric` at a target FMR, such as `tpr@0.001`."""
    return f"{metric}@{target:g}"
