"""Reading and writing the tables that pass between steps. Names stay text: `007`, `NA`."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.parquet import ParquetFile

from evenface.data.schemas import PAIRS
from evenface.faces.schemas import PHOTO_CONDITIONS
from evenface.util.files import replacing
from evenface.util.names import RESULTS_VERSION
from evenface.util.schema import Schema


def read_csv(file: Path, numbers: Iterable[str] = (), whole: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table as text, but for the columns of `numbers` (empty is NaN) and `whole` numbers."""
    types = dict.fromkeys(numbers, "float64") | dict.fromkeys(whole, "int64")
    return pd.read_csv(
        file,
        dtype=defaultdict(lambda: "str", types),
        keep_default_na=False,
        na_values={name: [""] for name in types},
        float_precision="round_trip",
    )


def read_table(file: Path, schema: Schema) -> pd.DataFrame:
    """Read a table of results. A column of a CSV file that its schema does not declare is text."""
    if file.suffix == ".parquet":
        return read_parquet(file)
    return read_csv(file, schema.names_of("number"), schema.names_of("whole"))


def read_parquet(file: Path) -> pd.DataFrame:
    """Read a working file on the job's own thread.

    `pd.read_parquet` starts more, after which a job's figures could not go to other processes.
    """
    with ParquetFile(file, pre_buffer=False) as stored:
        table = stored.read(use_threads=False).to_pandas(use_threads=False)
    table.attrs = {}  # or pandas makes a deep copy of them in each operation
    return table


def read_pairs(file: Path) -> pd.DataFrame:
    """Read `pairs.csv`."""
    return read_table(file, PAIRS)


def read_conditions(file: Path) -> pd.DataFrame:
    """Read `conditions.csv`."""
    return read_table(file, PHOTO_CONDITIONS)


def read_shards(files: Iterable[Path]) -> pd.DataFrame:
    """Read Parquet files as one table."""
    return pd.concat(map(pd.read_parquet, files), ignore_index=True)


def write(table: pd.DataFrame, file: Path) -> None:
    """Write CSV or Parquet, by the file's ending."""
    with replacing(file) as scratch:
        if file.suffix == ".csv":
            table.to_csv(scratch, index=False)
        else:
            table.attrs["format_version"] = RESULTS_VERSION
            table.to_parquet(scratch, index=False)


def write_json(value: Any, file: Path) -> None:
    """Write plain values as JSON."""
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(value, indent=1))
