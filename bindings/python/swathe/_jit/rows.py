"""One component of one entity, whose fields are attributes."""

from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core.errors import TypingError
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from .._arrays import BLOCK_ROWS
from .._components import Field, Layout
from . import machine as m
from .machine import overload_attribute, overload_method
from .vectors import CELL, FLOATS


@m.packed
class RowType(m.Packed):
    """Its words are its place, its key and the sink. `watchers` are the fields that live indexes go by."""

    sink = 2

    def __init__(
        self, layout: Layout, subject: int | None, writable: bool, watchers: tuple[tuple[str, int], ...] = ()
    ) -> None:
        self.layout, self.subject, self.watchers = layout, subject, watchers
        self.writable = writable and not layout.is_link
        name = layout.label if self.writable else f"read-only {layout.label}"
        super().__init__(name, types.int64, 3, layout.key(), subject, watchers)


def _value_type(field: Field) -> Any:
    if field.shape:
        return FLOATS[field.shape[0]] if field.dtype.kind == "f" else CELL
    return from_dtype(field.dtype)


@infer_getattr
class _Fields(AttributeTemplate):
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:
        field = row.layout.fields.get(name)
        return _value_type(field) if field else None


def _pointers(context: Any, builder: Any, field: Field, place: Any) -> list[Any]:
    size, spread = field.dtype.itemsize, 1
    if field.owner.is_split:
        lane = builder.mul(builder.and_(place, m.WORD(BLOCK_ROWS - 1)), m.WORD(size))
        place, spread = builder.add(builder.lshr(place, m.WORD(8)), lane), BLOCK_ROWS
    stored = context.get_data_type(from_dtype(field.dtype))
    return [
        m.pointer(builder, place, (field.offset + size * axis) * spread, stored) for axis in range(len(field.paths))
    ]


@lower_getattr_generic(RowType)
def _get(context: Any, builder: Any, row: RowType, value: Any, name: str) -> Any:
    field = row.layout.fields[name]
    stored, kind = from_dtype(field.dtype), _value_type(field)
    pointers = _pointers(context, builder, field, m.scalars_of(context, builder, row, value)[0])
    parts = [context.unpack_value(builder, stored, pointer) for pointer in pointers]
    if not field.shape:
        return parts[0]
    element = kind.data.dtype
    parts = [context.cast(builder, part, stored, element) for part in parts] + [context.get_constant(element, 0)]
    return m.assemble(context, builder, kind, parts[:3])


@lower_setattr_generic(RowType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    row, given = signature.args
    field = row.layout.fields[name]
    if not row.writable:
        raise TypingError(
            f"{field} is read-only here: only a shuffled rule can change others or a resource, and no rule a link"
        )
    stored, kind = from_dtype(field.dtype), _value_type(field)
    value = context.cast(builder, values[1], given, kind)
    place, key, sink = m.scalars_of(context, builder, row, values[0])
    if field.kind == "entity":
        small = builder.icmp_unsigned("<", value, m.WORD(1 << 32))
        m.refuse(
            context, builder, small, ValueError, f"{field} takes an id or swathe.NULL, and was given a small number"
        )
    parts = [value]
    if field.shape:
        wide = m.scalars_of(context, builder, kind, value)
        parts = [context.cast(builder, part, kind.data.dtype, stored) for part in wide]
        point = [context.cast(builder, part, stored, types.float64) for part in parts]
        for number in (number for watched, number in row.watchers if watched == name):
            answer = m.call_sink(
                context, builder, [sink, m.WORD(m.MOVE), m.WORD(number), key, *point, ir.DoubleType()(0)]
            )
            outside = builder.icmp_signed("<", answer, m.WORD(0))
            m.refuse(context, builder, outside, ValueError, f"{field} was set outside its space")
    for part, pointer in zip(parts, _pointers(context, builder, field, place), strict=False):
        context.pack_value(builder, stored, part, pointer)


@overload_attribute(RowType, "id")
def _id(row: Any) -> Any:
    return None if row.subject is None else lambda row: row._data[1] if row._data[1] >> 32 else -1


@overload_method(RowType, "despawn")
def _despawn(row: Any) -> Any:
    def despawn(row: Any) -> None:
        m.ask(row._data[2], m.DESPAWN, 0, row._data[1], 0, 0, 0, 0)

    return None if row.subject is None else despawn


@overload_method(RowType, "clone")
def _clone(row: Any) -> Any:
    layout, subject = row.layout, row.subject
    if subject is None or layout.is_split or layout.is_link or not layout.is_plain:
        raise TypingError(f"call clone on a plain component that was declared in Python, not on {layout.label}")
    child = RowType(layout, subject, True, row.watchers)

    def clone(row: Any) -> Any:
        place, key, sink = row._data
        at = m.ask(sink, m.CLONE, subject, key, m.as_float(place), 0, 0, 0)
        words = m.word(sink, m.WORDS)
        return m.pack(child, (m.word(words, at), m.word(words, at + 1), sink))

    return clone
