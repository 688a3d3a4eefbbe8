"""The upkeep of a data set's stores. It covers the models and studies that a run leaves out."""

import shutil
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.store import Store, face_keys
from evenface.util.files import replacing_folder
from evenface.workflow.steps.networks import remove_other_shards


class _Existing(Store):
    """A store as it lies on the disk, whatever its recipe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder


def _of_faces(landmarks: Path) -> dict[Path, list[str]]:
    """Return the folders of the stores that are keyed by face, each with its keys' columns."""
    folders = [*landmarks.parent.glob("*/store"), *landmarks.glob("conditions")]
    with_box = {folder: [*LANDMARKS, *BOX] for folder in folders}
    return with_box | {folder: [*LANDMARKS] for folder in landmarks.glob("beards/*")}


def inherit(store: Path) -> None:
    """Start each store of a new shard as a copy of the one that the shard was split from."""
    index, count = map(int, store.name.split("-of-"))
    for folder in (store.parent, *_of_faces(store.parent)):
        for fewer in range(count // 2, 0, -1):
            parent, own = folder / f"{(index - 1) % fewer + 1}-of-{fewer}", folder / store.name
            if count % fewer == 0 and parent.is_dir() and not own.exists():
                with replacing_folder(own) as scratch:
                    shutil.copytree(parent, scratch, dirs_exist_ok=True)


def keep_only(table: pd.DataFrame, store: Path) -> None:
    """Delete what is stored of all but the faces in a shard's table of landmarks."""
    faces = table[table["status"] == "ok"]
    for folder, columns in _of_faces(store.parent).items():
        for found in (folder / store.name).glob("v*-*"):
            _Existing(found).keep_only(set(face_keys(faces, columns)))


def remove_all_but(shards: Collection[str], landmarks: Path) -> None:
    """Delete the stores of an earlier division into shards."""
    remove_other_shards(shards, landmarks, *_of_faces(landmarks))
