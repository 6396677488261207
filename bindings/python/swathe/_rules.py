"""Functions of one entity, and what they are given."""

import copy
import functools
import inspect
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

from ._components import Component, Event, Resource, Without, sort_terms
from ._spaces import Group
from ._values import Layer, Random, Time

if TYPE_CHECKING:
    from ._jit.prepared import Prepared
    from ._world import World


def parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, eval_str=True).parameters.values())


@dataclass(frozen=True)
class Argument:
    """What a parameter gets: "own", "event", "resource", "group", "layer", "random", "time", "value" or "nothing"."""

    role: str
    value: Any = None


class Rule:
    """A function of one entity, from `@swathe.rule`.

    Call it to fix its other parameters, by name, and to add filters: `graze(Sheep, Without[Ill], gain=4)`. That gives
    another rule. It compiles once for each set of types, not of values.
    """

    def __init__(self, function: Callable[..., object], /, *, shuffled: bool) -> None:
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self._function, self._shuffled = function, shuffled
        self._parameters = parameters(function)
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
            role = "resource" if issubclass(hint, Resource) else "event" if issubclass(hint, Event) else "own"
            supplied = Argument(role, hint)
        elif isinstance(hint, Without):
            supplied = Argument("nothing", hint)
        elif hint is Random or hint is Time:
            supplied = Argument("random" if hint is Random else "time")
        if supplied and parameter.name in self._given:
            raise TypeError(f"{where} comes from the world, and cannot be given")
        value: Any = self._given.get(parameter.name, parameter.default)
        if supplied:
            return supplied
        if hint is Layer:
            name = parameter.name if value is parameter.empty else value
            if not isinstance(name, str):
                raise TypeError(f"{where} takes the name of one of `world.layers`, which is its own by default")
            return Argument("layer", name)
        if value is parameter.empty:
            raise TypeError(
                f"{where} needs a value, as in {self.__name__}({parameter.name}=...), or else a component, a resource, "
                "swathe.Layer, swathe.Random or swathe.Time as its annotation"
            )
        if isinstance(hint, type) and issubclass(hint, Group) and not isinstance(value, hint):
            raise TypeError(f"{where} takes a {hint.__name__}, not {value!r}")
        if isinstance(value, Group):
            return Argument("group", value)
        is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
        return Argument("value", value * 1.0 if hint is float and is_whole else value)

    def _bind(self, world: "World", name: str) -> Callable[[], object]:
        try:
            from ._jit.prepared import Prepared
        except ModuleNotFoundError as error:
            raise ImportError("rules need Numba: install swathe with its extra, as swathe[numba]") from error
        prepared = self._prepared = self._prepared or Prepared(self)
        prepared.check(world)
        return functools.partial(prepared.run, world, name)


@overload
def rule(function: Callable[..., object], /, *, shuffled: bool = False) -> Rule: ...
@overload
def rule(*, shuffled: bool = False) -> Callable[[Callable[..., object]], Rule]: ...
def rule(function: Callable[..., object] | None = None, /, *, shuffled: bool = False) -> Any:
    """Makes a system of a function of one entity, which Numba compiles.

    By default all entities act at once, on every core, and see the others as they were before. With `shuffled`, they
    act one at a time in a new random order each tick, see what those before them did, and may change others.
    """
    return functools.partial(Rule, shuffled=shuffled) if function is None else Rule(function, shuffled=shuffled)
