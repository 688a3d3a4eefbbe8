"""A `Disparity` in everyday words: whom it singles out, and by how much."""

import math
from collections.abc import Iterable, Iterator, Sequence

from evenface.exhibits.answers import MarkedGroup
from evenface.exhibits.disparities import Disparity
from evenface.exhibits.display_names import attribute_label
from evenface.exhibits.group_rates import MOST_NAMES
from evenface.util.groups import MIXED
from evenface.util.names import BOTH, CONDITIONS
from evenface.util.wording import between, plain_rate, quoted, sentence, times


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


def clause(disparity: Disparity, highest: bool = False) -> str:
    """Return who stands out in a clear disparity."""
    suffers = disparity.kind.suffers
    if not disparity.named:
        spared = among(disparity.attribute, [str(disparity.spared)], disparity.sides)
        return f"only people {spared} are spared, while all others are {suffers} more often"
    who = among(disparity.attribute, disparity.named, disparity.sides)
    if disparity.attribute == "group" and len(disparity.named) == 1:
        who = f"in the group '{disparity.group}'"
    text = f"people {who} are {suffers} {'most often' if highest else 'more often than others'}"
    return f"{text} (only '{disparity.spared}' is spared)" if disparity.spared else text


def may_be_chance(disparities: Iterable[Disparity]) -> Iterator[str]:
    """Yield a sentence on their groups that are high but not clearly so, if there are any."""
    clauses = [
        f"{each.kind.title.lower()} {among(each.attribute, each.unsure, each.sides)}"
        for each in disparities
    ]
    if clauses:
        yield f"High, but not sure: {'; '.join(clauses)}."


def of_mixed_pairs(disparity: Disparity) -> str:
    """Return a sentence on the pairs that span two groups, where they fare worse."""
    how_often = disparity.kind.how_often(disparity.rates[MIXED].value)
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
    text += f"{disparity.kind.how_often(rate)}, against {plain_rate(disparity.others[group])} "
    text += "for the others" if len(disparity.ratios) == 2 else "for the others together"
    return sentence(f"{text}: {times(ratio)} as often" if 1 < ratio < math.inf else text)


def likely_range(disparity: Disparity) -> Iterator[str]:
    """Yield a sentence with the interval of that group's rate, if it has one."""
    if (rate := disparity.rates[_outstanding(disparity)]).ci_high > 0:
        yield f"The likely range is {between(rate.ci_low, rate.ci_high)}."
