"""The gate on a log: the share turned away, the attacks accepted, and how far a rate has risen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from evenface.analyses.attempts import ATTACK_ACCEPTED, MAX_DRIFT, MAX_IAPAR, TURNED_AWAY
from evenface.analyses.attempts.log import SHARES, Log, whose
from evenface.exhibits.findings import Check, GateSettings, Phrases
from evenface.exhibits.outcomes import Measurement, decide
from evenface.exhibits.rate_limits import LIMITS, Measure, RateTable, table_checks, unmeasured
from evenface.exhibits.standalone import LogResults
from evenface.stats.breakdowns import GROUP
from evenface.stats.sample_size import for_limit
from evenface.util.groups import ALL, UNKNOWN
from evenface.util.wording import factor

ON_RATES: dict[str, tuple[str, Measure]] = {
    **{
        limit: (TURNED_AWAY, measure) for limit, (rate, measure) in LIMITS.items() if rate == "fnmr"
    },
    MAX_IAPAR: (ATTACK_ACCEPTED, "rate"),
}
JUST_UNDER = 1 - 1e-9
"""A standard asks for an IAPAR under its limit, and not at it."""


@dataclass(frozen=True, kw_only=True)
class DriftCheck(Check):
    """A check of one period against the reference."""

    period: str


def checks(results: LogResults, gate: GateSettings) -> list[Check]:
    """Judge each limit that a log can show."""
    log = Log(results)
    return [
        *_rate_checks(log, gate),
        *(_drift_checks(log, gate) if MAX_DRIFT in gate.limits else ()),
    ]


def _rate_checks(log: Log, gate: GateSettings) -> Iterator[Check]:
    asked = [
        (limit, rate, measure, _table(log, rate, attribute))
        for limit, (rate, measure) in ON_RATES.items()
        if limit in gate.limits
        for attribute in _attributes(log, gate, limit, rate, measure)
    ]
    compared = {rates.attribute: rates.groups for *_, measure, rates in asked if measure != "rate"}
    comparisons = sum(map(len, compared.values()))
    for limit, rate, measure, rates in asked:
        if rates.attribute not in log.attributes:
            yield unmeasured(rates, limit, gate, "this data set's `report_by` does not have it")
        elif rates.rows.empty:
            if rates.attribute == GROUP and not gate.is_of_standard(limit):
                yield unmeasured(rates, limit, gate, "no attempt is marked as an attack")
        else:
            allowed, judged = gate.limits[limit], gate
            if limit == MAX_IAPAR and gate.is_of_standard(limit):
                judged = replace(gate, limits={**gate.limits, limit: allowed * JUST_UNDER})
            for check in table_checks(rates, limit, measure, judged, comparisons):
                if _stands(check, rates, gate, measure):
                    yield replace(check, rate=rate, allowed=allowed)


def _table(log: Log, rate: str, attribute: str) -> RateTable:
    rows = log.rows(rate, attribute).rename(columns={"value_low": "low", "value_high": "high"})
    return RateTable(
        rows=rows.assign(weight=rows["trials"]),
        rate=SHARES[rate],
        study=f"The log {log.results.dataset}",
        place="over the whole log",
        attribute=attribute,
        trial_name="attacks" if rate == ATTACK_ACCEPTED else "transactions",
    )


def _attributes(log: Log, gate: GateSettings, limit: str, rate: str, measure: Measure) -> list[str]:
    """Return the attributes to judge. That of the groups holds everyone's rate too."""
    if gate.of_everyone(limit):
        return [GROUP]
    further = [name for name in log.attributes[1:] if log.describes(name, rate)]
    names = gate.attributes or ([GROUP, *further] if log.values(rate) or not further else further)
    return list(dict.fromkeys([GROUP, *names])) if measure == "rate" else names


def _stands(check: Check, rates: RateTable, gate: GateSettings, measure: Measure) -> bool:
    """Everyone is judged once. A few unlabelled trials count only towards everyone's rate."""
    if check.group == ALL:
        return rates.attribute == GROUP or measure != "rate"
    if rates.attribute not in (gate.attributes or [rates.attribute]):
        return False
    is_few = check.group == UNKNOWN and not rates.rows.at[UNKNOWN, "supported"]
    return not is_few or check.outcome == "broken"


