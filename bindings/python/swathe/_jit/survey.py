"""What a rule's code takes from outside: its globals, the variables it has captured, its helpers, and theirs.

Numba would freeze them all when it compiles. Here each number and array is read anew for each run, and any other change
gives another key, and so other code.
"""

import builtins
import dis
import enum
import functools
import inspect
import pickle
import random
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target

from .._components import Component
from .._layouts import Field, Layout
from .messages import mistake
from .values import encode

Step = tuple[str, Any]
Path = tuple[Step, ...]
"""A name, and then attributes and constant subscripts."""

_LIBRARIES = {*sys.stdlib_module_names, "numba", "numpy", "pandas", "polars", "scipy", "networkx", "swathe"}
_MISSING = object()


@functools.lru_cache(4096)
def _scan(code: CodeType, free: tuple[str, ...]) -> tuple[list[tuple[Path, int]], set[str]]:
    """The paths in some code, each with its line, and the names of all attributes."""
    paths, names = list[tuple[Path, int]](), set[str]()
    every = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for at, each in enumerate(every):
        if each.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            names.add(each.argval)
        if each.opname == "LOAD_GLOBAL" or (each.opname == "LOAD_DEREF" and each.argval in free):
            path, rest = [("global" if each.opname == "LOAD_GLOBAL" else "free", each.argval)], iter(every[at + 1 :])
            for step in rest:
                if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                    path.append(("attribute", step.argval))
                elif step.opname == "LOAD_CONST" and next(rest).opname == "BINARY_SUBSCR":
                    path.append(("item", step.argval))
                else:
                    break
            paths.append((tuple(path), (each.positions and each.positions.lineno) or code.co_firstlineno))
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        more, others = _scan(inner, tuple(name for name in free if name in inner.co_freevars))
        paths, names = paths + more, names | others
    return paths, names


def _start(function: Any, step: Step) -> Any:
    if step[0] == "global":
        return function.__globals__.get(step[1], vars(builtins).get(step[1], _MISSING))
    try:
        return function.__closure__[function.__code__.co_freevars.index(step[1])].cell_contents
    except ValueError:
        return _MISSING


def _follow(value: Any, step: Step) -> Any:
    if step[0] == "item":
        return value.get(step[1], _MISSING) if isinstance(value, dict) else _MISSING
    if isinstance(value, np.ndarray | np.generic | np.ufunc | list | str | dict | enum.Enum) and step[1] != "value":
        return _MISSING
    found = getattr(value, step[1], _MISSING)
    return _MISSING if isinstance(found, Field) or (isinstance(value, tuple) and callable(found)) else found


def _is_unseeded(value: object) -> bool:
    owner = getattr(value, "__self__", value)
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    generators = random.Random | np.random.RandomState | np.random.Generator
    return isinstance(owner, generators) or name == "random" or name.startswith("numpy.random")


def _is_frozen(value: object) -> bool:
    """Whether Numba can take it as a constant that is never out of date."""
    if isinstance(value, tuple):
        return all(_is_frozen(part) and not callable(part) for part in value)
    return not isinstance(value, np.ndarray | np.void | list | dict | set | bytearray)


def helper_of(value: Any) -> Any:
    """The function to compile, if a value is one of the user's that Numba has no version of."""
    if isinstance(value, Dispatcher):
        return value.py_func
    if not isinstance(value, FunctionType) or (value.__module__ or "").partition(".")[0] in _LIBRARIES:
        return None
    cpu_target.typing_context.refresh()
    try:
        cpu_target.typing_context.resolve_value_type(value)
    except ValueError:
        return value
    return None


def is_component(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Component) and hasattr(value, "_layout")


@dataclass
class Read:
    function: Any
    path: Path
    value: Any
    kind: Any
    """Its type, if it is among the rule's arguments."""

    def __post_init__(self) -> None:
        self.label = str(self.path[0][1]) + "".join(
            f".{at}" if how == "attribute" else f"[{at!r}]" for how, at in self.path[1:]
        )

    def present(self) -> Any:
        return functools.reduce(_follow, self.path[1:], _start(self.function, self.path[0]))


