"""What earlier runs left that the photos or the config no longer account for.

The workflow's own files are deleted. Results are the user's, so they are only named.
"""

import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from evenface.files import remove, write_if_changed
from evenface.workflow.declare import RULES
from evenface.workflow.plan import EXTERNAL, DatasetPlan, Plan

SHARD = re.compile(r"\d+-of-\d+")
REMOVED = "inputs/removed"
"""Lists, a line for each, the files that may still hold a photo that was removed or replaced."""


def note_removal(folder: Path) -> None:
    """List all that was made from a data set's photos so far."""
    files = [folder.parent / name for name in ("report.html", "explore.html", "tables")]
    files += [folder.parent / name for name in ("brief.pdf", "pseudonyms.csv")]
    for place in folder, *_models(folder):
        files += [*filter(Path.is_file, place.glob("[!.]*")), *_outputs(place / "work")]
        files += [*place.glob("calibrators/*.safetensors"), place / "tables"]
    write_if_changed(folder / REMOVED, "\n".join(str(f.relative_to(folder.parent)) for f in files))


def sweep(plan: Plan, planned: Collection[str], outdated: Collection[str]) -> None:
    """Delete working files that may hold a removed photo, and name results that are out of date."""
    unrenewed: list[Path] = []
    for name, dataset in plan.datasets.items():
        folder = plan.results / name
        if not plan.config["report"]["show_faces"]:
            remove(folder / "work" / "face_sheets")
        if (folder / REMOVED).exists():
            unrenewed += _after_removal(folder, dataset, {*planned} - {*outdated})
    _tell(
        "These results are from before a photo was removed or replaced, and may still hold it. "
        "Run the default target, and delete any that it does not renew:",
        unrenewed,
    )
    _tell(
        "These results are no longer in the config and are not kept up to date. They may hold "
        "personal data. Delete them unless you need them:",
        [*_unconfigured(plan, {plan.results / file for file in planned})],
    )


def _after_removal(folder: Path, dataset: DatasetPlan, up_to_date: set[str]) -> list[Path]:
    """Delete a data set's working files that were not renewed since, and return such results."""
    results, places, left = folder.parent, [folder, *_models(folder)], []
    listed = {*(folder / REMOVED).read_text(encoding="utf-8").splitlines()}
    working = {file for place in places for file in _outputs(place / "work")}
    for file in sorted(listed - up_to_date):
        if results / file in working:
            remove(results / file)
        elif (results / file).exists():
            left.append(file)
    for place in places:  # `detect` has cleared the stores of the present shards
        patterns = "store/*", "store/conditions/*", "store/beards/*/*"
        for store in [found for pattern in patterns for found in place.glob(pattern)]:
            if SHARD.fullmatch(store.name) and store.name not in dataset.shards:
                remove(store)
    write_if_changed(folder / REMOVED, "\n".join(left))
    return [results / file for file in left]


def _models(folder: Path) -> list[Path]:
    """Return the folders of a data set's models, past and present, and none that a user made."""
    settings = folder.parent / "work" / "settings" / folder.name
    names = {EXTERNAL, *(file.parent.name for file in settings.glob("*/gather_embeddings.json"))}
    names |= {file.parents[1].name for file in folder.glob("*/inputs/labels.csv")}  # systems
    return [folder / name for name in sorted(names) if (folder / name).is_dir()]


def _outputs(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder. One that a job made as a whole counts as a file."""
    for entry in folder.glob("*"):
        if entry.is_dir() and not (entry / ".snakemake_timestamp").exists():
            yield from _outputs(entry)
        else:
            yield entry


def _unconfigured(plan: Plan, planned: set[Path]) -> Iterator[Path]:
    for labels in plan.results.glob("*/inputs/labels.csv"):
        folder = labels.parents[1]
        if folder.name in plan.datasets:
            models = plan.datasets[folder.name].models
            yield from (model for model in _models(folder) if model.name not in models)
            yield from set(_results(folder, models)) - planned
        elif any(entry.name != "inputs" for entry in folder.iterdir()):
            yield folder
    for weights in plan.results.glob("facial_hair/*/weights.safetensors"):
        if weights not in planned:
            yield weights.parent


def _results(folder: Path, models: Collection[str]) -> Iterator[Path]:
    """Yield those files of a data set and these models that any rule declares as a result."""
    for pattern in (pattern for rule in RULES.values() for pattern in rule.outputs):
        top, _, rest = pattern.partition("/")
        if top == "{dataset}" and "work" not in rest.split("/"):
            for model in models:
                yield from folder.glob(re.sub(r"{\w+}", "*", rest.replace("{model}", model)))


def _tell(message: str, paths: list[Path]) -> None:
    if paths:
        named = "".join(f"\n    {path}" for path in sorted(set(paths)))
        print(f"evenface: {message}{named}", file=sys.stderr)
