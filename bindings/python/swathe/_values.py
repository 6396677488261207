"""The types of fields, and of what a rule is given."""

from typing import Any, ClassVar, NamedTuple, NewType, Self

import numpy as np

Entity = NewType("Entity", int)
"""The type of a field that holds an id."""

NULL = Entity(-1)
"""The id that no entity has."""


class Vector(tuple[float, ...]):
    """In a rule, a vector has `x`, `y` and `z`, arithmetic, `length()`, `normalized()` and `dot(other)`."""

    _kind: ClassVar[str]
    _width: ClassVar[int]

    def __new__(cls, *parts: float) -> Self:
        if len(parts) != cls._width:
            raise TypeError(f"a {cls.__name__} has {cls._width} parts, not {len(parts)}")
        return super().__new__(cls, parts)

    def __getnewargs__(self) -> tuple[float, ...]:
        return tuple(self)


class Vec2(Vector):
    """Two float64s."""

    _kind, _width = "float64", 2


class Vec3(Vector):
    """Three float64s."""

    _kind, _width = "float64", 3


class Vec2f(Vector):
    """Two float32s. A rule works on them as a Vec2."""

    _kind, _width = "float32", 2


class Vec3f(Vector):
    """Three float32s. A rule works on them as a Vec3."""

    _kind, _width = "float32", 3


class Cell(Vector):
    """Two int32s: a place in `Cells`."""

    _kind, _width = "int32", 2


class Time(NamedTuple):
    """The number of this tick, from 0, and its length in seconds. It may gain fields, so use their names."""

    tick: int
    dt: float


class Random:
    """As a rule's parameter: numbers that follow from the seed, the tick, the rule's name and the entity alone.

    It has `random()`, `uniform(low, high)`, `integers(high)`, `integers(low, high)`, `chance(probability)`,
    `normal(mean, deviation)`, `lognormal(mean, sigma)`, `exponential(scale)`, `gamma(shape, scale)`, `poisson(mean)`,
    `beta(a, b)`, `binomial(trials, probability)`, `choice(among, weights)` and `shuffled(found)`.
    """


class Layer(np.ndarray[Any, Any]):
    """As a parameter of a rule or a system: the array in `World.layers` that has the parameter's name."""
