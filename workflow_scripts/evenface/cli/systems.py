"""`evenface init` on several files of scores: one config, with each file as a system."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evenface.cli.beside import holds_scores, tables_in
from evenface.cli.draft import NAME, Draft
from evenface.config.folder_names import TAKEN_IN_DATASET, check_names
from evenface.config.load import check_config
from evenface.data.formats.folders import PHOTO_SUFFIXES
from evenface.data.systems import read_systems
from evenface.data.table_files import unpacked
from evenface.errors import InputError
from evenface.util.wording import listed

OF_THE_BASELINE = ("format", "folds", "group_by")


def score_tables(folder: Path, named: dict[str, str]) -> list[Path]:
    """Return the tables of scores in a folder, unless it holds photos."""
    names = (name for _, _, files in os.walk(folder, followlinks=True) for name in files)
    tables = [file for file in tables_in(folder) if holds_scores(file, named)]
    return [] if not tables or any(n.lower().endswith(PHOTO_SUFFIXES) for n in names) else tables


def as_systems(drafts: Mapping[Path, Draft]) -> Draft:
    """Return the first file's draft, with the keys in which the files differ under `systems`."""
    if any("pairs" not in draft.keys and "matrix" not in draft.keys for draft in drafts.values()):
        raise InputError("Several files are compared as systems, so each must hold all its scores.")
    systems = dict(zip(_names(list(drafts)), drafts.values(), strict=True))
    baseline, first = next(iter(systems.items()))
    shared = {
        key: value
        for key, value in first.keys.items()
        if key in OF_THE_BASELINE or all(d.keys.get(key) == value for d in systems.values())
    }
    joint = Draft(shared, first.of_run, first.reasons, given=first.given)
    joint.offers = {key: offer for key, offer in first.offers.items() if key != "thresholds"}
    for part in "facts", "guesses":
        lines = {name: getattr(draft, part) for name, draft in systems.items()}
        common = [line for line in lines[baseline] if all(line in of for of in lines.values())]
        apart = [f"{name}: {line}" for name in lines for line in lines[name] if line not in common]
        setattr(joint, part, common + apart)
    joint.guess(
        "systems",
        {
            name: {key: value for key, value in draft.keys.items() if key not in shared}
            for name, draft in systems.items()
        },
        f"The files are compared as the systems {listed(list(systems))}. The first is the "
        "baseline, and the report shows their names.",
    )
    config = check_config(joint.config())
    read_systems(config.datasets[NAME].systems, config.seed)
    return joint


def _names(files: list[Path]) -> list[str]:
    """Name the systems after their files, or else their folders, less the ending that all share."""
    stems = [unpacked(file).stem for file in files]
    ending = re.search(r"[_.-].*", os.path.commonprefix([stem[::-1] for stem in stems])[::-1])
    for names in (
        [stem.removesuffix(ending[0]) if ending else stem for stem in stems],
        [file.absolute().parent.name for file in files],
    ):
        try:
            check_names(names, "systems", TAKEN_IN_DATASET)
        except InputError:
            continue
        return names
    return [f"system_{number}" for number in range(1, len(files) + 1)]
