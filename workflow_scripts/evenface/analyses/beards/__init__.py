"""FMR and FNMR by group and beard area, over all pairs. `docs/facial-hair.md` has the method.

`study.analyse` runs one study. `rules/facial_hair.smk` has its rule, and those of its inputs.
"""

from dataclasses import dataclass

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, estimate, group, interval, note, number, text


@dataclass
class BeardSettings:
    """The keys of one study that `study.analyse` takes."""

    reference_group: str
    fmr: float
    min_confidence: float
    threshold_from: str
    groups: list[str] | None = None


PRINTED_AREAS = ("CS", "CA", "S2S")
"""In the order of the paper's Table 5."""
STUDY = text("study", "The study's name in the config")
GROUP = group("group", "The group")
CATEGORY = text("category", "The two photos' beard areas, such as `CA-CS`, or `all`")
RULE = text("rule", "`single`, one threshold, or `by_category`, one for each category")
RATES = (
    number("pairs", "The impostor pairs"),
    columns.FALSE_MATCHES,
    columns.FMR,
    *interval("fmr", "ci"),
    number("threshold", "A cosine. A pair matches strictly above it"),
    number("supported", "1 if the FMR rests on enough people and errors"),
    columns.GENUINE,
    columns.FALSE_NON_MATCHES,
    columns.FNMR,
    *interval("fnmr"),
    columns.FNMR_SUPPORTED,
)

BEARD_FMR = Schema(
    "beard_fmr.csv", "each study, group and category", [STUDY, GROUP, CATEGORY, *RATES]
)
COUNTS = Schema(
    "work/beards/counts.csv",
    "each study and group",
    [
        STUDY,
        GROUP,
        *(number(area, f"The photos that are kept as {area}") for area in PRINTED_AREAS),
        number("kept", "Their sum"),
        *(number(f"{area}_share", f"The share of {area} in that") for area in PRINTED_AREAS),
        number("identities", "The people in the kept photos"),
        number("no_embedding", "The photos with no face found, or unreadable"),
        number("no_beard_area", "Of the others, those with an empty beard area"),
        number("low_confidence", "Of the others, those under the confidence cut"),
        number("photos", "All the group's photos"),
        *estimate("left_out", "The share of them that is not kept"),
        number("left_out_more", "1 if that is clearly above another group's"),
    ],
)
CONFUSION = Schema(
    "work/beards/confusion.csv",
    "each group and true beard area, in a study with `true_areas`",
    [
        STUDY,
        GROUP,
        text("true_area", "The area by the user's labels"),
        *(number(area, f"Its photos that are kept as {area}") for area in PRINTED_AREAS),
        number("not_kept", "Those that are left out"),
        number("photos", "All its photos that have an embedding"),
        *estimate("right", "The share of the kept ones that have the true area"),
    ],
)
CONTRAST = Schema(
    "work/beards/contrast.csv",
    "each study and group",
    [
        STUDY,
        GROUP,
        number("one_area", "The FMR of the pairs whose photos have the same beard area"),
        number("two_areas", "That of the other pairs"),
        *estimate("fmr_ratio", "The first over the second"),
    ],
)
HISTOGRAMS = Schema(
    "work/beards/histograms.csv",
    "each bin of each distribution of scores",
    [
        STUDY,
        GROUP,
        CATEGORY,
        text("kind", "`genuine` or `impostor`"),
        number("low", "The bin's lower edge"),
        number("high", "Its upper edge"),
        number("count", "Its pairs"),
        number("density", "Their density"),
        number("sampled", "1 if the curve is of a sample of the photos"),
    ],
)
THRESHOLDS = Schema(
    "work/beards/thresholds.csv",
    "each group, rule and category, among people who took no part in the fit",
    [
        STUDY,
        GROUP,
        RULE,
        CATEGORY,
        *RATES,
        number("fitted", "0 where the single threshold stands in"),
    ],
)
SPREAD = Schema(
    "work/beards/spread.csv",
    "each group and rule",
    [
        STUDY,
        GROUP,
        RULE,
        number("categories", "The categories that are supported under both rules"),
        *estimate("fmr_ratio", "Their highest FMR over their lowest"),
        *estimate("fmr_gap", "Their highest FMR less their lowest"),
        *estimate("fmr", "The FMR over all categories"),
        *estimate("fnmr", "The FNMR over all categories"),
    ],
)
NOTES = Schema(
    "work/beards/notes.csv",
    "each note for the report",
    [STUDY, note("note", "What the data was too small for")],
)

ONE_STUDY = {
    "type": "object",
    "required": ["dataset", "reference_group"],
    "additionalProperties": False,
    "properties": {
        "dataset": {"type": "string"},
        "groups": {
            "type": "array",
            "items": {"type": "string"},
            "minItems": 1,
            "uniqueItems": True,
        },
        "reference_group": {"type": "string"},
        "fmr": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1, "default": 0.0001},
        "min_confidence": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.9},
        "threshold_from": {"type": "string", "enum": ["kept", "all"], "default": "kept"},
        "classifier": {"type": "string"},
        "weights": {"type": "string", "minLength": 1},
        "beard_areas": {"type": "string", "minLength": 1},
        "true_areas": {"type": "string", "minLength": 1},
    },
}
BEARDS = Analysis(
    name="beards",
    rule="beard_fmr",
    scope="standalone",
    keys={"studies": {"type": "object", "default": {}, "additionalProperties": ONE_STUDY}},
    when="facial_hair.studies",
    outputs=(BEARD_FMR, COUNTS, CONFUSION, CONTRAST, HISTOGRAMS, THRESHOLDS, SPREAD, NOTES),
    settings=BeardSettings,
    compute="study",
    findings="findings",
)
ANALYSES = [BEARDS]
