"""The columns that the tables of several analyses have."""

from evenface.util.schema import group, interval, number, text, value

CALIBRATOR = text("calibrator", "The calibrator. `raw` is the score as it came")
GROUP = group("group", "The group. `all` is everyone")
ATTRIBUTE = text("attribute", "`group`, or an entry of `report_by`")
SIDES = text("sides", "Which photo gave a pair its value, for each column of the attribute")
ATTRIBUTE_VALUE = value("group", "The attribute's value. `all` is everyone", of="attribute")
TARGET_FMR = number("target_fmr", "Everyone's FMR that was aimed at. Empty at your own threshold")
THRESHOLD = number("threshold", "A raw score, or a calibrator's logit")
MATCH_RULE = text("match_rule", 'A pair matches when "score `match_rule` `threshold`" is true')
RATE = text("rate", "`fmr` or `fnmr`")
SUPPORTED = number("supported", "1 if it rests on enough people and errors")

IMPOSTORS = number("impostors", "The impostor pairs that were counted")
FALSE_MATCHES = number("false_matches", "The impostor pairs that match")
GENUINE = number("genuine", "The genuine pairs that were counted")
FALSE_NON_MATCHES = number("false_non_matches", "The genuine pairs that do not match")
FMR = number("fmr", "The false match rate")
FNMR = number("fnmr", "The false non-match rate")
FMR_SUPPORTED = number("fmr_supported", "1 if the FMR rests on enough people and errors")
FNMR_SUPPORTED = number("fnmr_supported", "1 if the FNMR rests on enough people and errors")

DIFFERENCE = (
    number("baseline_value", "The baseline's value"),
    number("difference", "`value` less `baseline_value`"),
    *interval("difference", "ci"),
)
PAIRS = number("pairs", "The pairs that both were judged on")

POINT_RATES = (
    ATTRIBUTE,
    ATTRIBUTE_VALUE,
    TARGET_FMR,
    THRESHOLD,
    IMPOSTORS,
    FALSE_MATCHES,
    GENUINE,
    FALSE_NON_MATCHES,
    FMR,
    FNMR,
    *interval("fmr"),
    *interval("fnmr"),
    number("supported", "1 if there are enough pairs for the target, or else `fmr_supported`"),
    FMR_SUPPORTED,
    FNMR_SUPPORTED,
    number("people", "The people behind the impostor pairs"),
    number("people_needed", "If unsupported, the fewest such people that it takes"),
    MATCH_RULE,
    number("lowest_match", "The matching score nearest the threshold"),
)
"""The first columns of a table of operating points."""
POINT_DETAILS = (
    number("weight", "The group's weight in everyone's FMR"),
    number("impostors_available", "The impostor pairs that could have been counted"),
    number("genuine_represented", "The genuine pairs that the counted ones stand for"),
    number("reached", "0 if everyone's FMR is under nine tenths of the target"),
    number("tied", "The scores that equal the threshold"),
    number("fmr_people_for_precision", "The people who would give the FMR to within 30%"),
    number("fnmr_people_for_precision", "The same for the FNMR"),
)
"""Its later columns."""
