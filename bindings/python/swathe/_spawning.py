"""From what users give to new entities: agents, edges and events."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import from_bytes
from ._checks import Array, as_array, fit, ids_of, index_of, whole
from ._components import Component, Due, Event, Resource, layout_of
from ._layouts import Field, Layout
from ._query import Query
from ._tables import Frame, is_frame
from ._values import NULL

if TYPE_CHECKING:
    from ._world import World

MOST = 1 << 28
"""The most entities in one spawn. Running out of memory would end the process, so a slip must not get that far."""

Values = dict[Field, Any]


def class_of(component: Any) -> Any:
    return type(component) if isinstance(component, Component) else component


def layouts_of(components: Iterable[Any], *, edges: bool) -> list[Layout]:
    layouts = [layout_of(class_of(component)) for component in components]
    for layout in layouts:
        if issubclass(layout.component, Resource):
            raise TypeError(f"{layout.label} is a resource; use `insert_resource`")
        if layout.role == "event":
            raise TypeError(f"{layout.label} is an event; use `send`")
        if layout.role and not edges:
            raise TypeError(f"{layout.label} is an edge, which is an entity of its own; use `spawn` and `despawn`")
    return layouts


def values_of(components: Iterable[Any]) -> Values:
    given = (each for each in components if isinstance(each, Component))
    return {each._layout.fields[name]: value for each in given for name, value in vars(each).items()}


def encode(world: "World", layouts: Sequence[Layout], values: Values, count: int) -> list[Any]:
    def arrays(layout: Layout) -> list[tuple[str, bytes]]:
        fields = [field for field in layout.fields.values() if field in values or field.default is not None]
        return [part for field in fields for part in field.encode(values.get(field, field.default), count)]

    encoded = [arrays(layout) for layout in layouts]
    return list(zip(world._know(layouts), encoded, strict=True))


def _count(values: Values) -> int:
    arrays = ((field, field.convert(value, None)) for field, value in values.items())
    return next((len(array) for field, array in arrays if array.ndim > len(field.shape)), 1)


def _check_edges(world: "World", layout: Layout, values: Values, count: int) -> None:
    def pairs(sources: Array, targets: Array) -> Array:
        first, second = sources & 0xFFFFFFFF, targets & 0xFFFFFFFF
        return (
            first << 32 | second
            if layout.role == "arc"
            else np.minimum(first, second) << 32 | np.maximum(first, second)
        )

    ends = [layout.fields[name] for name in ("source", "target")]
    sources, targets = (field.spread(values.get(field, NULL), count) for field in ends)
    for field, ids in zip(ends, (sources, targets), strict=True):
        for row in np.flatnonzero(~world.has(ids))[:1]:
            raise KeyError(f"{field}: the entity with the id {ids[row]}, in row {row}, is not alive")
    for row in np.flatnonzero(sources == targets)[:1]:
        raise ValueError(f"{layout.label}: row {row} joins an entity to itself")
    present = Query._of(world, [layout], [])
    new, old = pairs(sources, targets), pairs(*(present._stored(field) for field in ends))
    both = np.sort(np.concatenate([new, old[np.isin(old >> 32, new >> 32, kind="table")]]))
    for twice in both[1:][both[1:] == both[:-1]][:1]:
        hint = "" if layout.role == "arc" else "; an edge without `directed=True` goes both ways"
        raise ValueError(
            f"{layout.label}: row {np.flatnonzero(new == twice)[-1]} joins two that are joined already{hint}"
        )


def spawn(world: "World", given: Sequence[Any], count: int | None) -> Array:
    frames, components = [each for each in given if is_frame(each)], [each for each in given if not is_frame(each)]
    if not components or len(frames) > 1:
        raise TypeError("an entity needs at least one component, and takes at most one frame: spawn(Person, frame)")
    for each in components:
        if isinstance(each, int):
            raise TypeError(f"the number of entities goes by name, as count={each}")
    layouts, values = layouts_of(components, edges=True), values_of(components)
    indexes = [
        (field, index_of(value)) for field, value in [("the frame", each) for each in frames] + [*values.items()]
    ]
    indexes = [(field, index) for field, index in indexes if index is not None]
    for field, _ in (each for each in indexes if not each[1].equals(indexes[0][1])):
        raise ValueError(f"{field} has another index than {indexes[0][0]}; put them in one frame, or use `to_numpy()`")
    frame = Frame(frames[0], layouts, set(values)) if frames else None
    if frame:
        values, count = values | frame.values, frame.count if count is None else count
    count = whole("count", _count(values) if count is None else count, 0, MOST)
    for layout in (layout for layout in layouts if layout.role):
        _check_edges(world, layout, values, count)
    rows = frame.rows if frame else {}
    # A link to a new entity has to wait for it.
    late = [layout for layout in layouts if layout.is_link and any(field.owner is layout for field in rows)]
    encode(world, late, values, count)
    early = encode(world, [layout for layout in layouts if layout not in late], values, count)
    if not early:
        raise TypeError(f"{late[0].label} links the rows to each other, so they need another component too")
    ids = from_bytes(world._core.spawn(count, early))
    for field, row in rows.items():
        values[field] = np.where(row < 0, values[field], ids[row])
        if field.owner not in late:
            world.write(ids, field, values[field])
    if late:
        try:
            world._core.insert(ids.tobytes(), encode(world, late, values, count))
        except Exception:
            world._core.despawn(ids.tobytes())
            raise
    return ids


def send(world: "World", event: Any, to: object, after: object) -> Array:
    if not issubclass(layout_of(class_of(event)).component, Event):
        raise TypeError(f"expected a subclass of swathe.Event, and was given {event!r}")
    layout, values = class_of(event)._layout, values_of([event])
    delays, least = fit(as_array(after, "after"), np.dtype(np.int64), "after"), int(world._is_running)
    if any(field.is_fixed for field in values):
        raise TypeError("an event gets its target and its tick from `send(event, to, after=...)`")
    if (delays < least).any():
        raise ValueError(f"after has to be at least {least}, or some systems would miss the event")
    targets = ids_of(to)
    world._core.check_alive(targets[targets != NULL].tobytes())
    values = {layout.fields["target"]: to, layout.fields["tick"]: delays + world.tick} | values
    count = whole("count", _count(values), 0, MOST)
    ids = from_bytes(world._core.spawn(count, encode(world, [layout], values, count)))
    world.insert(ids[np.broadcast_to(delays == 0, count)], Due)
    return ids
