"""What a run does for `report.anonymise`: it keeps the key, and clears what earlier runs left."""

import json
import re
import secrets
import sys
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from evenface.facial_hair.settings import PATHS
from evenface.files import remove, write_if_changed
from evenface.notes import WITHHELD, anonymous
from evenface.workflow.checksums import recall
from evenface.workflow.context import Context
from evenface.workflow.declare import RULES
from evenface.workflow.plan import Plan

KEY = "work/pseudonym_key.json"
CLEARED = "work/anonymised"
"""It exists while all that is meant to be passed on was made with `report.anonymise`."""


def anonymised(at: Context) -> bool:
    """Tell whether the run has `report.anonymise`."""
    return bool(at.plan.config["report"].get("anonymise"))


def key_file(at: Context) -> str | None:
    """Return the input of each job that shows results, if they are to have pseudonyms."""
    return KEY if anonymised(at) else None


def shown_variants(at: Context) -> dict[str, dict[str, Any]]:
    """Return the settings of the facial-hair classifiers, as their tables may quote them."""
    hidden = PATHS if anonymised(at) else ()
    return {
        name: {key: WITHHELD if key in hidden else value for key, value in own.items()}
        for name, own in at.plan.variants.items()
    }


def anonymise(plan: Plan) -> dict[str, bytes]:
    """Reword the plan's notes, and return the key's file. The key of an earlier run is kept."""
    if not plan.config["report"].get("anonymise"):
        return {}
    each = [
        own for dataset in plan.datasets.values() for own in (dataset, *dataset.systems.values())
    ]
    for notes in (plan.notes, *(own.notes for own in each)):
        notes[:] = anonymous(notes)
    key = recall(plan.results / KEY).get("key") or secrets.token_hex(32)
    columns = sorted({name for own in each for name in own.name_columns})
    return {KEY: json.dumps({"key": key, "name_columns": columns}).encode()}


def clear_earlier(plan: Plan, planned: Collection[str]) -> None:
    """Leave nothing to pass on that was made without the key, even if this run should fail.

    What this config makes again is deleted. Anything else is the user's, and gets another name.
    """
    results = plan.results
    if not plan.config["report"].get("anonymise"):
        remove(results / CLEARED)
    elif not (results / CLEARED).exists():
        for path in [*_to_pass_on(results)]:
            if path.relative_to(results).as_posix() in planned:
                remove(path)
                continue
            names = (f"not_anonymised_{path.name}" + f"_{n}" * (n > 1) for n in count(1))
            aside = next(one for one in map(path.with_name, names) if not one.exists())
            path.rename(aside)
            print(f"evenface: {path} may hold names, and is now {aside}.", file=sys.stderr)
        write_if_changed(results / CLEARED, "")


def _to_pass_on(results: Path) -> Iterator[Path]:
    """Yield the pages and the folders of exhibits, also of data sets that the config has lost."""
    for rule in (rule for rule in RULES.values() if rule.stage in ("exhibits", "report")):
        for pattern in (one for one in rule.outputs if "work" not in one.split("/")):
            for path in results.glob(re.sub(r"{\w+}", "*", pattern.rstrip("/"))):
                # A folder of the user's own may have such a name too.
                if "{" not in pattern or path.with_name("work").is_dir():
                    yield path
