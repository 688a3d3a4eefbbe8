"""Reading one data set and model: the study that analyses are given, and the tables they wrote."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses import Analysis
from evenface.calibrators.catalogue import CUSTOM
from evenface.calibrators.storage import load
from evenface.data.schemas import PAIR_COUNTS
from evenface.faces.embeddings_file import read_embeddings
from evenface.study.results import Results, Tables
from evenface.study.settings import Counting
from evenface.study.study import Study
from evenface.util.schema import Schema
from evenface.workflow.steps import tables


class _OnDemand(Mapping[str, Any]):
    """Reads an entry's files whenever it is asked for, so that few are in memory at once."""

    def __init__(self, files: Mapping[str, Any], read: Callable[[Any], Any]) -> None:
        self._files, self._read = files, read

    def __getitem__(self, name: str) -> Any:
        return self._read(self._files[name])

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def _logits(files: Mapping[str, Collection[Path]]) -> _OnDemand:
    return _OnDemand(files, lambda folds: np.stack([np.load(file) for file in folds]))


def _fits(files: Mapping[str, Collection[Path]]) -> _OnDemand:
    names = {name: name for name in files}
    return _OnDemand(names, lambda name: [load(file, CUSTOM.get(name)) for file in files[name]])


READERS: dict[str, Callable[[Any], Any]] = {
    "listed": tables.read_parquet,
    "all_listed": tables.read_pairs,
    "photos": tables.read_parquet,
    "accounts": lambda file: tables.read_table(file, PAIR_COUNTS),
    "embeddings": read_embeddings,
    "photo_conditions": tables.read_conditions,
    "columns": lambda file: tables.read_csv(file).drop(columns="#"),
    "beard_areas": tables.read_csv,
    "audit": lambda folder: {
        name: tables.read_parquet(folder / f"{name}.parquet")
        for name in ("operating_points", "gaps")
    },
    "logits": _logits,
    "group_logits": _logits,
    "fits": _fits,
}


def read_study(
    files: Mapping[str, Any], counting: Mapping[str, Any] | None, higher_is_same: bool
) -> Study:
    """Read the parts that `study_files` named."""
    parts = {name: READERS[name](own) for name, own in files.items() if own}
    return Study(counting=Counting(**counting or {}), higher_is_same=higher_is_same, **parts)


def read_tables(folder: Path, analyses: Iterable[Analysis]) -> Tables:
    """Return these analyses' tables. The folder may also hold those of an earlier config."""
    schemas = {schema.name: schema for analysis in analyses for schema in analysis.outputs}

    @cache
    def parsed(name: str) -> pd.DataFrame:
        return tables.read_table(folder / schemas[name].file, schemas[name])

    def read(schema: Schema) -> pd.DataFrame:
        """Keep no Parquet file, which may have a row for each pair."""
        if schema.file.endswith(".parquet"):
            return tables.read_parquet(folder / schema.file)
        return parsed(schema.name).copy()

    return _OnDemand(schemas, read)


def read_results(
    folder: Path, analyses: Iterable[Analysis], counting: Counting, cosine: bool
) -> Results:
    """Read `<dataset>/<model>`."""
    found = read_tables(folder, analyses)
    results = Results.of(folder.parent.name, folder.name, found, counting, cosine)
    return replace(results, file_holds_faces=partial(_holds_faces, folder))


def _holds_faces(folder: Path, name: str) -> bool:
    return load(folder / "calibrators" / f"{name}.safetensors", CUSTOM.get(name)).holds_faces()
