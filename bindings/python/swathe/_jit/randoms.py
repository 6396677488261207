"""A rule's random numbers: a SplitMix64 stream, which starts anew in each turn."""

import functools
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


def _method(function: Any) -> Any:
    overload_method(RandomType, function.__name__)(functools.wraps(function)(lambda *_, **__: function))
    return function


@_method
def chance(rng: Any, probability: Any) -> Any:
    if not 0 <= probability <= 1:
        raise ValueError("chance: a probability is from 0 to 1")
    return rng.random() < probability


@_method
def uniform(rng: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    if not 0 <= high - low < math.inf:
        raise ValueError("uniform: the bounds have to be finite, and the low one first")
    return low + (high - low) * rng.random()


@_method
def normal(rng: Any, mean: Any = 0.0, deviation: Any = 1.0) -> Any:
    if not deviation >= 0:
        raise ValueError("normal: the deviation has to be at least 0")
    return mean + deviation * math.sqrt(-2.0 * math.log(1.0 - rng.random())) * math.cos(math.tau * rng.random())


@_method
def lognormal(rng: Any, mean: Any = 0.0, sigma: Any = 1.0) -> Any:
    return math.exp(rng.normal(mean, sigma))


@_method
def exponential(rng: Any, scale: Any = 1.0) -> Any:
    if not scale >= 0:
        raise ValueError("exponential: the scale has to be at least 0")
    return -scale * math.log1p(-rng.random())


@_method
def gamma(rng: Any, shape: Any, scale: Any = 1.0) -> Any:
    """By Marsaglia and Tsang's method."""
    if not (0 < shape < math.inf and scale >= 0):
        raise ValueError("gamma: the shape has to be above 0, and the scale at least 0")
    base, factor = shape - 1 / 3, scale * 1.0
    if shape < 1:
        base, factor = base + 1, scale * rng.random() ** (1 / shape)
    while True:
        bell = rng.normal()
        cube = (1 + bell / math.sqrt(9 * base)) ** 3
        if cube > 0 and math.log1p(-rng.random()) < bell * bell / 2 + base * (1 - cube + math.log(cube)):
            return base * cube * factor


@_method
def beta(rng: Any, a: Any, b: Any) -> Any:
    first, second = 0.0, 0.0
    while first + second == 0:
        first, second = rng.gamma(a), rng.gamma(b)
    return first / (first + second)


@_method
def binomial(rng: Any, trials: Any, probability: Any) -> Any:
    """The median of the trials' uniform numbers has a beta distribution, and settles half of them."""
    left, share, count = int(trials), probability * 1.0, 0
    if not (left == trials and left >= 0 and 0 <= share <= 1):
        raise ValueError("binomial: the trials are a whole number from 0, and a probability is from 0 to 1")
    while left > 40:
        rank = left // 2 + 1
        below = rng.gamma(rank * 1.0)
        median = below / (below + rng.gamma(left + 1.0 - rank))
        if median < share:
            left, share, count = left - rank, (share - median) / (1 - median), count + rank
        else:
            left, share = rank - 1, share / median
    for _ in range(left):
        count += rng.random() < share
    return count


@_method
def poisson(rng: Any, mean: Any = 1.0) -> Any:
    """It counts the arrivals of a process of rate 1. A gamma number is the time that many take together."""
    left, count = mean * 1.0, 0
    if not 0 <= left <= 1e15:
        raise ValueError("poisson: the mean has to be from 0 to 1e15")
    while left > 30:
        arrivals = int(left * 0.875)
        taken = rng.gamma(arrivals * 1.0)
        if taken > left:
            return count + rng.binomial(arrivals - 1, left / taken)
        left, count = left - taken, count + arrivals
    product, limit = rng.random(), math.exp(-left)
    while product >= limit:
        product, count = product * rng.random(), count + 1
    return count


@overload_method(RandomType, "integers")
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    if isinstance(low, types.Float) or isinstance(high, types.Float):
        raise m.refusal("integers takes integers, and was given a float")

    def integers(rng: Any, low: Any, high: Any = None) -> Any:
        first, count = (0, int(low)) if high is None else (int(low), int(high) - int(low))
        if not 0 < count <= 1 << 53:
            raise ValueError("integers: the range has to hold from 1 to 2**53 numbers")
        return first + int(rng.random() * count)

    return integers


@overload_method(RandomType, "choice")
def _choice(rng: Any, among: Any, weights: Any = None) -> Any:
    def listed(rng: Any, among: Any, weights: Any = None) -> Any:
        if len(among) == 0:
            raise IndexError("choice: there is nothing to choose from")
        return among[int(rng.random() * len(among))]

    def weighted(rng: Any, among: Any, weights: Any = None) -> Any:
        total, last = 0.0, 0
        for at in range(len(weights)):
            total += weights[at] if weights[at] >= 0 else math.nan
            last = at if weights[at] > 0 else last
        if len(weights) != len(among) or not 0 < total < math.inf:
            raise ValueError("choice: each needs a weight, none below 0 and some above")
        left = rng.random() * total
        for at in range(last):
            left -= weights[at]
            if left < 0:
                return among[at]
        return among[last]

    is_weighted = not (weights is None or isinstance(weights, types.NoneType | types.Omitted))
    if is_weighted and isinstance(among, GroupType):
        raise m.refusal("a weighted choice takes a list, such as a search's or [other for other in group]")
    if not isinstance(among, GroupType):
        return weighted if is_weighted else listed
    number, kind = among.number, among.rows

    def member(rng: Any, among: Any, weights: Any = None) -> Any:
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
