"""Drafting a config for a user's own scores, table or folder. The workflow's readers check it."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenface import groups
from evenface.commands import sizes
from evenface.commands.draft import NAME, Draft
from evenface.commands.headers import DISTANCES, SIMILARITIES, Table
from evenface.config.load import check_config
from evenface.core.rates import auroc
from evenface.datasets.doubts import WrongWay
from evenface.datasets.formats import read_dataset
from evenface.datasets.labels import examples
from evenface.datasets.paths import ImageFolder, tidy
from evenface.datasets.records import Dataset
from evenface.datasets.scores import bare_numbers
from evenface.datasets.sheets import column_key
from evenface.datasets.vectors import load_vectors, open_vectors
from evenface.errors import InputError
from evenface.protocol.folds import check_enough
from evenface.wording import listed

DEMOGRAPHICS = ("race", "ethnicity", "skin_tone", "skin_type"), ("sex", "gender")
"""Without a column `group`, the first of each that the table has make the group together."""
ROLES = {
    "enrolment": {"enrolment", "enrollment", "document", "passport", "gallery", "reference"},
    "probe": {"probe", "selfie", "live", "query"},
}
MOST_VALUES = 12
"""A column with more values is not offered as a breakdown."""
TRIED_PHOTOS = 50
PHOTOS_FOR_A_CLUSTER = 40


@dataclass
class Asked:
    """The options of `evenface init`."""

    columns: dict[str, str]
    header: Sequence[str] = ()
    group_by: Sequence[str] | None = None
    images: Path | None = None
    embeddings: Path | None = None
    impostor: Path | None = None


def survey(data: Path, asked: Asked) -> Draft:
    """Return a config that the workflow accepts for these data, or raise `InputError`."""
    draft = Draft()
    if data.is_dir():
        _refuse(asked, "a folder", *vars(asked))
        dataset = _folder(data, draft)
    elif data.suffix.lower() in (".npy", ".npz", ".parquet"):
        raise InputError(
            f"Name a CSV or .xlsx table first. If {data} holds embeddings, the table says whose "
            f"they are: evenface init people.csv --embeddings {data}"
        )
    elif asked.impostor and not asked.header and bare_numbers(data):
        dataset = _scores(Table(data, {"score": []}, {}), asked, draft)
    else:
        table = Table.read(data, asked.columns, asked.header)
        has_truth = asked.impostor or table.find("same") or table.both_sides("identity")
        if table.find("score") and has_truth:
            dataset = _scores(table, asked, draft)
        elif table.find("identity"):
            dataset = _photos(table, asked, draft)
        elif table.find("score"):
            raise table.lacks("that says whether a pair shows one person")
        else:
            raise table.lacks("of scores" if has_truth else "of identities")
    _fit_to_size(dataset, draft)
    return draft


def _refuse(asked: Asked, what: str, *options: str) -> None:
    for option in filter(vars(asked).get, options):
        raise InputError(f"--{option.replace('_', '-')} does not apply to {what}. Leave it out.")


def _read(draft: Draft, **instead: Any) -> Dataset:
    config = check_config(draft.config())
    return read_dataset(config["datasets"][NAME] | instead, config["seed"])


def _folder(folder: Path, draft: Draft) -> Dataset:
    draft.keys |= {"format": "folders", "images": str(folder)}
    dataset = _read(draft, calibrators=[])
    labels = {(photo.identity, photo.group) for photo in dataset.photos}
    names = Counter(identity for identity, _ in labels)
    if sum(count > 1 for count in names.values()) > len(names) / 2:
        raise InputError(
            f"{folder} would be read as <group>/<identity>/<photo>, but the same names "
            f"({examples(names)}) recur in several groups. If they are different people, give each "
            "a name of their own. Otherwise list the photos in a table with the columns `path` and "
            "`identity`, and give that to `evenface init`."
        )
    layout = "<group>/" * (dataset.photos[0].path.count("/") > 1) + "<identity>/<photo>"
    draft.guesses.append(f"The folders are read as {layout}, as in {dataset.photos[0].path}.")
    only, *others = {group for _, group in labels}
    if not others and only != groups.UNKNOWN:
        draft.guesses.append(f"There is only one group. Did you mean the folder {folder / only}?")
    if Path("results").resolve().is_relative_to(folder.resolve()):
        draft.of_run["results_dir"] = os.path.relpath(f"{folder.resolve()}_results")
        draft.found.append(f"Results go to {draft.of_run['results_dir']}, apart from the photos.")
    _networks(draft)
    return dataset


def _networks(draft: Draft) -> None:
    draft.keys["detector"] = "retinaface_mobilenet"
    draft.reasons["detector"] = "Write `none` if the photos are aligned crops already."
    reason = "The built-in model dlib_resnet is audited. docs/models.md shows how to give yours."
    draft.guess("models", ["dlib_resnet"], reason)


def _scores(table: Table, asked: Asked, draft: Draft) -> Dataset:
    _refuse(asked, "a table of scores", "images", "embeddings")
    files = {"genuine": table.file, "impostor": asked.impostor} if asked.impostor else {}
    draft.keys["format"] = "scores"
    draft.keys |= {key: str(file) for key, file in (files or {"pairs": table.file}).items()}
    used = {ours: theirs for ours in ("score", "same", "fold") if (theirs := table.find(ours))}
    used |= table.both_sides("identity") | table.both_sides("path")
    _labels(table, used, asked, draft, sided=True)
    draft.has_folds = "fold" in used
    try:
        dataset = _read(draft)
    except WrongWay:
        draft.keys["higher_is_same"] = False
        dataset = _read(draft)
    _direction(dataset, used["score"], draft)
    if "same" not in used and not files:
        draft.found.append("A pair shows one person where its two identities are equal.")
    draft.offers["thresholds"] = [0.5], "The threshold that you use today."
    return dataset


def _direction(dataset: Dataset, column: str, draft: Draft) -> None:
    """Say which way the scores go. Swapped labels look the same, so a name may contradict it."""
    scored = [(pair.score, pair.same) for pair in dataset.pairs or () if pair.score is not None]
    scores, same = np.array(scored).T
    higher = draft.keys.get("higher_is_same", True)
    area, side = auroc(scores if higher else -scores, same == 1), "higher" if higher else "lower"
    if column in (DISTANCES if higher else SIMILARITIES):
        raise InputError(
            f"The column '{column}' is {side} for pairs of one person (AUROC {area:.3f}), which "
            "goes against its name. Check that genuine pairs are marked 1 and impostors 0. If they "
            "are, call the column `score`."
        )
    kind = "similarities" if higher else "distances"
    reason = f"The scores are taken as {kind}, {side} for one person: the AUROC is then {area:.3f}."
    draft.guess("higher_is_same", higher, reason)
    draft.found.append(f"Scores from {scores.min():g} to {scores.max():g}.")


def _labels(table: Table, used: dict[str, str], asked: Asked, draft: Draft, sided: bool) -> None:
    """Set `header`, `columns` and `group_by`, and offer the further columns as breakdowns."""

    def headers(name: str) -> dict[str, str]:
        if sided and (both := table.both_sides(name)):
            return both
        return {name: found} if (found := table.find(name)) else {}

    if asked.header:
        draft.keys["header"] = list(asked.header)
    group_by = [*map(column_key, asked.group_by or ())]
    if asked.group_by is None:
        firsts = (next(filter(headers, names), None) for names in DEMOGRAPHICS)
        group_by = ["group"] if headers("group") else [name for name in firsts if name]
    for name in group_by:
        if not headers(name):
            raise table.lacks(f"'{name}', which --group-by names")
        used |= headers(name)
    if unused := table.named.keys() - used.keys():
        raise InputError(
            f"--columns: `{min(unused)}` is not used here. Only {listed([*used])} are."
        )
    names = table.sided_names() if sided else []
    further = {name: headers(name) for name in names}
    taken = {theirs for own in further.values() for theirs in own.values()}
    further |= {name: {name: name} for name in table.cells if name not in taken}
    breakdowns = {
        name: own
        for name, own in further.items()
        if own
        and {*used.values()}.isdisjoint(own.values())
        and 2 <= len({*table.cells[min(own.values())]} - {""}) <= MOST_VALUES
    }
    every = used | {ours: theirs for own in breakdowns.values() for ours, theirs in own.items()}
    if renamed := {ours: theirs for ours, theirs in every.items() if ours != theirs}:
        draft.keys["columns"] = renamed
    if guessed := [f"'{renamed[o]}' as `{o}`" for o in renamed if o in used.keys() - table.named]:
        reason = f"Going by their names, these columns are read as ours: {', '.join(guessed)}."
        draft.guess("columns", renamed, reason)
    if asked.group_by is not None or group_by == ["group"]:
        draft.keys["group_by"] = group_by
    elif group_by:
        reason = f"No column is named `group`, so groups are made from {listed(group_by)}."
        draft.guess("group_by", group_by, f"{reason} --group-by chooses others.")
    else:
        reason = "No column is known to hold groups, so none are compared. --group-by names one."
        draft.guess("group_by", [], reason)
    if breakdowns:
        draft.offers["report_by"] = [*breakdowns], f"Error rates by {examples(breakdowns, 6)}."


def _photos(table: Table, asked: Asked, draft: Draft) -> Dataset:
    _refuse(asked, "a table of photos", "impostor")
    used = {ours: theirs for ours in ("path", "identity") if (theirs := table.find(ours))}
    paths = table.cells.get(used.get("path", ""), [])
    rows = [*map(tidy, paths)] or [""] * len(table.cells[used["identity"]])
    if asked.images and asked.embeddings:
        raise InputError("Give --images or --embeddings, and not both.")
    draft.keys |= {"format": "table", "table": str(table.file)}
    if asked.embeddings:
        draft.keys |= {"format": "embeddings", "embeddings": str(asked.embeddings)}
    elif asked.images:
        draft.keys["images"] = str(asked.images)
    else:
        _look_beside(table.file, rows, draft)
    _labels(table, used, asked, draft, sided=False)
    dataset = _read(draft, calibrators=[])
    if "embeddings" in draft.keys:
        vectors = load_vectors(draft.keys["embeddings"], [photo.path for photo in dataset.photos])
        draft.found.append(f"Embeddings of {vectors.shape[1]:,} values each.")
    else:
        _networks(draft)
        if absent := [photo.path for photo in dataset.photos if not Path(photo.file).is_file()]:
            draft.guesses.append(f"Photos that do not exist: {len(absent):,} ({examples(absent)}).")
    _roles(dataset, draft)
    draft.offers["thresholds"] = [0.5], "The threshold that you use today, as a cosine."
    return _read(draft, calibrators=[]) if "roles" in draft.keys else dataset


def _look_beside(table: Path, paths: list[str], draft: Draft) -> None:
    """Find the one array with a vector for each row, or else the one folder that has the photos."""
    beside = sorted(one for one in table.parent.iterdir() if not one.name.startswith("."))
    arrays = []
    for file in (one for one in beside if one.suffix.lower() in (".npy", ".npz")):
        with suppress(InputError):
            open_vectors(file, paths)
            arrays.append(file)
    tried = [path for path in paths[:: max(len(paths) // TRIED_PHOTOS, 1)] if path]

    def holds_photos(folder: Path) -> bool:
        images = ImageFolder(folder)
        return any(os.path.isfile(images.file(images.name(one))) for one in tried)  # noqa: PTH113

    folders = [*filter(holds_photos, [table.parent])]
    folders = folders or [*filter(holds_photos, [*filter(Path.is_dir, beside), Path()])]
    if len(arrays) == 1:
        reason = f"{arrays[0]} has a vector for each row, and is taken as the table's embeddings."
        draft.keys["format"] = "embeddings"
        draft.guess(
            "embeddings", str(arrays[0]), reason + " --images takes photos instead." * bool(folders)
        )
    elif len(folders) == 1 and not arrays:
        reason = f"The table's paths lead to photos in {folders[0].absolute()}."
        draft.guess("images", str(folders[0]), f"{reason} --embeddings takes vectors instead.")
    else:
        fitting = ", ".join(map(str, arrays + folders))
        found = f"Several would fit it: {fitting}" if fitting else "Neither was found beside it"
        raise InputError(
            f"{table} needs its photos or its embeddings. {found}. Give --images FOLDER, where "
            "its column `path` starts, or --embeddings FILE."
        )


def _roles(dataset: Dataset, draft: Draft) -> None:
    """Set roles where a column's words name them, and offer them where it may hold them."""
    for column in draft.offers.get("report_by", [()])[0]:
        held = defaultdict(set)
        for photo in dataset.photos:
            held[photo.columns[column]].add(photo.identity)
        named = {role: sorted(v for v in held if v.casefold() in ROLES[role]) for role in ROLES}
        if all(named.values()):
            enrolled, probes = (examples(values) for values in named.values())
            reason = f"Going by the column '{column}', every pair is {enrolled} against {probes}."
            draft.guess("roles", {"column": column, **named}, f"{reason} Remove `roles` if not.")
            draft.offers.pop("roles", None)
            return
        people = set.union(*held.values())
        if len(held) == 2 and all(held) and len(set.intersection(*held.values())) > len(people) / 2:
            one, other = sorted(held)
            roles = {"column": column, "enrolment": one, "probe": other}
            reason = f"Roles, if your system only ever compares '{one}' with '{other}' photos."
            draft.offers.setdefault("roles", (roles, reason))


