"""The gate in the few lines that the first screen has room for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evenface.exhibits.answers import Answers
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.findings import Check
from evenface.exhibits.outcomes import CheckOutcome, GateOutcome
from evenface.report.choice import Choice
from evenface.report.gate import HEADINGS, GateResult
from evenface.report.headline import is_at
from evenface.study.results import OperatingPoint
from evenface.util.names import RAW
from evenface.util.wording import listed

GATES = {
    None: "No limits set",
    "passed": "Passed: within limits",
    "failed": "Failed: outside limits",
    "unproven": "Unproven: too little data",
}
MOST_CHECKS: dict[CheckOutcome, int] = {"broken": 3, "unproven": 2, "kept": 3}
"""The lines on the gate that are shown at once."""


@dataclass(frozen=True, kw_only=True)
class GateLines:
    """The gate in a few lines."""

    outcome: GateOutcome
    heading: str
    counts: str
    """How many checks had each outcome."""
    lines: Sequence[tuple[str, str]]
    """The most important, each with its outcome."""
    more: Sequence[tuple[str, str]]


def gate_head(gate: GateResult | None, choice: Choice | None) -> str:
    """Return its outcome in the few words that go under the title."""
    text = GATES[gate.outcome if gate else None]
    if gate and choice and not gate.passed:
        alike, systems = (choice.rows["gate"] == gate.outcome).sum(), len(choice.rows)
        if 0 < alike < systems:
            text = f"{gate.outcome.capitalize()} for {alike} of {systems} systems"
    if gate and gate.calibrator != RAW:
        text += f", with {calibrator_label(gate.calibrator)}"
    return text


def _is_elsewhere(check: Check, point: OperatingPoint | None) -> bool:
    """Tell whether a check of pairs was made at another threshold. A search has its own."""
    return point is not None and "target_fmr" in check.measured_at and not is_at(check, point)


def gate_lines(
    gate: GateResult, answers: Answers | None, point: OperatingPoint | None, single_study: bool
) -> GateLines:
    """Return what decided the gate. The lines on other thresholds than the screen's are `more`."""
    leading = {id(c) for c in gate.checks_of(answers.dataset, answers.model)} if answers else set()
    lines: list[tuple[str, str]] = []
    more: list[tuple[str, str]] = []
    outcomes: list[CheckOutcome] = ["kept"] if gate.passed else ["broken", "unproven"]
    for outcome in outcomes:
        checks = [check for check in gate.checks if check.outcome == outcome]
        checks.sort(key=lambda check: id(check) not in leading)
        here = [check for check in checks if not _is_elsewhere(check, point)]
        elsewhere = [check for check in checks if _is_elsewhere(check, point)]
        first, rest = (
            replace(gate, checks=some, not_judged=()).findings(single_study) if some else []
            for some in ((here, elsewhere) if here else (elsewhere, []))
        )
        lines += [(outcome, text) for text in first[: MOST_CHECKS[outcome]]]
        more += [(outcome, text) for text in (*first[MOST_CHECKS[outcome] :], *rest)]
    counts = Counter(check.outcome for check in gate.checks)
    each = [f"{counts[outcome]:,} {outcome}" for outcome in MOST_CHECKS if counts[outcome]]
    counted = f"Checks of the limits set for this test: {listed(each)}." if each else ""
    return GateLines(
        outcome=gate.outcome,
        heading=HEADINGS[gate.outcome],
        counts=" ".join([counted, *gate.exemptions(), *gate.caveats]) if each else gate.text,
        lines=lines,
        more=more,
    )
