"""The one rule by which a measured value keeps a limit, breaks it, or proves neither."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

CheckOutcome = Literal["kept", "broken", "unproven"]
GateOutcome = Literal["passed", "failed", "unproven"]
ROUNDING = 1e-12
"""A rate at a target may equal its limit, and must not break it by the last bit of a sum."""


class Measurement(NamedTuple):
    """An estimate with its confidence interval. What could not be measured is NaN."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    supported: bool = False
    """Whether enough people and errors stand behind the estimate for it to be quoted."""


def decide(measured: Measurement, allowed: float, judge_on: str = "estimate") -> CheckOutcome:
    """Return whether a value is at most `allowed`.

    An interval that lies wholly on one side decides. Where it holds the limit, a supported
    estimate decides, but then `lower_limit` never breaks it and `upper_limit` never keeps it.
    """
    if math.isnan(measured.value):
        return "unproven"
    allowed *= 1 + ROUNDING
    if measured.low > allowed:
        return "broken"
    if measured.high <= allowed:
        return "kept"
    if not measured.supported:
        return "unproven"
    if measured.value > allowed and judge_on == "lower_limit":
        return "kept" if measured.low <= allowed else "unproven"  # where there is no interval
    if measured.value > allowed:
        return "broken"
    return "unproven" if judge_on == "upper_limit" else "kept"


def worst_outcome(outcomes: Iterable[CheckOutcome]) -> CheckOutcome:
    """Return `broken` if any is, and `kept` only if there are some and all are."""
    distinct = set(outcomes)
    if "broken" in distinct:
        return "broken"
    return "kept" if distinct == {"kept"} else "unproven"


def gate_outcome(outcomes: Iterable[CheckOutcome]) -> GateOutcome:
    """Return the outcome of a gate whose checks had these."""
    worst = worst_outcome(outcomes)
    return "passed" if worst == "kept" else "failed" if worst == "broken" else "unproven"
