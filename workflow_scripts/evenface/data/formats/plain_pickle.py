"""Reads a pickle of plain data, and runs none of the code that it names.

The few names that pickles of bytes, numpy arrays and torch tensors use get stand-ins, which only
keep their arguments: the libraries' own functions can be made to run code. Any other name is
refused.
"""

import pickle
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from evenface.errors import InputError

STORAGES = {
    **{"Half": "<f2", "Float": "<f4", "Double": "<f8", "BFloat16": "<u2", "Bool": "?"},
    **{"Byte": "u1", "Char": "i1", "Short": "<i2", "Int": "<i4", "Long": "<i8"},
}
"""The numpy type of each of torch's classes `<name>Storage`."""


class Array:
    """Stands in for a numpy array: its shape, its type (such as `<i8`) and its bytes or objects."""

    shape: tuple[int, ...] = ()
    kind: str = ""
    by_column: bool = False
    content: bytes = b""
    objects: list[object] | None = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, by_column, content = state[-4:]
        self.shape, self.kind, self.by_column = tuple(shape), dtype.kind, bool(by_column)
        if isinstance(content, list):
            self.objects = content
        else:
            self.content = _bytes(content)

    def values(self) -> np.ndarray | list[object]:
        """Return the array or a flat list of its objects, which is empty for any other type."""
        if not re.fullmatch(r"[<>|=]?[biufSU]\d+", self.kind):
            return self.objects or []
        try:
            flat = np.frombuffer(self.content, self.kind)
            return flat.reshape(self.shape, order="F" if self.by_column else "C")
        except (TypeError, ValueError):
            return []

    def numbers(self) -> list[float]:
        """Return the values in a flat list, or none if they are of another kind."""
        values = self.values()
        numeric = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
        return np.asarray(values).ravel().tolist() if numeric else []


class _Dtype:
    def __init__(self, kind: str | bytes, *_: object) -> None:
        self.kind = _bytes(kind).decode()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.kind = _bytes(state[1]).decode() + self.kind


class _OrderedDict(dict[object, object]):
    def __setstate__(self, _: object) -> None:
        pass


def _bytes(content: Any = b"", _encoding: object = None) -> bytes:
    return content.encode("latin-1") if isinstance(content, str) else memoryview(content).tobytes()


def _from_buffer(content: bytes, dtype: object, shape: tuple[int, ...], order: str = "C") -> Array:
    array = Array()
    array.__setstate__((shape, dtype, order == "F", content))
    return array


def _scalar(dtype: object, content: bytes) -> object:
    return np.asarray(_from_buffer(content, dtype, ()).values()).item()


def _tensor(storage: np.ndarray, start: int, shape: Any, steps: Any, *_: object) -> Array:
    """The constructor refuses a view that reaches beyond the storage."""
    size = storage.itemsize
    view = np.ndarray(shape, storage.dtype, storage, start * size, [step * size for step in steps])
    if view.size > storage.size:
        raise pickle.UnpicklingError("a tensor repeats its values")
    return _from_buffer(view.tobytes(), _Dtype(view.dtype.str), shape)


STAND_INS: dict[tuple[str, str], Callable[..., object]] = {
    ("numpy", "ndarray"): Array,
    ("numpy", "dtype"): _Dtype,
    ("numpy.core.multiarray", "_reconstruct"): Array,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("numpy.core.numeric", "_frombuffer"): _from_buffer,
    ("_codecs", "encode"): _bytes,
    ("builtins", "bytes"): _bytes,
    ("builtins", "bytearray"): _bytes,
    ("collections", "OrderedDict"): _OrderedDict,
    ("pathlib", "PosixPath"): posixpath.join,
    ("pathlib", "WindowsPath"): posixpath.join,
    ("torch._utils", "_rebuild_tensor_v2"): _tensor,
    ("torch._utils", "_rebuild_parameter"): lambda tensor, *_: tensor,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name.removesuffix("Storage") in STORAGES:
            return name.removesuffix("Storage")
        key = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins"), name
        if key not in STAND_INS:
            raise pickle.UnpicklingError(f"it names the code {module}.{name}, which was not run")
        # A fresh function, so that a pickle cannot alter a stand-in for the files after it.
        return lambda *arguments: STAND_INS[key](*arguments)


@contextmanager
def refusing(file: Path, remedy: str) -> Iterator[None]:
    """Turn whatever goes wrong while a pickle is read into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check its path.") from error
    except Exception as error:  # a damaged pickle can raise nearly anything
        problem = f"{file} is not a whole pickle of plain data: {error}."
        raise InputError(f"{problem} {remedy}") from error


def read_plain(stream: IO[bytes]) -> Any:
    """Return a pickle's data. Python 2's strings come as bytes, and numpy's scalars as numbers."""
    return _Unpickler(stream, encoding="bytes").load()


def load_plain(file: Path) -> Any:
    """Return the data of a file that holds one pickle."""
    with refusing(file, "Get it again from its makers."), file.open("rb") as stream:
        return read_plain(stream)


def load_tensors(file: Path, remedy: str) -> Any:
    """Return what `torch.save` wrote: an archive of a pickle and of each storage's bytes."""
    with refusing(file, remedy), zipfile.ZipFile(file) as archive:
        folder = archive.namelist()[0].partition("/")[0]

        @cache
        def storage(kind: str, key: str) -> np.ndarray:
            values = np.frombuffer(archive.read(f"{folder}/data/{key}"), STORAGES[kind])
            return (values.astype("u4") << 16).view("f4") if kind == "BFloat16" else values

        class WithStorages(_Unpickler):
            def persistent_load(self, saved: Any) -> np.ndarray:
                return storage(*saved[1:3])

        with archive.open(f"{folder}/data.pkl") as stream:
            return WithStorages(stream, encoding="bytes").load()
