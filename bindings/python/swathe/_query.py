"""The entities that have some components, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _keys
from ._arrays import Gathered, Source, view
from ._checks import Array, as_array, in_order, index_of
from ._components import Component, field_of
from ._layouts import Field, Layout
from ._tables import Table, labels

if TYPE_CHECKING:
    from ._world import World


@dataclass(frozen=True)
class QueryOf:
    """What `Query[...]` gives, as the annotation of a system's parameter."""

    terms: tuple[object, ...]


class Query:
    """A population, from `World.query`. Each field is an attribute, or `query[Bird.position]` if names clash.

    It always means the entities that match now, in one order for all its arrays. Each is a copy, and assigning to
    one also writes to the world.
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

    def _rows(self) -> tuple[tuple[list[str], list[str], list[str]], int | None]:
        if self._chunk is None:
            return self._terms, None
        self._world._check_epoch(self._chunk[1], "this chunk")
        return self._terms, self._chunk[0]

    def _stored(self, field: Field) -> Array:
        data = self._world._core.gather(self._rows(), field.owner.name, field.paths)
        return np.frombuffer(data, field.dtype).reshape(-1, *field.shape)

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
        return sum(self._world._core.lengths(self._rows()))

    @property
    def id(self) -> Array:
        """A copy of the ids."""
        return np.frombuffer(self._world._core.gather(self._rows(), None, ()), np.int64)

    def __getitem__(self, name: object) -> Array:
        field, world = self._find(name), self._world
        epoch = world._core.epoch

        def load() -> Array:
            world._check_epoch(epoch, f"this array of {field}")
            return field.decode(self._stored(field))

        def store(values: Array) -> None:
            nonlocal epoch
            self[field] = values
            epoch = world._core.epoch

        return Gathered.of(Source(field, load, store))

    def __setitem__(self, name: object, values: object) -> None:
        field = self._find(name)
        if field.is_fixed or field.owner.is_link or index_of(values) is not None:
            self._world.write(self.id, field, values)
        else:
            data = field.spread(values, len(self)).tobytes()
            self._world._core.scatter(self._rows(), field.owner.name, field.paths, data)

    def as_view(self, name: object, /) -> Array:
        """A field in the world's own memory, if the entities lie together, as those of one of `chunks()` do.

        It follows all writes. While it or a slice of it is kept, a spawn, despawn, insert, remove or restore raises
        BufferError.
        """
        field = self._find(name)
        if field.kind == "entity" or field.members or field.is_fixed or field.owner.is_link:
            raise TypeError(f"{field} has no view, since each value that it is given has to be checked")
        if len(self._world._core.lengths(self._rows())) > 1:
            raise ValueError(f"the entities of {self!r} do not lie together; take a view of each of `chunks()`")
        lease, chunks = self._world._core.lend(self._rows(), field.owner.name)
        return view(lease, field, chunks[0][1], chunks[0][0]) if chunks else self._stored(field)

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
        """A query for each run of entities that lie together, for `as_view`."""
        parts = [object.__new__(Query) for _ in self._world._core.lengths(self._rows())]
        for number, part in enumerate(parts):
            part._world, part._layouts, part._terms = self._world, self._layouts, self._terms
            part._chunk = self._chunk or (number, self._world._core.epoch)
        return parts

    def _choose(self, mask: object) -> Array:
        ids = self.id
        chosen = as_array(in_order(mask, "the mask", ids), "the mask")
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

    def _table(self) -> Table:
        fields = labels(self._layouts)
        return Table._of({"id": self.id}, fields, [self._stored(field) for field in fields])

    def to_dict(self) -> dict[str, Array]:
        """Copies of the ids and of each scalar. A vector gives `position_x` and so on; a shared name, `Bird.age`."""
        return self._table().to_dict()

    def to_pandas(self) -> Any:
        """`to_dict` as a pandas DataFrame, in which an enum is a category. `World.spawn` takes it back."""
        return self._table().to_pandas()

    def to_polars(self) -> Any:
        """`to_dict` as a Polars DataFrame. `World.spawn` takes it back."""
        return self._table().to_polars()
