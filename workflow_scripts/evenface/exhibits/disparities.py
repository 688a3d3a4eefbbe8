"""Kinds of error in everyday words, and how each is spread over the groups.

An analysis adds to the first screen with two of these types: its `further_errors` returns
`FurtherError`s, and its `reasons` returns `Reasons`.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from evenface.exhibits.answers import Answer, Step
from evenface.exhibits.display_names import attribute_label
from evenface.stats.standing import ABOVE, BELOW, LEAST_RATIO, against_others, compared
from evenface.study.results import Value
from evenface.util.groups import MIXED
from evenface.util.names import BOTH
from evenface.util.wording import one_way, sentence

FMR, FNMR = "fmr", "fnmr"
ANOTHER_WAY = "give everyone who is turned away another way to prove who they are"
NOT_KNOWN = "This test does not show why."


@dataclass(frozen=True, kw_only=True)
class ErrorKind:
    """The words for one way in which a system fails people. `WRONG_MATCH` shows their grammar."""

    name: str
    """Its key in `summary.json`."""
    title: str
    meaning: str
    suffers: str
    """Follows "people in the group are"."""
    happens: str
    """Follows a rate such as "1 in 40"."""
    safeguard: str
    """What protects people when nothing closes a gap. It is the same for everyone."""

    def how_often(self, rate: float, beside: Iterable[float] = ()) -> str:
        """Return a clause that says how often it happens, in `one_way` with the rates `beside`."""
        text = one_way([rate, *beside])(rate) if rate else "no"
        return f"{text} of {self.happens}" if text.endswith("%") else f"{text} {self.happens}"


WRONG_MATCH = ErrorKind(
    name=FMR,
    title="Wrong matches",
    meaning="Two different people are taken for one",
    suffers="mistaken for someone else",
    happens="comparisons of two different people give a wrong match",
    safeguard="have a person check every match that has serious consequences",
)
WRONG_REJECTION = ErrorKind(
    name=FNMR,
    title="Wrong rejections",
    meaning="A person is not recognised as themselves",
    suffers="wrongly rejected",
    happens="comparisons of a person with themselves give a wrong rejection",
    safeguard=ANOTHER_WAY,
)
PAIR_ERRORS = {FMR: WRONG_MATCH, FNMR: WRONG_REJECTION}


@dataclass(frozen=True, kw_only=True, eq=False)
class Disparity:
    """How one kind of error is spread over the groups, or over the values of one attribute."""

    kind: ErrorKind
    attribute: str = "group"
    sides: str = BOTH
    """Which photo gives a pair its value of the attribute."""
    rates: Mapping[str, Value]
    """Everyone's, and each group's."""
    others: Mapping[str, float] = field(default_factory=dict)
    """For each group that is compared, the rate of the other groups together."""
    ratios: Mapping[str, float] = field(default_factory=dict)
    """Its own rate over that, the highest first."""
    named: Sequence[str] = ()
    """The groups that are clearly above the others, in the order of `ratios`."""
    unsure: Sequence[str] = ()
    """Those that are as far above, but not clearly."""
    spared: str | None = None
    """Of three groups or more, the only one that is below the others, if it clearly is."""
    worse_if_mixed: bool = False
    """Whether pairs whose two photos lie in different groups clearly fare worse than the rest."""

    @classmethod
    def of(
        cls,
        kind: ErrorKind,
        rates: Mapping[str, Value],
        pairs: pd.Series,
        standings: pd.Series,
        attribute: str = "group",
        sides: str = BOTH,
    ) -> Self:
        """Return it from each group's rate, its number of trials, and its `stats.standing`."""
        values = {group: rate.value for group, rate in rates.items()}
        contrasts = against_others(values, pairs.to_dict())
        ratios = {group: contrast.ratio for group, contrast in contrasts.items()}
        high = [group for group, ratio in ratios.items() if ratio >= LEAST_RATIO]
        low = [group for group, ratio in ratios.items() if ratio <= 1 / LEAST_RATIO]
        alone = len(ratios) > 2 and len(low) == 1 and standings[low[0]] == BELOW
        spared = alone and all(
            values[group] >= LEAST_RATIO * values[low[0]] for group in ratios.keys() - low
        )
        return cls(
            kind=kind,
            attribute=attribute,
            sides=sides,
            rates=rates,
            others={group: contrast.others for group, contrast in contrasts.items()},
            ratios=ratios,
            named=tuple(group for group in high if standings[group] == ABOVE),
            unsure=tuple(group for group in high if standings[group] != ABOVE),
            spared=low[0] if spared else None,
            worse_if_mixed=_worse_if_mixed(rates, pairs),
        )

    @property
    def label(self) -> str:
        """The attribute's name for a reader."""
        return attribute_label(self.attribute, self.sides)

    @property
    def values(self) -> list[float]:
        """Every rate. A sentence writes one of them in the way that their chart does."""
        return [rate.value for rate in self.rates.values()]

    @property
    def clear(self) -> bool:
        """Whether a group is named, or alone spared."""
        return bool(self.named or self.spared)

    @property
    def group(self) -> str:
        """The first group that is named, or else the one with the highest ratio."""
        return next(iter(self.named or self.ratios))

    @property
    def size(self) -> float:
        """The factor between the others' rate and that of the group that stands out."""
        if self.spared and not self.named:
            return 1 / ratio if (ratio := self.ratios[self.spared]) else math.inf
        return self.ratios[self.group]

    @property
    def comparable(self) -> bool:
        """Whether two groups have enough data for their rates to be relied on."""
        return sum(self.rates[group].supported == 1 for group in self.ratios) > 1

    def is_of_groups(self, kind: ErrorKind) -> bool:
        """Tell whether it is about this kind of error between groups, not by an attribute."""
        return self.kind == kind and self.attribute == "group"

    def unexplained(self, because: str = "") -> Answer:
        """Return the answer to "why?" when the test cannot tell. `because` says what it lacks."""
        if not because and self.kind.name in PAIR_ERRORS:
            because = (
                "it did not trace this gap to the photos' light, pose or sharpness, so the cause "
                "may lie in the photos or in the model"
            )
        return Answer(NOT_KNOWN, (sentence(because),) if because else ())