class Survey:
    def __init__(self, function: Any, layouts: Iterable[Layout]) -> None:
        self.name = function.__name__
        self.functions: list[Any] = []
        self.reads: list[Read] = []
        self.attributes: set[str] = set()
        self.layouts = {layout.name: layout for layout in layouts}
        self.members: dict[tuple[str, str], Any] = {}
        """The methods and properties of components that the code may use."""
        self._visit(function)
        while self._visit_members():
            pass
        self.changing = [read for read in self.reads if read.kind is not None]
        self.fixed = [read for read in self.reads if read.kind is None and not self._is_library(read)]
        codes = [
            (each.__code__, each.__code__.co_filename, pickle.dumps(each.__defaults__)) for each in self.functions[1:]
        ]
        reads = [(self.functions.index(read.function), read.path, self._identity(read)) for read in self.reads]
        members = [
            (name, type(each), self.functions.index(getattr(each, "fget", each))) for name, each in self.members.items()
        ]
        self.key = Key((function.__code__, function.__code__.co_filename, *codes, *reads, *members), self)

    @staticmethod
    def _is_library(read: Read) -> bool:
        first = _start(read.function, read.path[0])
        return isinstance(first, ModuleType) and first.__name__ in _LIBRARIES

    def _identity(self, read: Read) -> object:
        value = read.value
        if read.kind is not None:
            return read.kind
        if is_component(value):
            return value._layout.key()
        if (helper := helper_of(value)) is not None:
            options = (value.targetoptions, value.locals) if isinstance(value, Dispatcher) else ()
            return self.functions.index(helper), repr(options), repr(signatures_of(value))
        return pickle.dumps(value) if isinstance(value, str | bytes | tuple) else id(value)

    def _refuse(self, read: Read, line: int, reason: str) -> None:
        raise mistake(self.name, read.function.__code__.co_filename, line, reason)

    def _visit(self, function: Any) -> None:
        if function in self.functions:
            return
        self.functions.append(function)
        paths, names = _scan(function.__code__, function.__code__.co_freevars)
        self.attributes |= names
        for path, line in paths:
            value, length = _start(function, path[0]), 1
            while (
                value is not _MISSING and length < len(path) and (found := _follow(value, path[length])) is not _MISSING
            ):
                value, length = found, length + 1
            if any(read.function is function and read.path == path[:length] for read in self.reads):
                continue
            read = Read(function, path[:length], value, None)
            self.reads.append(read)
            self._judge(read, line, is_whole=length == len(path))

    def _judge(self, read: Read, line: int, *, is_whole: bool) -> None:
        value = read.value
        read.kind = encode(value, read.label, [], [])
        if value is _MISSING:
            self._refuse(read, line, f"the name {read.label} is not defined")
        if read.kind is None and _is_unseeded(value):
            self._refuse(read, line, f"{read.label} ignores the world's seed; use a parameter `rng: swathe.Random`")
        if read.kind is None and not _is_frozen(value):
            self._refuse(
                read,
                line,
                f"{read.label} can change, and a rule cannot take it whole; name each part, as in x['name']",
            )
        if (helper := helper_of(value)) and not _is_frozen((*(helper.__defaults__ or ()),)):
            self._refuse(read, line, f"{read.label} has a default that can change; pass that argument")
        if isinstance(value, ModuleType) and is_whole:
            self._refuse(read, line, f"a rule cannot keep the module {read.label} in a variable; name it in place")
        if isinstance(value, Dispatcher) and value.targetoptions.get("parallel"):
            self._refuse(read, line, "a turn has one thread, so a helper cannot have parallel=True")
        if is_component(value):
            self.layouts.setdefault(value._layout.name, value._layout)
        elif (helper := helper_of(value)) is not None:
            self._visit(helper)

    def _visit_members(self) -> bool:
        before = len(self.members)
        for layout in list(self.layouts.values()):
            for name in sorted(self.attributes):
                member = inspect.getattr_static(layout.component, name, None)
                if isinstance(member, FunctionType | property) and (layout.name, name) not in self.members:
                    self.members[layout.name, name] = member
                    self._visit(getattr(member, "fget", member))
        return len(self.members) > before

    def is_current(self) -> bool:
        return all(read.present() is read.value for read in self.fixed)

    def encode(self, words: list[int], kept: list[object]) -> bool:
        """Adds the present values of the reads that have words, and returns whether they have their old types."""
        return all(encode(read.present(), read.label, words, kept) == read.kind for read in self.changing)


def signatures_of(helper: Any) -> list[Any]:
    """Those that it was declared with."""
    return [] if getattr(helper, "_can_compile", True) else list(helper.nopython_signatures)


class Key:
    """Equal for surveys that give equal code. It keeps its survey, since it has the ids of that one's objects."""

    def __init__(self, parts: tuple[object, ...], survey: Survey) -> None:
        self.parts, self.survey, self.hash = parts, survey, hash(parts)

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and self.parts == other.parts
