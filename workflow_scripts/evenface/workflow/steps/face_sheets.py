"""Cut out sample faces and failed photos, for a report that shows faces."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image, ImageOps

from evenface.analyses import schemas
from evenface.faces.align import align
from evenface.faces.columns import LANDMARKS
from evenface.faces.decode import read_photo
from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.util.files import replacing_folder
from evenface.workflow.steps import tables

SIDE = 112
FACES_OF_A_GROUP = 9
FAILURES = 27
PAIRS_OF_A_GROUP = 4
SUSPECTS = 12


@dataclass(kw_only=True)
class FaceSheets:
    """The inputs, outputs and params of its rule."""

    labels: Path
    landmarks: list[Path]
    beard_areas: Path | None
    errors: list[Path]
    folder: Path
    beard_groups: list[list[str] | None]
    seed: int


def run(job: FaceSheets) -> None:
    """Write a picture for each chosen photo, and `sheets.json`, which arranges them."""
    faces = tables.read_csv(job.labels).merge(tables.read_shards(job.landmarks), on="path")
    faces = faces.sort_values("path").sample(frac=1, random_state=job.seed)
    usable = faces["status"] == "ok"
    sheets = {
        f"Sample crops: {group}": members.head(FACES_OF_A_GROUP)
        for group, members in faces[usable].groupby("group")
    }
    if failed := int((~usable).sum()):
        sheets[f"Failed photos: {min(failed, FAILURES)} of {failed:,}"] = faces[~usable][:FAILURES]
    if job.beard_areas is not None:
        areas = tables.read_csv(job.beard_areas).set_index("path")["beard_area"]
        # The file holds the areas of the data set's first study.
        studied = faces[usable & faces["group"].isin(job.beard_groups[0] or faces["group"])]
        for code, name in BEARD_AREAS.items():
            sample = studied[studied["path"].map(areas) == code].head(2 * FACES_OF_A_GROUP)
            if len(sample):
                sheets[f"Sample of the beard area {code} ({name.replace('_', ' ')})"] = sample
    with replacing_folder(job.folder) as scratch:
        described = [
            {"title": title, "tiles": [_tile(face, scratch) for _, face in rows.iterrows()]}
            for title, rows in sheets.items()
        ]
        by_path = faces.set_index("path", drop=False)
        described += [sheet for file in job.errors for sheet in _of_errors(file, by_path, scratch)]
        tables.write_json(described, scratch / "sheets.json")


def _of_errors(file: Path, faces: pd.DataFrame, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the sheets of an analysis's list of pairs, with each pair side by side."""
    schema = schemas()[file.stem]
    for kind, rows in tables.read_table(file, schema).groupby("kind", sort=False):
        shown = (
            rows.groupby("group").head(PAIRS_OF_A_GROUP) if "group" in rows else rows.head(SUSPECTS)
        )
        tiles = []
        for row in shown.itertuples():
            first, second = (_tile(faces.loc[path], folder) for path in (row.path_a, row.path_b))
            remark = f"{faces.loc[row.path_a, 'group']}; score {row.score:.3f}"
            path = f"{row.path_a} and {row.path_b}"
            tiles.append(
                {"files": first["files"] + second["files"], "path": path, "remark": remark}
            )
        yield {"title": f"{schema.face_sheets[str(kind)]}: {file.parent.name}", "tiles": tiles}


def _tile(face: pd.Series, folder: Path) -> dict[str, Any]:
    """Write the aligned face, or the whole photo if it has none, and return its captions."""
    file = ""
    if face["status"] in ("ok", "no_face"):
        photo, file = read_photo(face["file"], face["sha256"]), f"{face['sha256']}.jpg"
        points = face[LANDMARKS].to_numpy(float).reshape(5, 2)
        if face["status"] == "ok":
            picture = Image.fromarray(align(photo, points, "arcface", SIDE))
        else:
            picture = ImageOps.pad(photo, (SIDE, SIDE))
        picture.save(folder / file, quality=85)
    remark = (
        "" if face["status"] == "ok" else f"{face['status'].replace('_', ' ')}; {face['group']}"
    )
    return {"files": [file] if file else [], "path": face["path"], "remark": remark}
