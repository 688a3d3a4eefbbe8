"""A photo or a person that leaves the data also leaves all that evenface wrote.

A run that begins notes which files may hold them. Those that the config no longer calls for go at
once, and the others at the end of the run unless it has renewed them. `detect` clears the stores.
Without a removal, results that have left the config are only named.
"""

import csv
import io
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from evenface.callers import answers
from evenface.errors import InputError
from evenface.util.files import remove, remove_written, sha256, stamp, write_if_changed
from evenface.util.names import EXTERNAL
from evenface.workflow import ownership
from evenface.workflow.checksums import recall
from evenface.workflow.plan import Plan

REMOVED = "inputs/removed"
"""Lists, a line for each, the files that may still hold a photo that was removed or replaced."""

Tables = Mapping[str, bytes]
"""What a run is about to write, by its path among the results."""
Person = tuple[str, str]
"""A photo's path and its identity. A table of scores may lack either."""


def find_removals(plan: Plan, unwritten: Tables, adopted: Collection[str]) -> list[str]:
    """Return the data sets that have lost a photo or a person since the last run.

    A data set or system that has left the config may have been set aside, or renamed. If it may
    hold someone who was removed, only the user can tell whether its results are to go.
    """
    places = _configured(plan)
    lost = {place: _lost(plan.results, place, places, unwritten) for place in places}
    losing = {place.split("/")[0] for place in places if lost[place]}
    departed = [place for place in _on_disk(plan.results, adopted) if place not in places]
    departed = [place for place in departed if place.split("/")[0] not in losing]
    if departed:
        present = set().union(*(_people(plan.results, place, unwritten) for place in places))
        marks = set().union(*(_marks(plan.results, place, unwritten) for place in places))
        for place in departed:
            _check_departed(plan.results, place, present, marks, set().union(*lost.values()))
    return sorted(losing)


def _configured(plan: Plan) -> list[str]:
    """Return the folder of each data set and each system."""
    systems = (f"{name}/{system}" for name, own in plan.datasets.items() for system in own.systems)
    return [*plan.datasets, *systems]


def _on_disk(results: Path, adopted: Collection[str]) -> list[str]:
    """Return those of earlier runs, and not a copy that the user has made of one."""
    ours = {file.partition("/inputs/")[0] for file in ownership.written(results)}
    ours |= {folder.name for folder in results.glob("work/settings/*")}
    ours |= {file.split("/")[0] for file in (*adopted, *recall(results / ownership.ADOPTED))}
    return [place for place in sorted(ours) if ownership.is_dataset(results / place)]


def _check_departed(
    results: Path, place: str, present: set[Person], marks: set[tuple], lost: set[Person]
) -> None:
    gone, its_marks = _absent(_people(results, place, {}), present), _marks(results, place, {})
    files = [row for file in _photo_lists(results, place) for row in _rows(file.read_bytes())]
    exist = [bool(stamp(row["file"])) for row in files if row["stamp"]]
    renamed = 2 * len(its_marks & marks) >= len(its_marks)
    deleted = any(exist) and not all(exist)  # were all missing, their disk might be unplugged
    if deleted or (gone and renamed) or not gone.isdisjoint(lost):
        raise InputError(
            f"{results / place} has left the config, and holds photos or people that are no longer "
            "in your data. If they were removed, delete that folder. To keep it, put it back into "
            f"the config or move it out of {results}."
        )


def _marks(results: Path, place: str, unwritten: Tables) -> set[tuple]:
    """Return what shows that two data sets are of the same data, whatever their paths.

    Identities alone would not, since unrelated sets number theirs alike.
    """
    labels = _rows(_content(results, f"{place}/inputs/labels.csv", unwritten))
    if photos := Counter(row["identity"] or row["path"] for row in labels):
        return {*photos.items()}
    pairs = _rows(_content(results, f"{place}/inputs/pairs.csv", unwritten))
    return {(row["identity_a"], row["identity_b"], row["score"]) for row in pairs}


