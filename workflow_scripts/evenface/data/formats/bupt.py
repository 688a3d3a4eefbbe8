"""The `bupt` format: BUPT-Balancedface's `<Race>/<identity>/<photo>`, and a table of sexes."""

import re
from collections import Counter
from collections.abc import Iterable

from evenface.data.formats.folders import list_photos
from evenface.data.formats.rfw import RACES
from evenface.data.labels import Demographics, examples
from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import read_sheet
from evenface.data.values import flags
from evenface.errors import InputError
from evenface.util.notes import QUOTED, quoting

WHO = ("identity", "path", "face_name_align")
SEX = ("sex", "gender")
VOTES = {"male": 1, "m": 1, "man": 1, "female": -1, "f": -1, "woman": -1, "unknown": 0, "": 0}
FAIRFACE_CROP = re.compile(r"(.*)_face\d+\.\w+")


def read(settings: DatasetSettings) -> Dataset:
    """Read the data set that `settings` describes. A person's sex is that of most of their rows."""
    folder = ImageFolder(settings.images)
    files, notes = list_photos(folder, settings.confirm)
    parents = sorted({name.rpartition("/")[0] for name in files})
    stray = [p for p in parents if p.count("/") != 1 or p.partition("/")[0] not in RACES]
    if stray or not files:
        raise InputError(
            f"{folder.root} has {f'photos in {examples(stray)}' if stray else 'no photos'}. Set "
            f"`images` to the folder (race_per_7000) that holds {', '.join(RACES)}, each with a "
            "folder for every identity."
        )
    identities = {parent.partition("/")[2] for parent in parents}
    votes = _votes(settings, identities, files, notes)
    if undecided := [identity for identity in identities if not votes[identity]]:
        notes.append(
            quoting(
                f"Identities with no sex in the table, or a tie: {len(undecided):,} "
                f"({QUOTED}). Their sex is unknown.",
                examples(undecided),
            )
        )
    sexes = {name: "male" if vote > 0 else "female" for name, vote in votes.items() if vote}
    people = Demographics(settings.group_by)
    photos = []
    for name, file in files.items():
        race, identity, _ = name.split("/")
        photos.append(people.photo(name, identity, file, race=race, sex=sexes.get(identity, "")))
    return Dataset(photos, notes=notes)


def _votes(
    settings: DatasetSettings, identities: set[str], photos: Iterable[str], notes: list[str]
) -> Counter[str]:
    """Return each identity's rows that say male, less those that say female."""
    sheet = read_sheet(settings.sex_table, [WHO, SEX], settings.columns, optional=[])
    who, sex = (next(name for name in names if name in sheet.cells) for names in (WHO, SEX))
    crops = _crop_names(identities, photos) if who == "face_name_align" else {}
    votes: Counter[str] = Counter()
    unmatched = []
    for typed, vote in zip(sheet.filled(who), flags(sheet, sex, VOTES), strict=True):
        *folders, name = typed.replace("\\", "/").split("/")
        identity = folders[-1] if folders and who != "identity" else name
        if identity not in identities and (crop := FAIRFACE_CROP.fullmatch(name)):
            identity = crops.get(crop[1]) or crops.get(crop[1].partition("--")[0], "")
        if identity in identities:
            votes[identity] += vote
        else:
            unmatched.append(typed)
    if len(unmatched) == len(sheet.numbers):
        raise sheet.error(
            sheet.numbers[0],
            f"'{unmatched[0]}' names no single identity of the data set, nor does any other row. "
            "Give a column `identity` with the folders' names. For FairFace, which drops folders "
            "and cuts a name at its first dot, copy m.01ab/7.jpg to m_01ab--7.jpg first.",
        )
    if unmatched:
        what = f"that name no single identity of the data set: {len(unmatched):,}"
        told = f"{sheet.file.name} {what} ({examples(unmatched)})"
        notes.append(quoting(f"Rows of {QUOTED}.", told, f"the table {what}"))
    if sex == "gender" and who == "face_name_align":
        notes.append("Sex is as FairFace predicted it, by a majority of each person's photos.")
    return votes


def _crop_names(identities: set[str], photos: Iterable[str]) -> dict[str, str]:
    """Return whose photo each of FairFace's crops is, or nothing where several people share it.

    FairFace names a crop by its photo's file name up to the first dot, and drops the folders.
    """
    owners: dict[str, str] = {}
    names = [(path.split("/")[2].partition(".")[0], path.split("/")[1]) for path in photos]
    for name, identity in names + [(name.replace(".", "_"), name) for name in identities]:
        if owners.setdefault(name, identity) != identity:
            owners[name] = ""
    return owners
