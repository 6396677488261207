"""The ready systems, and their components as attributes: `ready.Position`, `ready.Boid` and so on."""

import functools
from collections.abc import Callable
from typing import Any

from ._checks import as_array
from ._layouts import Field, Layout
from ._world import World

__all__ = ["set_map", "systems"]


@functools.cache
def __getattr__(name: str) -> Any:
    try:
        return World().component(name)
    except KeyError as error:
        raise AttributeError(error.args[0]) from None


def __dir__() -> list[str]:
    return [*(name.rpartition("::")[2] for name in World()._core.components()), *__all__]


def systems(name: str, /) -> Callable[[World], None]:
    """One of boids, motion, paths, combat, combat_with_paths, transforms, collision and particles."""

    def run(world: World) -> None:
        world._core.run_ready(name)

    return run


def set_map(world: World, costs: object, /, *, corner: tuple[float, float] = (0, 0), cell_size: float = 1) -> None:
    """Sets the ground for paths: `costs[x, z]` from 1 to 255, or 0 for a wall. `corner` has the least X and Z."""
    given = as_array(costs, "costs")
    if given.ndim != 2:
        raise ValueError(f"costs have two dimensions, and these have the shape {given.shape}")
    flat = Field(Layout("Map"), "costs", "uint8", ("costs",), 0).convert(given.T.ravel(), None)
    world._core.set_map(flat.tobytes(), given.shape[0], given.shape[1], list(corner), cell_size)
