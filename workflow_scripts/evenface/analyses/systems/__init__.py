"""Each model or system against the first, on the same pairs."""

from dataclasses import dataclass, field
from typing import Any

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, number, text


@dataclass
class ComparisonSettings:
    target_fmr: list[float]
    resamples: int
    seed: int
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    called: dict[str, dict[str, Any]] = field(default_factory=dict)


MODELS = text("model", "A model or system"), text("baseline", "The first, which it is set against")

COMPARISON = Schema(
    "comparison.csv",
    "each model, group and metric",
    [
        *MODELS,
        columns.GROUP,
        text("metric", "`auroc`, or `fnmr`, `fmr` or `worst_fmr` at a target"),
        number("value", "The model's value"),
        *columns.DIFFERENCE,
        columns.SUPPORTED,
        columns.PAIRS,
    ],
)
CHANGES = Schema(
    "changes.csv",
    "each model, threshold, group and rate",
    [
        *MODELS,
        columns.GROUP,
        text("rate", "`fmr` or `fnmr`, or either with failures"),
        columns.TARGET_FMR,
        number("threshold", "The model's threshold, on its own scale"),
        number("baseline_threshold", "The baseline's"),
        number("value", "The model's rate"),
        *columns.DIFFERENCE,
        text("change", "`better` or `worse` if the change is clear"),
        number("comparisons", "The comparisons that this allows for"),
        columns.PAIRS,
        number("newly_wrong", "Those that only the model gets wrong"),
        number("newly_right", "Those that only the baseline gets wrong"),
        number("comparable", "0 if pairs are too few, or ties keep the two FMRs apart"),
        number("people", "The people behind the group's pairs. Empty without identities"),
    ],
)
ATTRIBUTE_CHANGES = Schema(
    "attribute_changes.csv",
    "each model, entry of `report_by` that has your own columns, threshold, value and rate",
    [
        *MODELS,
        columns.ATTRIBUTE,
        columns.ATTRIBUTE_VALUE,
        *(
            column
            for column in CHANGES.columns
            if column.name
            not in ("model", "baseline", "group", "pairs", "newly_wrong", "newly_right")
        ),
        columns.SIDES,
    ],
)
HEAD_TO_HEAD = Schema(
    "head_to_head.csv", "every two models, threshold, group and rate", CHANGES.columns
)
MATCHING = Schema(
    "matching.csv",
    "each system, group and kind of thing that was scored",
    [
        *MODELS,
        columns.GROUP,
        text("kind", "Photos, genuine pairs or impostor pairs"),
        number("both", "Those that both scored"),
        number("model_failed", "Those that the baseline scored, and the other system failed on"),
        number("model_lacks", "Those that the baseline scored, and the other does not list"),
        number("baseline_failed", "Those that the baseline failed on, and the other scored"),
        number("neither", "Those that the baseline failed on, and the other did not score"),
        number("baseline_lacks", "Those that only the other system lists"),
        text("matched_by", "Whether the two were matched by path or by row"),
    ],
)

ANALYSES = [
    Analysis(
        name="comparison",
        rule="compare_models",
        scope="dataset",
        reads=("photos", "attributes", "all_listed"),
        outputs=(COMPARISON, CHANGES, ATTRIBUTE_CHANGES, HEAD_TO_HEAD, MATCHING),
        limits={"no_group_worse": {"type": "boolean"}},
        settings=ComparisonSettings,
        compute="comparison",
        findings="findings",
        checks="checks",
    ),
]
