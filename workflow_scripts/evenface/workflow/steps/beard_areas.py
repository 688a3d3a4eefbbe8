"""Gather each beard study's areas, and cut them at its confidence."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.data.records import Photo
from evenface.facial_hair.areas import PROBABILITIES, at_confidence
from evenface.facial_hair.attributes import BEARD_AREAS
from evenface.facial_hair.beard_table import read_beard_areas
from evenface.workflow.steps import tables
from evenface.workflow.steps.networks import remove_other_shards


@dataclass(kw_only=True)
class BeardAreas:
    """The inputs, outputs and params of its rule."""

    labels: Path
    scored: list[Path]
    areas: Path
    by_study: Path
    studies: dict[str, dict[str, Any]]


def run(job: BeardAreas) -> None:
    """Write `beard_areas.csv` for the data set's first study, and a table of all its studies."""
    photos, folder = tables.read_csv(job.labels), job.areas.parent
    cuts, uncut = [], []
    for name, study in job.studies.items():
        if study["table"]:
            table = _given(Path(study["table"]), photos, job.labels.parent / "photos")
        else:
            shards = [file for file in job.scored if file.parent.name == study["scored_for"]]
            table = photos[["path"]].assign(beard_area="")
            table = table.merge(tables.read_shards(shards), "left", on="path")
            store = folder / "store" / "beards" / study["scored_for"]
            remove_other_shards([shard.stem for shard in shards], shards[0].parent, store)
        cuts.append(at_confidence(table, study["min_confidence"]))
        # A study makes its own cut, and counts the photos below it, so doubtful areas stay in.
        doubtful = table["confidence"] < study["min_confidence"]
        area = cuts[-1]["beard_area"].mask(doubtful, _likeliest(table))
        uncut.append(table.assign(study=name, beard_area=area, true_area=""))
        if study["true_areas"]:
            true = _given(Path(study["true_areas"]), photos, job.labels.parent / "photos")
            uncut[-1]["true_area"] = table["path"].map(true.set_index("path")["beard_area"])
    tables.write(cuts[0], job.areas)
    columns = ["study", "path", "beard_area", "confidence", "true_area"]
    tables.write(pd.concat(uncut)[columns], job.by_study)


def _given(file: Path, photos: pd.DataFrame, lists: Path) -> pd.DataFrame:
    files: dict[str, str] = {}
    for shard in map(tables.read_csv, lists.glob("*.csv")):
        files.update(zip(shard["path"], shard["file"], strict=True))
    listed = [Photo(path, "", "", files.get(path, "")) for path in photos["path"]]
    return pd.DataFrame(read_beard_areas(file, listed)[0])


def _likeliest(table: pd.DataFrame) -> pd.Series:
    if PROBABILITIES[0] not in table:
        return table["beard_area"]
    likeliest = table[PROBABILITIES].fillna(0).idxmax(axis=1)
    return likeliest.map(dict(zip(PROBABILITIES, BEARD_AREAS, strict=True)))
