"""The answer to "why?", in everyday words. It tells of associations, and never claims a cause."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evenface.core.names import RAW
from evenface.core.results import Results, Where
from evenface.datasets.breakdowns import HIGHEST, LOWEST
from evenface.verdict.burdens import FMR, FNMR, FPIR, NO_FACE, NO_SCORE, Burden
from evenface.verdict.findings import couples_making_most
from evenface.wording import MOST_QUOTED, listed, sentence

Finding = Mapping[str, Any]
EXPLANATION = "explanation"


class Photos(NamedTuple):
    """What poor photos look like, and the word for those that would be better."""

    poor: str
    better: str


PHOTOS = {
    ("sharpness", LOWEST): Photos("blurrier photos", "sharper"),
    ("brightness", LOWEST): Photos("darker photos", "better lit"),
    ("brightness", HIGHEST): Photos("brighter photos", "better lit"),
    ("contrast", LOWEST): Photos("photos of lower contrast", "better lit"),
    ("contrast", HIGHEST): Photos("photos of higher contrast", "better lit"),
    ("yaw", HIGHEST): Photos("heads that are turned aside", "more frontal"),
    ("roll", HIGHEST): Photos("heads that lean", "more upright"),
    ("eye_distance", LOWEST): Photos("smaller faces in the photos", "closer"),
}
"""The measured conditions, by the end towards which a group's photos lean."""
TOPICS = {"yaw": "pose", "roll": "tilt", "eye_distance": "face size"}
SYMPTOMS = {
    FMR: "the model finds different people more alike in '{}'",
    FNMR: "the model finds one person's photos less alike in '{}'",
    FPIR: "the model finds strangers more like the people on file in '{}'",
    NO_FACE: "more photos are unreadable, or show the detector no face, in '{}'",
    NO_SCORE: "the system failed to give a score more often in '{}'",
}
MUCH = 0.5
"""From this share of a gap on, a condition goes with much of it, and not only with a part."""


def cause_of(burden: Burden, analyses: Sequence[Finding]) -> Finding | None:
    """Return the finding on what a burden's gap goes with, if it was looked into."""
    wanted = EXPLANATION, "group", burden.kind, burden.group
    for one in analyses:
        if (one["analysis"], burden.attribute, one.get("rate"), one.get("group")) == wanted:
            return one
    return None


def explains_much(cause: Finding | None) -> bool:
    """Tell whether one condition goes with at least half of the gap."""
    return bool(cause and cause["condition"] and cause["accounted"] >= MUCH * cause["gap"])


def photos_of(cause: Finding) -> Photos | None:
    """Return the poor photos that a gap goes with. A column of the user's may be about anything."""
    return PHOTOS.get((cause["condition"], cause["leaning"]))


def _goes_with(cause: Finding) -> str:
    end = {HIGHEST: "a higher", LOWEST: "a lower", "": "a difference in"}[cause["leaning"]]
    return photos.poor if (photos := photos_of(cause)) else f"{end} '{cause['condition']}'"


def couples_behind(results: Results, where: Where, burden: Burden) -> str:
    """Say so if one or two couples of people make most of a group's false matches."""
    if (burden.kind, burden.attribute) != (FMR, "group"):
        return ""
    if not (count := couples_making_most(results.points(RAW, where).loc[burden.group])):
        return ""
    couples = "one couple" if count == 1 else "two couples"
    return f"most wrong matches in '{burden.group}' come from {couples} of people"


def why(
    results: Results, where: Where, told: Sequence[Burden], analyses: Sequence[Finding]
) -> tuple[str, list[str]]:
    """Return the sentence on these burdens, and the further ones."""
    if couples := couples_behind(results, where, told[0]):
        text = f"{couples}, who may be look-alikes or one person under two names"
        return sentence(text), ["The rate may then say little about the rest of the group."]
    causes = {one: cause_of(one, analyses) for one in told}
    named = {one: cause for one, cause in causes.items() if cause and cause["condition"]}
    if not named:
        return _unexplained(told[0], causes[told[0]])
    clauses: dict[str, str] = {}
    for burden, cause in named.items():
        part = "much" if explains_much(cause) else "part"
        clause = f"{part} of the gap for '{burden.group}' goes with {_goes_with(cause)}"
        clauses.setdefault(burden.group + _goes_with(cause), clause)
    text = "; ".join(clauses.values())
    if told[0].group not in (one.group for one in named):
        text = f"no cause is shown for '{told[0].group}', but {text}"
    more = ["That is a link, and no proof of a cause."]
    if any(cause["condition"] in ("brightness", "contrast") for cause in named.values()):
        more.append("Skin tone also changes brightness and contrast, so it may be the real cause.")
    more += [_unexplained(one, causes[one])[0] for one in told if one not in named]
    return sentence(text), more


def _topics(conditions: Sequence[str]) -> str:
    names = [TOPICS.get(name, name) for name in conditions]
    return listed(names if len(names) <= 2 * MOST_QUOTED else [*names[:MOST_QUOTED], "more"])


def _unexplained(burden: Burden, cause: Finding | None) -> tuple[str, list[str]]:
    others = "other groups" if burden.attribute == "group" else "other photos"
    symptom = SYMPTOMS[burden.kind].format(burden.group) + " than in " + others
    if cause and cause["inseparable"]:
        text = (
            f"The photos of '{burden.group}' differ so much in {_topics(cause['inseparable'])} "
            "that this test cannot tell the photos' part from the model's."
        )
        return text, [sentence(symptom)]
    if cause and cause["judged"]:
        text = f"{symptom}, and nothing measured in the photos is shown to explain it"
        return sentence(text), [f"The test looked at {_topics(cause['judged'])}."]
    more = "This test cannot show what lies behind that"
    if cause:
        more += ": too few people have photos that are alike enough to be compared"
    elif burden.kind in (FMR, FNMR) and burden.attribute == "group":
        more += ": it did not compare the groups' photos in light, pose or sharpness"
    shared = ", and one threshold is used for all" * (burden.kind in (FMR, FNMR, FPIR))
    return sentence(f"{symptom}{shared}"), [f"{more}."]
