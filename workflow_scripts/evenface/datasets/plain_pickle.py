"""Reads a pickle of plain data, and runs none of the code that it names.

The few names that pickles of bytes and of numpy arrays use get stand-ins, which only keep their
arguments: numpy's own functions can be made to run code. Any other name is refused.
"""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from evenface.errors import InputError

STRUCT_CODES = {"b1": "?", "i1": "b", "u1": "B", "i4": "<i", "i8": "<q", "f4": "<f", "f8": "<d"}


class Array:
    """Stands in for a numpy array: its shape, its kind (such as `i8`) and its raw bytes."""

    shape: tuple[int, ...] = ()
    kind: str = ""
    content: bytes = b""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.kind, self.content = tuple(state[-4]), state[-3].kind, _bytes(state[-1])

    def numbers(self) -> list[float]:
        """Return the values in a flat list, or none if they are of another kind."""
        if self.kind not in STRUCT_CODES or len(self.content) % int(self.kind[1]):
            return []
        return np.frombuffer(self.content, STRUCT_CODES[self.kind]).tolist()


class _Dtype:
    def __init__(self, kind: str | bytes, *_: object) -> None:
        self.kind = _bytes(kind).decode()

    def __setstate__(self, _: object) -> None:
        pass


def _bytes(content: Any = b"", _encoding: object = None) -> bytes:
    return content.encode("latin-1") if isinstance(content, str) else memoryview(content).tobytes()


def _from_buffer(content: bytes, dtype: object, shape: tuple[int, ...], *_: object) -> Array:
    array = Array()
    array.__setstate__((shape, dtype, False, content))
    return array


def _scalar(dtype: object, content: bytes) -> float:
    (value,) = _from_buffer(content, dtype, ()).numbers()
    return value


STAND_INS: dict[tuple[str, str], Callable[..., object]] = {
    ("numpy", "ndarray"): Array,
    ("numpy", "dtype"): _Dtype,
    ("numpy.core.multiarray", "_reconstruct"): Array,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("numpy.core.numeric", "_frombuffer"): _from_buffer,
    ("_codecs", "encode"): _bytes,
    ("builtins", "bytes"): _bytes,
    ("builtins", "bytearray"): _bytes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins"), name
        if key not in STAND_INS:
            raise pickle.UnpicklingError(f"it names the code {module}.{name}, which was not run")
        # A fresh function, so that a pickle cannot alter a stand-in for the files after it.
        return lambda *arguments: STAND_INS[key](*arguments)


def load_plain(file: Path) -> Any:
    """Return a pickle's data. Python 2's strings come as bytes, and numpy's scalars as numbers."""
    try:
        with file.open("rb") as stream:
            return _Unpickler(stream, encoding="bytes").load()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check its path.") from error
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{file} is not a whole pickle of plain data: {error}. Get it again from its makers."
        ) from error
