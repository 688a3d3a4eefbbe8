"""What earlier runs left that the photos or the config no longer account for.

The workflow's own files are deleted. Results are the user's, so they are only named.
"""

import os
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from evenface.files import remove
from evenface.workflow.declare import RULES
from evenface.workflow.inputs import REMOVED
from evenface.workflow.plan import EXTERNAL, DatasetPlan, Plan
from evenface.workflow.schedule import Schedule

SHARD = re.compile(r"\d+-of-\d+")


def sweep(plan: Plan) -> None:
    """Delete working files that may hold a removed photo, and name results that are out of date."""
    outdated: list[Path] = []
    for name, dataset in plan.datasets.items():
        folder = plan.results / name
        if not plan.config["report"]["show_faces"]:
            remove(folder / "work" / "face_sheets")
        if (folder / "inputs" / REMOVED).exists():
            outdated += _after_removal(folder, dataset)
    _tell(
        "These results are from before a photo was removed or replaced, and may still hold it. "
        "Run the default target, and delete any that it does not renew:",
        outdated,
    )
    _tell(
        "These results are no longer in the config and are not kept up to date. They may hold "
        "personal data. Delete them unless you need them:",
        [*_unconfigured(plan)],
    )


def _after_removal(folder: Path, dataset: DatasetPlan) -> list[Path]:
    """Delete a data set's working files from before its last removal, and return such results."""
    removed = _time(folder / "inputs" / REMOVED)
    places = [folder, *_models(folder)]
    for file in [file for place in places for file in _outputs(place / "work")]:
        since = removed
        if file.stem in dataset.shards:  # the other shards' files still stand
            since = min(removed, _time(folder / "inputs" / "photos" / f"{file.stem}.csv"))
        if _time(file) < since:
            remove(file)
    for place in places:  # `detect` has cleared the stores of the present shards
        for store in [*place.glob("store/*"), *place.glob("store/beards/*/*")]:
            if SHARD.fullmatch(store.name) and store.name not in dataset.shards:
                remove(store)
    results = [folder.parent / "report.html", folder.parent / "tables"]
    for place in places:
        results += [file for file in place.glob("[!.]*") if file.is_file()]
        results += [*place.glob("calibrators/*.safetensors"), place / "tables"]
    return [file for file in results if file.exists() and _time(file) < removed]


def _models(folder: Path) -> list[Path]:
    """Return the folders of a data set's models, past and present, and none that a user made."""
    settings = folder.parent / "work" / "settings" / folder.name
    names = {EXTERNAL, *(file.parent.name for file in settings.glob("*/gather_embeddings.json"))}
    return [folder / name for name in sorted(names) if (folder / name).is_dir()]


def _outputs(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder. One that a job made as a whole counts as a file."""
    for entry in folder.glob("*"):
        if entry.is_dir() and not (entry / ".snakemake_timestamp").exists():
            yield from _outputs(entry)
        else:
            yield entry


def _unconfigured(plan: Plan) -> Iterator[Path]:
    planned = {plan.results / file for file in Schedule(plan).everything.outputs}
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
        top, _, rest = pattern.replace(f"/{EXTERNAL}/", "/{model}/").partition("/")
        if top == "{dataset}" and "work" not in rest.split("/"):
            for model in models:
                yield from folder.glob(re.sub(r"{\w+}", "*", rest.replace("{model}", model)))


def _time(path: Path) -> int:
    return os.lstat(path).st_mtime_ns


def _tell(message: str, paths: list[Path]) -> None:
    if paths:
        named = "".join(f"\n    {path}" for path in sorted(set(paths)))
        print(f"evenface: {message}{named}", file=sys.stderr)
