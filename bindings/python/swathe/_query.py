"""The entities that have some components, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _keys, _native
from ._arrays import Array, Gathered, Source, view
from ._components import Component, Field, Layout, field_of

if TYPE_CHECKING:
    from ._world import World

_IDS = Field(Layout("Entity"), "id", "entity", ("id",), 0)
_IDS.owner.size = 8


@dataclass(frozen=True)
class QueryOf:
    """What `Query[...]` gives, as the annotation of a system's parameter."""

    terms: tuple[object, ...]


class Query:
    """A population, from `World.query`. Each field is an attribute, or `query[Bird.position]` if names clash.

    It always means the entities that match now, in one order for all its arrays.
    """

    __slots__ = ("_chunk", "_layouts", "_terms", "_world")
    _world: "World"
    _layouts: list[Layout]
    _terms: tuple[list[str], list[str], list[str]]
    _chunk: tuple[int, int] | None

    def __init__(self, *_: object) -> None:
        raise TypeError("a query comes from `world.query(...)`; as a system's annotation, write `Query[...]`")

    @classmethod
    def _of(cls, world: "World", wanted: list[Layout], unwanted: list[Layout]) -> "Query":
        query = object.__new__(cls)
        query._world, query._layouts, query._chunk = world, wanted, None
        query._terms = (world._know(wanted), [], world._know(unwanted))
        return query

    def __class_getitem__(cls, terms: object) -> QueryOf:
        return QueryOf(terms if isinstance(terms, tuple) else (terms,))

    def _chunks(self) -> tuple[_native.Lease, list[list[int]]]:
        lease, chunks = self._world._core.chunks(self._terms)
        if self._chunk is None:
            return lease, chunks
        number, epoch = self._chunk
        self._world._check_epoch(epoch, "this chunk")
        return lease, [chunks[number]]

    def _views(self, field: Field) -> list[Array]:
        word = 1 if field is _IDS else 2 + self._terms[0].index(field.owner.name)
        lease, chunks = self._chunks()
        return [view(lease, field, chunk[word], chunk[0]) for chunk in chunks]

    def _gather(self, field: Field) -> Array:
        return np.concatenate(self._views(field) or [np.empty((0, *field.shape), field.dtype)])

    def _find(self, field: object) -> Field:
        if not isinstance(field, str):
            found = field_of(field)
            if found.owner.name not in self._terms[0]:
                raise KeyError(f"{found} is not in {self!r}")
            self._world._know([found.owner])
            return found
        matches = [layout.fields[field] for layout in self._layouts if field in layout.fields]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise AttributeError(f"{field!r} could be any of {matches}; write query[{matches[0]}]")
        fields = [each for layout in self._layouts for each in layout.fields.values()]
        raise AttributeError(f"the query has no field {field!r}; it has {fields}")

    def __len__(self) -> int:
        return sum(chunk[0] for chunk in self._chunks()[1])

    @property
    def id(self) -> Array:
        """A copy of the ids."""
        return self._gather(_IDS)

    def __getitem__(self, name: object) -> Array:
        field, world = self._find(name), self._world
        views = self._views(field)
        if len(views) == 1 and views[0].flags.writeable:
            return world._lend(views[0])
        epoch = world._core.epoch

        def load() -> Array:
            world._check_epoch(epoch, f"this array of {field}")
            return self._gather(field)

        def store(values: Array) -> None:
            nonlocal epoch
            self[field] = values
            epoch = world._core.epoch

        return Gathered.of(Source(load, store))

    def __setitem__(self, name: object, values: object) -> None:
        field, count = self._find(name), len(self)
        if field.kind == "entity" or field.owner.is_link:
            self._world.write(self.id, field, values)
            return
        views, first = self._views(field), 0
        array = np.broadcast_to(field.convert(values, count), (count, *field.shape))
        for target in views:
            target[...] = array[first : first + len(target)]
            first += len(target)

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, values: object) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, values)
        else:
            self[name] = values

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for layout in self._layouts for name in layout.fields)]

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("a query is not a list of agents; use its arrays, or write a rule")

    def __repr__(self) -> str:
        names = [layout.label for layout in self._layouts] + [f"Without[{name}]" for name in self._terms[2]]
        return f"<Query[{', '.join(names)}] of {len(self):,} entities>"

    def chunks(self) -> list["Query"]:
        """A query for each run of entities that lie together, whose arrays are never copies."""
        parts = [object.__new__(Query) for _ in self._chunks()[1]]
        for number, part in enumerate(parts):
            part._world, part._layouts, part._terms = self._world, self._layouts, self._terms
            part._chunk = self._chunk or (number, self._world._core.epoch)
        return parts

    def _choose(self, mask: object) -> Array:
        chosen, ids = np.asarray(mask), self.id
        if chosen.dtype != bool:
            raise TypeError(f"a mask holds bools, and this one {chosen.dtype}; ids go to the same method of the world")
        if chosen.shape not in ((), ids.shape):
            raise ValueError(f"the mask has the shape {chosen.shape}, for {self!r}")
        return np.compress(np.broadcast_to(chosen, ids.shape), ids)

    def despawn(self, mask: object, /) -> None:
        """Ends the entities for which the mask is true."""
        self._world.despawn(self._choose(mask))

    def insert(self, mask: object, /, *components: Component | type[Component]) -> None:
        """Like `World.insert`. Arrays have a value for each entity that is chosen."""
        self._world.insert(self._choose(mask), *components)

    def remove(self, mask: object, /, *components: type[Component]) -> None:
        """Like `World.remove`."""
        self._world.remove(self._choose(mask), *components)

    def random(self, name: str) -> Array:
        """For each entity, a number from 0 up to 1 that follows from the seed, the tick, the name and its id."""
        states = _keys.mix(np.uint64(self._world._key(name)) + self.id.view(np.uint64) * _keys.STEP)
        return np.asarray(_keys.unit(_keys.mix(states + _keys.STEP)))

    def to_dict(self) -> dict[str, Array]:
        """Copies of the ids and of each scalar. A vector gives `position_x` and so on; a shared name, `Bird.age`."""
        fields = [field for layout in self._layouts for field in layout.fields.values()]
        names, columns = [field.name for field in fields], {"id": self.id}
        for field in fields:
            name, array = field.name if names.count(field.name) == 1 else repr(field), self._gather(field)
            for axis in range(len(field.paths)):
                label = f"{name}_{'xyz'[axis]}" if field.shape else name
                label = f"{field}.{'xyz'[axis]}" if field.shape and label in names else label
                columns[label] = array[:, axis].copy() if field.shape else array
        return columns

    def to_pandas(self) -> Any:
        """`to_dict` as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.to_dict(), copy=False)

    def to_polars(self) -> Any:
        """`to_dict` as a Polars DataFrame."""
        import polars

        return polars.DataFrame(self.to_dict())
