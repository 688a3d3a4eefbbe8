"""Whom a model fails: FMR and FNMR at each threshold, by group and by every breakdown."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, estimate, group, interval, number, text, value


@dataclass
class OperatingPointSettings:
    """The raw score's thresholds, which a calibrator's `counting` lacks."""

    thresholds: Sequence[float] = ()
    match_rule: str = ">"


@dataclass
class ValuePairSettings:
    """It needs no keys but those of the study's `counting` and `breakdown_settings`."""


OPERATING_POINTS = Schema(
    "operating_points.csv",
    "each calibrator, attribute, threshold and group",
    [
        columns.CALIBRATOR,
        *columns.POINT_RATES,
        number("failed_share", "The share of genuine comparisons lost to a failed photo or score"),
        number("fnmr_with_failures", "The FNMR with those as rejections"),
        *columns.POINT_DETAILS,
        number("from_one_couple", "The false matches between the two people who have the most"),
        number("from_two_couples", "The same, with the next such couple"),
        columns.SIDES,
        number("fmr_standing", "1 if clearly above the other groups together, -1 if below"),
        number("fnmr_standing", "The same for the FNMR"),
        *interval("fnmr_with_failures"),
        number("fnmr_with_failures_supported", "1 if that rests on enough people and errors"),
        number("genuine_attempted", "The genuine comparisons of which `failed_share` is a share"),
        number("genuine_people", "The people behind the genuine comparisons, failed or not"),
        number("impostors_represented", "The impostor pairs that the counted ones stand for"),
        number("measured", "1 if the attribute has a column that evenface measured"),
    ],
)
GAPS = Schema(
    "gaps.csv",
    "each calibrator, attribute, threshold and rate",
    [
        columns.CALIBRATOR,
        columns.ATTRIBUTE,
        columns.TARGET_FMR,
        columns.THRESHOLD,
        columns.RATE,
        value("worst_group", "The group with the highest rate", of="attribute"),
        number("worst", "Its rate"),
        value("best_group", "The group with the lowest supported rate", of="attribute"),
        number("best", "Its rate"),
        *estimate("ratio", "`worst` over `best`"),
        *estimate("gap", "`worst` less `best`"),
        number("significant", "1 if the worst is above another by more than chance"),
        value("raised_group", "The highest group that is clearly above another", of="attribute"),
        number("raised", "Its rate"),
        number("people_needed", "Where no gap is shown, the people it takes to find a twofold one"),
    ],
)
FMR_MATRIX = Schema(
    "fmr_matrix.csv",
    "each calibrator, threshold and two groups",
    [
        columns.CALIBRATOR,
        group("group_a", "One person's group"),
        group("group_b", "The other's"),
        columns.TARGET_FMR,
        columns.THRESHOLD,
        columns.IMPOSTORS,
        columns.FALSE_MATCHES,
        columns.FMR,
        *interval("fmr"),
        columns.FMR_SUPPORTED,
    ],
)
DIFFERENCES = Schema(
    "differences.csv",
    "each calibrator, target, group and rate",
    [
        columns.CALIBRATOR,
        text("baseline", "The calibrator that it is set against"),
        columns.GROUP,
        text("rate", "`fmr` or `fnmr`; for everyone also `worst_fmr` and `fmr_gap`"),
        columns.TARGET_FMR,
        number("value", "The calibrator's rate, at its own threshold"),
        *columns.DIFFERENCE,
        columns.SUPPORTED,
        columns.PAIRS,
    ],
)
DET_CURVES = Schema(
    "det_curves.csv",
    "each calibrator and group, at a few hundred thresholds",
    [
        columns.CALIBRATOR,
        columns.GROUP,
        columns.THRESHOLD,
        columns.FMR,
        columns.FNMR,
        columns.MATCH_RULE,
    ],
)
DIFFERENTIALS = Schema(
    "differentials.csv",
    "each calibrator, attribute, threshold, rate and measure",
    [
        columns.CALIBRATOR,
        columns.ATTRIBUTE,
        columns.TARGET_FMR,
        columns.THRESHOLD,
        text("rate", "The rate that is summed up, or `both`"),
        text("measure", "The summary measure, such as `max_over_min` or `gini`"),
        value("group", "The group, for a measure that is of one", of="attribute"),
        *estimate("value", "The measure's value"),
        number("by_chance", "One fair study of this size in twenty would be worse than this"),
        columns.SUPPORTED,
        number("per_group_thresholds", "1 for a method that is told each person's group"),
    ],
)
AT_YOUR_FMR = Schema(
    "at_your_fmr.csv",
    "each calibrator, threshold of yours, group and rate",
    [
        columns.CALIBRATOR,
        number("your_threshold", "The entry of `thresholds`"),
        number("target_fmr", "Everyone's FMR at your threshold"),
        number("threshold", "The calibrator's logit for that FMR"),
        number("reached", "0 if ties keep it under nine tenths of that FMR"),
        columns.GROUP,
        text("rate", "`fmr` or `fnmr`; for everyone also `worst_fmr` and `fmr_gap`"),
        *estimate(
            "value", "The calibrator's rate. The baseline is the raw score at your threshold"
        ),
        *columns.DIFFERENCE,
        columns.SUPPORTED,
        columns.PAIRS,
    ],
)
ERROR_CURVES = Schema(
    "work/error_curves.parquet",
    "each calibrator, attribute and group, at the explorer's thresholds",
    [
        columns.CALIBRATOR,
        columns.ATTRIBUTE,
        columns.ATTRIBUTE_VALUE,
        columns.THRESHOLD,
        columns.MATCH_RULE,
        number("people", "The people behind the pairs"),
        columns.IMPOSTORS,
        columns.FALSE_MATCHES,
        columns.GENUINE,
        columns.FALSE_NON_MATCHES,
        columns.FMR,
        columns.FNMR,
        columns.FMR_SUPPORTED,
        columns.FNMR_SUPPORTED,
    ],
)
VALUE_PAIRS = Schema(
    "value_pairs.csv",
    "each column of `report_by`, threshold, group and two values",
    [
        text("attribute", "The column"),
        columns.GROUP,
        value("value_a", "One photo's value", of="attribute"),
        value("value_b", "The other's", of="attribute"),
        number("ordered", "1 if `value_a` is the enrolment photo's"),
        columns.TARGET_FMR,
        columns.THRESHOLD,
        columns.FMR,
        *interval("fmr"),
        columns.FMR_SUPPORTED,
        columns.FALSE_MATCHES,
        columns.IMPOSTORS,
        columns.FNMR,
        *interval("fnmr"),
        columns.FNMR_SUPPORTED,
        columns.FALSE_NON_MATCHES,
        columns.GENUINE,
    ],
    ordered_sides=("ordered", 1),
)

ANALYSES = [
    Analysis(
        name="operating_points",
        rule="audit",
        scope="method",
        reads=("photos", "attributes", "calibrators", "all_listed"),
        outputs=(
            OPERATING_POINTS,
            GAPS,
            FMR_MATRIX,
            DIFFERENCES,
            DET_CURVES,
            DIFFERENTIALS,
            AT_YOUR_FMR,
            ERROR_CURVES,
        ),
        order=10,
        settings=OperatingPointSettings,
        compute="operating_points",
    ),
    Analysis(
        name="value_pairs",
        rule="value_pairs",
        reads=("photos", "attributes"),
        outputs=(VALUE_PAIRS,),
        when="report_by",
        order=11,
        settings=ValuePairSettings,
        compute="value_pairs",
        sections="value_pair_sections",
        findings="value_pair_sections",
    ),
]
