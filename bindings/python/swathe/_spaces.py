"""Ways to find other entities: at all, by cell, or by distance."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._checks import Array, as_array, whole
from ._components import field_of, sort_terms
from ._layouts import Field, Layout
from ._query import Query

if TYPE_CHECKING:
    from ._world import World

MOST_CELLS = 1 << 28


@dataclass(frozen=True)
class Shape:
    size: tuple[float, ...] = ()
    wrap: bool = False
    radius: float | None = None
    sides: int = 8
    capacity: int | None = None
    single: bool = False


class Group:
    """For a rule: one component of every entity that has it and that passes the filters.

    In the rule, `group[id]` is that of an entity, and `id in group`, `len(group)`, `for other in group` and
    `rng.choice(group)` work. The last two leave out the entity whose turn it is. The other spaces are groups too.
    """

    _edges: Layout | None = None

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
    """Who is in each cell of a lattice, by a field that is a `Cell`. A cell holds any number, or up to `capacity`.

    A step goes to one of eight cells, or without `diagonal` to one of four. With `hexagonal` it goes to one of six, and
    the cells with an odd Y lie half a cell further along X. In a rule it has `at(cell)`, `count(cell)`,
    `has_room(cell)`, `around(cell, steps=1)`, `neighbours(cell, steps=1)`, `random_empty_cell(rng)` and `wrap(cell)`.
    """

    def __init__(
        self,
        field: Any,
        /,
        *filters: object,
        shape: Sequence[int],
        wrap: bool = False,
        diagonal: bool = True,
        hexagonal: bool = False,
        capacity: int | None = None,
    ) -> None:
        found, sides = field_of(field), tuple(map(operator.index, shape))
        if (found.kind, found.shape) != ("int32", (2,)):
            raise TypeError(f"{found} has to be a swathe.Cell")
        if len(sides) != 2 or min(sides) < 1 or math.prod(sides) > MOST_CELLS:
            raise ValueError(f"a shape has two sides of at least 1, and up to {MOST_CELLS:,} cells; this is {sides}")
        if hexagonal and wrap and sides[1] % 2:
            raise ValueError(f"hexagons join up only if the second side is even, and the shape is {sides}")
        most = None if capacity is None else whole("capacity", capacity, 1, 2**32)
        self._place(found, filters, Shape(sides, bool(wrap), None, 6 if hexagonal else 8 if diagonal else 4, most))

    def _sum_around(self, values: Array) -> Array:
        padded = np.pad(values, 1, "wrap" if self._shape.wrap else "constant")
        (width, height), is_odd = values.shape, np.arange(values.shape[1]) % 2 == 1

        def moved(x: int, y: int) -> Array:
            return padded[1 + x : 1 + x + width, 1 + y : 1 + y + height]

        total: Array = moved(-1, 0) + moved(1, 0) + moved(0, -1) + moved(0, 1)
        if self._shape.sides > 4:
            left, right = (moved(x, -1) + moved(x, 1) for x in (-1, 1))
            total += np.where(is_odd, right, left) if self._shape.sides == 6 else left + right
        return total

    def diffused(self, values: object, share: float, /) -> Array:
        """The values once each cell has given a share of its own to its neighbours, in equal parts.

        A cell at an edge keeps the parts of the neighbours that it lacks, so the sum stays the same.
        """
        given = as_array(values, "diffused")
        if given.shape != self._shape.size or given.dtype.kind != "f":
            raise ValueError(
                f"{self!r} diffuses floats of the shape {self._shape.size}, not {given.dtype} {given.shape}"
            )
        if not 0 <= share <= 1:
            raise ValueError(f"the share has to be from 0 to 1, and is {share}")
        neighbours = self._shape.sides if self._shape.wrap else self._sum_around(np.ones_like(given))
        return np.asarray(given + (self._sum_around(given) - given * neighbours) * (float(share) / self._shape.sides))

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
        self._place(found, filters, Shape(sides, bool(wrap), float(radius), single=found.kind == "float32"))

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
