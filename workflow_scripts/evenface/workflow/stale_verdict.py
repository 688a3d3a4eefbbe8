"""A gate's pass is withdrawn once it may no longer be of the user's data."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evenface.config.load import results_dir_of
from evenface.errors import InputError
from evenface.util.files import write_if_changed
from evenface.workflow import lock, ownership
from evenface.workflow.checksums import recall

WITHDRAWN = (
    "The gate has no verdict: a later run was refused or has not finished, so these results may "
    "not be of the present data. Run again."
)


def withdraw(results: Path) -> None:
    """Set `gate.passed` of the summary to false. The run that next succeeds writes it anew."""
    summary = recall(results / "summary.json")
    if isinstance(gate := summary.get("gate"), dict) and gate.get("passed"):
        gate |= {"outcome": "unproven", "passed": False, "text": WITHDRAWN}
        write_if_changed(results / "summary.json", json.dumps(summary, indent=1))
    (results / "work" / "gate_passed").unlink(missing_ok=True)


def after_refusal(files: Sequence[str | Path], overrides: Mapping[str, Any]) -> None:
    """Withdraw the pass in the config's folder, unless that is another's or a run is using it."""
    with suppress(InputError, OSError):
        if ownership.is_ours(results := results_dir_of(files, overrides)):
            lock.hold(results, create=False)
            ownership.protect_files(results)
            withdraw(results)
