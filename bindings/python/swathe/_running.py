"""Running systems, tick after tick."""

import functools
import inspect
import itertools
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ._components import Due, Event, Resource
from ._query import QueryOf
from ._recorder import Recorder
from ._rules import Rule, parameters
from ._values import Layer, Time

if TYPE_CHECKING:
    from ._world import World

QUIET_SECONDS = 2.0


def flatten(systems: object) -> Iterator[Any]:
    if isinstance(systems, list | tuple):
        for each in systems:
            yield from flatten(each)
    elif callable(systems):
        yield systems
    else:
        raise TypeError(f"a system is a function or a rule, and this is {systems!r}")


def name_of(system: Any) -> str:
    inner = system.func if isinstance(system, functools.partial) else system
    return str(getattr(inner, "__name__", type(inner).__name__))


def _is_event(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, Event)


def _supply(world: "World", name: str, parameter: inspect.Parameter) -> Callable[[], object] | None:
    hint = parameter.annotation
    if parameter.default is not parameter.empty or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return None
    if isinstance(hint, QueryOf):
        query = world.query(*hint.terms)
        return lambda: query
    if _is_event(hint):
        events = world.query(hint, Due)
        return lambda: events
    if hint is Layer:
        return lambda: world.layers[parameter.name]
    if hint is np.random.Generator:
        return lambda: world.rng(name)
    if hint is Time:
        return lambda: Time(*world._core.clock()[1:])
    if isinstance(hint, type) and issubclass(hint, Resource):
        return lambda: world.resource(hint)
    if hint is parameter.empty or (isinstance(hint, type) and isinstance(world, hint)):
        return lambda: world
    raise TypeError(
        f"{name}: the parameter {parameter.name!r} has to be a Query[...], a resource, an event, a Layer, a World, a "
        "Time or a numpy.random.Generator; a function of one entity needs @swathe.rule"
    )


def _bind(world: "World", name: str, system: Any) -> Callable[[], object]:
    if isinstance(system, Rule | Recorder):
        return system._bind(world, name)
    supplies = [(each, supply) for each in parameters(system) if (supply := _supply(world, name, each))]
    for each, _ in supplies:
        if each.annotation is each.empty and each.name != "world" and len(supplies) > 1:
            raise TypeError(f"{name}: the parameter {each.name!r} needs an annotation, or a value by functools.partial")
    positional = [supply for each, supply in supplies if each.kind == each.POSITIONAL_ONLY]
    named = {each.name: supply for each, supply in supplies if each.kind != each.POSITIONAL_ONLY}
    events: list[Any] = [supply() for each, supply in supplies if _is_event(each.annotation)]

    def step() -> None:
        if not events or any(map(len, events)):
            made = system(*(supply() for supply in positional), **{key: supply() for key, supply in named.items()})
            if isinstance(made, list | tuple) and made and all(map(callable, made)):
                raise TypeError(f"{name} returns systems, and is not one: give `{name}()`")

    return step


@contextmanager
def _held_interrupts() -> Iterator[list[int]]:
    """Notes a first Ctrl-C, so that the tick can end, and lets a second one through."""
    presses: list[int] = []
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield presses
        return

    def note(number: int, frame: object) -> None:
        if presses:
            raise KeyboardInterrupt
        presses.append(number)

    signal.signal(signal.SIGINT, note)
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if presses:
        raise KeyboardInterrupt


def progress_bar(total: int | None, done: int, unit: str, progress: bool | None, **options: object) -> Any:
    from tqdm.auto import tqdm

    return tqdm(total=total, initial=done, unit=unit, disable=None if progress is None else not progress, **options)


def run(world: "World", systems: object, ticks: int | None, done: Callable[[], object], progress: bool | None) -> None:
    steps, seen = [], Counter[str]()
    for system in flatten(systems):
        # The name keys the random numbers, so namesakes are told apart.
        name = name_of(system)
        steps.append(_bind(world, f"{name} {seen[name]}" if seen[name] else name, system))
        seen[name] += 1
    bar, due = None, time.monotonic() + (0.0 if progress else QUIET_SECONDS)
    with _held_interrupts() as presses, ExitStack() as stack:
        for tick in itertools.count() if ticks is None else range(ticks):
            if presses or done():
                break
            if bar is None and progress is not False and time.monotonic() >= due:
                bar = stack.enter_context(progress_bar(ticks, tick, "tick", progress))
            for step in steps:
                step()
            world._core.end_tick()
            if bar is not None:
                bar.update()
