"""Numbers, members of enums, arrays and tuples of these, as words that compiled code reads when it runs."""

import enum
import operator
import struct
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

from .._arrays import is_view
from .._checks import as_array, fit
from .._layers import KINDS
from .._layouts import identity
from .._values import Vector
from . import machine as m
from .vectors import CELL, FLOATS, VectorType


@m.packed
class MemberType(m.Packed):
    """A member of an enum that is no IntEnum. Its word is its position."""

    def __init__(self, members: type[enum.Enum]) -> None:
        self.values = tuple(member.value for member in members)
        super().__init__(members.__name__, types.int64, 1, identity(members))


@m.overload(operator.eq)
def _equal(left: Any, right: Any) -> Any:
    if isinstance(left, MemberType) and left == right:
        return lambda left, right: left._data[0] == right._data[0]
    if isinstance(left, MemberType) or isinstance(right, MemberType):
        raise m.refusal(f"a {left} never equals a {right}; compare it with a member of its own enum")
    return None


@m.overload(operator.ne)
def _unequal(left: Any, right: Any) -> Any:
    return (
        (lambda left, right: not left == right)
        if isinstance(left, MemberType) or isinstance(right, MemberType)
        else None
    )


@m.overload_attribute(MemberType, "value")
def _value(member: Any) -> Any:
    values = member.values
    return lambda member: values[member._data[0]]


@m.overload_attribute(types.Integer, "value")
def _integer_value(member: Any) -> Any:
    """The members of an IntEnum are integers here."""
    return lambda member: member


class Lookup(NamedTuple):
    """A dict. Its third field keeps Numba from indexing it as a tuple."""

    keys: Any
    items: Any
    mark: bool = False


@m.overload(operator.getitem)
def _look_up(lookup: Any, key: Any) -> Any:
    def look_up(lookup: Any, key: Any) -> Any:
        for at, own in enumerate(lookup.keys):
            if own == key:
                return lookup.items[at]
        raise KeyError("the dict has no such key")

    return look_up if getattr(lookup, "instance_class", None) is Lookup else None


@m.overload(np.clip)
def _clip(number: Any, low: Any, high: Any) -> Any:
    return (lambda number, low, high: min(max(number, low), high)) if isinstance(number, types.Number) else None


def _take_lists(function: Any) -> None:
    m.overload(function)(
        lambda items: (lambda items: function(np.array(items))) if isinstance(items, types.List) else None
    )


for _function in (np.mean, np.median, np.std, np.var, np.sum, np.min, np.max, np.argmin, np.argmax):
    _take_lists(_function)


def bits(number: float) -> int:
    return int.from_bytes(struct.pack("d", number), "little")


def array_type(kind: str, axes: int, *, writable: bool) -> Any:
    return types.Array(from_dtype(np.dtype(kind)), axes, "C", readonly=not writable)


def encode(value: Any, what: str, words: list[int], kept: list[object]) -> Any:
    """Adds the words of a value, and returns its type, or None if it has no words. `kept` gets what they point to."""
    if isinstance(value, float | np.floating):
        words.append(bits(float(value)))
        return types.float64
    if isinstance(value, bool | np.bool):
        words.append(int(value))
        return types.boolean
    if isinstance(value, int | np.integer) and -(2**63) <= value < 2**64:
        words.append(int(value) % 2**64)
        return types.uint64 if isinstance(value, np.uint64) or value >= 2**63 else types.int64
    if isinstance(value, enum.Enum):
        words.append(list(type(value)).index(value))
        return MemberType(type(value))
    if isinstance(value, Vector):
        parts = fit(np.array(value), np.dtype(value._kind), what).tolist()
        words += [part % 2**64 if value._kind == "int32" else bits(part) for part in parts]
        return CELL if value._kind == "int32" else FLOATS[value._width]
    if isinstance(value, dict) and value and all(isinstance(key, int | np.integer | enum.Enum) for key in value):
        has_floats = any(isinstance(each, float) for each in value.values())
        items = (each * 1.0 if has_floats and isinstance(each, int) else each for each in value.values())
        value = Lookup(tuple(value), tuple(items))
    if isinstance(value, tuple):
        own: list[int] = []
        kinds = [encode(part, what, own, kept) for part in value]
        if None in kinds:
            return None
        words += own
        return types.BaseTuple.from_types(kinds, type(value))
    if isinstance(value, np.ndarray | list):
        if isinstance(value, np.ndarray) and is_view(value):
            raise ValueError(f"{what} is a view of a world, which other threads write; use a Group or a copy")
        array = as_array(value, what)
        if array.dtype.name in KINDS:
            array = np.require(array, array.dtype.name, ["C", "A"])
            kept.append(array)
            words += [array.ctypes.data, *array.shape]
            return array_type(array.dtype.name, array.ndim, writable=False)
    return None


def size(kind: Any) -> int:
    """The number of its words."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(size, kind))
    return int(kind.ndim + 1 if isinstance(kind, types.Array) else kind.width if isinstance(kind, VectorType) else 1)


def decode(context: Any, builder: Any, kind: Any, arguments: Any, first: int) -> Any:
    def word(at: int = 0, stored: Any = m.WORD) -> Any:
        loaded = m.load(builder, arguments, first + at, stored)
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(kind, types.BaseTuple):
        starts = np.cumsum([first, *map(size, kind)]).tolist()
        parts = [decode(context, builder, part, arguments, start) for part, start in zip(kind, starts, strict=False)]
        return context.make_tuple(builder, kind, parts)
    if isinstance(kind, m.Packed):
        stored = context.get_value_type(kind.data.dtype)
        parts = [word(at, stored) if at < size(kind) else stored(0) for at in range(kind.data.count)]
        return m.assemble(context, builder, kind, parts)
    if isinstance(kind, types.Array):
        address, *shape = map(word, range(size(kind)))
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        steps = [m.WORD(context.get_abi_sizeof(item))]
        for side in reversed(shape):
            steps.insert(0, builder.mul(steps[0], side))
        data = m.pointer(builder, address, 0, item)
        context.populate_array(array, data=data, shape=shape, strides=steps[1:], itemsize=steps[-1], meminfo=None)
        return array._getvalue()
    if kind == types.boolean:
        return builder.trunc(word(), ir.IntType(1))
    return word(0, context.get_value_type(kind))


def reader(kind: Any, first: int) -> Any:
    """A function for compiled code, which gives the value whose words start there among the rule's arguments."""

    @intrinsic
    def read(typing: Any) -> m.Lowering:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sink = m.find_sink(builder)
            with builder.goto_entry_block():
                return decode(context, builder, kind, m.load(builder, sink, m.ARGUMENTS), first)

        return kind(), lower

    return read
