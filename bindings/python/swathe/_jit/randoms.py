"""A rule's random numbers: a SplitMix64 stream, which starts anew in each turn."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from .._keys import STEP, mix, unit
from . import machine as m
from .found import FoundType, gather, item
from .groups import GroupType
from .machine import overload_method

register_jitable(mix)
register_jitable(unit)


@m.packed
class RandomType(m.Packed):
    """Its word is the sink."""

    sink = 0

    def __init__(self) -> None:
        super().__init__("Random", types.int64, 1)


@register_jitable
def start(sink: int, key: int, entity: int) -> None:
    m.set_word(sink, m.RANDOM, mix(np.uint64(key) + np.uint64(entity) * STEP))


@overload_method(RandomType, "_word")
def _word(rng: Any) -> Any:
    def word(rng: Any) -> Any:
        state = np.uint64(m.word(rng._data[0], m.RANDOM)) + STEP
        m.set_word(rng._data[0], m.RANDOM, state)
        return mix(state)

    return word


@overload_method(RandomType, "random")
def _random(rng: Any) -> Any:
    return lambda rng: unit(rng._word())


@overload_method(RandomType, "chance")
def _chance(rng: Any, probability: Any) -> Any:
    return lambda rng, probability: rng.random() < probability


@overload_method(RandomType, "uniform")
def _uniform(rng: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    return lambda rng, low=0.0, high=1.0: low + (high - low) * rng.random()


@overload_method(RandomType, "normal")
def _normal(rng: Any, mean: Any = 0.0, deviation: Any = 1.0) -> Any:
    def normal(rng: Any, mean: Any = 0.0, deviation: Any = 1.0) -> Any:
        return mean + deviation * math.sqrt(-2.0 * math.log(1.0 - rng.random())) * math.cos(math.tau * rng.random())

    return normal


@overload_method(RandomType, "integers")
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    def integers(rng: Any, low: Any, high: Any = None) -> Any:
        first, count = (0, int(low)) if high is None else (int(low), int(high) - int(low))
        if not 0 < count <= 1 << 53:
            raise ValueError("integers: the range has to hold from 1 to 2**53 numbers")
        return first + int(rng.random() * count)

    return integers


@overload_method(RandomType, "choice")
def _choice(rng: Any, among: Any) -> Any:
    def listed(rng: Any, among: Any) -> Any:
        if len(among) == 0:
            raise IndexError("choice: there is nothing to choose from")
        return among[int(rng.random() * len(among))]

    if not isinstance(among, GroupType):
        return listed
    number, kind = among.number, among.rows

    def member(rng: Any, among: Any) -> Any:
        first = m.ask(among._data[0], m.PICK, number, rng._word(), 0, 0, 0, 0)
        if first < 0:
            raise IndexError("choice: there is nobody else in the group")
        return item(gather(kind, among._data[0], first), 0)

    return member


@overload_method(RandomType, "shuffled")
def _shuffled(rng: Any, found: Any) -> Any:
    if not isinstance(found, FoundType):
        return None
    width = found.width

    def shuffled(rng: Any, found: Any) -> Any:
        sink, first, count = found._data
        words = m.word(sink, m.WORDS) + 8 * first
        for last in range(1, count):
            other = int(rng.random() * (last + 1))
            for part in range(width):
                kept = m.word(words, last * width + part)
                m.set_word(words, last * width + part, m.word(words, other * width + part))
                m.set_word(words, other * width + part, kept)
        return found

    return shuffled
