"""Sixteen float32 values that Numba keeps in vector registers.

Numba has no such type. LLVM splits the sixteen into the registers that the CPU has. Each function
here returns its signature and what writes its instructions, as Numba's `intrinsic` asks.
"""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 16
_FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))

Pointer = Any
"""An array's first value. Unlike the array, it is passed on with no counting of references."""


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
extending.register_model(_Lanes)(partial(extending.models.PrimitiveModel, be_type=_FLOATS))
intrinsic: Any = extending.intrinsic  # its annotations keep the `typing` that callers leave out


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """Return an array's `Pointer`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def load(typing: Any, start: Pointer, position: Any) -> Any:
    """Return the sixteen values from a position on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(builder, *values), align=4)

    return _LANES(start, types.intp), emit


@intrinsic
def store(typing: Any, start: Pointer, position: Any, lanes: Any) -> Any:
    """Write sixteen values from a position on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(builder, *values[:2]), align=4)

    return types.void(start, types.intp, _LANES), emit


@intrinsic
def fetch(typing: Any, start: Pointer, position: Any) -> Any:
    """Ask for a position's memory to be brought into the cache. It need not exist.

    No loop calls this now. It stays because its name was released.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(builder, *values), cgutils.voidptr_t)
        for_reading, into_second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, for_reading, into_second_level, as_data])

    return types.void(start, types.intp), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """Return a number, sixteen times."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), values[0], _INTEGERS.element(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _LANES(types.float32), emit


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def prelu(typing: Any, x: Any, slopes: Any) -> Any:
    """Return x, with its negative values multiplied by their slopes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        negative = builder.icmp_signed("<", builder.bitcast(values[0], _INTEGERS), _INTEGERS(None))
        return builder.select(negative, builder.fmul(*values), values[0])

    return _LANES(_LANES, _LANES), emit


def _address(builder: Any, start: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(start, [position]), _FLOATS.as_pointer())
