"""The list that a search gives. Its words lie in the sink until the turn ends."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import intrinsic, models, register_model

from . import machine as m
from .machine import overload
from .rows import RowType
from .vectors import CELL, VectorType


@m.packed
class FoundType(m.Packed, types.IterableType):
    """Its words are the sink, its first word there, and its length. It has cells, rows, or rows that each come with an
    offset or an edge.
    """

    sink = 0

    def __init__(self, row: RowType | None, beside: VectorType | RowType | None = None) -> None:
        self.row, self.beside = row, beside
        self.item = CELL if row is None else row if beside is None else types.Tuple((row, beside))
        self.width = 2 if beside is None else 4 if isinstance(beside, RowType) else 5
        super().__init__(f"list of {self.item}", types.int64, 3, row, beside)

    @property
    def iterator_type(self) -> "WalkType":
        return WalkType(self)


class WalkType(types.SimpleIteratorType):
    def __init__(self, found: FoundType) -> None:
        self.found = found
        super().__init__(f"iterator {found._code}", found.item)


@register_model(WalkType)
class _Walk(models.StructModel):
    def __init__(self, manager: Any, walk: WalkType) -> None:
        super().__init__(manager, walk, [("found", walk.found), ("next", types.EphemeralPointer(types.int64))])


def _item(context: Any, builder: Any, kind: FoundType, found: Any, number: Any) -> Any:
    sink, first, _ = m.scalars_of(context, builder, kind, found)
    # A later search may have moved the words.
    start = builder.mul(builder.add(first, builder.mul(number, m.WORD(kind.width))), m.WORD(8))
    address = builder.add(builder.load(m.pointer(builder, sink, 8 * m.WORDS, m.WORD)), start)
    words = [builder.load(m.pointer(builder, address, 8 * at, m.WORD)) for at in range(kind.width)]
    if kind.row is None:
        return m.assemble(context, builder, CELL, [*words, m.WORD(0)])
    row = m.assemble(context, builder, kind.row, [*words[:2], sink])
    if kind.beside is None:
        return row
    if isinstance(kind.beside, RowType):
        parts = [*words[2:], sink]
    else:
        parts = [builder.bitcast(word, context.get_value_type(types.float64)) for word in words[2:]]
    return context.make_tuple(builder, kind.item, [row, m.assemble(context, builder, kind.beside, parts)])


def walk(context: Any, builder: Any, kind: FoundType, found: Any) -> Any:
    state = context.make_helper(builder, kind.iterator_type)
    state.found, state.next = found, cgutils.alloca_once_value(builder, m.WORD(0))
    return state._getvalue()


@lower_builtin("getiter", FoundType)
def _begin(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return walk(context, builder, signature.args[0], values[0])


@lower_builtin("iternext", WalkType)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], values[0])
    count = m.scalars_of(context, builder, signature.args[0].found, state.found)[2]
    number = builder.load(state.next)
    valid = builder.icmp_signed("<", number, count)
    result.set_valid(valid)
    with builder.if_then(valid):
        result.yield_(_item(context, builder, signature.args[0].found, state.found, number))
        builder.store(builder.add(number, m.WORD(1)), state.next)


@intrinsic
def item(typing: Any, found: Any, number: Any) -> m.Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _item(context, builder, found, *values)

    return found.item(found, types.int64), lower


@intrinsic
def gather(typing: Any, reference: Any, sink: Any, first: Any) -> m.Lowering:
    """What the last search found."""
    kind = reference.instance_type

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        end = builder.load(m.pointer(builder, values[1], 8 * m.USED, m.WORD))
        count = builder.udiv(builder.sub(end, values[2]), m.WORD(kind.width))
        return m.assemble(context, builder, kind, [values[1], values[2], count])

    return kind(reference, types.int64, types.int64), lower


@overload(len)
def _len(found: Any) -> Any:
    return (lambda found: found._data[2]) if isinstance(found, FoundType) else None


@overload(bool)
def _bool(found: Any) -> Any:
    return (lambda found: found._data[2] > 0) if isinstance(found, FoundType) else None


@overload(operator.getitem)
def _get(found: Any, number: Any) -> Any:
    def get(found: Any, number: Any) -> Any:
        count = found._data[2]
        if not -count <= number < count:
            raise IndexError("the search found fewer than that")
        return item(found, number + count if number < 0 else number)

    return get if isinstance(found, FoundType) and isinstance(number, types.Integer) else None