def _absent(before: set[Person], now: set[Person]) -> set[Person]:
    """Return those whose path, or whose identity, no row has any more."""
    paths, identities = ({*column} for column in zip(("", ""), *now, strict=True))
    return {person for person in before if person[0] not in paths or person[1] not in identities}


def _lost(results: Path, place: str, places: Collection[str], unwritten: Tables) -> set[Person]:
    """Return the photos and people of the tables on the disk that are now gone or replaced."""
    tables = [f"{place}/inputs/labels.csv", f"{place}/inputs/pairs.csv"]
    lost: set[Person] = set()
    changed = (
        _content(results, file, {}) != unwritten[file] for file in tables if file in unwritten
    )
    if any(changed) and (before := _people(results, place, {})):
        with_systems = (other for other in places if f"{other}/".startswith(f"{place}/"))
        now = set().union(*(_people(results, other, unwritten) for other in with_systems))
        lost = _absent(before, now)
    return lost or {(path, "") for path in _replaced_photo(results, place, unwritten)}


def _replaced_photo(results: Path, place: str, unwritten: Tables) -> Iterator[str]:
    """Yield the first photo whose file is gone or has other content. A copied one has not."""
    new = {text for file, text in unwritten.items() if fnmatchcase(file, f"{place}/*/photos/*")}
    old = {file.read_bytes() for file in _photo_lists(results, place) if new}
    now = {row["path"]: row for text in new - old for row in _rows(text)}
    digests = None
    for row in (row for text in old - new for row in _rows(text) if row["stamp"]):
        if (photo := now.get(row["path"])) == row:
            continue
        if digests is None:
            faces = _rows(_content(results, f"{place}/faces.csv", {}))
            digests = {face.get("path"): face.get("sha256") for face in faces}
        if not (photo and photo["stamp"]) or _digest(photo["file"]) != digests.get(row["path"]):
            yield row["path"]
            return


def _digest(file: str) -> str:
    try:
        return sha256(Path(file))
    except OSError:
        return ""


def _photo_lists(results: Path, place: str) -> Iterator[Path]:
    return (results / place).glob("inputs/photos/*.csv")


def _people(results: Path, place: str, unwritten: Tables) -> set[Person]:
    labels = _rows(_content(results, f"{place}/inputs/labels.csv", unwritten))
    if people := {(row["path"], row["identity"]) for row in labels}:
        return people
    pairs = _rows(_content(results, f"{place}/inputs/pairs.csv", unwritten))
    sides = ((row[f"path_{side}"], row[f"identity_{side}"]) for row in pairs for side in "ab")
    return {*sides} - {("", "")}


def _content(results: Path, file: str, unwritten: Tables) -> bytes:
    if file in unwritten:
        return unwritten[file]
    return (results / file).read_bytes() if (results / file).is_file() else b""


def _rows(content: bytes) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(content.decode(errors="replace"), newline=""), restval="")


def note_removal(plan: Plan, name: str) -> None:
    """List all that was made from a data set so far, and delete logs and notes that quote it."""
    results, folder = plan.results, plan.results / name
    ours = [results / file for file in ownership.written(results)]
    files = [file for file in ours if file.parent == results or folder in file.parents]
    files = [file for file in files if ownership.is_result(_parts(file, results))]
    files += results.glob("not_anonymised_*")
    for place in folder, *_models(folder):
        files += [*_working_files(place / "work"), *place.glob("not_anonymised_*")]
    write_if_changed(folder / REMOVED, "\n".join(str(f.relative_to(results)) for f in files))
    logs = results / "logs"
    quoting = [
        *logs.glob(f"*/{name}.log"),
        *logs.glob(f"*/{name}/**/*.log"),
        *(logs / "write_report.log", logs / "report.log"),
    ]
    with_notes = folder / "inputs" / "reading.json", results / "work/settings/report.json"
    for file in *quoting, *with_notes:
        file.unlink(missing_ok=True)


