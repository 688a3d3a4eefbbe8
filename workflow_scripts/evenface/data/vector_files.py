"""Files of embeddings. No reader runs any code that a file names."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evenface.data.formats import plain_pickle
from evenface.data.sheets import read_text
from evenface.data.stored_vectors import SAVE, StoredVectors, vectors_in, vectors_in_columns
from evenface.data.table_files import kind_of
from evenface.data.vector_text import read_text_vectors
from evenface.errors import InputError


def read_vector_file(file: Path) -> StoredVectors:
    """Read a file by its extension. Any that is not known is taken for numpy's."""
    if not file.is_file():
        raise InputError(f"{file} cannot be read: there is no such file. Check its path.")
    suffix = kind_of(file)
    if suffix in (".pkl", ".pickle"):
        raise InputError(f"{file} is a pickle, which can run code and is not opened. {SAVE}")
    try:
        return READERS.get(suffix, _numpy)(file)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Reading {file} needs {error.name} beside Snakemake. Install it, or save a .npy file."
        ) from error


def _numpy(file: Path) -> StoredVectors:
    try:
        if not zipfile.is_zipfile(file):
            return StoredVectors(str(file), np.lib.format.open_memmap(file, "r"))
        with np.load(file, allow_pickle=False) as archive:
            arrays = {name: _member(file, archive, name) for name in archive.files}
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file} is not a .npy or .npz file, is damaged or cut off, or holds objects or text "
            f"({error}). Other files go by their extension: {', '.join(READERS)}. {SAVE}"
        ) from error
    return vectors_in(arrays, str(file))


def _member(file: Path, archive: Any, name: str) -> Any:
    """Return an array of a .npz file. One of objects, such as pandas' paths, is a pickle."""
    try:
        return archive[name]
    except ValueError:
        with plain_pickle.refusing(file, SAVE), archive.zip.open(f"{name}.npy") as stream:
            np.lib.format.read_magic(stream)
            np.lib.format.read_array_header_1_0(stream)
            return _with_arrays(plain_pickle.read_plain(stream))


def _with_arrays(content: Any) -> Any:
    """Return a pickle's data with an array in the place of each stand-in."""
    if isinstance(content, plain_pickle.Array):
        values = content.values()
        if isinstance(values, list) and len(content.shape) == 2:
            width = content.shape[1]
            values = [values[at : at + width] for at in range(0, len(values), width)]
        return _with_arrays(values)
    if isinstance(content, Mapping):
        return {key: _with_arrays(value) for key, value in content.items()}
    if isinstance(content, list | tuple) and content and not isinstance(content[0], float):
        return type(content)(map(_with_arrays, content))
    return content


def _torch(file: Path) -> StoredVectors:
    return vectors_in(_with_arrays(plain_pickle.load_tensors(file, SAVE)), str(file))


def _json(file: Path) -> StoredVectors:
    text, by_line = read_text(file), kind_of(file) != ".json"
    try:
        lines = filter(str.strip, text.split("\n"))
        content = [*map(json.loads, lines)] if by_line else json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file} is not JSON ({error}). If each line is a record, call it .jsonl."
        ) from error
    return vectors_in(content, str(file))


def _hdf5(file: Path) -> StoredVectors:
    import h5py

    arrays = {}

    def keep(name: str, entry: Any) -> None:
        if isinstance(entry, h5py.Dataset):
            arrays[name] = entry[()]

    try:
        with h5py.File(file, "r") as stored:
            if "pandas_type" in {key for group in stored.values() for key in group.attrs}:
                raise InputError(f"{file} holds a pandas table. Save it with `to_parquet`.")
            stored.visititems(keep)
    except OSError as error:
        raise InputError(f"{file} is not a whole HDF5 file ({error}). Save it again.") from error
    return vectors_in(arrays, str(file))


def _matlab(file: Path) -> StoredVectors:
    from scipy.io import matlab

    try:
        variables = matlab.loadmat(file, simplify_cells=True)
    except (matlab.MatReadError, NotImplementedError, OSError, ValueError, zlib.error) as error:
        raise InputError(f"{file} cannot be read ({error}). Save it with '-v7'.") from error
    arrays = {name: value for name, value in variables.items() if not name.startswith("__")}
    return vectors_in(arrays, str(file))


def _parquet(file: Path) -> StoredVectors:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(file).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} is not a whole Parquet file ({error}). Save it again.") from error
    columns = {name: table[name].to_numpy() for name in table.column_names}
    return vectors_in_columns(columns, str(file))


READERS: dict[str, Callable[[Path], StoredVectors]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".ark", ".xlsx"), read_text_vectors),
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".pt", ".pth"), _torch),
    **dict.fromkeys((".h5", ".hdf5"), _hdf5),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
    ".mat": _matlab,
}
