"""The world."""

import operator
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from . import _keys, _native, _resources, _running
from ._arrays import Array, from_bytes, ids_of
from ._components import Component, Layout, Relationship, Resource, described, field_of, layout_of, sort_terms
from ._query import Query

MOST = 1 << 28
"""The most entities in one spawn. Running out of memory would end the process, so a slip must not get that far."""


class _Holder(Component, name="swathe::Resource"):
    """Marks the entity that holds a resource."""


def _whole(name: str, value: Any, low: int, high: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} has to be an integer, and is {value!r}")
    if not low <= value <= high:
        raise ValueError(f"{name} has to be from {low} to {high:,}, and is {value}")
    return operator.index(value)


class World:
    """Entities, their components, and resources.

    `seed` decides all random numbers. No result depends on `threads`, which is every core by default. `rate` is the
    number of ticks in a second, for `Time.dt` and the ready systems.
    """

    # Pickles record it, so it has to be a name that stays.
    __module__ = "swathe"

    def __init__(self, *, seed: int = 0, threads: int | None = None, rate: int = 60) -> None:
        threads = None if threads is None else _whole("threads", threads, 1, 1024)
        self._core = _native.World(_whole("seed", seed, 0, 2**64 - 1), _whole("rate", rate, 1, 10**9), threads)
        self._known: set[Layout] = set()
        self._lent: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()

    @property
    def seed(self) -> int:
        """The seed of its random numbers."""
        return self._core.clock()[0]

    @property
    def tick(self) -> int:
        """The number of ticks that have ended."""
        return self._core.clock()[1]

    def __len__(self) -> int:
        return len(self._core) - len(self.query(_Holder))

    def __contains__(self, entity: int) -> bool:
        return bool(self.has(entity).all())

    def __repr__(self) -> str:
        lines, resources = [f"World of {len(self):,} entities at tick {self.tick:,}, seed {self.seed}"], []
        for count, names in self._core.tables():
            labels = ", ".join(name.rpartition("::")[2] for name in names if name != _Holder._layout.name)
            if _Holder._layout.name in names:
                resources.append(f"{'resource':>12}  {labels}")
            else:
                lines.append(f"{count:>12,}  {labels or '(no components)'}")
        lines += resources
        return "\n".join(lines if len(lines) <= 21 else [*lines[:20], f"and {len(lines) - 20:,} more"])

    def _know(self, layouts: Sequence[Layout]) -> list[str]:
        """Defines components or checks them against the world's, before anything relies on their layouts."""
        for layout in layouts:
            if layout not in self._known:
                if layout.is_declared:
                    try:
                        self._core.define(layout.name, layout.scalars(), layout.link)
                    except ValueError as error:
                        if layout.name not in self._core.components():
                            raise ValueError(f"{layout.label}: {error}") from None
                        raise ValueError(
                            f"this world has another component called {layout.name}; to change a class, make a new "
                            f"world, or load a save with `components=[{layout.label}]`"
                        ) from None
                elif described(self._core, layout.name)._layout.key() != layout.key():
                    raise ValueError(f"this world has another component called {layout.name}")
                self._known.add(layout)
        return [layout.name for layout in layouts]

    def _lend(self, view: Array) -> Array:
        self._lent[id(view)] = view
        return view

    @contextmanager
    def _moving(self) -> Iterator[_native.World]:
        epoch = self._core.epoch
        try:
            yield self._core
        finally:
            self._expire(epoch)

    def _expire(self, epoch: int) -> None:
        """The views from before a change keep the old memory, so a write to one would be lost."""
        if self._core.epoch != epoch and self._lent:
            for view in self._lent.values():
                view.flags.writeable = False
            self._lent.clear()

    def _check_epoch(self, epoch: int, what: str) -> None:
        if self._core.epoch != epoch:
            raise ValueError(f"{what} is from before entities came, went or changed components; ask the query again")

    def _key(self, name: str) -> int:
        seed, tick, _ = self._core.clock()
        return _keys.key(seed, tick, name)

    def _encode(self, components: Iterable[Any], count: int) -> list[tuple[str, list[tuple[str, bytes]]]]:
        encoded = []
        for component in components:
            layout = layout_of(type(component) if isinstance(component, Component) else component)
            given, arrays = vars(component) if isinstance(component, Component) else {}, []
            for name, field in layout.fields.items():
                if name in given or field.default is not None:
                    arrays += field.encode(given.get(name, field.default), count)
            encoded.append((self._know([layout])[0], arrays))
        return encoded

    def spawn(self, *components: Component | type[Component], count: int | None = None) -> Array:
        """Makes entities, and returns their ids. Their number is `count`, or else the length of the arrays, or 1."""
        if not components:
            raise TypeError("an entity needs at least one component")
        for each in components:
            if isinstance(each, int):
                raise TypeError(f"the number of entities goes by name, as count={each}")
            if _Holder not in components and issubclass(each if isinstance(each, type) else type(each), Resource):
                raise TypeError(f"{each._layout.label} is a resource; use `insert_resource`")
        if count is None:
            given = [(each._layout, vars(each)) for each in components if isinstance(each, Component)]
            fields = ((layout.fields[name], values[name]) for layout, values in given for name in values)
            arrays = ((field, field.convert(value, None)) for field, value in fields)
            count = next((len(array) for field, array in arrays if array.ndim > len(field.shape)), 1)
        count = _whole("count", count, 0, MOST)
        encoded = self._encode(components, count)
        with self._moving() as core:
            return from_bytes(core.spawn(count, encoded))

    def despawn(self, ids: object, /) -> None:
        """Ends entities. If one is dead already, none is ended."""
        with self._moving() as core:
            core.despawn(ids_of(ids))

    def insert(self, ids: object, /, *components: Component | type[Component]) -> None:
        """Gives entities components, or replaces theirs whole."""
        chosen = ids_of(ids)
        encoded = self._encode(components, len(chosen) // 8)
        with _naming([name for name, _ in encoded]), self._moving() as core:
            core.insert(chosen, encoded)

    def remove(self, ids: object, /, *components: type[Component]) -> None:
        """Takes components from those of the entities that have them."""
        names = self._know([layout_of(component) for component in components])
        with _naming(names), self._moving() as core:
            core.remove(ids_of(ids), names)

    def has(self, ids: object, /, *components: type[Component]) -> Array:
        """Whether each entity is alive and has all the components."""
        names = self._know([layout_of(component) for component in components])
        return from_bytes(self._core.has(ids_of(ids), names), bool).reshape(np.asarray(ids).shape)

    def read(self, ids: object, field: object, /) -> Any:
        """A copy of a field of some entities, as in `read(ids, Bird.position)`. One id gives one value."""
        found, chosen = field_of(field), ids_of(ids)
        (name,) = self._know([found.owner])
        with _naming([repr(found)]):
            parts = [from_bytes(self._core.read(chosen, name, path), found.dtype) for path in found.paths]
        array = np.stack(parts, axis=1) if found.shape else parts[0]
        return array if np.asarray(ids).ndim else array[0]

    def write(self, ids: object, field: object, values: object, /) -> None:
        """Writes what `read` gives, from an array or from one value for all."""
        found, chosen = field_of(field), ids_of(ids)
        layout, arrays = found.owner, found.encode(values, len(chosen) // 8)
        (name,) = self._know([layout])
        with _naming([repr(found)]), self._moving() as core:
            if layout.is_link:
                paths = [path for path, _ in layout.scalars()]
                whole = {path: core.read(chosen, name, path) for path in paths} | dict(arrays)
                core.insert(chosen, [(name, list(whole.items()))])
            else:
                for path, array in arrays:
                    core.write(chosen, name, path, array)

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
            return from_bytes(self._core.sources(name, ids_of(target)))

    def component(self, name: str, /) -> Any:
        """A class for a component that the world already has, from a save, say."""
        return described(self._core, name)

    def insert_resource(self, resource: Resource | type[Resource], /) -> None:
        """Adds a resource, or replaces the one of its class."""
        holder = self.query(type(resource) if isinstance(resource, Resource) else resource, _Holder).id
        if len(holder):
            self.insert(holder, resource)
        else:
            self.spawn(resource, _Holder, count=1)

    def _holder(self, resource: type[Resource]) -> Query:
        query = self.query(resource, _Holder)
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
        with self._moving() as core:
            core.spawn_scene(toml)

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
        limit = _whole("ticks", ticks, 0, 2**63 - 1) if ticks is not None else 1 if until is None else None
        _running.run(self, systems, limit, done, progress)

    def snapshot(self) -> _native.Snapshot:
        """Copies the state, to `restore` any number of times."""
        return self._core.snapshot()

    def restore(self, snapshot: _native.Snapshot, /) -> None:
        """Puts the state back, ids and random numbers included."""
        with self._moving() as core:
            core.restore(snapshot)

    def hash(self) -> int:
        """A hash of the state. It is the same for any number of threads."""
        return self._core.hash()

    def save(self, path: str | os.PathLike[str], /) -> None:
        """Writes the state to a file, which is replaced only once the new one is whole."""
        self._core.save_file(path)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], /, *, components: Iterable[type[Component]] = (), threads: int | None = None
    ) -> Self:
        """Reads a save. Name in `components` the classes that have gained or lost fields since."""
        world = cls(threads=threads)
        world._know([layout_of(component) for component in components])
        try:
            world._core.load(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        return world

    def __getstate__(self) -> dict[str, Any]:
        added = {name: value for name, value in vars(self).items() if name not in ("_core", "_known", "_lent")}
        return {"save": self._core.save(), "threads": self._core.threads, "attributes": added}

    def __setstate__(self, state: dict[str, Any]) -> None:
        World.__init__(self, threads=state["threads"])
        self._core.load(state["save"])
        vars(self).update(state["attributes"])


@contextmanager
def _naming(subjects: list[str]) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise KeyError(f"{', '.join(subjects)}: {error.args[0]}") from None