def sweep(plan: Plan, kept: Collection[str], ended: bool) -> None:
    """Delete what may hold a removed photo, but for the `kept` files.

    Those are the planned ones as a run begins, and the ones that are up to date once it has ended.
    """
    results = plan.results
    for name, dataset in plan.datasets.items():
        folder = results / name
        if not (folder / REMOVED).exists():
            continue
        listed = {*(folder / REMOVED).read_text(encoding="utf-8").splitlines()} - {*kept}
        ours = ownership.written(results)
        stale = [results / file for file in sorted(listed) if _made_by_a_job(file, ours)]
        for place in _models(folder):
            if place.name not in dataset.systems and ownership.is_dataset(place):
                stale.append(place / "inputs")
        if dataset.gives != "photos":  # otherwise `detect` clears them, and keeps the other rows
            stale += [place / "store" for place in (folder, *_models(folder))]
        _delete(results, [path for path in stale if path.exists()])
        if ended:
            (folder / REMOVED).unlink()


def clear_answers(plan: Plan) -> None:
    """Take removed photos out of called models' stores, also of those that the run leaves out."""
    for name in plan.datasets:
        if (plan.results / name / REMOVED).exists():
            lists = _photo_lists(plan.results, name)
            files = [row["file"] for file in lists for row in _rows(file.read_bytes())]
            for store in (plan.results / name).glob(f"*/store/{answers.FOLDER}"):
                if all(map(stamp, files)):  # photos that a job makes are left to the next call
                    answers.keep_only(answers.photo_files(files, store), store)


def _made_by_a_job(file: str, ours: Collection[str]) -> bool:
    """Earlier releases also listed the user's own files, since they only named them."""
    parts = file.split("/")
    return file in ours or "work" in parts or parts[-1].startswith("not_anonymised_")


def _delete(results: Path, paths: Iterable[Path]) -> None:
    told = []
    for path in paths:
        if ownership.is_result(_parts(path, results)):
            remove(path) if path.name.startswith("not_anonymised_") else remove_written(path)
            told.append(f"\n    {path}")
        else:
            remove(path)
    if told:
        message = "These results were from before a photo or a person was removed, and are deleted:"
        print(f"evenface: {message}{''.join(told)}", file=sys.stderr)


def _parts(path: Path, results: Path) -> tuple[str, ...]:
    return path.relative_to(results).parts


def _models(folder: Path) -> list[Path]:
    """Return the folders of a data set's models, past and present, and none that a user made."""
    settings = folder.parent / "work" / "settings" / folder.name
    names = {EXTERNAL, *(model.name for model in settings.glob("*") if model.is_dir())}
    adopted = (file.split("/") for file in recall(folder.parent / ownership.ADOPTED))
    names |= {parts[1] for parts in adopted if parts[0] == folder.name and len(parts) > 2}
    names -= ownership.WORKING
    return [folder / name for name in sorted(names) if (folder / name).is_dir()]


def _working_files(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder. One that a job made as a whole counts as a file."""
    for entry in folder.glob("*"):
        if entry.is_dir() and not (entry / ".snakemake_timestamp").exists():
            yield from _working_files(entry)
        else:
            yield entry


def tidy_leftovers(plan: Plan, planned: Collection[str]) -> None:
    """Delete crops of faces that no page shows any more. Results are kept, and only named."""
    results = plan.results
    for crops in (f"{name}/work/face_sheets" for name in plan.datasets):
        if crops not in planned:
            remove(results / crops)
    folders = {file[:end] for file in planned for end, sign in enumerate(file) if sign == "/"}
    named = set()
    for file in ownership.written(results) - {*planned}:
        parts = file.split("/")
        if ownership.is_result(parts) and (results / file).exists():
            starts = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
            named.add(next((start for start in starts if start not in folders), file))
    if named:
        print(
            "evenface: These results are no longer in the config and are not kept up to date. They "
            "may hold personal data. Delete them unless you need them:",
            *(results / file for file in sorted(named)),
            sep="\n    ",
            file=sys.stderr,
        )
