"""The searches of a Group, Cells and a Grid."""

import operator
from typing import Any

from numba import types
from numba.core.imputils import lower_builtin

from . import machine as m
from .found import FoundType, gather, item, walk
from .machine import overload, overload_method
from .rows import RowType
from .vectors import CELL, VectorType, kind_of, lanes

CELLS = FoundType(None)


@m.packed
class GroupType(m.Packed, types.IterableType):
    """Its words are the sink and the bits of its radius or capacity. `point` is the type of any places in it."""

    sink = 0

    def __init__(self, number: int, row: RowType, point: VectorType | None, edge: RowType | None = None) -> None:
        self.number, self.point, self.row, self.edge, self.rows = number, point, row, edge, FoundType(row)
        name = "Network" if edge else "Group" if point is None else "Cells" if point == CELL else "Grid"
        super().__init__(f"{name} of {row.layout.label}", types.int64, 2, number, row, point, edge)

    @property
    def iterator_type(self) -> Any:
        return self.rows.iterator_type


def _check(group: GroupType, method: str, point: Any, *, lattice: bool) -> int:
    """Refuses a method that this kind of group lacks, or the wrong kind of place."""
    if group.point is None or (group.point == CELL) != lattice:
        raise m.refusal(f"a {group} has no method {method}")
    kind = kind_of(point)
    if kind is None or kind.width != group.point.width or (lattice and kind != CELL):
        raise m.refusal(f"{method} takes a {group.point}, and was given a {point}")
    return group.number


@overload_method(GroupType, "at")
def _at(group: Any, cell: Any) -> Any:
    number, kind = _check(group, "at", cell, lattice=True), group.rows

    def at(group: Any, cell: Any) -> Any:
        sink, (x, y, _) = group._data[0], lanes(cell)
        first = m.ask(sink, m.AT, number, 0, x, y, 0, 0)
        if first < 0:
            raise IndexError("at: the cell is outside the lattice")
        return gather(kind, sink, first)

    return at


@overload_method(GroupType, "count")
def _count(group: Any, cell: Any) -> Any:
    number = _check(group, "count", cell, lattice=True)

    def count(group: Any, cell: Any) -> Any:
        x, y, _ = lanes(cell)
        count = m.ask(group._data[0], m.COUNT, number, 0, x, y, 0, 0)
        if count < 0:
            raise IndexError("count: the cell is outside the lattice")
        return count

    return count


@overload_method(GroupType, "has_room")
def _has_room(group: Any, cell: Any) -> Any:
    _check(group, "has_room", cell, lattice=True)
    return lambda group, cell: group.count(cell) < m.as_float(group._data[1])


def _vicinity(method: str, what: int) -> None:
    message = f"{method}: the cell is outside the lattice, or the steps are negative"

    @overload_method(GroupType, method)
    def _(group: Any, cell: Any, steps: Any = 1) -> Any:
        number, kind = _check(group, method, cell, lattice=True), group.rows if what == m.AROUND else CELLS

        def search(group: Any, cell: Any, steps: Any = 1) -> Any:
            sink, (x, y, _) = group._data[0], lanes(cell)
            first = m.ask(sink, what, number, 0, x, y, 0, steps)
            if first < 0:
                raise IndexError(message)
            return gather(kind, sink, first)

        return search


_vicinity("around", m.AROUND)
_vicinity("neighbours", m.NEIGHBOURS)


@overload_method(GroupType, "random_empty_cell")
def _random_empty_cell(group: Any, rng: Any) -> Any:
    number = _check(group, "random_empty_cell", CELL, lattice=True)
    if not group.row.is_shuffled:
        raise m.refusal("all act at once here, so several would take one empty cell; use @swathe.rule(shuffled=True)")

    def random_empty_cell(group: Any, rng: Any) -> Any:
        sink = group._data[0]
        first = m.ask(sink, m.EMPTY_CELL, number, rng._word(), 0, 0, 0, 0)
        if first < 0:
            raise ValueError("random_empty_cell: no cell is empty")
        return item(gather(CELLS, sink, first), 0)

    return random_empty_cell


@overload_method(GroupType, "near")
def _near(group: Any, point: Any, radius: Any = None) -> Any:
    number, kind = _check(group, "near", point, lattice=False), FoundType(group.row, group.point)

    def near(group: Any, point: Any, radius: Any = None) -> Any:
        (sink, own), (x, y, z) = group._data, lanes(point)
        first = m.ask(sink, m.NEAR, number, 0, x, y, z, m.as_float(own) if radius is None else radius)
        if first < 0:
            raise ValueError("near: the point has to be finite, and the radius at least 0")
        return gather(kind, sink, first)

    return near


@overload_method(GroupType, "wrap")
def _wrap(group: Any, point: Any) -> Any:
    number, kind = _check(group, "wrap", point, lattice=group.point == CELL), group.point

    def wrap(group: Any, point: Any) -> Any:
        sink, (x, y, z) = group._data[0], lanes(point)
        m.ask(sink, m.WRAP, number, 0, x, y, z, 0)
        at = sink + 8 * m.POINT
        return m.pack(kind, (m.as_float(m.word(at, 0)), m.as_float(m.word(at, 1)), m.as_float(m.word(at, 2))))

    return wrap


@overload(len)
def _len(group: Any) -> Any:
    if not isinstance(group, GroupType):
        return None
    number = group.number
    return lambda group: m.ask(group._data[0], m.LEN, number, 0, 0, 0, 0, 0)


@overload(operator.contains)
def _contains(group: Any, entity: Any) -> Any:
    if not (isinstance(group, GroupType) and isinstance(entity, types.Integer)):
        return None
    number = group.number
    return lambda group, entity: m.ask(group._data[0], m.GET, number, entity, 0, 0, 0, 0) >= 0


@overload(operator.getitem)
def _get(group: Any, entity: Any) -> Any:
    if not (isinstance(group, GroupType) and isinstance(entity, types.Integer)):
        return None
    number, kind = group.number, group.rows
    message = f"that id is not of a living entity with a {group.row.layout.label}; test it with `in` first"

    def get(group: Any, entity: Any) -> Any:
        first = m.ask(group._data[0], m.GET, number, entity, 0, 0, 0, 0)
        if first < 0:
            raise KeyError(message)
        return item(gather(kind, group._data[0], first), 0)

    return get


@lower_builtin("getiter", GroupType)
def _begin(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (group,) = signature.args
    number, kind = group.number, group.rows

    def everyone(group: Any) -> Any:
        return gather(kind, group._data[0], m.ask(group._data[0], m.ALL, number, 0, 0, 0, 0, 0))

    return walk(context, builder, kind, context.compile_internal(builder, everyone, kind(group), values))