def _drift_checks(log: Log, gate: GateSettings) -> Iterator[Check]:
    """Users' rates must be shown to keep the limit in the latest whole period.

    Any other period, and the attacks, count where they break it. Were each of those to need its
    proof, one quiet week would keep the gate from ever passing again.
    """
    if (latest := log.latest) is None:
        cause = f"no {log.length} follows the reference. Set `period` or `reference_until`"
        yield _no_ratio(log, gate, GROUP, cause)
        return
    yield from _without_reference(log, gate, latest)
    for row in log.drift.itertuples():
        if row.group != ALL and row.attribute not in (gate.attributes or log.attributes):
            continue
        needs_proof = row.period == latest and row.rate != ATTACK_ACCEPTED and row.group != UNKNOWN
        if needs_proof or row.least_ratio > 1:
            check = _drift_check(log, gate, row)
            if needs_proof or check.outcome == "broken":
                yield check


def _without_reference(log: Log, gate: GateSettings, period: str) -> Iterator[Check]:
    """Yield a check for each group that has visits in the period, and none in the reference."""
    counted, compared = (
        table[(table["period"] == period) & (table["rate"] == TURNED_AWAY)]
        for table in (log.attempts, log.drift)
    )
    if compared.empty:
        cause = f"no group has visits both {log.during(period)} and in the reference"
        yield _no_ratio(log, gate, GROUP, cause)
        return
    known = set(zip(compared["attribute"], compared["group"], strict=True))
    for row in counted[~counted["group"].isin([ALL, UNKNOWN])].itertuples():
        is_judged = row.attribute in (gate.attributes or log.attributes)
        if is_judged and (row.attribute, row.group) not in known:
            cause = f"'{row.group}' has no visits in the reference. Set a later `reference_until`"
            check = _no_ratio(log, gate, row.attribute, cause)
            yield replace(check, group=row.group, people=float(row.people))


def _no_ratio(log: Log, gate: GateSettings, attribute: str, cause: str) -> Check:
    rates = replace(_table(log, TURNED_AWAY, attribute), place="over time")
    return unmeasured(rates, MAX_DRIFT, gate, cause)


def _drift_check(log: Log, gate: GateSettings, row: Any) -> Check:
    """Among so many ratios some pass the limit by chance, so only a clear rise breaks it."""
    allowed, lenient = gate.limits[MAX_DRIFT], gate.judge_on == "lower_limit"
    decisive = bool(row.supported) and (row.ratio <= allowed or row.least_ratio > 1 or lenient)
    measured = Measurement(row.ratio, row.least_ratio, row.ratio_high, decisive)
    outcome = decide(measured, allowed, gate.judge_on)
    item = f"{whose(row.attribute, row.group)} {log.during(row.period)}"
    if math.isfinite(row.ratio):
        item += f" at {factor(row.ratio)}"
    else:
        item += ", with no error in the reference"
    needed = math.nan
    if outcome == "unproven":
        needed = for_limit(row.ratio, row.least_ratio, row.ratio_high, allowed, row.people)
        item += f", from {row.people:,} people"
    study = f"The log {log.results.dataset}"
    subject = (
        f"over time: the limit of {factor(allowed)} on the {SHARES[row.rate]} over the reference's"
    )
    verb = {"kept": "is kept by", "broken": "is broken by", "unproven": "is unproven for"}[outcome]
    return DriftCheck.worded(
        study,
        f"{subject} {verb} {item}",
        phrases=Phrases(study, subject, item),
        limit=MAX_DRIFT,
        rate=row.rate,
        attribute=row.attribute,
        group=row.group,
        period=row.period,
        allowed=allowed,
        value=row.ratio,
        value_low=row.least_ratio,
        value_high=row.ratio_high,
        outcome=outcome,
        people=float(row.people),
        people_needed=needed,
    )
