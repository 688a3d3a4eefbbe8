"""The measures that research papers give, on the listed pairs, beside their published values."""

from dataclasses import dataclass

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, group, interval, number, text


@dataclass
class CalibrationSettings:
    target_fmr: list[float]
    resamples: int
    seed: int


@dataclass
class PublishedAccuracySettings:
    published_accuracy: str | dict[str, float]
    format: str = ""


METRICS = Schema(
    "metrics.csv",
    "each calibrator, group, scope and metric",
    [
        columns.CALIBRATOR,
        columns.GROUP,
        text("scope", "`fold_mean`, the mean over folds, or `pooled`, all held-out pairs together"),
        text("metric", "Its name, such as `auroc` or `tpr@0.001`"),
        number("value", "Its value"),
        number("sd", "Its standard deviation over the folds"),
        *interval("value", "ci"),
        columns.SUPPORTED,
    ],
)
PREDICTIONS = Schema(
    "predictions.parquet",
    "each scored pair and calibrator, from the fit that held its fold out",
    [
        number("pair", "Its row in `pairs.csv`, from 0"),
        columns.CALIBRATOR,
        number("fold", "Its fold, from 1"),
        group("group", "The pair's group"),
        number("same", "1 for a genuine pair"),
        number("score", "The raw score"),
        number("logit", "The calibrator's logit"),
        number("probability", "Its probability that the pair is genuine"),
        number("weight", "With `compare`, its weight in `metrics.csv`", optional=True),
    ],
)
GROUP_FITS = Schema(
    "work/group_fits.csv",
    "each entry of `per_group_fits` and group",
    [
        columns.CALIBRATOR,
        columns.GROUP,
        number("folds", "The folds in which the group had a fit of its own"),
        number("log_loss_pooled", "The mean log loss of the fit on everyone"),
        number("log_loss_group", "That of the group's own fit"),
        number("ece_pooled", "The mean calibration error of the fit on everyone"),
        number("ece_group", "That of the group's own fit"),
    ],
)
PUBLISHED_FIGURES = Schema(
    "work/published_figures.parquet",
    "each model with a published accuracy on this list of pairs",
    [
        text("model", "The model"),
        number("accuracy", "The published accuracy"),
        text("source", "Where it is published"),
        number("other_pairs", "The pairs behind it, if they are not the official ones"),
    ],
)
PAIRS_SCORED = Schema(
    "work/pairs_scored.csv",
    "the whole list",
    [number("pairs", "The listed pairs"), number("scored", "Those that were scored")],
)

ANALYSES = [
    Analysis(
        name="calibration",
        rule="evaluate",
        reads=("calibrators",),
        outputs=(METRICS, PREDICTIONS, GROUP_FITS),
        order=30,
        settings=CalibrationSettings,
        compute="calibration",
    ),
    Analysis(
        name="published_accuracy",
        rule="published_accuracy",
        reads=("all_listed",),
        outputs=(PUBLISHED_FIGURES, PAIRS_SCORED),
        keys={
            "published_accuracy": {
                "type": ["string", "object"],
                "pattern": "^makers$",
                "additionalProperties": {"type": "number", "minimum": 0.5, "maximum": 1},
            }
        },
        when="published_accuracy",
        order=5,
        settings=PublishedAccuracySettings,
        compute="published_accuracy",
        sections="accuracy_findings",
        findings="accuracy_findings",
    ),
]
