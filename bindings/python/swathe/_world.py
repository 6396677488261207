"""The world."""

import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _keys, _loading, _native, _resources, _running, _spawning
from ._arrays import from_bytes
from ._checks import Array, ids_of, in_order, index_of, whole
from ._components import Component, Event, Holder, Relationship, Resource, described, field_of, layout_of, sort_terms
from ._layers import Layers
from ._layouts import Field, Layout
from ._query import Query
from ._values import NULL

if TYPE_CHECKING:
    from ._recorder import Recorder

_OWN = ("_core", "_known", "_recorders", "_is_running")


class World:
    """Entities, their components, and resources.

    `seed` decides all random numbers. No result depends on `threads`, which is every core by default. `rate` is the
    number of ticks in a second, for `Time.dt` and the ready systems.
    """

    _default_threads: int | None = None
    """The workers of a sweep set it, since they have a core each."""

    # Pickles record it, so it has to be a name that stays.
    __module__ = "swathe"

    def __init__(self, *, seed: int = 0, threads: int | None = None, rate: int = 60) -> None:
        threads = self._default_threads if threads is None else whole("threads", threads, 1, 1024)
        self._core = _native.World(whole("seed", seed, 0, 2**64 - 1), whole("rate", rate, 1, 10**9), threads)
        self._known: set[Layout] = set()
        self._recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()
        self._is_running = False

    @property
    def seed(self) -> int:
        """The seed of its random numbers. It can be set, and all numbers from then on follow from the new one."""
        return self._core.clock()[0]

    @seed.setter
    def seed(self, seed: int) -> None:
        self._core.set_seed(whole("seed", seed, 0, 2**64 - 1))

    @property
    def layers(self) -> Layers:
        """Arrays by name, which are part of the state. A rule or a system gets one as a `swathe.Layer`."""
        return Layers(self._core)

    @property
    def tick(self) -> int:
        """The number of ticks that have ended."""
        return self._core.clock()[1]

    def __len__(self) -> int:
        return len(self._core)

    def __contains__(self, entity: int) -> bool:
        return bool(self.has(entity).all())

    def __repr__(self) -> str:
        lines, resources = [f"World of {len(self):,} entities at tick {self.tick:,}, seed {self.seed}"], []
        for count, names in self._core.tables():
            labels = ", ".join(name.rpartition("::")[2] for name in names if name != Holder._layout.name)
            if Holder._layout.name in names:
                resources.append(f"{'resource':>12}  {labels}")
            else:
                lines.append(f"{count:>12,}  {labels or '(no components)'}")
        lines += resources + [f"{'layer':>12}  {name}" for name in self.layers]
        return "\n".join(lines if len(lines) <= 21 else [*lines[:20], f"and {len(lines) - 20:,} more"])

    def _know(self, layouts: Sequence[Layout]) -> list[str]:
        """Defines components or checks them against the world's, before anything relies on their layouts."""
        for layout in layouts:
            if layout in self._known:
                continue
            advice = f"; to change a class, make a new world, or load a save with `components=[{layout.label}]`"
            if layout.is_declared:
                is_new = layout.name not in self._core.components()
                try:
                    self._core.define(layout.name, layout.scalars(), layout.link)
                except ValueError as error:
                    if is_new:
                        raise ValueError(f"{layout.label}: {error}") from None
                    raise ValueError(f"this world has another component called {layout.name}{advice}") from None
                for field in layout.fields.values():
                    names = field.names if is_new and field.names else None
                    if (self._core.members(f"{layout.name}.{field.name}", names) or []) != field.names:
                        raise ValueError(f"in this world, {field} holds another enum{advice}")
            elif described(self._core, layout.name)._layout.key() != layout.key():
                raise ValueError(f"this world has another component called {layout.name}")
            self._known.add(layout)
        return [layout.name for layout in layouts]

    def _check_epoch(self, epoch: int, what: str) -> None:
        if self._core.epoch != epoch:
            raise ValueError(f"{what} is from before entities came, went or changed components; ask the query again")

    def _key(self, name: str) -> int:
        seed, tick, _ = self._core.clock()
        return _keys.key(seed, tick, name)

    def spawn(self, *components: Any, count: int | None = None) -> Array:
        """Makes entities, and returns their ids. Their number is `count`, or else the length of the arrays, or 1.

        A pandas or Polars frame among the components gives them its columns, by name: `spawn(Person, frame)`.
        """
        return _spawning.spawn(self, components, count)

    def send(self, event: Event | type[Event], /, to: object = NULL, *, after: object = 1) -> Array:
        """Sets an event for each of some entities, or for none, `after` that many ticks. Despawning one cancels it."""
        return _spawning.send(self, event, to, after)

    def _bury(self, ids: bytes) -> None:
        for recorder in self._recorders:
            recorder._mourn(self, np.frombuffer(ids, np.int64))
        self._core.despawn(ids)

    def despawn(self, ids: object, /) -> None:
        """Ends entities. If one is dead already, none is ended."""
        chosen = ids_of(ids).tobytes()
        self._core.check_alive(chosen)
        self._bury(chosen)

    def insert(self, ids: object, /, *components: Component | type[Component]) -> None:
        """Gives entities components, or replaces theirs whole."""
        chosen, values = ids_of(ids), _spawning.values_of(components)
        values = {field: _beside(ids, chosen, field, value) for field, value in values.items()}
        layouts = _spawning.layouts_of(components, edges=False)
        encoded = _spawning.encode(self, layouts, values, len(chosen))
        with _naming([layout.name for layout in layouts]):
            self._core.insert(chosen.tobytes(), encoded)

    def remove(self, ids: object, /, *components: type[Component]) -> None:
        """Takes components from those of the entities that have them."""
        names = self._know(_spawning.layouts_of(map(_spawning.class_of, components), edges=False))
        with _naming(names):
            self._core.remove(ids_of(ids).tobytes(), names)

    def has(self, ids: object, /, *components: type[Component]) -> Array:
        """Whether each entity is alive and has all the components."""
        names = self._know([layout_of(component) for component in components])
        return from_bytes(self._core.has(ids_of(ids).tobytes(), names), bool).reshape(np.asarray(ids).shape)

    def _stored(self, ids: Array, field: Field) -> Array:
        (name,), chosen = self._know([field.owner]), ids.tobytes()
        with _naming([repr(field)]):
            parts = [from_bytes(self._core.read(chosen, name, path), field.dtype) for path in field.paths]
        return np.stack(parts, axis=1) if field.shape else parts[0]

    def read(self, ids: object, field: object, /) -> Any:
        """A copy of a field of some entities, as in `read(ids, Bird.position)`. One id gives one value."""
        array = field_of(field).decode(self._stored(ids_of(ids), field_of(field)))
        return array if np.asarray(ids).ndim else array[0]

    def write(self, ids: object, field: object, values: object, /) -> None:
        """Writes what `read` gives, from an array or from one value for all."""
        found, chosen = field_of(field), ids_of(ids)
        if found.is_fixed:
            raise TypeError(f"{found} cannot be changed; despawn the {found.owner.label}, and make another")
        layout, arrays = found.owner, found.encode(_beside(ids, chosen, found, values), len(chosen))
        (name,), core, data = self._know([layout]), self._core, chosen.tobytes()
        with _naming([repr(found)]):
            if layout.is_link:
                present = {path: core.read(data, name, path) for path, _ in layout.scalars()}
                core.insert(data, [(name, list((present | dict(arrays)).items()))])
            else:
                for path, array in arrays:
                    core.write(data, name, path, array)

    def query(self, *terms: object) -> Query:
        """The entities that have these components, less those of any `Without[...]`."""
        wanted, unwanted = sort_terms(terms)
        if not wanted:
            raise TypeError("a query needs at least one component")
        return Query._of(self, wanted, unwanted)

    def sources(self, relationship: type[Relationship], target: object, /) -> Array:
        """The entities that link to a target, or to any of several."""
        (name,) = self._know([layout_of(relationship)])
        with _naming([name]):
            return from_bytes(self._core.sources(name, ids_of(target).tobytes()))

    def component(self, name: str, /) -> Any:
        """A class for a component that the world already has, from a save, say."""
        return described(self._core, name)

    def insert_resource(self, resource: Resource | type[Resource], /) -> None:
        """Adds a resource, or replaces the one of its class."""
        kind = _spawning.class_of(resource)
        holder, layouts = self.query(kind, Holder).id, [layout_of(kind), Holder._layout]
        encoded = _spawning.encode(self, layouts, _spawning.values_of([resource]), 1)
        if len(holder):
            self._core.insert(holder.tobytes(), encoded)
        else:
            self._core.spawn(1, encoded)

    def _holder(self, resource: type[Resource]) -> Query:
        query = self.query(resource, Holder)
        if len(query) != 1:
            raise KeyError(f"the world has no resource {resource.__name__}; use `insert_resource`")
        return query

    def resource(self, resource: type[Resource] | str, /) -> Any:
        """An object whose attributes read and write a resource. Those of the ready systems go by name."""
        if isinstance(resource, str):
            return _resources.Ready(self._core, resource)
        return _resources.Declared(self._holder(resource))

    def spawn_scene(self, toml: str, /) -> None:
        """Adds the entities of a scene, and replaces the resources that it has. Its random numbers follow the seed."""
        self._core.spawn_scene(toml)

    def rng(self, name: str | None = None) -> np.random.Generator:
        """A NumPy generator with new numbers. With a name, they follow from that, the seed and the tick alone."""
        return np.random.default_rng(self._key(f"#{self._core.count_generator()}" if name is None else name))

    def run(
        self,
        systems: object,
        /,
        ticks: int | None = None,
        *,
        until: Callable[[Self], object] | None = None,
        progress: bool | None = None,
    ) -> None:
        """Runs a system, or a list of them in order, in each of some ticks, or until `until(world)` before one.

        `ticks` is 1 by default, and with `until` has no limit. A progress bar appears after two seconds on a terminal
        or in a notebook, unless `progress` decides.
        """
        done = (lambda: False) if until is None else lambda: until(self)
        limit = whole("ticks", ticks, 0, 2**63 - 1) if ticks is not None else 1 if until is None else None
        outer, self._is_running = self._is_running, True
        try:
            _running.run(self, systems, limit, done, progress)
        finally:
            self._is_running = outer

    def snapshot(self) -> _native.Snapshot:
        """Copies the state, to `restore` any number of times."""
        return self._core.snapshot()

    def restore(self, snapshot: _native.Snapshot, /) -> None:
        """Puts the state back, ids and random numbers included."""
        self._core.restore(snapshot)
        for recorder in self._recorders:
            recorder._rewind(self)

    def branch(self, *, seed: int) -> Self:
        """A copy that goes on with another seed: a replicate that shares all that has happened so far."""
        copy: Self = pickle.loads(pickle.dumps(self))
        copy.seed = seed
        return copy

    def hash(self) -> int:
        """A hash of the state. It is the same for any number of threads."""
        return self._core.hash()

    def save(self, path: str | os.PathLike[str], /) -> None:
        """Writes the state to a file, which is replaced only once the new one is whole."""
        self._core.save_file(path)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        /,
        *,
        components: Iterable[type[Component]] = (),
        renamed: Mapping[str, str | None] | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Self:
        """Reads a save. Name in `components` the classes that have changed since; a new field takes its default.

        `renamed` has old and new names, or None for what is to be dropped: `{"Person": "Citizen", "Person.hp":
        "health", "Person.state.SICK": "ILL"}`. With a `seed`, the world goes on as another replicate.
        """
        world, layouts = cls(threads=threads), [layout_of(component) for component in components]
        try:
            _loading.load(world, lambda: World(threads=threads), Path(path).read_bytes(), layouts, renamed or {})
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        if seed is not None:
            world.seed = seed
        return world

    def __getstate__(self) -> dict[str, Any]:
        added = {name: value for name, value in vars(self).items() if name not in _OWN}
        return {"save": self._core.save(), "threads": self._core.threads, "attributes": added}

    def __setstate__(self, state: dict[str, Any]) -> None:
        World.__init__(self, threads=state["threads"])
        self._core.load(state["save"], [])
        vars(self).update(state["attributes"])


def _beside(ids: object, chosen: Array, field: Field, values: object) -> object:
    """The values in the order of the ids. Two columns of one frame are in one order."""
    first, second = index_of(ids), index_of(values)
    return values if first is not None and first.equals(second) else in_order(values, field, chosen)


@contextmanager
def _naming(subjects: list[str]) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise KeyError(f"{', '.join(subjects)}: {error.args[0]}") from None
