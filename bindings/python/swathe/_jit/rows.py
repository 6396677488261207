"""One component of one entity, whose fields are attributes."""

from dataclasses import dataclass, field, replace
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_cast

from .._arrays import BLOCK_ROWS
from .._layouts import Field, Layout
from . import machine as m
from .values import MemberType
from .vectors import CELL, FLOATS


@dataclass(frozen=True)
class Subject:
    """A component as one rule has it."""

    layout: Layout = field(compare=False)
    key: tuple[object, ...]
    number: int
    is_shuffled: bool
    watchers: tuple[tuple[str, int], ...]
    """The fields by which the rule's spaces go, each with the number of the space."""
    methods: tuple[tuple[str, Any], ...] = ()
    properties: tuple[tuple[str, Any], ...] = ()


@m.packed
class RowType(m.Packed):
    """Its words are its place, its key and the sink. A draft is a value that no entity has."""

    sink = 2

    def __init__(self, subject: Subject, *, writable: bool, is_draft: bool = False) -> None:
        self.subject = replace(subject, watchers=()) if is_draft else subject
        self.layout, self.is_shuffled, self.is_draft = subject.layout, subject.is_shuffled, is_draft
        self.is_own = writable
        self.writable = is_draft or (writable and not self.layout.is_link)
        prefix = "new " if is_draft else "" if writable else "read-only "
        super().__init__(prefix + self.layout.label, types.int64, 3, self.subject)

    def unify(self, typing: Any, other: Any) -> Any:
        """One variable can hold an entity's own component and then another's."""
        is_same = isinstance(other, RowType) and other.subject == self.subject and not (self.is_draft or other.is_draft)
        return RowType(self.subject, writable=False) if is_same else None


@lower_cast(RowType, RowType)
def _cast(context: Any, builder: Any, source: RowType, target: RowType, value: Any) -> Any:
    if source.unify(None, target) != target:
        raise m.refusal(f"expected a {target}, and was given a {source}")
    return value


def _value_type(field: Field) -> Any:
    """Integers are all 64 bits wide in a rule, so that none wraps round before it is stored."""
    if field.shape:
        return FLOATS[field.shape[0]] if field.dtype.kind == "f" else CELL
    if field.members and not issubclass(field.members, int):
        return MemberType(field.members)
    return types.int64 if field.dtype.kind in "iu" and field.kind != "uint64" else from_dtype(field.dtype)


def _property(row: RowType, name: str) -> Any:
    getter = dict(row.subject.properties)[name]
    getter.compile((row,))
    return getter.overloads[(row,)]


@infer_getattr
class _Fields(AttributeTemplate):
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:
        if name in row.layout.fields:
            return _value_type(row.layout.fields[name])
        return _property(row, name).signature.return_type if name in dict(row.subject.properties) else None


_METHODS: set[str] = set()


def allow_method(name: str) -> None:
    """Lets compiled code call the method of this name that a component's class has."""

    def find(row: Any, *given: Any) -> Any:
        method = dict(row.subject.methods).get(name)
        if method is None:
            raise m.refusal(f"{row.layout.label} has no method {name!r}")
        return lambda row, *given: method(row, *given)

    find.__name__ = name
    if name not in _METHODS:
        _METHODS.add(name)
        m.overload_method(RowType, name)(find)


def _pointers(context: Any, builder: Any, field: Field, place: Any) -> list[Any]:
    size, spread = field.dtype.itemsize, 1
    if field.owner.is_split:
        lane = builder.mul(builder.and_(place, m.WORD(BLOCK_ROWS - 1)), m.WORD(size))
        place, spread = builder.add(builder.lshr(place, m.WORD(8)), lane), BLOCK_ROWS
    stored = context.get_data_type(from_dtype(field.dtype))
    return [
        m.pointer(builder, place, (field.offset + size * axis) * spread, stored) for axis in range(len(field.paths))
    ]


def _translate(builder: Any, word: Any, sources: list[int], targets: list[int], otherwise: int) -> Any:
    result = m.WORD(otherwise)
    if sources == [*range(sources[0], sources[-1] + 1)] and targets == [*range(targets[0], targets[-1] + 1)]:
        step = builder.sub(word, m.WORD(sources[0]))
        inside = builder.icmp_unsigned("<", step, m.WORD(len(sources)))
        return builder.select(inside, builder.add(step, m.WORD(targets[0])), result)
    for source, target in zip(sources, targets, strict=True):
        result = builder.select(builder.icmp_signed("==", word, m.WORD(source)), m.WORD(target), result)
    return result


def _program(builder: Any, field: Field) -> Any:
    """It has to know of each field that its code touches. Numba shares what it compiles by itself among programs."""
    if not hasattr(builder, "swathe_program"):
        raise m.refusal(f"name {field} in the rule or in a plain helper, and not through `getattr` or an overload")
    return builder.swathe_program


