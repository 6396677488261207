"""Ways to find other entities: at all, by cell, or by distance."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import Array
from ._components import Field, field_of, sort_terms
from ._query import Query

if TYPE_CHECKING:
    from ._world import World

MOST_CELLS = 1 << 28


@dataclass(frozen=True)
class Shape:
    size: tuple[float, ...] = ()
    wrap: bool = False
    radius: float | None = None
    diagonal: bool = True


class Group:
    """For a rule: one component of every entity that has it and that passes the filters.

    In the rule, `group[id]` is that of an entity, and `id in group`, `len(group)`, `for other in group` and
    `rng.choice(group)` work. The last two leave out the entity whose turn it is. `Cells` and `Grid` are groups too.
    """

    def __init__(self, component: Any, /, *filters: object) -> None:
        self._wanted, self._unwanted = sort_terms((component, *filters))
        self._field: Field | None = None
        self._shape = Shape()

    def _place(self, field: Field, filters: tuple[object, ...], shape: Shape) -> None:
        wanted, self._unwanted = sort_terms(filters)
        self._wanted = [field.owner, *(layout for layout in wanted if layout is not field.owner)]
        self._field, self._shape = field, shape

    def _points(self, world: "World") -> tuple[Array, Array]:
        assert self._field is not None
        query = Query._of(world, self._wanted, self._unwanted)
        return query.id, np.array(query[self._field])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._field or self._wanted[0].label}>"


class Cells(Group):
    """Who is in each cell of a lattice, by a field that is a `Cell`. A cell holds any number.

    Without `diagonal`, a step goes to one of four cells and not eight. In a rule it has `at(cell)`, `count(cell)`,
    `around(cell, steps=1)`, `neighbours(cell, steps=1)`, `random_empty_cell(rng)` and `wrap(cell)`.
    """

    def __init__(
        self, field: Any, /, *filters: object, shape: Sequence[int], wrap: bool = False, diagonal: bool = True
    ) -> None:
        found, sides = field_of(field), tuple(map(operator.index, shape))
        if (found.kind, found.shape) != ("int32", (2,)):
            raise TypeError(f"{found} has to be a swathe.Cell")
        if len(sides) != 2 or min(sides) < 1 or math.prod(sides) > MOST_CELLS:
            raise ValueError(f"a shape has two sides of at least 1, and up to {MOST_CELLS:,} cells; this is {sides}")
        self._place(found, filters, Shape(sides, bool(wrap), None, bool(diagonal)))

    def counts(self, world: "World", /) -> Array:
        """The number in each cell, as `counts[x, y]`."""
        (ids, cells), sides = self._points(world), tuple(map(int, self._shape.size))
        if not self._shape.wrap:
            for row in np.flatnonzero(((cells < 0) | (cells >= sides)).any(axis=1))[:1]:
                raise ValueError(f"{self._field} of the entity with the id {ids[row]} is {cells[row]}, outside {sides}")
        flat = np.ravel_multi_index(tuple(cells.T), sides, mode="wrap")
        return np.bincount(flat, minlength=math.prod(sides)).reshape(sides)


class Grid(Group):
    """Who is near a point, by a field that is a vector of floats. Distances are worked out in float64.

    The space goes from the origin to `size`. If it does not wrap, those outside are still found. In a rule it has
    `near(point, radius)`, where the radius is the grid's by default, and `wrap(point)`.
    """

    def __init__(
        self, field: Any, /, *filters: object, size: Sequence[float], radius: float, wrap: bool = False
    ) -> None:
        found, sides = field_of(field), tuple(map(float, size))
        if found.dtype.kind != "f" or not found.shape:
            raise TypeError(f"{found} has to be a vector of floats")
        if (len(sides),) != found.shape:
            raise ValueError(f"{found} has {found.shape[0]} axes, and the size has {len(sides)}")
        if not all(1e-100 <= length <= 1e100 for length in (*sides, radius)):
            raise ValueError(f"the size {sides} and the radius {radius} have to be from 1e-100 to 1e100")
        self._place(found, filters, Shape(sides, bool(wrap), float(radius)))

    def pairs(self, world: "World", /) -> tuple[Array, Array, Array]:
        """Each pair within the radius, both ways round: the two rows, and the offset from the first to the second.

        The rows are those of a query for the field's component and the filters.
        """
        (ids, points), axes = self._points(world), len(self._shape.size)
        for row in np.flatnonzero(~np.isfinite(points).all(axis=1))[:1]:
            raise ValueError(f"{self._field} of the entity with the id {ids[row]} is {points[row]}")
        padded = np.zeros((len(points), 3))
        padded[:, :axes] = points
        found = _native.pairs(self._shape, padded.tobytes(), self._shape.radius or 0.0)
        words = np.frombuffer(found, np.int64).reshape(-1, 5)
        return words[:, 0].copy(), words[:, 1].copy(), words[:, 2 : 2 + axes].copy().view(np.float64)
