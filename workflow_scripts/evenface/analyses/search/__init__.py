"""One-to-many search: how often a stranger is returned (FPIR), and the mate is not (FNIR)."""

from dataclasses import dataclass
from typing import Any

from evenface.analyses import Analysis, columns
from evenface.util.schema import Schema, estimate, interval, number, text


@dataclass
class SearchSettings:
    search: dict[str, Any]


GALLERY = (
    number("gallery_size", "The people in the gallery"),
    number("rank", "How many of the best candidates are looked at"),
)
FPIR = number("fpir", "The share of searches without a mate that return someone")
FNIR = number("fnir", "The share of searches with a mate that miss it")

IDENTIFICATION = Schema(
    "identification.csv",
    "each calibrator, gallery size, rank, threshold and group",
    [
        columns.CALIBRATOR,
        columns.GROUP,
        *GALLERY,
        number("target_fpir", "Everyone's FPIR that was aimed at. Empty at your own threshold"),
        columns.THRESHOLD,
        number("searches", "The probes behind the FPIR"),
        FPIR,
        *interval("fpir"),
        FNIR,
        *interval("fnir"),
        number("supported", "1 if the FPIR rests on enough people and errors"),
        number("fnir_supported", "The same for the FNIR"),
        number("mated_searches", "The probes behind the FNIR"),
        number("people", "The people behind the FPIR"),
        number("raised", "1 if the FPIR is clearly above that of the other groups together"),
        number("returned_share", "The group's share of the entries that were wrongly returned"),
        number("returned_raised", "1 if its entries are so more often than another group's"),
        number("equal_mix_entries", "Each group's entries in a gallery that mixes them equally"),
        *estimate("equal_mix_fpir", "The FPIR in that gallery"),
        number("failed_share", "The share of mated searches lost to failed photos"),
        number("fnir_with_failures", "The FNIR with those as misses"),
    ],
)
IDENTIFICATION_COUNTS = Schema(
    "identification_counts.csv",
    "each calibrator and group",
    [
        columns.CALIBRATOR,
        columns.GROUP,
        number("entries", "The people who are enrolled"),
        number("distractors", "The entries without a probe"),
        number("probes", "The photos that are searched for"),
        number("probes_without_entry", "Those that count in the FPIR alone"),
        number("lost_mated_searches", "The mated searches lost to failed photos"),
        number("largest_gallery", "The largest gallery that the calibrator can be tested on"),
    ],
)
IDENTIFICATION_CURVES = Schema(
    "identification_curves.csv",
    "each point of the figures on search",
    [
        columns.CALIBRATOR,
        text("curve", "The figure"),
        columns.GROUP,
        *GALLERY,
        columns.THRESHOLD,
        FPIR,
        FNIR,
    ],
)

ANALYSES = [
    Analysis(
        name="identification",
        rule="identification",
        scope="method",
        reads=("photos", "calibrators"),
        outputs=(IDENTIFICATION, IDENTIFICATION_COUNTS, IDENTIFICATION_CURVES),
        keys={
            "search": {
                "type": "object",
                "additionalProperties": False,
                "properties": {
                    "gallery_sizes": {
                        "type": "array",
                        "items": {"type": "integer", "minimum": 1},
                        "minItems": 1,
                        "uniqueItems": True,
                    },
                    "target_fpir": {
                        "type": "array",
                        "items": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
                        "minItems": 1,
                        "uniqueItems": True,
                        "default": [0.01],
                    },
                    "ranks": {
                        "type": "array",
                        "items": {"type": "integer", "minimum": 1},
                        "minItems": 1,
                        "uniqueItems": True,
                        "default": [1],
                    },
                },
            }
        },
        when="search",
        limits={"max_fpir": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}},
        order=25,
        settings=SearchSettings,
        compute="identification",
        findings="findings",
        checks="checks",
        precheck="gallery_limits",
        shipping="saved_thresholds",
    ),
]
