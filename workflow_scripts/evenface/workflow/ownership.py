"""Which files in a folder of results are evenface's. No other is overwritten or deleted.

A file is evenface's if a manifest names it. A job enters its outputs there before it writes them.
"""

import json
import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from evenface.errors import InputError
from evenface.util.files import WRITTEN, write_if_changed
from evenface.workflow.checksums import recall

MANIFESTS = "work/manifests"
ADOPTED = f"{MANIFESTS}/adopted.json"
"""Names the results that were there without a manifest when the folder was first taken over."""
WORKING = {"inputs", "store", "work"}
"""Folders of these names are the workflow's own, with all that they hold."""
NO_CONTENT = {".gitkeep", ".gitignore", ".DS_Store", "Thumbs.db", "desktop.ini"}
"""Files that git and file managers put into an empty folder."""

FIRST_RELEASE = [
    *("report.html", "summary.json", "tables", "facial_hair/figures", "facial_hair/tables"),
    *(f"facial_hair/*/{name}" for name in ("weights.safetensors", "metrics.csv", "history.csv")),
    *(f"*/{name}.csv" for name in ("faces", "pairs", "pair_counts", "comparison", "beard_areas")),
    *("*/*/embeddings.h5", "*/*/predictions.parquet", "*/*/calibrators/*.safetensors"),
    *("*/*/figures", "*/*/tables"),
    *(f"*/*/{name}.csv" for name in ("metrics", "operating_points", "gaps", "fmr_matrix")),
    *(f"*/*/{name}.csv" for name in ("worst_errors", "error_identities", "beard_fmr")),
    *("*/*/label_errors.csv", "*/*/without_label_errors.csv"),
]
"""The results of the first release, which wrote no manifests."""


def is_ours(folder: Path) -> bool:
    """Tell whether a run of any release has written to this folder."""
    if all((folder / "work" / name).is_file() for name in ("run.lock", "jobs.lock")):
        return True
    planned = {"config", "datasets"} <= recall(folder / "work" / "plan.json").keys()
    return planned or any(map(is_dataset, folder.glob("*")))


def is_result(parts: Sequence[str]) -> bool:
    """Tell whether a path lies outside the workflow's own folders, even if named like one."""
    return parts[0] != "work" and WORKING.isdisjoint(parts[1:])


def is_dataset(folder: Path) -> bool:
    """Tell whether a folder has the tables that a run writes for a data set or a system."""
    names = "labels.csv", "columns.csv", "breakdowns.csv"
    return all(os.path.isfile(folder / "inputs" / name) for name in names)  # noqa: PTH113


def check_folder(results: Path) -> None:
    """Refuse a `results_dir` that is neither empty nor evenface's."""
    if file := _file_of_others(results):
        raise InputError(
            f"The folder {results} holds files that evenface did not write, such as {file}, and "
            f"is left as it is. Name an empty or a new folder in the config, as in "
            f"`results_dir: {free_folder()}`."
        )


def free_folder() -> str:
    """Return a name for a folder of results that holds nothing yet."""
    names = (f"results-{number}" if number > 1 else "results" for number in count(1))
    return next(name for name in names if not (is_ours(Path(name)) or _file_of_others(Path(name))))


def _file_of_others(results: Path) -> Path | None:
    """Return a file of a folder that is not evenface's. Other runs' folders may lie within."""
    if os.path.lexists(results) and not results.is_dir():
        return results
    for parent, folders, files in os.walk(results):
        if is_ours(Path(parent)):
            folders.clear()
            continue
        links = [name for name in folders if Path(parent, name).is_symlink()]
        others = {*files, *links} - NO_CONTENT
        if Path(parent) == results / "work":  # a first run was killed as it took its locks
            others -= {"run.lock"}
        if others:
            return Path(parent, min(others))
    return None


def written(results: Path) -> set[str]:
    """Return what jobs have read or written, by its path among the results."""
    return {file for manifest in (results / MANIFESTS).rglob("*.json") for file in recall(manifest)}


