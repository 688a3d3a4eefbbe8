"""The answer to "why?" from the photos' conditions. It tells of associations, never of a cause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evenface.analyses.why.causes import CauseFinding, causes, causes_at
from evenface.analyses.why.discard_findings import retake
from evenface.exhibits.answers import Answer, Step
from evenface.exhibits.disparities import Disparity, Reasons
from evenface.study.results import OperatingPoint, Results
from evenface.util.names import HIGHEST, LOWEST
from evenface.util.wording import MOST_QUOTED, listed, quoted, sentence


class Photos(NamedTuple):
    """What poor photos look like, and the word for those that would be better."""

    poor: str
    better: str


PHOTOS: dict[tuple[str | None, str], Photos] = {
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
MUCH = 0.5
"""From this share of a gap on, a condition goes with much of it, and not only with a part."""

Causes = Mapping[Disparity, CauseFinding]


def reasons(results: Results, point: OperatingPoint, disparities: Sequence[Disparity]) -> Reasons:
    """Return what these gaps go with at this threshold, and advise better photos if much does.

    The findings explain a gap where it first shows, which may be at another threshold.
    """
    examined = {(cause.rate, cause.group): cause for cause in causes_at(results, point)}
    causes = {
        disparity: examined[key]
        for disparity in disparities
        if disparity.attribute == "group"
        and (key := (disparity.kind.name, disparity.group)) in examined
    }
    poor_photos = {disparity: cause for disparity, cause in causes.items() if _explains_much(cause)}
    return Reasons(
        why=_why(disparities, causes),
        remedy=_like_for_like(results, list(poor_photos.values())) if poor_photos else None,
        remedied=tuple(poor_photos),
    )


def _explains_much(cause: CauseFinding) -> bool:
    return bool(cause.condition and cause.accounted >= MUCH * cause.gap)


def _photos_of(cause: CauseFinding) -> Photos | None:
    """Return the poor photos that a gap goes with. A column of the user's may be about anything."""
    return PHOTOS.get((cause.condition, cause.leaning))


def _goes_with(cause: CauseFinding) -> str:
    end = {HIGHEST: "a higher", LOWEST: "a lower", "": "a difference in"}[cause.leaning]
    return photos.poor if (photos := _photos_of(cause)) else f"{end} '{cause.condition}'"


def _why(disparities: Sequence[Disparity], causes: Causes) -> Answer:
    first = disparities[0]
    explained = {disparity: cause for disparity, cause in causes.items() if cause.condition}
    if not explained:
        return _unexplained(first, causes.get(first))
    clauses: dict[tuple[str, str], str] = {}
    for cause in explained.values():
        part = "much" if _explains_much(cause) else "part"
        clause = f"{part} of the gap for '{cause.group}' goes with {_goes_with(cause)}"
        clauses.setdefault((cause.group, _goes_with(cause)), clause)
    text = "; ".join(clauses.values())
    if first not in explained:
        text = f"no cause is shown for the first gap, but {text}"
    further = ["That is a link, and no proof of a cause."]
    if any(cause.condition in ("brightness", "contrast") for cause in explained.values()):
        further.append(
            "Skin tone also changes brightness and contrast, so it may be the real cause."
        )
    if len(explained) < len(disparities) and first in explained:
        further.append("This test does not show why the other gap arises.")
    return Answer(sentence(text), tuple(further))


def _topics(conditions: Sequence[str]) -> str:
    names = [TOPICS.get(name, name) for name in conditions]
    return listed(names if len(names) <= 2 * MOST_QUOTED else [*names[:MOST_QUOTED], "more"])


def _unexplained(disparity: Disparity, cause: CauseFinding | None) -> Answer:
    """Return the answer for a gap that goes with no condition, or that was not looked into."""
    if cause is None:
        return disparity.unexplained()
    if cause.inseparable:
        text = (
            f"The photos of '{disparity.group}' differ so much in {_topics(cause.inseparable)} "
            "that this test cannot tell the photos' part from the model's."
        )
        return Answer(text)
    if cause.judged:
        looked_at = _topics(cause.judged)
        return disparity.unexplained(f"it looked at {looked_at}, and found no link with the gap")
    return disparity.unexplained("too few people have photos that are alike enough to be compared")


def _like_for_like(results: Results, causes: Sequence[CauseFinding]) -> Step:
    """Return the advice to make the groups alike in the conditions that their gaps go with."""
    photos = list(filter(None, map(_photos_of, causes)))
    if len(photos) < len(causes):
        conditions = quoted(list(dict.fromkeys(str(cause.condition) for cause in causes)))
        test = f"If the groups can be made alike in {conditions}, test whether the gap then closes."
        return Step(f"look into {conditions}", [test])
    better = listed(list(dict.fromkeys(kind.better for kind in photos)))
    further = []
    if _a_filter_falls_on(results, causes):
        further.append("Merely refusing poor photos would turn this group away more than others.")
    effect = ", and test again to see whether the gap closes"
    return Step(f"take {better} photos of everyone", further, effect)


def _a_filter_falls_on(results: Results, causes: Sequence[CauseFinding]) -> bool:
    """Tell whether discarding by a gap's condition would mostly turn that gap's group away."""
    if "discard" not in results.tables:
        return False
    poor = {(cause.group, cause.condition) for cause in causes}
    uneven = [rule for finding in retake(results) for rule in finding.falls_on]
    return any((rule.group, rule.condition) in poor for rule in uneven)


def findings(results: Results) -> list[CauseFinding]:
    """Say what goes with each named group's gap, at the first threshold that names it."""
    return list(causes(results))