@dataclass(frozen=True, kw_only=True)
class FurtherError:
    """A kind of error beyond the wrong matches and rejections of pairs, for the first screen."""

    disparity: Disparity
    always_shown: bool = False
    """Whether the first screen gives its rates even if no group stands out in it."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Labelled sentences for "What was counted"."""
    covers_unscored_pairs: bool = False
    """Whether it accounts for the pairs that got no score, which are then not told of again."""


@dataclass(frozen=True, kw_only=True)
class Reasons:
    """What the gaps of the first screen go with, and what could be done about that."""

    why: Answer
    remedy: Step | None = None
    remedied: Collection[Disparity] = ()
    """The gaps that `remedy` is for. They need no safeguard beside it."""


def _worse_if_mixed(rates: Mapping[str, Value], pairs: pd.Series) -> bool:
    """Set mixed pairs against the mean of the groups' rates, and of their upper limits."""
    if (mixed := rates.get(MIXED)) is None:
        return False
    groups = compared(pd.DataFrame(list(rates.values()), list(rates))).dropna(subset="value")
    weights = pairs[groups.index] / pairs[groups.index].sum()
    return bool(
        len(groups)
        and mixed.ci_low > weights @ groups["ci_high"]
        and mixed.value >= LEAST_RATIO * (weights @ groups["value"])
    )


def rates_by_group(
    rows: pd.DataFrame, column: str, supported: str = "supported"
) -> dict[str, Value]:
    """Return each row's rate with its interval, and whether enough data support it."""
    names = column, f"{column}_low", f"{column}_high", supported
    cells = zip(rows.index.tolist(), *(rows[name].tolist() for name in names), strict=True)
    return {str(group): Value(value, math.nan, *rest) for group, value, *rest in cells}
