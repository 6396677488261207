"""Vectors as values. Each has three lanes, and the third of a flat one is 0."""

import math
import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic, lower_cast, lower_setattr_generic

from .._values import Cell, Vec2, Vec2f, Vec3, Vec3f
from .machine import Packed, assemble, overload, overload_attribute, overload_method, pack, packed, refusal, scalars_of


@packed
class VectorType(Packed):
    def __init__(self, name: str, element: Any, width: int) -> None:
        self.width = width
        super().__init__(name, element, 3)


CELL = VectorType("Cell", types.int64, 2)
FLOATS = {2: VectorType("Vec2", types.float64, 2), 3: VectorType("Vec3", types.float64, 3)}


def kind_of(value: Any) -> VectorType | None:
    """The vector that a type is, or that a tuple of numbers stands for."""
    if isinstance(value, VectorType):
        return value
    if isinstance(value, types.BaseTuple) and len(value) in FLOATS:
        if len(value) == 2 and all(isinstance(part, types.Integer) for part in value):
            return CELL
        if all(isinstance(part, types.Integer | types.Float) for part in value):
            return FLOATS[len(value)]
    return None


def lanes(value: Any) -> Any:
    """In compiled code, the three lanes of a vector or a tuple, or a number three times."""


@overload(lanes)
def _lanes(value: Any) -> Any:
    if isinstance(value, VectorType):
        return lambda value: value._data
    if isinstance(value, types.BaseTuple):
        return (lambda value: value) if len(value) == 3 else lambda value: (value[0], value[1], 0)
    return lambda value: (value, value, value)


@lower_cast(VectorType, VectorType)
@lower_cast(types.BaseTuple, VectorType)
def _cast(context: Any, builder: Any, source: Any, target: VectorType, value: Any) -> Any:
    kind = kind_of(source)
    if kind is None or kind.width != target.width or (target == CELL and kind != CELL):
        raise refusal(f"expected a {target}, and was given a {source}")
    if isinstance(source, VectorType):
        parts = [(part, source.data.dtype) for part in scalars_of(context, builder, source, value)[: kind.width]]
    else:
        parts = [(builder.extract_value(value, at), source[at]) for at in range(kind.width)]
    element = target.data.dtype
    cast = [context.cast(builder, *part, element) for part in parts] + [context.get_constant(element, 0)]
    return assemble(context, builder, target, cast[:3])


@overload(Cell)
def _cell(x: Any, y: Any) -> Any:
    if kind_of(types.Tuple((x, y))) != CELL:
        raise refusal("a Cell takes two integers; round a float yourself, as with math.floor")
    return lambda x, y: pack(CELL, (x, y, 0))


@overload(Vec2)
@overload(Vec2f)
def _flat(x: Any, y: Any) -> Any:
    kind = FLOATS[2]
    return lambda x, y: pack(kind, (x, y, 0))


@overload(Vec3)
@overload(Vec3f)
def _solid(x: Any, y: Any, z: Any) -> Any:
    kind = FLOATS[3]
    return lambda x, y, z: pack(kind, (x, y, z))


def _axis(name: str, axis: int) -> None:
    @overload_attribute(VectorType, name)
    def _(vector: Any) -> Any:
        return (lambda vector: vector._data[axis]) if axis < vector.width else None


for _number, _name in enumerate("xyz"):
    _axis(_name, _number)


@lower_setattr_generic(VectorType)
def _set_axis(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    raise refusal(f"a vector's {name} cannot be set; assign the whole vector, as in me.at = (1, me.at.y)")


@intrinsic
def as_tuple(typing: Any, value: Any) -> Any:
    """A vector's parts, to unpack. Anything else stays as it is."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(value, VectorType):
            parts = scalars_of(context, builder, value, values[0])[: value.width]
            return context.make_tuple(builder, signature.return_type, parts)
        context.nrt.incref(builder, value, values[0])
        return values[0]

    return (types.UniTuple(value.data.dtype, value.width) if isinstance(value, VectorType) else value)(value), lower


@overload(operator.getitem, jit_options={"boundscheck": True})
def _part(vector: Any, axis: Any) -> Any:
    is_part = isinstance(vector, VectorType) and isinstance(axis, types.Integer)
    return (lambda vector, axis: as_tuple(vector)[axis]) if is_part else None


@overload(operator.getitem)
def _at_cell(array: Any, cell: Any) -> Any:
    def get(array: Any, cell: Any) -> Any:
        x, y, _ = cell._data
        if not (0 <= x < array.shape[0] and 0 <= y < array.shape[1]):
            raise IndexError("the cell is outside the array, whose axes are X and then Y")
        return array[x, y]

    return get if isinstance(array, types.Array) and cell == CELL else None


@overload(operator.setitem)
def _set_at_cell(array: Any, cell: Any, value: Any) -> Any:
    def store(array: Any, cell: Any, value: Any) -> None:
        x, y, _ = cell._data
        if not (0 <= x < array.shape[0] and 0 <= y < array.shape[1]):
            raise IndexError("the cell is outside the array, whose axes are X and then Y")
        array[x, y] = value

    return store if isinstance(array, types.Array) and cell == CELL else None


def _common(left: Any, right: Any) -> VectorType | None:
    """The type of a result from a vector and a vector, a tuple or a number."""
    if not (isinstance(left, VectorType) or isinstance(right, VectorType)):
        return None
    kinds = [kind_of(side) for side in (left, right) if not isinstance(side, types.Integer | types.Float)]
    widths = {kind.width if kind else 0 for kind in kinds}
    if len(widths) > 1 or 0 in widths:
        return None
    whole = all(kind == CELL for kind in kinds) and not any(isinstance(side, types.Float) for side in (left, right))
    return CELL if whole else FLOATS[widths.pop()]


def _arithmetic(plain: Callable[[Any, Any], Any], in_place: Callable[[Any, Any], Any]) -> None:
    @overload(plain)
    @overload(in_place)
    def _(left: Any, right: Any) -> Any:
        common = _common(left, right)
        if common is None:
            return None
        kind, solid = FLOATS[2] if common == CELL and plain is operator.truediv else common, common.width == 3

        def apply(left: Any, right: Any) -> Any:
            a, b = lanes(left), lanes(right)
            return pack(kind, (plain(a[0], b[0]), plain(a[1], b[1]), plain(a[2], b[2]) if solid else 0))

        return apply


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
    _arithmetic(getattr(operator, _name), getattr(operator, f"i{_name}"))


@overload(operator.neg)
def _negate(vector: Any) -> Any:
    return (lambda vector: vector * -1) if isinstance(vector, VectorType) else None


@overload(operator.eq)
def _equal(left: Any, right: Any) -> Any:
    if _common(left, right) and kind_of(left) and kind_of(right):
        return lambda left, right: lanes(left) == lanes(right)
    return None


@overload(operator.ne)
def _unequal(left: Any, right: Any) -> Any:
    return (lambda left, right: not left == right) if _common(left, right) else None


@overload_method(VectorType, "dot")
def _dot(vector: Any, other: Any) -> Any:
    solid = vector.width == 3

    def dot(vector: Any, other: Any) -> Any:
        x, y, z = (vector * other)._data
        return x + y + z if solid else x + y

    return dot


@overload_method(VectorType, "length")
def _length(vector: Any) -> Any:
    return lambda vector: math.sqrt(vector.dot(vector))


@overload_method(VectorType, "normalized")
def _normalized(vector: Any) -> Any:
    def normalized(vector: Any) -> Any:
        length = vector.length()
        return vector / (length if length > 0 else 1.0)

    return normalized
