"""Functions of one entity, and what they are given."""

import copy
import functools
import inspect
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ._arrays import is_view
from ._components import Component, Layout, Resource, Without, sort_terms
from ._spaces import Group, Shape
from ._values import Random, Time

if TYPE_CHECKING:
    from ._world import World

Terms = tuple[list[str], list[str], list[str]]


def parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, eval_str=True).parameters.values())


@dataclass(frozen=True)
class Argument:
    """What a parameter gets: "own", "resource", "group", "random", "time", "number", "array" or "nothing"."""

    role: str
    value: Any = None


@dataclass
class Native:
    """A rule as the native module takes it."""

    name: str
    entry: int
    shuffled: bool
    terms: Terms
    searches: list[tuple[Terms, tuple[str, ...], Shape]]
    subjects: list[str]


class Rule:
    """A function of one entity, from `@swathe.rule`.

    Call it to fix its other parameters, by name, and to add filters: `graze(Sheep, Without[Ill], gain=4)`. That gives
    another rule. It compiles once for each set of types, not of values.
    """

    def __init__(self, function: Callable[..., object], /, *, shuffled: bool) -> None:
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self._function, self._shuffled = function, shuffled
        self._parameters = parameters(function)
        # Copies that reach another process share what it compiles.
        self._token = uuid.uuid4().hex
        self._filters: tuple[object, ...] = ()
        self._given: dict[str, object] = {}
        self._prepared: Prepared | None = None

    def __call__(self, /, *filters: object, **values: object) -> "Rule":
        sort_terms(filters)
        for name in values.keys() - {parameter.name for parameter in self._parameters}:
            raise TypeError(f"the rule {self.__name__} has no parameter {name!r}")
        bound = copy.copy(self)
        bound._filters, bound._given = self._filters + filters, self._given | values
        return bound

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_prepared": None}

    def __repr__(self) -> str:
        return f"<{'shuffled ' if self._shuffled else ''}rule {self.__name__}>"

    def _argument(self, parameter: inspect.Parameter) -> Argument:
        hint, where = parameter.annotation, f"the parameter {parameter.name!r} of the rule {self.__name__}"
        if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            raise TypeError(f"{where} has to be a plain one")
        supplied = None
        if isinstance(hint, type) and issubclass(hint, Component):
            supplied = Argument("resource" if issubclass(hint, Resource) else "own", hint)
        elif isinstance(hint, Without):
            supplied = Argument("nothing", hint)
        elif hint is Random or hint is Time:
            supplied = Argument("random" if hint is Random else "time")
        if supplied and parameter.name in self._given:
            raise TypeError(f"{where} comes from the world, and cannot be given")
        value = self._given.get(parameter.name, parameter.default)
        if supplied:
            return supplied
        if value is parameter.empty:
            raise TypeError(
                f"{where} needs a value, as in {self.__name__}({parameter.name}=...), or else a component, a resource, "
                "swathe.Random or swathe.Time as its annotation"
            )
        if isinstance(hint, type) and issubclass(hint, Group) and not isinstance(value, hint):
            raise TypeError(f"{where} takes a {hint.__name__}, not {value!r}")
        if isinstance(value, Group):
            return Argument("group", value)
        if isinstance(value, bool | np.bool):
            return Argument("number", np.bool(value))
        if isinstance(value, int | float | np.integer | np.floating):
            is_float = hint is float or isinstance(value, float | np.floating)
            return Argument("number", np.float64(value) if is_float else np.int64(value))
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.dtype.isnative:
            if is_view(value) or not (value.flags.c_contiguous and value.flags.aligned):
                raise ValueError(f"{where} takes an array of its own, in C order; give it a copy")
            return Argument("array", value)
        raise TypeError(f"{where} takes a number, an array of numbers, Cells, a Grid or a Group, not {value!r}")

    def _bind(self, world: "World", name: str) -> Callable[[], object]:
        prepared = self._prepared = self._prepared or Prepared(self)
        world._know(prepared.layouts)
        return functools.partial(prepared.run, world, name)


def _names(layouts: list[Layout]) -> list[str]:
    return [layout.name for layout in layouts]


class Prepared:
    """A rule that is compiled for its arguments."""

    def __init__(self, rule: Rule) -> None:
        try:
            from ._jit import compiler
        except ModuleNotFoundError as error:
            raise ImportError("rules need Numba: install swathe with its extra, as swathe[numba]") from error
        arguments = [rule._argument(parameter) for parameter in rule._parameters]
        own = [each.value._layout for each in arguments if each.role == "own"]
        if not own or len(set(_names(own))) < len(own):
            raise TypeError(f"the rule {rule.__name__} needs a component among its parameters, and none twice")
        wanted, unwanted = sort_terms([*rule._filters, *(each.value for each in arguments if each.role == "nothing")])
        groups = [each.value for each in arguments if each.role == "group"]
        self.resources = [each.value for each in arguments if each.role == "resource"]
        self.layouts = [
            *own,
            *wanted,
            *unwanted,
            *(each for group in groups for each in group._wanted + group._unwanted),
        ]
        subjects = list(dict.fromkeys(_names(own + [group._wanted[0] for group in groups])))
        self.compiled, self.words = compiler.build(rule._function, rule._token, rule._shuffled, arguments, subjects)
        self.kept = arguments
        searches = [
            (
                (_names(group._wanted[:1]), _names(group._wanted[1:]), _names(group._unwanted)),
                group._field.paths if group._field else (),
                group._shape,
            )
            for group in groups
        ]
        terms = (_names(own), _names(wanted), _names(unwanted))
        self.native = Native(rule.__name__, self.compiled.address, rule._shuffled, terms, searches, subjects)

    def run(self, world: "World", name: str) -> None:
        core = world._core
        _, tick, dt = core.clock()
        epoch = core.epoch
        places = [world._holder(resource)._chunks()[1][0][2] for resource in self.resources]
        try:
            raised = core.run_rule(self.native, [world._key(name), tick, bits(dt), *places, *self.words], epoch)
        finally:
            world._expire(epoch)
        if raised:
            self.compiled.rethrow(*raised)


def bits(number: float) -> int:
    return int(np.float64(number).view(np.uint64))


@overload
def rule(function: Callable[..., object], /) -> Rule: ...
@overload
def rule(*, shuffled: bool = False) -> Callable[[Callable[..., object]], Rule]: ...
def rule(function: Callable[..., object] | None = None, /, *, shuffled: bool = False) -> Any:
    """Makes a system of a function of one entity, which Numba compiles.

    By default all entities act at once, on every core, and see the others as they were before. With `shuffled`, they
    act one at a time in a new random order each tick, see what those before them did, and may change others.
    """
    return functools.partial(Rule, shuffled=shuffled) if function is None else Rule(function, shuffled=shuffled)
