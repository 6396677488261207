"""Compiles a rule, with the loop that gives each entity its turn."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numba
import numpy as np
from numba import types
from numba.core import callconv, config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.extending import intrinsic

from .._rules import Argument, bits
from .._values import Time
from . import machine as m
from . import randoms
from .audit import audit
from .groups import GroupType
from .rows import RowType
from .vectors import CELL, FLOATS

# The arguments start with the random key, the tick and its length. The places of the resources come next.
HEAD = 3
_SIGNATURE = types.int64(types.int64, types.int64, types.int64)

# Only numbers and the names of this module go into it.
_LOOP = """
def loop(sink, turns, count):
    arguments, dead = m.word(sink, m.ARGUMENTS), m.word(sink, m.DEAD)
    key = m.word(arguments, 0)
    for number in range(count):
        turn = turns + number * {stride}
        entity = m.word(turn, 0)
        if {shuffled} and m.byte(dead + (entity & 0xFFFFFFFF)):
            continue
        m.set_word(sink, m.CURRENT, entity)
        m.set_word(sink, m.USED, 0)
        if {random}:
            start(sink, key, entity)
        body({values})
    return 0
"""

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


@contextmanager
def _checking_bounds() -> Iterator[None]:
    """The option of a function does not reach the helpers that are compiled with it."""
    with global_compiler_lock:
        before, config.BOUNDSCHECK = config.BOUNDSCHECK, 1
        try:
            yield
        finally:
            config.BOUNDSCHECK = before


def _owned(value: object) -> object:
    """An array that left a rule may point to memory that it does not keep alive."""
    if type(value) is tuple:
        return tuple(map(_owned, value))
    return value.copy() if isinstance(value, np.ndarray) else value


class Compiled:
    """Machine code that returns an exception's record, which a C callback of Numba's would print and drop."""

    def __init__(self, function: Callable[..., object], source: str, kinds: list[Any]) -> None:
        self.function = function
        body = numba.njit(function, boundscheck=True, forceinline=True)
        try:
            with _checking_bounds():
                body.compile(tuple(kinds))
            audit(body, set())
        except NumbaError as error:
            written = "setitem(readonly array" in str(error)
            hint = " (only a shuffled rule can write to an array, and only to a parameter)" if written else ""
            raise TypeError(f"Numba cannot compile the rule {function.__name__}{hint}:\n{error}") from None
        scope = {"m": m, "body": body, "start": randoms.start, "Time": Time}
        scope |= {f"kind{number}": kind for number, kind in enumerate(kinds)}
        exec(source, scope)
        (loop,) = numba.njit(_SIGNATURE)(scope["loop"]).overloads.values()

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

    def rethrow(self, entity: int, record: int) -> NoReturn:
        code = self.function.__code__
        try:
            if record != 1:
                _rethrow(record)
            raise RuntimeError("a rule failed, perhaps on `next` past an iterator's end")
        except Exception as error:
            error.args = tuple(map(_owned, error.args))
            where = f"{code.co_filename}:{code.co_firstlineno}"
            error.add_note(f"in the rule {self.function.__name__} ({where}), for the entity with the id {entity}")
            raise


def build(
    function: Callable[..., object], token: str, shuffled: bool, arguments: list[Argument], subjects: list[str]
) -> tuple[Compiled, list[int]]:
    """Returns the code, and the words that follow the resources' places."""
    groups = [each.value for each in arguments if each.role == "group"]
    first_word = HEAD + sum(each.role == "resource" for each in arguments)

    def row(layout: Any, writable: bool) -> RowType:
        fields = [(group._field, number) for number, group in enumerate(groups) if shuffled and group._field]
        watchers = tuple((field.name, number) for field, number in fields if field.owner.name == layout.name)
        return RowType(layout, subjects.index(layout.name), writable, watchers)

    kinds, values, words = [], [], list[int]()
    for number, argument in enumerate(arguments):
        value, kind_name, next_word = argument.value, f"kind{number}", first_word + len(words)
        rank = sum(earlier.role == argument.role for earlier in arguments[:number])
        word = f"m.word(arguments, {next_word})"
        kind: Any
        match argument.role:
            case "own":
                kind, text = row(value._layout, True), f"m.pack({kind_name}, (m.word(turn, {1 + rank}), entity, sink))"
            case "resource":
                kind = RowType(value._layout, None, shuffled)
                text = f"m.pack({kind_name}, (m.word(arguments, {HEAD + rank}), 0, sink))"
            case "group":
                field, radius = value._field, value._shape.radius
                point = None if field is None else CELL if radius is None else FLOATS[field.shape[0]]
                kind = GroupType(rank, row(value._wanted[0], shuffled), point)
                text = f"m.pack({kind_name}, (sink, {word}))"
                words.append(bits(radius or 0.0))
            case "random":
                kind, text = randoms.RandomType(), f"m.pack({kind_name}, (sink,))"
            case "time":
                kind, text = numba.typeof(Time(0, 0.0)), "Time(m.word(arguments, 1), m.as_float(m.word(arguments, 2)))"
            case "number":
                kind = numba.typeof(value)
                text = {"f": f"m.as_float({word})", "b": f"{word} != 0", "i": word}[value.dtype.kind]
                words.append(bits(value) if value.dtype.kind == "f" else int(value) % 2**64)
            case "array":
                fixed = not (shuffled and value.flags.writeable)
                kind = types.Array(numba.from_dtype(value.dtype), value.ndim, "C", readonly=fixed)
                text = f"m.array_at({kind_name}, arguments + {8 * next_word})"
                words += [value.ctypes.data, *value.shape]
            case _:
                kind, text = types.none, "None"
        kinds.append(kind)
        values.append(text)

    roles = [each.role for each in arguments]
    stride = 8 * (1 + roles.count("own"))
    source = _LOOP.format(stride=stride, shuffled=bool(shuffled), random="random" in roles, values=", ".join(values))
    with _lock:
        key = (token, source, *kinds)
        if key not in _compiled:
            _compiled[key] = Compiled(function, source, kinds)
        return _compiled[key], words
