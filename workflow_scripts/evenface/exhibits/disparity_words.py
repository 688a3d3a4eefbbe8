"""A `Disparity` in everyday words: whom it singles out, and by how much."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from evenface.exhibits.answers import MarkedGroup
from evenface.exhibits.disparities import Disparity
from evenface.exhibits.display_names import attribute_label
from evenface.exhibits.group_rates import MOST_NAMES
from evenface.study.results import Value
from evenface.util.groups import ALL, MIXED
from evenface.util.names import BOTH, CONDITIONS
from evenface.util.wording import (
    between,
    listed,
    one_in,
    one_way,
    quoted,
    rough_percent,
    sentence,
    times,
)


def marked(disparity: Disparity, group: str) -> MarkedGroup:
    """Return a group with its rate, and that of the others."""
    return MarkedGroup(
        kind=disparity.kind.name,
        attribute=disparity.attribute,
        group=group,
        rate=disparity.rates[group].value,
        others=disparity.others[group],
        ratio=disparity.ratios[group],
    )


def among(attribute: str, groups: Sequence[str], sides: str = BOTH) -> str:
    """Return words that follow "people", such as `with sex 'f'`."""
    if attribute == "group":
        return f"in {quoted(groups, MOST_NAMES)}"
    if (label := attribute_label(attribute, sides)) != attribute:
        return f"in pairs with {label} {quoted(groups, MOST_NAMES)}"
    of_photos = all(name in CONDITIONS for name in attribute.split(", "))
    values = f"with {attribute} {quoted(groups, MOST_NAMES)}"
    return f"in photos {values}" if of_photos else values


def alike(disparities: Iterable[Disparity]) -> list[list[Disparity]]:
    """Gather the clear disparities in which the same groups stand out, to name those once."""
    gathered = defaultdict(list)
    for each in disparities:
        gathered[each.attribute, frozenset(each.named) or each.spared].append(each)
    return [*gathered.values()]


def clause(disparities: Sequence[Disparity], highest: bool = False) -> str:
    """Return who stands out in some that are `alike`. `highest` is said of the first."""
    first = disparities[0]
    suffers = [each.kind.suffers for each in disparities]
    if not first.named:
        spared = among(first.attribute, [str(first.spared)], first.sides)
        return f"only people {spared} are spared, while all others are {listed(suffers)} more often"
    who = among(first.attribute, first.named, first.sides)
    if first.attribute == "group" and len(first.named) == 1:
        who = f"in the group '{first.group}'"
    parts = []
    for each in disparities:
        usual = "more often than others" if each is first else "more often"
        part = f"{each.kind.suffers} {'most often' if highest and each is first else usual}"
        parts.append(f"{part} (only '{each.spared}' is spared)" if each.spared else part)
    also = f", and also {listed(parts[1:])}" if parts[1:] else ""
    return f"people {who} are {parts[0]}{also}"


def kinds_among(marked: Iterable[tuple[Disparity, Sequence[str]]]) -> str:
    """Return words such as `wrong matches and wrong rejections in 'a'`, for groups or everyone."""
    kinds = defaultdict(list)
    for each, groups in marked:
        whose = "overall" if ALL in groups else among(each.attribute, groups, each.sides)
        kinds[whose].append(each.kind.title.lower())
    return "; ".join(f"{listed([*dict.fromkeys(kinds[whose])])} {whose}" for whose in kinds)


def may_be_chance(disparities: Iterable[Disparity]) -> Iterator[str]:
    """Yield a sentence on their groups that are high but not clearly so, if there are any."""
    if text := kinds_among((each, each.unsure) for each in disparities):
        yield f"High, but not sure: {text}."


def of_mixed_pairs(disparity: Disparity) -> str:
    """Return a sentence on the pairs that span two groups, where they fare worse."""
    how_often = disparity.kind.how_often(disparity.rates[MIXED].value, disparity.values)
    differing = disparity.attribute.replace(", ", " or ")
    return f"Where the two photos differ in {differing}, {how_often}: more than where they agree."


def _outstanding(disparity: Disparity) -> str:
    return disparity.spared if disparity.spared and not disparity.named else disparity.group


def amount(disparity: Disparity) -> str:
    """Return a sentence that sets the group that stands out against the others."""
    group = _outstanding(disparity)
    rate, ratio = disparity.rates[group].value, disparity.ratios[group]
    who = among(disparity.attribute, [group], disparity.sides)
    text = f"{who if who.startswith('in ') else f'for people {who}'}, "
    others = one_way(disparity.values)(disparity.others[group])
    text += f"{disparity.kind.how_often(rate, disparity.values)}, against {others} "
    text += "for the others" if len(disparity.ratios) == 2 else "for the others together"
    return sentence(f"{text}: {times(ratio)} as often" if 1 < ratio < math.inf else text)


def likely_range(disparity: Disparity) -> Iterator[str]:
    """Yield a sentence with the interval of that group's rate, if it has one."""
    if (rate := disparity.rates[_outstanding(disparity)]).ci_high > 0:
        yield with_range(rate, disparity.values)


def with_range(rate: Value, beside: Iterable[float]) -> str:
    """Return a sentence with an interval. That is in percent, so `1 in 40` is first restated."""
    likely = between(rate.ci_low, rate.ci_high)
    if rate.value and one_way([rate.value, *beside]) is one_in:
        return f"The first rate is {rough_percent(rate.value)}, with a likely range of {likely}."
    return f"The likely range is {likely}."
