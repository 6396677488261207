"""What a rule can do to an entity: end it, copy it, change its components, and make others."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from .._components import Resource
from . import machine as m
from .machine import overload_attribute, overload_method
from .rows import RowType, Subject


@m.packed
class ClassType(m.Packed):
    """A component's class."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.layout = subject, subject.layout
        super().__init__(f"class {self.layout.label}", types.int64, 1, subject)


def constant_class(subject: Subject) -> Any:
    """A function for compiled code, which gives the class."""
    kind = ClassType(subject)

    @intrinsic
    def get(typing: Any) -> m.Lowering:
        return kind(), lambda context, builder, *_: m.assemble(context, builder, kind, [m.WORD(0)])

    return get


def _need_plain(subject: Subject, what: str) -> None:
    if subject.layout.is_split or not subject.layout.is_plain:
        raise m.refusal(f"{what} takes a component that was declared in Python, and {subject.layout.label} was not")


def _made(context: Any, builder: Any, kind: RowType, sink: Any, first: Any) -> Any:
    """The row that the sink has just answered with."""
    words = builder.add(m.load(builder, sink, m.WORDS), builder.mul(first, m.WORD(8)))
    return m.assemble(context, builder, kind, [m.load(builder, words, 0), m.load(builder, words, 1), sink])


def constructor(subject: Subject) -> Any:
    """A function for compiled code, which gives a new value with the defaults."""
    _need_plain(subject, "a call of a class")
    kind = RowType(subject, writable=True, is_draft=True)

    @intrinsic
    def make(typing: Any) -> m.Lowering:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sink = m.find_sink(builder)
            return _made(context, builder, kind, sink, m.call_sink(context, builder, sink, m.DRAFT, subject.number, 0))

        return kind(), lower

    return make


def is_entity(row: Any) -> bool:
    return isinstance(row, RowType) and not row.is_draft and not issubclass(row.layout.component, Resource)


def _given(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    """Numba asks once with the types of `*parts`, and again with them in a tuple."""
    return tuple(parts[0]) if parts and isinstance(parts[0], types.StarArgTuple | types.StarArgUniTuple) else parts


def _check(row: Any, method: str, parts: Any = (), *, changes: bool = False, role: str = "") -> None:
    if not is_entity(row):
        raise m.refusal(f"a {row} is no entity's, so it has no `{method}`")
    if changes and not row.is_own:
        raise m.refusal(f"only a shuffled rule can {method} another entity's components")
    for part in parts:
        if not isinstance(part, RowType | ClassType) or issubclass(part.layout.component, Resource):
            raise m.refusal(f"{method} takes components, and was given a {part}")
        if part.layout.role != role:
            raise m.refusal(f"{method} takes no {part.layout.label}: an event is for `send`, and an edge for `connect`")
        if isinstance(part, RowType):
            _need_plain(part.subject, method)
    if len({part.subject.number for part in parts}) < len(parts):
        raise m.refusal(f"{method} was given one component twice")


def _hand_over(context: Any, builder: Any, sink: Any, what: int, key: Any, kind: Any, value: Any) -> Any:
    """Gives the sink a row to copy, or a class to take the defaults of."""
    place = builder.bitcast(m.scalars_of(context, builder, kind, value)[0], ir.DoubleType())
    return m.call_sink(context, builder, sink, what, kind.subject.number, key, place)


@intrinsic
def _edit(typing: Any, row: Any, what: Any, parts: Any) -> m.Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, key, sink = m.scalars_of(context, builder, row, values[0])
        for number, part in enumerate(parts):
            _hand_over(context, builder, sink, values[1], key, part, builder.extract_value(values[2], number))
        return context.get_dummy_value()

    return types.none(row, types.int64, parts), lower


@intrinsic
def bear(typing: Any, sink: Any, parts: Any) -> m.Lowering:
    """Starts a birth, and gives the child's first component from Python. `enter` has to follow."""
    first = next(at for at, part in enumerate(parts) if part.layout.is_plain and not part.layout.is_split)
    kind = RowType(parts[first].subject, writable=True)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        key = m.call_sink(context, builder, values[0], m.SPAWN, 0, 0)
        each = [(part, builder.extract_value(values[1], at)) for at, part in enumerate(parts)]
        answers = [_hand_over(context, builder, values[0], m.PART, key, *part) for part in each]
        return _made(context, builder, kind, values[0], answers[first])

    return kind(types.int64, parts), lower


@register_jitable
def enter(child: Any) -> Any:
    if m.ask(child._data[2], m.ENTER, 0, child._data[1], 0, 0, 0, 0) < 0:
        raise ValueError("spawn: the place is outside its space")
    return child


@overload_attribute(RowType, "id")
def _id(row: Any) -> Any:
    _check(row, "id")
    return lambda row: row._data[1] if row._data[1] >> 32 else row._data[1] + m.PROVISIONAL


@overload_method(RowType, "despawn")
def _despawn(row: Any) -> Any:
    _check(row, "despawn")

    def despawn(row: Any) -> None:
        m.ask(row._data[2], m.DESPAWN, 0, row._data[1], 0, 0, 0, 0)

    return despawn


@overload_method(RowType, "clone")
def _clone(row: Any) -> Any:
    _check(row, "clone", [row])
    if row.layout.is_link:
        raise m.refusal(f"call clone on a component that is no relationship, not on {row.layout.label}")
    child, subject = RowType(row.subject, writable=True), row.subject.number

    def clone(row: Any) -> Any:
        place, key, sink = row._data
        at = m.ask(sink, m.CLONE, subject, key, m.as_float(place), 0, 0, 0)
        words = m.word(sink, m.WORDS)
        return m.pack(child, (m.word(words, at), m.word(words, at + 1), sink))

    return clone


@overload_method(RowType, "insert")
def _insert(row: Any, *parts: Any) -> Any:
    _check(row, "insert", _given(parts), changes=True)
    return lambda row, *parts: _edit(row, m.INSERT, parts)


@overload_method(RowType, "remove")
def _remove(row: Any, *parts: Any) -> Any:
    _check(row, "remove", _given(parts), changes=True)
    if not parts:
        raise m.refusal("remove takes components' classes; `despawn()` ends the entity")
    return lambda row, *parts: _edit(row, m.REMOVE, parts)


@overload_method(RowType, "spawn")
def _spawn(row: Any, *parts: Any) -> Any:
    _check(row, "spawn", _given(parts))
    if not any(part.layout.is_plain and not part.layout.is_split for part in _given(parts)):
        raise m.refusal("spawn takes at least one component that was declared in Python")
    return lambda row, *parts: enter(bear(row._data[2], parts))


@overload_method(RowType, "send")
def _send(row: Any, event: Any, after: Any = 1) -> Any:
    if not isinstance(event, RowType | ClassType) or event.layout.role != "event":
        raise m.refusal("send takes a swathe.Event, and a whole number of ticks: me.send(Recover(), after=5)")
    _check(row, "send", [event], role="event")

    def send(row: Any, event: Any, after: Any = 1) -> Any:
        if not (1 <= after < 1 << 53 and after == int(after)):
            raise ValueError("send: an event is for a later tick, so `after` has to be a whole number from 1")
        sent = bear(row._data[2], (event,))
        m.set_word(sent._data[0], 0, row.id)
        m.set_word(sent._data[0], 1, m.word(m.word(row._data[2], m.ARGUMENTS), 1) + int(after))
        return enter(sent)

    return send
