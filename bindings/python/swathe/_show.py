"""A model in a notebook. The browser asks for each tick, so none is sent that it has no time to draw."""

import inspect
import math
import numbers
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._layouts import Field
from ._networks import Network
from ._picture import Picture
from ._rules import Rule
from ._running import flatten
from ._spaces import Group
from ._world import World

MOST_BYTES = 512 << 20
MOST_SAMPLES = 400


class Timeline:
    """The ticks that a world has been through. Past a limit it keeps fewer snapshots, and replays from the nearest."""

    def __init__(self, world: World, systems: object, plots: Mapping[str, Callable[[World], Any]]) -> None:
        self.world, self.systems, self.plots = world, systems, plots
        self.first = self.last = world.tick
        self.stride, self.bytes = 1, 0
        self.snapshots: dict[int, Any] = {}
        self.values: list[list[float]] = []
        self._note()

    def _note(self) -> None:
        self.values.append([float(plot(self.world)) for plot in self.plots.values()])
        self.last = self.world.tick
        if (self.last - self.first) % self.stride == 0:
            self.snapshots[self.last] = self.world.snapshot()
            self.bytes += sys.getsizeof(self.snapshots[self.last])
        while self.bytes > MOST_BYTES and len(self.snapshots) > 1:
            self.stride *= 2
            self.snapshots = {
                tick: kept for tick, kept in self.snapshots.items() if (tick - self.first) % self.stride == 0
            }
            self.bytes = sum(map(sys.getsizeof, self.snapshots.values()))

    def _go_back(self, tick: int) -> None:
        self.world.restore(self.snapshots[tick - (tick - self.first) % self.stride])
        self.world.run(self.systems, tick - self.world.tick, progress=False)

    def seek(self, tick: int) -> None:
        """Goes to a tick that it has seen, or to the next. After an exception it is where it was."""
        start, tick = min(max(self.world.tick, self.first), self.last), min(max(tick, self.first), self.last + 1)
        if tick != self.world.tick + 1:
            self._go_back(min(tick, self.last))
        try:
            self.world.run(self.systems, tick - self.world.tick, progress=False)
            if tick > self.last:
                self._note()
        except BaseException:
            self._go_back(start)
            raise

    def series(self) -> dict[str, Any]:
        rows = np.unique(np.linspace(0, self.last - self.first, MOST_SAMPLES).astype(int)).tolist()
        now = self.values[min(self.world.tick, self.last) - self.first]
        lines = [
            {"name": name, "now": f"{now[at]:,.6g}", "values": [_finite(self.values[row][at]) for row in rows]}
            for at, name in enumerate(self.plots)
        ]
        return {"tick": self.world.tick, "first": self.first, "last": self.last, "rows": rows, "lines": lines}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _choices(name: str, given: Any) -> list[Any]:
    """A tuple is a low, a high and perhaps a step."""
    if isinstance(given, tuple) and len(given) in (2, 3) and all(isinstance(each, numbers.Real) for each in given):
        is_whole = all(isinstance(each, numbers.Integral) for each in given)
        low, high = given[:2]
        step = given[2] if len(given) == 3 else max(1, (high - low) // 100) if is_whole else (high - low) / 100
        steps = range(int((high - low) / step + 1e-9) + 1) if 0 < step and high - low <= 10_000 * step else ()
        given = [low + step * at if is_whole else float(f"{low + step * at:.12g}") for at in steps]
    if isinstance(given, str) or not hasattr(given, "__len__") or not 0 < len(given) <= 10_001:
        raise ValueError(
            f"the parameter {name!r} takes (low, high), (low, high, step) or a list, for 1 to 10,001 values"
        )
    return list(given)


class Model:
    """All that the widget shows and does, without a browser."""

    def __init__(self, build: Callable[..., Any], parameters: Mapping[str, Any], plots: Any, drawing: dict[str, Any]):
        self.build, self.plots, self.drawing = build, plots, drawing
        self.choices = {name: _choices(name, given) for name, given in parameters.items()}
        self.chosen = dict.fromkeys(self.choices, 0)
        for name, parameter in inspect.signature(build).parameters.items():
            choices, default = self.choices.get(name, []), parameter.default
            if choices and default is not parameter.empty:
                if default not in choices and all(isinstance(each, numbers.Real) for each in [default, *choices]):
                    choices[:] = sorted([default, *choices])
                self.chosen[name] = choices.index(default) if default in choices else 0
        self.reset(self.chosen)

    def reset(self, chosen: dict[str, int]) -> None:
        built = self.build(**{name: self.choices[name][at] for name, at in chosen.items()})
        if not (isinstance(built, tuple) and len(built) == 2 and isinstance(built[0], World)):
            raise TypeError(f"the function that builds a model returns (world, systems), and this gave {built!r}")
        rules = [system for system in flatten(built[1]) if isinstance(system, Rule)]
        given: list[Any] = [self.drawing["space"], *(value for rule in rules for value in rule._given.values())]
        space = next(
            (each for each in given if isinstance(each, Field | Network) or getattr(each, "_field", None)), None
        )
        space = (
            space if self.drawing["space"] else next((each for each in given if getattr(each, "_field", None)), space)
        )
        network = next((each for each in given if isinstance(each, Network)), None)
        picture = Picture(space, self.drawing["color"], self.drawing["layer"], network)
        picture.draw(built[0])
        self.timeline, self.picture, self.chosen = Timeline(*built, self.plots), picture, chosen

    def frame(self, message: Mapping[str, Any]) -> dict[str, Any]:
        """Does what the browser asks, and returns what it is to draw."""
        error = ""
        try:
            if "chosen" in message:
                self.reset({name: int(message["chosen"][name]) for name in self.choices})
            elif "tick" in message:
                self.timeline.seek(int(message["tick"]))
        except Exception as raised:
            error = "".join(traceback.format_exception_only(raised))
        picture = self.picture.draw(self.timeline.world)
        return {"error": error, "chosen": self.chosen, **self.timeline.series(), **picture}


def show(
    build: Callable[..., tuple[World, object]],
    /,
    parameters: Mapping[str, Any] | None = None,
    *,
    space: Group | Any = None,
    color: Any = None,
    layer: str | None = None,
    plots: Mapping[str, Callable[[World], Any]] | None = None,
) -> Any:
    """A widget for Jupyter that plays, steps and rewinds a model. Its `world` is the one that it shows.

    `build(**values)` returns a world and its systems, and is called again when a slider moves. `parameters` has a
    slider for each name: `(low, high)`, `(low, high, step)` or a list. `space` is a space or a field of places, by
    default one that a rule has. `color` is a field or a list of tags, `layer` the name of one to draw behind the
    agents, and `plots` has a function of the world for each line.
    """
    try:
        from ._widget import Widget
    except ModuleNotFoundError as error:
        raise ImportError("`show` needs anywidget: install swathe with its extra, as swathe[jupyter]") from error
    if not callable(build):
        raise TypeError("show takes a function that returns (world, systems), as in show(lambda: (world, systems))")
    return Widget(Model(build, parameters or {}, dict(plots or {}), {"space": space, "color": color, "layer": layer}))
