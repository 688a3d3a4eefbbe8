"""Drafting a config for a user's own scores, table or folder. The workflow's readers check it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evenface.cli import beside, logs, sizes
from evenface.cli.draft import NAME, Draft
from evenface.cli.headers import DEMOGRAPHICS, DISTANCES, SIMILARITIES, Table
from evenface.cli.systems import as_systems, score_tables
from evenface.config.load import check_config
from evenface.data.columns import Column
from evenface.data.doubts.scores import WrongWay
from evenface.data.folds import check_enough
from evenface.data.formats import read_dataset
from evenface.data.labels import DEMOGRAPHIC, examples
from evenface.data.paths import ImageFolder, tidy
from evenface.data.records import Dataset
from evenface.data.score_files import bare_numbers, read_scores
from evenface.data.sheets import column_key
from evenface.data.table_files import read_array
from evenface.data.values import same_flags
from evenface.data.vector_files import READERS
from evenface.data.vectors import load_vectors
from evenface.errors import InputError, about
from evenface.stats.rates import auroc
from evenface.util import groups
from evenface.util.wording import listed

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
    keys: dict[str, Any]
    """Those of --set."""
    header: Sequence[str] = ()
    group_by: Sequence[str] | None = None
    images: Path | None = None
    embeddings: Path | None = None
    impostor: Path | None = None
    labels: Path | None = None
    people: Path | None = None
    matrix: Path | None = None


def survey(files: Sequence[Path], asked: Asked) -> Draft:
    """Return a config that the workflow accepts for these data, or raise `InputError`."""
    if len(files) == 1 and files[0].is_dir():
        files = score_tables(files[0], asked.columns) or files
    if len(files) == 1:
        return _survey(files[0], asked)
    drafts = {}
    for file in files:
        with about(str(file)):
            drafts[file] = _survey(file, asked)
    return as_systems(drafts)


def _survey(data: Path, asked: Asked) -> Draft:
    draft = Draft(given=asked.keys)
    if data.is_dir():
        _refuse(asked, "a folder", *(option for option in vars(asked) if option != "keys"))
        dataset = _folder(data, draft)
    elif (suffix := data.suffix.lower()) == ".npz" or (
        suffix == ".npy" and read_array(data).squeeze().ndim != 1
    ):
        raise InputError(
            f"Name a table first, which says whose the rows of {data} are. If it holds embeddings: "
            f"evenface init people.csv --embeddings {data}. If it is a matrix of scores: "
            f"evenface init people.csv --matrix {data}"
        )
    else:
        bare = not asked.header and bare_numbers(data)
        table = Table.read(data, asked.columns, ["score"] if bare else asked.header)
        if logs.is_log(table) and not (asked.images or asked.embeddings or asked.matrix):
            return _log(table, asked, draft)
        dataset = _table(table, asked, draft)
    _fit_to_size(dataset, draft)
    return draft


def _table(table: Table, asked: Asked, draft: Draft) -> Dataset:
    """Tell a table of scores from one of photos."""
    labels = beside.read_labels(asked.labels, table.named) if asked.labels else None
    by_pattern = "identity_pattern" in draft.given
    says_same = replace(table, partial=True).find("same") or table.both_sides("identity")
    has_truth = bool(labels or asked.impostor or says_same)
    if table.find("score") and not (has_truth or by_pattern):
        has_truth = bool(labels := beside.find_labels(table))
    if labels:
        reason = f"{labels.file} has a row for each score, and is taken as the pairs' labels."
        if not asked.labels:
            draft.guess("labels", str(labels.file), reason)
        draft.keys["labels"] = str(labels.file)
        table = table.beside(labels.cells)
    if table.find("score") and (has_truth or by_pattern):
        return _scores(table, asked, draft)
    if table.find("identity") or (by_pattern and table.find("path")):
        return _photos(table, asked, draft)
    if table.find("score"):
        raise table.lacks("that says whether a pair shows one person")
    raise table.lacks("of scores" if has_truth else "of identities")


def _log(table: Table, asked: Asked, draft: Draft) -> Draft:
    _refuse(asked, "a log of attempts", "impostor", "labels")
    draft.keys |= {"format": "attempts", "table": str(table.file)}
    decided = table.find("accepted") and "thresholds" not in draft.given
    wanted = (ours for ours in logs.COLUMNS if not (ours == "score" and decided))
    used = {ours: theirs for ours in wanted if (theirs := table.find(ours))}
    if used.get("score") in DISTANCES:
        draft.guess("higher_is_same", False, f"Going by its name, '{used['score']}' is a distance.")
    if _wants_people(table, asked):
        identities = table.cells[used["identity"]].distinct
        table = _with_people(table, [("", identities)], used, asked, draft)
    _labels(table, used, asked, draft, sided=False)
    logs.describe(_read(draft), draft)
    return draft


def _refuse(asked: Asked, what: str, *options: str) -> None:
    for option in filter(vars(asked).get, options):
        raise InputError(f"--{option.replace('_', '-')} does not apply to {what}. Leave it out.")


def _read(draft: Draft, **instead: Any) -> Dataset:
    config = check_config(draft.config())
    return read_dataset(replace(config.datasets[NAME], **instead), config.seed)


def _folder(folder: Path, draft: Draft) -> Dataset:
    draft.keys |= {"format": "folders", "images": str(folder)}
    dataset = _read(draft, calibrators=[])
    labels = {(photo.identity, photo.group) for photo in dataset.photos}
    *folders, _ = dataset.photos[0].path.split("/")
    layout = "<identity>/<photo>"
    if len(folders) > 1:
        people_first = folders[1] != dataset.photos[0].identity
        layout = "<identity>/<clip or view>/<photo>" if people_first else f"<group>/{layout}"
    draft.guesses.append(f"The folders are read as {layout}, as in {dataset.photos[0].path}.")
    only, *others = {group for _, group in labels}
    if not others and only != groups.UNKNOWN:
        draft.guesses.append(f"There is only one group. Did you mean the folder {folder / only}?")
    if Path("results").resolve().is_relative_to(folder.resolve()):
        draft.of_run["results_dir"] = os.path.relpath(f"{folder.resolve()}_results")
        draft.facts.append(f"Results go to {draft.of_run['results_dir']}, apart from the photos.")
    _networks(draft)
    return dataset


def _networks(draft: Draft) -> None:
    draft.keys["detector"] = "retinaface_mobilenet"
    draft.reasons["detector"] = "Write `none` if the photos are aligned crops already."
    reason = "The built-in model dlib_resnet is audited. docs/models.md shows how to give yours."
    draft.guess("models", ["dlib_resnet"], reason)


def _scores(table: Table, asked: Asked, draft: Draft) -> Dataset:
    _refuse(asked, "a table of scores", "images", "embeddings", "matrix")
    files = {"genuine": table.file, "impostor": asked.impostor} if asked.impostor else {}
    draft.keys["format"] = "scores"
    draft.keys |= {key: str(file) for key, file in (files or {"pairs": table.file}).items()}
    used = {ours: theirs for ours in ("score", "same", "fold") if (theirs := table.find(ours))}
    used |= table.both_sides("identity") | table.both_sides("path")
    if _wants_people(table, asked):
        table = _with_people(table, _identities(used, asked, draft), used, asked, draft)
    _labels(table, used, asked, draft, sided=True)
    draft.has_folds = "fold" in used
    if "same" not in used and not files:
        draft.facts.append("A pair shows one person where its two identities are equal.")
    return _read_scores(used["score"], draft)


def _read_scores(column: str, draft: Draft) -> Dataset:
    try:
        dataset = _read(draft)
    except WrongWay:
        draft.keys["higher_is_same"] = False
        dataset = _read(draft)
    _direction(dataset, column, draft)
    return dataset


def _wants_people(table: Table, asked: Asked) -> bool:
    """Say whether a table of people was named, or may lie beside one that lacks the groups."""
    lacking = replace(table, partial=True)

    def has(name: str) -> bool:
        return bool(lacking.find(name) or lacking.both_sides(name))

    if asked.group_by is None:
        has_groups = any(map(has, ("group", *(name for names in DEMOGRAPHICS for name in names))))
    else:
        has_groups = all(map(has, map(column_key, asked.group_by)))
    return bool(
        asked.people or (not has_groups and beside.tables_in(table.file.parent, table.file))
    )


def _identities(
    used: dict[str, str], asked: Asked, draft: Draft
) -> Iterator[tuple[str, list[str]]]:
    """Yield the identities of a table of scores, or each pattern that finds some in its paths."""
    keys = {key: draft.given[key] for key in ("confirm", "identity_pattern") if key in draft.given}
    keys |= {"header": list(asked.header)} if asked.header else {}
    columns = {ours: theirs for ours, theirs in used.items() if ours != theirs}
    bare = Draft(draft.keys | keys | {"columns": columns, "group_by": []})
    sheet, _ = read_scores(check_config(bare.config()).datasets[NAME], [])
    cells = sheet.cells
    if cells.keys() >= {"identity_a", "identity_b"}:
        yield "", (cells["identity_a"] + cells["identity_b"]).distinct
    elif cells.keys() >= {"path_a", "path_b"}:
        fitting = beside.identity_patterns(cells["path_a"], cells["path_b"], same_flags(sheet))
        yield from ((pattern, identities.distinct) for pattern, identities in fitting)


def _with_people(
    table: Table,
    readings: Iterable[tuple[str, list[str]]],
    used: dict[str, str],
    asked: Asked,
    draft: Draft,
) -> Table:
    """Set `people` if a table has the identities of some pattern, and add its columns."""
    for pattern, identities in readings:
        if people := beside.find_people(table, identities, asked.people):
            if pattern:
                reason = f"Identities such as '{identities[0]}' are taken from the paths."
                draft.guess("identity_pattern", pattern, f"{reason} They agree with `same`.")
            reason = f"{people.file} lists the people, in its column '{people.identity}'."
            draft.guess("people", str(people.file), reason)
            if used.get("identity", "identity") == "identity":
                used["identity"] = people.identity
            return table.beside(people.cells)
    if asked.people:
        raise InputError(
            f"No column of {asked.people} holds the identities of {table.file}. If they are a part "
            "of its paths, say which, as in `identity_pattern: ^([^/]+)/`."
        )
    return table


def _direction(dataset: Dataset, column: str, draft: Draft) -> None:
    """Say which way the scores go. Swapped labels look the same, so a name may contradict it."""
    assert dataset.pairs is not None
    scored = dataset.pairs.scored
    scores, same = dataset.pairs.score[scored], dataset.pairs.same[scored]
    higher = (draft.keys | draft.given).get("higher_is_same", True)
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
    midway = (np.median(scores[same]) + np.median(scores[~same])) / 2
    example = [float(f"{midway:.3g}")]
    draft.offers["thresholds"] = example, "The threshold that you use today, in place of this one."
    draft.facts.append(f"Scores from {scores.min():g} to {scores.max():g}.")


def _has_few_values(column: Column[str]) -> bool:
    """Tell whether a column could be a breakdown. Its first rows rule most others out."""
    if len(column[:1000].distinct) > MOST_VALUES + 1:
        return False
    return 2 <= len({*column.distinct} - {""}) <= MOST_VALUES


def _labels(table: Table, used: dict[str, str], asked: Asked, draft: Draft, sided: bool) -> None:
    """Set `header`, `columns` and `group_by`, and offer the further columns as breakdowns."""

    def headers(name: str) -> dict[str, str]:
        if sided and (both := table.both_sides(name)):
            return both
        return {name: header} if (header := table.find(name)) else {}

    def is_category(name: str) -> bool:
        columns = [table.cells[header] for header in headers(name).values()]
        return bool(columns) and _has_few_values(columns[0])

    if asked.header:
        draft.keys["header"] = list(asked.header)
    group_by = [*map(column_key, asked.group_by or ())]
    if asked.group_by is None:
        firsts = (next(filter(headers, names), None) for names in DEMOGRAPHICS)
        group_by = ["group"] if headers("group") else [name for name in firsts if name]
        sided_names = table.sided_names() if sided else []
        likely = filter(DEMOGRAPHIC.search, [*sided_names, *table.cells])
        group_by = group_by or [name for name in likely if is_category(name)][:1]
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
    taken = {theirs for columns in further.values() for theirs in columns.values()}
    further |= {name: {name: name} for name in table.cells if name not in taken}
    breakdowns = {
        name: columns
        for name, columns in further.items()
        if columns
        and {*used.values()}.isdisjoint(columns.values())
        and _has_few_values(table.cells[min(columns.values())])
    }
    every = used | {
        ours: theirs for columns in breakdowns.values() for ours, theirs in columns.items()
    }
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
    _refuse(asked, "a table of photos", "impostor", "labels")
    used = {ours: theirs for ours in ("path", "identity") if (theirs := table.find(ours))}
    rows = [*map(tidy, table.cells[used["path"]])] if "path" in used else [""] * len(table)
    if sum(map(bool, (asked.images, asked.embeddings, asked.matrix))) > 1:
        raise InputError("Give just one of --images, --embeddings and --matrix.")
    draft.keys |= {"format": "table", "table": str(table.file)}
    if asked.embeddings:
        draft.keys |= {"format": "embeddings", "embeddings": str(asked.embeddings)}
    elif asked.matrix:
        draft.keys |= {"format": "scores", "matrix": str(asked.matrix)}
    elif asked.images:
        draft.keys["images"] = str(asked.images)
    else:
        _look_beside(table.file, rows, draft)
    if "identity" in used and _wants_people(table, asked):
        identities = table.cells[used["identity"]].distinct
        table = _with_people(table, [("", identities)], used, asked, draft)
    elif asked.people:
        draft.keys["people"] = str(asked.people)
    _labels(table, used, asked, draft, sided=False)
    if "matrix" in draft.keys:
        return _read_scores("", draft)
    dataset = _read(draft, calibrators=[])
    if "embeddings" in draft.keys:
        vectors = load_vectors(draft.keys["embeddings"], [photo.path for photo in dataset.photos])
        draft.facts.append(f"Embeddings of {vectors.shape[1]:,} values each.")
    else:
        _networks(draft)
    _roles(dataset, draft)
    draft.offers["thresholds"] = [0.5], "The threshold that you use today, as a cosine."
    return _read(draft, calibrators=[]) if "roles" in draft.keys else dataset


def _look_beside(table: Path, paths: list[str], draft: Draft) -> None:
    """Find the one array with a vector for each row, or else the one folder that has the photos."""
    entries = sorted(entry for entry in table.parent.iterdir() if not entry.name.startswith("."))
    matrices = [file for file in entries if beside.is_matrix(file, len(paths))]
    others = [file for file in entries if file not in matrices]
    arrays = beside.with_vectors(others, (".npy", ".npz"), paths)
    tried = [path for path in paths[:: max(len(paths) // TRIED_PHOTOS, 1)] if path]

    def holds_photos(folder: Path) -> bool:
        images = ImageFolder(folder)
        return any(os.path.isfile(images.file(images.name(path))) for path in tried)  # noqa: PTH113

    folders = [*filter(holds_photos, [table.parent])]
    folders = folders or [*filter(holds_photos, [*filter(Path.is_dir, entries), Path()])]
    if not (arrays or matrices or folders):  # other files may be anything, and slow to read
        arrays = beside.with_vectors(others, READERS, paths, beside.FEWEST_DIMENSIONS)
    if len(arrays) == 1:
        reason = f"{arrays[0]} has a vector for each row, and is taken as the table's embeddings."
        draft.keys["format"] = "embeddings"
        if folders:
            reason += " --images takes photos instead."
        draft.guess("embeddings", str(arrays[0]), reason)
    elif len(matrices) == 1 and not (arrays or folders):
        draft.keys["format"] = "scores"
        reason = f"{matrices[0]} is taken as the scores of the table's rows against each other."
        draft.guess("matrix", str(matrices[0]), reason)
    elif len(folders) == 1 and not (arrays or matrices):
        reason = f"The table's paths lead to photos in {folders[0].absolute()}."
        draft.guess("images", str(folders[0]), f"{reason} --embeddings takes vectors instead.")
    else:
        fitting = ", ".join(map(str, arrays + matrices + folders))
        outcome = f"Several would fit it: {fitting}" if fitting else "Neither was found beside it"
        raise InputError(
            f"{table} needs its photos or its embeddings. {outcome}. Give --images FOLDER, where "
            "its column `path` starts, --embeddings FILE or --matrix FILE."
        )


def _roles(dataset: Dataset, draft: Draft) -> None:
    """Set roles where a column's words name them, and offer them where it may hold them."""
    for column in draft.offers.get("report_by", [()])[0]:
        if column not in dataset.photos[0].columns:  # `group`, where no groups were asked for
            continue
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
            first, second = sorted(held)
            roles = {"column": column, "enrolment": first, "probe": second}
            reason = f"Roles, if your system only ever compares '{first}' with '{second}' photos."
            draft.offers.setdefault("roles", (roles, reason))


