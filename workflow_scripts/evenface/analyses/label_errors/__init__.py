"""The people behind the raw score's errors, and the labels that are likely wrong."""

from dataclasses import dataclass

from evenface.analyses import Analysis, columns
from evenface.util.schema import Ranking, Schema, group, number, person, photo, text


@dataclass
class LabelErrorSettings:
    """It needs no keys but those of the study's `counting`."""


LONGEST_LIST = 10
"""The most pairs, and the most people, that are listed for a group and a kind of error."""
TWO_NAMES, ODD_PHOTO = "one_person_two_names", "photo_of_someone_else"
ERROR_KIND = text("kind", "`false_match` or `false_non_match`")
SCORE = number("score", "The two photos' raw score")
PATHS = photo("path_a", "One photo"), photo("path_b", "The other")
IDENTITIES = person("identity_a", "The first photo's name"), person("identity_b", "The second's")

LABEL_ERRORS = Schema(
    "label_errors.csv",
    "each label that is likely wrong",
    [
        text("kind", f"`{TWO_NAMES}` or `{ODD_PHOTO}`"),
        number("evidence", "How many times nearer or further than its neighbours it lies"),
        SCORE,
        *IDENTITIES,
        *PATHS,
        group("group_a", "The first photo's group"),
        group("group_b", "The second's"),
        number("across_folds", "1 if the two lie in different folds, which is a leak"),
    ],
    ranking=Ranking("evidence", within=("kind",)),
    ordered_sides=("kind", ODD_PHOTO),
    face_sheets={
        TWO_NAMES: "Likely one person under two names",
        ODD_PHOTO: "Likely someone else (left), beside a typical photo of that name",
    },
)
WORST_ERRORS = Schema(
    "worst_errors.csv",
    "each group's highest false matches and lowest false non-matches",
    [columns.GROUP, ERROR_KIND, SCORE, *PATHS, *IDENTITIES],
    ranking=Ranking("score", within=("group", "kind"), longest=LONGEST_LIST),
    face_sheets={
        "false_match": "The worst false matches",
        "false_non_match": "The worst false non-matches",
    },
)
ERROR_IDENTITIES = Schema(
    "error_identities.csv",
    "each group's people with the most errors",
    [
        columns.GROUP,
        ERROR_KIND,
        person("identity", "The person"),
        number("errors", "Their errors within the group"),
        number("share", "The share of the group's errors that they are in"),
    ],
    ranking=Ranking("errors", within=("group", "kind"), longest=LONGEST_LIST),
)
WITHOUT_LABEL_ERRORS = Schema(
    "without_label_errors.csv",
    "each threshold and group, for the raw score without the likely label errors",
    [*columns.POINT_RATES, *columns.POINT_DETAILS],
)

ANALYSES = [
    Analysis(
        name="label_errors",
        rule="label_errors",
        reads=("photos",),
        outputs=(LABEL_ERRORS, WORST_ERRORS, ERROR_IDENTITIES, WITHOUT_LABEL_ERRORS),
        order=20,
        settings=LabelErrorSettings,
        compute="suspects",
    ),
]