def _fit_to_size(dataset: Dataset, draft: Draft) -> None:
    """Choose targets and folds, and check the whole as a run would."""
    of_groups, pairs, photos = sizes.sizes_of(dataset), dataset.pairs, len(dataset.photos)
    if pairs:
        draft.found.insert(0, f"{len(pairs):,} pairs.")
    else:
        people = len({photo.identity for photo in dataset.photos})
        draft.found.insert(0, f"{photos:,} photos of {people:,} people.")
    for name, own in sorted(of_groups.items())[: 2 * MOST_VALUES]:
        who = "No groups" if of_groups.keys() == {groups.UNKNOWN} else f"Group '{name}'"
        has = f"{own.genuine:,} genuine and {own.impostors:,} impostor pairs"
        draft.found.append(f"{who}: {f'{own.people:,} people, ' * bool(own.people)}{has}.")
    if len(of_groups) > 2 * MOST_VALUES:
        draft.found.append(f"Further groups: {len(of_groups) - 2 * MOST_VALUES:,}.")
    if small := sizes.too_small(of_groups):
        draft.guesses.append(f"Groups too small to judge: {len(small):,} ({examples(small)}).")
    draft.of_run["target_fmr"], reason = sizes.targets(of_groups)
    draft.reasons["target_fmr"] = f"The false match rates to judge at. {reason}"
    draft.found.append(reason)
    if pairs and draft.has_folds:
        draft.found.append(f"The table's own {max(pair.fold for pair in pairs):,} folds are used.")
    else:
        cap = check_config(draft.config())["datasets"][NAME].get("max_genuine_per_identity", 0)
        draft.keys["folds"] = count = sizes.folds(dataset, of_groups, cap)
        draft.reasons["folds"] = "A calibrator is fitted on all folds but the one that tests it."
        draft.found.append(f"The size of the smallest group suits {count} folds.")
    if not pairs:
        counts, probes = dataset.counts()
        check_enough(counts.elements(), draft.keys["folds"], 0, probes)
        if (clusters := max(photos // PHOTOS_FOR_A_CLUSTER, 2)) < 100:
            draft.of_run["calibrator_settings"] = {"faircal": {"clusters": clusters}}
            draft.reasons["calibrator_settings"] = "FairCal's usual 100 clusters need more photos."
    draft.guesses += (dataset if draft.has_folds else _read(draft)).notes
