"""The arrays that a world gives: copies that write to it, and views of its memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._checks import Array, as_array, fit, in_order, library
from ._layouts import Field

BLOCK_ROWS = 256


class Memory:
    """The base of a view. Its lease keeps the memory where it is."""

    def __init__(self, lease: _native.Lease, interface: dict[str, object]) -> None:
        self._lease = lease
        self.__array_interface__ = interface


def view(lease: _native.Lease, field: Field, place: int, count: int) -> Array:
    size = field.dtype.itemsize
    if field.owner.is_split:
        address = (place >> 8) + field.offset * BLOCK_ROWS + (place & 255) * size
        strides = (size, size * BLOCK_ROWS)
    else:
        address, strides = place + field.offset, (field.owner.size, size)
    interface = {
        "version": 3,
        "typestr": field.dtype.str,
        "data": (address, False),
        "shape": (count, *field.shape),
        "strides": strides[: 1 + len(field.shape)],
    }
    return np.asarray(Memory(lease, interface))


def is_view(array: Array) -> bool:
    base: object = array
    while base is not None and not isinstance(base, Memory):
        base = base.obj if isinstance(base, memoryview) else getattr(base, "base", None)
    return isinstance(base, Memory)


def from_bytes(data: bytes, dtype: Any = np.int64) -> Array:
    return np.frombuffer(data, dtype).copy()


class Source:
    """The copy behind a `Gathered`, and the way to the world and back."""

    def __init__(self, what: object, load: Callable[[], Array], store: Callable[[Array], None]) -> None:
        self.what, self.load, self.store, self.copy = what, load, store, load()

    def edit(self, change: Callable[[], object]) -> None:
        """Makes a change to the world's present values, and the same change to the copy."""
        present = self.load()
        is_stale = not np.array_equal(present, self.copy)
        kept = self.copy.copy() if is_stale else present
        try:
            if is_stale:
                self.copy[...] = present
            change()
            self.store(self.copy)
        except BaseException:
            self.copy[...] = kept
            raise
        if is_stale:
            self.copy[...] = kept
            change()


_WRAPPING = (np.add, np.subtract, np.multiply, np.negative, np.power, np.square)


def _check_range(what: object, ufunc: Any, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> None:
    """Does with floats the arithmetic in which NumPy would let an integer wrap round, or cut off a fraction."""
    if ufunc not in _WRAPPING or method not in ("__call__", "at"):
        return
    if method == "at":
        if inputs[0].dtype.kind in "iu":
            wide = inputs[0].astype(np.float64)
            ufunc.at(wide, *inputs[1:])
            fit(wide % 1 if inputs[0].dtype == np.int64 else wide, inputs[0].dtype, what)
        return
    operands = [each if isinstance(each, int | float) else np.asarray(each) for each in inputs]
    dtype = options["out"][0].dtype if "out" in options else np.dtype(options.get("dtype") or np.result_type(*operands))
    if dtype.kind in "iu" and dtype != np.int64 and np.result_type(*operands).kind in "iu":
        wide, limits = ufunc(*operands, dtype=np.float64), np.iinfo(dtype)
        wrong = ((wide < limits.min) | (wide > limits.max)) & options.get("where", True)
        for value in np.broadcast_to(wide, wrong.shape)[wrong][:1]:
            raise OverflowError(f"{what} holds {dtype}, and {value:.0f} does not fit; use `astype(int)` first")


class Gathered(np.ndarray[Any, Any]):
    """A copy of a field or a layer. Assigning to any of it, or an operator such as `+=`, also writes to the world.

    It is flagged read-only, so any other write fails and none is lost.
    """

    _source: Source | None = None

    @classmethod
    def of(cls, source: Source) -> "Gathered":
        array = source.copy.view(cls)
        array.flags.writeable = False
        array._source = source
        return array

    def __array_finalize__(self, parent: object) -> None:
        source = getattr(parent, "_source", None)
        if source is not None and np.may_share_memory(self, source.copy):
            self._source = source

    def _plain(self) -> Array:
        array = self.view(np.ndarray)
        if self._source is not None:
            array.flags.writeable = True
        return array

    def __setitem__(self, where: Any, value: Any) -> None:
        if self._source is None:
            super().__setitem__(where, value)
        else:
            what = self._source.what
            value, where = as_array(in_order(value, what), what), in_order(where, what)
            value = np.array(value if self.dtype == object else fit(value, self.dtype, what))
            self._source.edit(lambda: self._plain().__setitem__(where, value))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        def plain(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(array._plain() if isinstance(array, Gathered) else array for array in arrays)

        outputs = options.get("out", ())
        written = inputs[:1] if method == "at" else outputs
        sources = {array._source for array in written if isinstance(array, Gathered) and array._source}
        if len(sources) > 1:
            raise ValueError("write to one field at a time")
        options = {name: plain((value,))[0] for name, value in options.items()}
        if outputs:
            options["out"] = plain(outputs)
        involved = [array._source for array in (*written, *inputs) if isinstance(array, Gathered) and array._source]
        if sources:
            inputs = tuple(
                as_array(in_order(each, "an operand"), "an operand") if library(each) or np.ma.isMA(each) else each
                for each in inputs
            )

        field = involved[0].what if involved else None
        if ufunc in (np.equal, np.not_equal) and isinstance(field, Field) and field.members:
            inputs = tuple(
                field.decode(field.convert(each, None))
                if isinstance(each, str) or (self.dtype == object and np.ndim(each) == 0)
                else each
                for each in inputs
            )

        def call() -> Any:
            if involved:
                _check_range(involved[0].what, ufunc, method, plain(inputs), options)
            return getattr(ufunc, method)(*plain(inputs), **options)

        if not sources:
            return call()
        sources.pop().edit(call)
        return None if method == "at" else outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)
