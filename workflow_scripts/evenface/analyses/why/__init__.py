"""What goes with a gap between groups, and what a quality filter buys. See `docs/result.md`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evenface.analyses import Analysis, columns
from evenface.data.breakdown_settings import NORM
from evenface.util.names import CONDITIONS
from evenface.util.schema import Schema, estimate, group, interval, number, text, value


@dataclass
class ConditionSettings:
    """The conditions. Those that are not numbers are passed over."""

    explain_by: list[str]


@dataclass
class ExplanationSettings:
    """The columns that may go with a gap."""

    explain_by: list[str]


@dataclass
class DiscardSettings:
    """The columns that a filter could use."""

    discard_by: list[str]


def default_columns(dataset: Mapping[str, Any], gives: str) -> dict[str, list[str]]:
    """Return `explain_by` and `discard_by` for a data set that leaves either out.

    Photos are explained by their measured conditions. Filters use the same columns and the
    embedding's norm, unless `explain_by: []` has turned the analysis off.
    """
    explain_by = dataset.get("explain_by", [*CONDITIONS] if gives == "photos" else [])
    with_norm = gives != "scores" and dataset.get("explain_by") != []
    return {
        "explain_by": explain_by,
        "discard_by": [*explain_by, NORM] if with_norm else [*explain_by],
    }


PERCENTILES = {"p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95}

CONDITIONS_BY_GROUP = Schema(
    "conditions_by_group.csv",
    "each numeric condition and group",
    [
        text("condition", "An entry of `explain_by`"),
        columns.GROUP,
        number("photos", "The photos whose value is known"),
        *(
            number(name, f"The value that {share:.0%} lie below")
            for name, share in PERCENTILES.items()
        ),
    ],
    quotes_numbers_of="condition",
)
EXPLANATIONS = Schema(
    "explanations.csv",
    "each gap and condition",
    [
        columns.RATE,
        columns.TARGET_FMR,
        columns.THRESHOLD,
        group("group", "The named group"),
        group("reference", "The group with the lowest supported rate"),
        text("condition", "An entry of `explain_by`, or `all`"),
        *estimate("gap", "The group's rate less the reference's"),
        *estimate("accounted", "The part that goes with the condition"),
        *estimate("remainder", "The rest"),
        number("left_out", "The share of the group's pairs that could not be compared"),
        number("strata", "The strata that could"),
        number("significant", "1 if `accounted` is above 0 by more than chance"),
        number("higher", "How often a photo of the group has a higher value than the reference's"),
        number("overlap", "The share of one group's photos that the other's can match"),
    ],
)
DISCARD = Schema(
    "discard.csv",
    "each step of each filter, and each group",
    [
        text("condition", "An entry of `discard_by`"),
        number("share", "The share of all photos with a face that are discarded"),
        columns.GROUP,
        number("discarded", "The share of the group's photos that are"),
        number("fnmr", "The FNMR of the pairs that are left"),
        *interval("discarded"),
        *interval("fnmr"),
        value(
            "discards",
            "The value that is discarded, or `lowest` or `highest`",
            of="condition",
            unless="cutoff",
        ),
        number("cutoff", "The last number that goes"),
        number("photos", "The group's photos"),
        number("genuine", "Its genuine pairs that are left"),
        columns.TARGET_FMR,
        columns.THRESHOLD,
    ],
    quotes_numbers_of="condition",
)

ANALYSES = [
    Analysis(
        name="conditions",
        rule="conditions_by_group",
        reads=("photos", "columns"),
        outputs=(CONDITIONS_BY_GROUP,),
        when="explain_by",
        order=12,
        settings=ConditionSettings,
        compute="conditions",
        sections="condition_sections",
    ),
    Analysis(
        name="explanation",
        rule="explanation",
        reads=("photos", "columns", "audit"),
        outputs=(EXPLANATIONS,),
        keys={"explain_by": {"type": "array", "items": {"type": "string"}, "uniqueItems": True}},
        defaults=default_columns,
        when="explain_by",
        order=13,
        settings=ExplanationSettings,
        compute="explanation",
        sections="explanation_sections",
        findings="explanation_findings",
    ),
    Analysis(
        name="discard",
        rule="discard",
        reads=("photos", "columns", "audit"),
        outputs=(DISCARD,),
        keys={"discard_by": {"type": "array", "items": {"type": "string"}, "uniqueItems": True}},
        when="discard_by",
        order=14,
        settings=DiscardSettings,
        compute="discard",
        sections="discard_sections",
        findings="discard_findings",
    ),
]
