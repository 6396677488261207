"""A system that collects values of the model and of its agents."""

import copy
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._checks import Array, whole
from ._components import sort_terms
from ._layouts import Field
from ._query import Query
from ._tables import Table, labels

if TYPE_CHECKING:
    from ._world import World


class _Rows(NamedTuple):
    tick: int
    alive: bool
    ids: Array
    arrays: list[Array]

    def chosen(self, mask: Array) -> "_Rows":
        return self._replace(ids=self.ids[mask], arrays=[array[mask] for array in self.arrays])


def _column(values: list[Any]) -> Array:
    if all(np.ndim(value) == 0 for value in values):
        return np.array(values)
    return np.fromiter(values, object, len(values))


class Recorder:
    """Put it among the systems, and in `every` tick it notes some values and the fields of some agents.

    `values` has a function of the world for each name. `agents` is a component or a list of components, single fields
    and filters. An agent that dies gets a last row in which `alive` is false. A restore takes back the rows since.
    """

    def __init__(
        self, values: Mapping[str, Callable[[Any], object]] | None = None, /, *, agents: Any = (), every: int = 1
    ) -> None:
        self._values, self._every = dict(values or {}), whole("every", every, 1, 2**63 - 1)
        for name, function in self._values.items():
            if name == "tick":
                raise ValueError("the table has a column 'tick' already; give the value another name")
            if not callable(function):
                raise TypeError(f"the value {name!r} takes a function of the world, as in `lambda world: ...`")
        terms = list(agents) if isinstance(agents, list | tuple) else [agents]
        single = [term for term in terms if isinstance(term, Field)]
        whole_ones, self._unwanted = sort_terms(term for term in terms if term not in single)
        self._wanted = list(dict.fromkeys(whole_ones + [field.owner for field in single]))
        columns = labels(self._wanted).items()
        self._fields = {field: names for field, names in columns if field in single or field.owner in whole_ones}
        self._model: list[tuple[int, list[Any]]] = []
        self._agents: list[_Rows] = []
        self._between: dict[int, int] = {}
        """The world's hash at each tick that was noted outside a run."""
        self._world: Callable[[], object] | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_world": None}

    def _bind(self, world: "World", name: str = "") -> Callable[[], object]:
        if self._world is None or self._world() is not world:
            if self._model and self._model[-1][0] >= world.tick:
                raise ValueError("this Recorder has these ticks of another world; give each run its own")
            self._world = weakref.ref(world)
        world._recorders.add(self)
        return lambda: self(world) if world.tick % self._every == 0 else None

    def __call__(self, world: "World", /) -> None:
        """Notes the present state, also outside a run."""
        self._bind(world)
        if self._model and self._model[-1][0] == world.tick:
            if self._between.get(world.tick) == world.hash():
                return
            raise ValueError(
                f"tick {world.tick} has been noted already; to have the first state and the last, put the recorder "
                "first among the systems, and call it once after the run"
            )
        if not world._is_running:
            self._between[world.tick] = world.hash()
        values = [copy.deepcopy(function(world)) for function in self._values.values()]
        self._model.append((world.tick, [np.array(each) if isinstance(each, np.ndarray) else each for each in values]))
        if self._wanted:
            self._note_unseen_deaths(world)
            query = Query._of(world, self._wanted, self._unwanted)
            self._agents.append(_Rows(world.tick, True, query.id, [query._stored(field) for field in self._fields]))

    def _note_unseen_deaths(self, world: "World") -> None:
        """Those that a relationship or a ready system ended keep the values that they were last seen with."""
        mourned = [np.empty(0, np.int64)]
        for rows in reversed(self._agents):
            if rows.alive:
                gone = rows.chosen(~world.has(rows.ids))
                gone = gone.chosen(~np.isin(gone.ids, np.concatenate(mourned)))
                self._agents.append(gone._replace(tick=world.tick, alive=False))
                return
            mourned.append(rows.ids)

    def _mourn(self, world: "World", ids: Array) -> None:
        if self._wanted and self._world is not None and self._world() is world:
            ids = np.unique(ids)
            ids = ids[world.has(ids, *(layout.component for layout in self._wanted))]
            for layout in self._unwanted:
                ids = ids[~world.has(ids, layout.component)]
            self._agents.append(_Rows(world.tick, False, ids, [world._stored(ids, field) for field in self._fields]))

    def _rewind(self, world: "World") -> None:
        tick = world.tick + (world.tick in self._between and self._between[world.tick] == world.hash())
        self._between = {noted: state for noted, state in self._between.items() if noted < tick}
        self._model = [row for row in self._model if row[0] < tick]
        self._agents = [rows for rows in self._agents if rows.tick < (tick if rows.alive else world.tick)]

    @property
    def model(self) -> Table:
        """A row for each tick. It has `to_pandas()`, `to_polars()`, `to_dict()` and `to_parquet(path)`."""
        columns = {name: _column([row[1][at] for row in self._model]) for at, name in enumerate(self._values)}
        return Table({"tick": np.array([row[0] for row in self._model], int)} | columns, {})

    @property
    def agents(self) -> Table:
        """A row for each tick and agent, with the same methods."""
        none = _Rows(
            0, True, np.empty(0, np.int64), [np.empty((0, *field.shape), field.dtype) for field in self._fields]
        )
        ticks, alive, ids, arrays = zip(none, *self._agents, strict=True)
        counts = list(map(len, ids))
        first = {"tick": np.repeat(ticks, counts), "id": np.concatenate(ids), "alive": np.repeat(alive, counts)}
        return Table._of(first, self._fields, [np.concatenate(parts) for parts in zip(*arrays, strict=True)])