def adoptable(
    results: Path, planned: Collection[str], calibrators: Collection[str] = ()
) -> set[str]:
    """Return the results that are evenface's though no manifest says so.

    `calibrators` are the names under which evenface may have saved one.
    """
    if not is_ours(results):
        return set()
    settings = results / "work" / "settings"
    if (settings / "report.json").exists() and not (results / ADOPTED).exists():
        # Only the first release wrote that file. Its settings name its data sets and models.
        names = {"external", *(path.name for path in settings.rglob("*") if path.is_dir())}
        return {file for file, parts in _fitting(results) if names.issuperset(parts)}
    forgotten = not (results / MANIFESTS).is_dir()  # the user has deleted the working files
    folders = {folder.name for folder in results.glob("*") if is_dataset(folder)}
    if not forgotten:  # a data set's folder that the user has renamed, or brought from elsewhere
        folders = {name for name in folders if not (settings / name).is_dir()}
        folders &= {file.split("/")[0] for file in planned}
    adopted = {file for file in planned if file.split("/")[0] in folders}
    if forgotten:
        adopted |= {file for file in planned if "/" not in file or file.startswith("facial_hair/")}
    for file, parts in _fitting(results) if folders else ():
        in_model = len(parts) > 1 and (results / parts[0] / parts[1] / "work").is_dir()
        if in_model and parts[0] in folders and {*parts[2:]} <= {*calibrators}:
            adopted.add(file)
    return {file for file in adopted if (results / file).exists()}


def _fitting(results: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each file that fits a pattern of `FIRST_RELEASE`, with what stands for each `*`."""
    for pattern in FIRST_RELEASE:
        wildcards = re.escape(pattern).replace(r"\*", "([^/]+)")
        for file in (path.relative_to(results).as_posix() for path in results.glob(pattern)):
            if match := re.fullmatch(wildcards, file):
                yield file, match.groups()


def check_outputs(results: Path, planned: Collection[str]) -> None:
    """Refuse to run if a file of the user's lies where a job would write."""
    ours = written(results) | adoptable(results, planned)
    for file in sorted({*planned} - ours):
        path = results / file
        is_folder = path.is_dir() and not path.is_symlink()  # a job adds to it, and spares the rest
        if os.path.lexists(path) and not is_folder and is_result(file.split("/")):
            raise InputError(
                f"This run would overwrite {path}, which evenface did not write. Move or rename "
                "it, or set another `results_dir`."
            )


def take_over(results: Path, adopted: set[str]) -> None:
    """Enter the results that no manifest names yet. Hold the folder's lock first."""
    for folder in (results / file for file in sorted(adopted | written(results))):
        is_exhibits = folder.name in ("tables", "figures") and folder.is_dir()
        if is_exhibits and not (folder / WRITTEN).exists():
            write_if_changed(folder / WRITTEN, json.dumps(sorted(_earlier_exhibits(folder))))
    if adopted or not (results / ADOPTED).exists():
        entered = recall(results / ADOPTED) | dict.fromkeys(sorted(adopted), "")
        write_if_changed(results / ADOPTED, json.dumps(entered))


def make_private(results: Path) -> None:
    """Create the folder for its owner alone, or close it to others the first time."""
    results.mkdir(0o700, parents=True, exist_ok=True)
    if not (results / ADOPTED).exists():
        with suppress(PermissionError):  # it is a colleague's, who has shared it on purpose
            results.chmod(stat.S_IMODE(results.stat().st_mode) & ~0o077)
    protect_files(results)


def protect_files(results: Path) -> None:
    """Keep others from reading what this process and its children write.

    An owner who has opened the folder to its group gets files that the group can read.
    """
    os.umask(os.umask(0o077) | 0o007 | (0o070 & ~results.stat().st_mode))


@contextmanager
def keeping_umask() -> Iterator[None]:
    """Undo `protect_files` once the block has ended."""
    os.umask(before := os.umask(0o077))
    try:
        yield
    finally:
        os.umask(before)


def _earlier_exhibits(folder: Path) -> Iterator[str]:
    """Yield the files of a folder of exhibits, whose list is lost or was never kept."""
    yield ".snakemake_timestamp"
    for latex in folder.glob("*.tex") if folder.name == "tables" else ():
        text = latex.read_text(encoding="utf-8", errors="replace")
        label = re.search(r"\\label{tab:(?:.*:)?(.*)}", text)  # the first release wrote none
        as_written = text.startswith(r"% Needs \usepackage") and (
            not label or label[1] == latex.stem
        )
        if as_written and _in_pair(latex, ".csv"):
            yield from (latex.name, f"{latex.stem}.csv")
    chapters = folder.parent / "work/chapters.json", folder / "../../work/classifiers.json"
    described = b"".join(file.read_bytes() for file in chapters if file.is_file())
    for picture in folder.glob("*.png") if folder.name == "figures" else ():
        if json.dumps(picture.stem).encode() in described and _in_pair(picture, ".pdf"):
            yield from (picture.name, f"{picture.stem}.pdf")


def _in_pair(file: Path, suffix: str) -> bool:
    return file.with_suffix(suffix).is_file()