def _fit_to_size(dataset: Dataset, draft: Draft) -> None:
    """Choose targets and folds, and check the whole as a run would."""
    of_groups, pairs, photos = sizes.sizes_of(dataset), dataset.pairs, len(dataset.photos)
    if pairs:
        draft.facts.insert(0, f"{len(pairs):,} pairs.")
    else:
        people = len({photo.identity for photo in dataset.photos})
        draft.facts.insert(0, f"{photos:,} photos of {people:,} people.")
    for name, size in sorted(of_groups.items())[: 2 * MOST_VALUES]:
        who = "No groups" if of_groups.keys() == {groups.UNKNOWN} else f"Group '{name}'"
        has = f"{size.genuine:,} genuine and {size.impostors:,} impostor pairs"
        if size.people:
            has = f"{size.people:,} people, {has}"
        draft.facts.append(f"{who}: {has}.")
    if len(of_groups) > 2 * MOST_VALUES:
        draft.facts.append(f"Further groups: {len(of_groups) - 2 * MOST_VALUES:,}.")
    if small := sizes.too_small(of_groups):
        draft.guesses.append(f"Groups too small to judge: {len(small):,} ({examples(small)}).")
    draft.of_run["target_fmr"], reason = sizes.targets(of_groups)
    draft.reasons["target_fmr"] = f"The false match rates to judge at. {reason}"
    draft.facts.append(reason)
    if pairs and draft.has_folds:
        draft.facts.append(f"The table's own {pairs.fold.max():,} folds are used.")
    else:
        cap = check_config(draft.config()).datasets[NAME].max_genuine_per_identity
        draft.keys["folds"] = count = sizes.folds(dataset, of_groups, cap)
        draft.reasons["folds"] = "A calibrator is fitted on all folds but the one that tests it."
        draft.facts.append(f"The size of the smallest group suits {count} folds.")
    if dataset.photos:
        draft.of_run["calibrators"] = [*check_config(draft.config()).datasets[NAME].calibrators]
        draft.reasons["calibrators"] = "`level` evens out the groups' false match rates."
    if not pairs:
        counts, probes = dataset.counts()
        check_enough(counts.elements(), draft.keys["folds"], 0, probes)
        if (clusters := max(photos // PHOTOS_FOR_A_CLUSTER, 2)) < 100:
            draft.of_run["calibrator_settings"] = {"faircal": {"clusters": clusters}}
            draft.reasons["calibrator_settings"] = "FairCal's usual 100 clusters need more photos."
    split_alike = draft.has_folds or (pairs and pairs.fold.max() == draft.keys["folds"])
    draft.guesses += (dataset if split_alike else _read(draft)).notes
