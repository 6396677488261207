"""Random numbers that follow from keys, and never from the order in which they are asked for."""

import hashlib
from typing import Any

import numpy as np

STEP = np.uint64(0x9E3779B97F4A7C15)


def key(seed: int, tick: int, name: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed} {tick} {name}".encode(), digest_size=8).digest(), "little")


def mix(word: Any) -> Any:
    """SplitMix64's output function, for an array of uint64 or, compiled, for one."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def unit(word: Any) -> Any:
    """From 0 up to 1."""
    return np.int64(word >> np.uint64(11)) * 2.0**-53
