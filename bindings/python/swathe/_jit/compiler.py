"""Compiles a rule, with the loop that gives each entity its turn."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numba
import numpy as np
from numba import types
from numba.core import callconv
from numba.extending import intrinsic

from .._values import Time
from . import machine as m
from . import randoms, values
from .groups import GroupType
from .networks import NetworkType
from .program import Program
from .rows import RowType, Subject
from .survey import Survey

_SIGNATURE = types.int64(types.int64, types.int64, types.int64)

# Only numbers and the names of this module go into it.
_LOOP = """
def loop(sink, turns, count):
    arguments, dead = m.word(sink, m.ARGUMENTS), m.word(sink, m.DEAD)
    key = m.word(arguments, 0)
    {before}
    for number in range(count):
        turn = turns + number * {stride}
        entity = m.word(turn, 0)
        if {shuffled}:
            m.prefetch(m.word(turn + m.AHEAD * {stride}, 1))
            m.set_word(sink, m.TURN, number)
        if {shuffled} and m.byte(dead + (entity & 0xFFFFFFFF)):
            continue
        target = {target}
        m.set_word(sink, m.CURRENT, target)
        m.set_word(sink, m.USED, 0)
        if {absent}:
            continue
        {start}
        body({values})
        if {limited} and m.word(sink, m.CROWDED) and m.ask(sink, m.OVERFULL, 0, 0, 0, 0, 0, 0) == 0:
            raise ValueError("this turn has left a cell with more than its capacity; ask `has_room(cell)` first")
    return 0
"""


@dataclass(frozen=True)
class Form:
    """All about a parameter that the code depends on. An event's "target" is found in a group of its own."""

    role: str
    component: str = ""
    kind: Any = None
    """The type of a value, of a layer, or of a place in a group."""
    edge: str = ""
    is_limited: bool = False


# Roles that are numbered together.
_COUNTED = {"own": "row", "event": "row", "group": "group", "target": "group"}
_compiled: dict[object, "Compiled"] = {}
_lock = threading.Lock()


@intrinsic
def _raise(typing: Any, record: Any) -> m.Lowering:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        status = context.call_conv._get_return_status(
            builder, callconv.RETCODE_USEREXC, builder.inttoptr(values[0], callconv.excinfo_ptr_t)
        )
        with builder.if_then(status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64), lower


@numba.njit
def _rethrow(record: int) -> None:
    _raise(record)


def _owned(value: object) -> object:
    """An array that left a rule may point to memory that it does not keep alive."""
    if isinstance(value, tuple | list):
        return (tuple if isinstance(value, tuple) else list)(map(_owned, value))
    if isinstance(value, np.ndarray):
        return value.copy()
    return value if isinstance(value, int | float | str | None) else repr(value)


class Compiled:
    """Machine code that returns an exception's record, which a C callback of Numba's would print and drop.

    After what the survey reads, the arguments have the words of each group, resource, layer and value, from `starts`.
    """

    def __init__(self, survey: Survey, subjects: dict[str, Subject], forms: Sequence[Form], shuffled: bool) -> None:
        self.program = Program(survey, subjects)
        self.starts: list[int] = []
        scope: dict[str, Any] = {"m": m, "start": randoms.start, "Time": Time}
        kinds, texts, before, absent, first = [], [], [], [], self.program.end
        for number, form in enumerate(forms):
            rank = sum(_COUNTED.get(each.role) == _COUNTED.get(form.role) for each in forms[:number])
            kind, text, size = self._parameter(form, number, rank, first, shuffled)
            scope[f"kind{number}"], scope[f"read{number}"] = kind, values.reader(kind, first)
            self.starts.append(first)
            first += size
            if form.role not in ("own", "event"):
                before.append(f"value{number} = {text}")
                text = f"value{number}"
            if form.role == "target":
                absent.append(f"target not in {text}")
                kind, text = kind.row, f"{text}[target]"
            kinds.append(kind)
            texts.append(text)
        roles = [form.role for form in forms]
        scope["body"] = self.program.compile(kinds)
        source = _LOOP.format(
            before="; ".join(before),
            stride=8 * (1 + roles.count("own") + roles.count("event")),
            shuffled=shuffled,
            target="m.word(m.word(turn, 1), 0)" if "event" in roles else "entity",
            absent=" or ".join(absent) or False,
            start="start(sink, key, entity)" if "random" in roles else "",
            values=", ".join(texts),
            limited=shuffled and any(form.is_limited for form in forms),
        )
        exec(source, scope)
        (loop,) = numba.njit(_SIGNATURE, no_cpython_wrapper=True, no_cfunc_wrapper=True)(
            scope["loop"]
        ).overloads.values()

        @intrinsic
        def guard(typing: Any, sink: Any, turns: Any, count: Any) -> m.Lowering:
            def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                context.add_linking_libs([loop.library])
                status, _ = context.call_internal_no_propagate(builder, loop.fndesc, _SIGNATURE, values)
                other = builder.zext(status.is_error, m.WORD)
                return builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, m.WORD), other)

            return _SIGNATURE, lower

        self.entry = numba.cfunc(_SIGNATURE)(lambda sink, turns, count: guard(sink, turns, count))
        self.address: int = self.entry.address

    def _parameter(self, form: Form, number: int, rank: int, first: int, shuffled: bool) -> tuple[Any, str, int]:
        """Its type, the code that gives it, and the number of its words."""
        subjects, name, word = self.program.subjects, f"kind{number}", f"m.word(arguments, {first})"
        match form.role:
            case "own" | "event":
                text = f"m.pack({name}, (m.word(turn, {1 + rank}), entity, sink))"
                return RowType(subjects[form.component], writable=True), text, 0
            case "resource":
                return RowType(subjects[form.component], writable=shuffled), f"m.pack({name}, ({word}, 0, sink))", 1
            case "group" | "target":
                row = RowType(subjects[form.component], writable=shuffled)
                edge = RowType(subjects[form.edge], writable=shuffled) if form.edge else None
                return (
                    (NetworkType if edge else GroupType)(rank, row, form.kind, edge),
                    f"m.pack({name}, (sink, {word}))",
                    1,
                )
            case "random":
                return randoms.RandomType(), f"m.pack({name}, (sink,))", 0
            case "time":
                return numba.typeof(Time(0, 0.0)), "Time(m.word(arguments, 1), m.as_float(m.word(arguments, 2)))", 0
            case "layer" | "value":
                return form.kind, f"read{number}()", values.size(form.kind)
        return types.none, "None", 0

    def rethrow(self, entity: int, record: int) -> NoReturn:
        code = self.program.survey.functions[0].__code__
        try:
            if record != 1:
                _rethrow(record)
            raise RuntimeError("a rule failed, perhaps on `next` past an iterator's end")
        except Exception as error:
            error.args = tuple(map(_owned, error.args))
            where = f"{code.co_filename}:{code.co_firstlineno}"
            error.add_note(f"in the rule {self.program.survey.name} ({where}), for the entity with the id {entity}")
            raise


def build(survey: Survey, subjects: dict[str, Subject], forms: Sequence[Form], shuffled: bool) -> Compiled:
    """Rules that differ only in values share their code, as do the copies of one that reach another process."""
    with _lock:
        key = (survey.key, *subjects.values(), *forms, shuffled)
        if key not in _compiled:
            _compiled[key] = Compiled(survey, subjects, forms, shuffled)
        return _compiled[key]
