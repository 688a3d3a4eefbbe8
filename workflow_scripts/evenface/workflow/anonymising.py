"""What a run does for an anonymised report: it keeps the key, and clears what earlier runs left."""

import json
import os
import re
import secrets
import sys
from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import Any

from evenface.facial_hair.settings import PATHS
from evenface.util.files import WRITTEN, remove_written, written_in
from evenface.util.notes import WITHHELD, anonymous
from evenface.workflow import ownership
from evenface.workflow.checksums import checksum, recall
from evenface.workflow.job import Job
from evenface.workflow.plan import Plan

KEY = "work/pseudonym_key.json"
KEY_OF_DATASET = "{dataset}/inputs/pseudonym_key.json"
"""The same for one data set, whose figures are then not drawn again when another one changes."""
TO_PASS_ON = {
    "exhibits": r"[^/]+/[^/]+/(figures|tables)",
    "log_exhibits": r"[^/]+/(figures|tables)",
    "classifier_exhibits": r"facial_hair/(figures|tables)",
    "explore": r"explore\.html",
    "write_report": r"report\.html|brief\.pdf|summary\.json|requirements\.csv|tables",
}
"""The outputs of each rule that are meant for other readers than the owner of the data."""


def key_file(job: Job) -> str | None:
    """Return the input of each job that shows results, if they are to have pseudonyms."""
    if not job.plan.config.report.anonymised:
        return None
    return KEY_OF_DATASET.format(dataset=job["dataset"]) if "dataset" in job.wildcards else KEY


def shown_variants(job: Job) -> dict[str, dict[str, Any]]:
    """Return the settings of the facial-hair classifiers, as their tables may quote them."""
    hidden = PATHS if job.plan.config.report.anonymised else ()
    return {
        name: {
            key: WITHHELD if key in hidden else value for key, value in variant.as_json().items()
        }
        for name, variant in job.plan.variants.items()
    }


def anonymise(plan: Plan) -> dict[str, bytes]:
    """Reword the plan's notes, and return the key's files. The key of an earlier run is kept."""
    if not plan.config.report.anonymised:
        return {}
    plan.notes[:] = anonymous(plan.notes)
    for dataset in plan.datasets.values():
        shown = dataset.disclosure
        for own in (dataset, *dataset.parts.values()):
            own.notes[:] = anonymous(own.notes, shown["hidden_groups"]) + shown["notes"]
    key = recall(plan.results / KEY).get("key") or secrets.token_hex(32)
    each = {name: dataset.disclosure for name, dataset in plan.datasets.items()}
    files = {KEY_OF_DATASET.format(dataset=name): {name: each[name]} for name in each} | {KEY: each}
    return {file: json.dumps({"key": key, "datasets": own}).encode() for file, own in files.items()}


def clear_earlier(plan: Plan, planned: Collection[str]) -> None:
    """Deal with the pages and exhibits that earlier runs made without pseudonyms.

    Those that have left the config get another name. The others stay until their jobs replace them,
    unless the config says `anonymise: true`, which deletes them even if this run should fail.
    What the user has added, also inside a folder of exhibits, is left as it is.
    """
    if not plan.config.report.anonymised:
        return
    results, left = plan.results, []
    for name, manifest in _to_pass_on(results).items():
        path = results / name
        if any(Path(file).name == Path(KEY).name and manifest[file] for file in manifest):
            continue  # its job read a key, and finished
        if name in planned and not plan.config.report.anonymise:
            left.append(path)
        elif not (written_in(path) or manifest[name] in ("", checksum(path))):
            left.append(path)  # a page that the user has edited or replaced
        elif name in planned:
            remove_written(path)
        else:
            _set_aside(path)
    if left:
        print(
            "evenface: These were not made with pseudonyms. Pass none of them on unless this run "
            "makes it anew:" + "".join(f"\n    {path}" for path in left),
            file=sys.stderr,
        )


def _to_pass_on(results: Path) -> dict[str, dict[str, str]]:
    """Return the pages and folders of exhibits that jobs wrote, each with its job's manifest."""
    found: dict[str, dict[str, str]] = {}
    adopted = results / ownership.ADOPTED
    for rule, pattern in TO_PASS_ON.items():
        for file in adopted, *sorted((results / ownership.MANIFESTS).rglob(f"{rule}.json")):
            manifest = recall(file)
            found |= {name: manifest for name in manifest if re.fullmatch(pattern, name)}
    there = (name for name in found if written_in(results / name) or (results / name).is_file())
    return {name: found[name] for name in there}


def _set_aside(path: Path) -> None:
    """Rename a page, or move evenface's files of a folder into one with another name."""
    names = (f"not_anonymised_{path.name}" + f"_{n}" * (n > 1) for n in count(1))
    aside = next(one for one in map(path.with_name, names) if not os.path.lexists(one))
    if path.is_file():
        path.rename(aside)
    else:
        aside.mkdir()
        for file in filter(Path.exists, (path / name for name in (*written_in(path), WRITTEN))):
            file.rename(aside / file.name)
        remove_written(path)
    print(f"evenface: {path} may hold names, and is now {aside}.", file=sys.stderr)
