"""The last lines of a run: the verdict's answers, and where the report lies."""

import json
import shutil
import textwrap
from typing import Any

from evenface.wording import QUESTIONS
from evenface.workflow.plan import EXTERNAL, Plan

PAGES = {
    "Report": "report.html",
    "Brief": "brief.pdf",
    "Explorer": "explore.html",
}
WIDEST, MARGIN = 100, 16


def gate_fails(plan: Plan) -> bool:
    """Tell whether the summary holds a gate that failed."""
    gate = _summary(plan)["gate"]
    return bool(gate) and not gate["passed"]


def verdict(plan: Plan) -> str:
    """Return the answers on the study that leads the report, the gate's result, and the paths."""
    summary, rows = _summary(plan), []
    rows += [("Note", warning) for warning in summary["warnings"]]
    if answers := summary["answers"]:
        studies = summary["studies"]
        others = f" The report has {len(studies) - 1} more." * (len(studies) > 1)
        subject = answers["subject"].removeprefix(f"{EXTERNAL} on ")
        rows += [("Study", f"{subject}.{others}")] * bool(others)
        rows += [("Warning", text) for study in studies for text in study["warnings"]]
        rows += [(label, answers[key]) for key, label in QUESTIONS.items()]
    if summary["gate"]:
        rows.append(("Gate", summary["gate"]["text"]))
    if plan.config["report"].get("anonymise"):
        rows.append(("Private", "pseudonyms.csv says who is who. Do not pass it on."))
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    lines = [_wrapped(label, text, max(width, 3 * MARGIN)) for label, text in rows]
    files = {label: plan.results / name for label, name in PAGES.items()}
    paths = [f"{label:{MARGIN}}{file}" for label, file in files.items() if file.exists()]
    return "\n".join([*lines, *[""] * bool(lines), *paths])


def _summary(plan: Plan) -> dict[str, Any]:
    return dict(json.loads((plan.results / "summary.json").read_bytes()))


def _wrapped(label: str, text: str, width: int) -> str:
    indents = f"{label:{MARGIN}}", " " * MARGIN
    return textwrap.TextWrapper(width, *indents, break_on_hyphens=False).fill(text)