@lower_getattr_generic(RowType)
def _get(context: Any, builder: Any, row: RowType, value: Any, name: str) -> Any:
    if name not in row.layout.fields:
        getter = _property(row, name)
        context.add_linking_libs([getter.library])
        return context.call_internal(builder, getter.fndesc, getter.signature, [value])
    field = row.layout.fields[name]
    _program(builder, field).seen.update([] if row.writable else [(row.layout.name, name)])
    stored, kind = from_dtype(field.dtype), _value_type(field)
    element = kind.data.dtype if isinstance(kind, m.Packed) else kind
    pointers = _pointers(context, builder, field, m.scalars_of(context, builder, row, value)[0])
    parts = [context.cast(builder, context.unpack_value(builder, stored, at), stored, element) for at in pointers]
    if isinstance(kind, m.Packed):
        return m.assemble(context, builder, kind, [*parts, context.get_constant(element, 0)][: kind.data.count])
    if field.members:
        values = [member.value for member in field.members]
        return _translate(builder, parts[0], [*range(len(values))], values, values[0])
    return parts[0]


def check_fit(context: Any, builder: Any, value: Any, given: Any, stored: Any, what: str) -> None:
    """Raises unless storing a number leaves it as it is, but for the rounding of a float."""
    if not isinstance(given, types.Integer | types.Float) or not isinstance(stored, types.Integer | types.Boolean):
        return
    low, high = (0, 1) if isinstance(stored, types.Boolean) else (stored.minval, stored.maxval)
    if isinstance(given, types.Float):
        wide, double = context.cast(builder, value, given, types.float64), ir.DoubleType()
        whole = builder.call(builder.module.declare_intrinsic("llvm.trunc", [double]), [wide])
        message = f"{what} holds {stored}, and was given a number that is not whole"
        m.refuse(context, builder, builder.fcmp_unordered("!=", whole, wide), ValueError, message)
        tests = [builder.fcmp_ordered("<", wide, double(low)), builder.fcmp_ordered(">=", wide, double(high + 1))]
    else:
        compare = builder.icmp_signed if given.signed else builder.icmp_unsigned
        tests = [compare("<", value, value.type(low))] if given.minval < low else []
        tests += [compare(">", value, value.type(high))] if given.maxval > high else []
    for test in tests:
        m.refuse(
            context, builder, test, OverflowError, f"{what} holds {stored}, from {low} to {high}; that does not fit"
        )


def _settle(context: Any, builder: Any, row: RowType, field: Field, sink: Any, key: Any, parts: list[Any]) -> list[Any]:
    """Tells the spaces of a move, and returns the place as they have wrapped it."""
    stored = from_dtype(field.dtype)
    spaces = [number for watched, number in row.subject.watchers if watched == field.name]
    # None is told of a move that another will refuse.
    for what, number in [(m.SETTLE, each) for each in spaces if len(spaces) > 1] + [(m.MOVE, each) for each in spaces]:
        point = [context.cast(builder, part, stored, types.float64) for part in parts]
        outside = builder.icmp_signed("<", m.call_sink(context, builder, sink, what, number, key, *point), m.WORD(0))
        m.refuse(context, builder, outside, ValueError, f"{field} was set outside its space")
        point = [m.load(builder, sink, m.POINT + axis, ir.DoubleType()) for axis in range(len(parts))]
        parts = [context.cast(builder, part, types.float64, stored) for part in point]
    return parts


@lower_setattr_generic(RowType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    row, given = signature.args
    field = row.layout.fields.get(name)
    if field is None or field.is_fixed:
        raise m.refusal(f"{row.layout.label}.{name} cannot be set")
    if not row.writable:
        raise m.refusal(
            f"{field} is read-only here: only a shuffled rule can change others or a resource, "
            "and no rule can change a link"
        )
    _program(builder, field).writes.update([] if row.is_draft else [(row.layout.name, name)])
    stored, kind = from_dtype(field.dtype), _value_type(field)
    value = context.cast(builder, values[1], given, kind)
    place, key, sink = m.scalars_of(context, builder, row, values[0])
    if field.kind == "entity":
        small = builder.icmp_unsigned("<", value, m.WORD(1 << 32))
        m.refuse(
            context, builder, small, ValueError, f"{field} takes an id or swathe.NULL, and was given a small number"
        )
    if field.members and issubclass(field.members, int):
        value = _translate(builder, value, [member.value for member in field.members], [*range(len(field.names))], -1)
        unknown = builder.icmp_signed("<", value, m.WORD(0))
        m.refuse(context, builder, unknown, ValueError, f"{field} was given no member of {field.members.__name__}")
    element = kind.data.dtype if isinstance(kind, m.Packed) else kind
    parts = m.scalars_of(context, builder, kind, value)[: len(field.paths)] if isinstance(kind, m.Packed) else [value]
    for part in parts:
        check_fit(context, builder, part, element, stored, repr(field))
    parts = _settle(
        context, builder, row, field, sink, key, [context.cast(builder, part, element, stored) for part in parts]
    )
    for part, pointer in zip(parts, _pointers(context, builder, field, place), strict=True):
        context.pack_value(builder, stored, part, pointer)
