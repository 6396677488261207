"""NumPy arrays over a world's memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._components import Field

Array = NDArray[Any]
BLOCK_ROWS = 256


class Memory:
    """The base of a view. Its lease keeps the memory where it is."""

    def __init__(self, lease: _native.Lease, interface: dict[str, object]) -> None:
        self._lease = lease
        self.__array_interface__ = interface


def view(lease: _native.Lease, field: Field, place: int, count: int) -> Array:
    """Ids are read-only, since not every number is one."""
    size = field.dtype.itemsize
    if field.owner.is_split:
        address = (place >> 8) + field.offset * BLOCK_ROWS + (place & 255) * size
        strides = (size, size * BLOCK_ROWS)
    else:
        address, strides = place + field.offset, (field.owner.size, size)
    interface = {
        "version": 3,
        "typestr": field.dtype.str,
        "data": (address, field.kind == "entity" or field.owner.is_link),
        "shape": (count, *field.shape),
        "strides": strides[: 1 + len(field.shape)],
    }
    return np.asarray(Memory(lease, interface))


def is_view(array: Array) -> bool:
    base: object = array
    while base is not None and not isinstance(base, Memory):
        base = base.obj if isinstance(base, memoryview) else getattr(base, "base", None)
    return isinstance(base, Memory)


def ids_of(ids: object) -> bytes:
    given = np.asarray(ids)
    if given.size and given.dtype.kind not in "iu":
        hint = "; a mask goes to the same method of a query" if given.dtype == bool else ""
        raise TypeError(f"ids are integers, and these are {given.dtype}{hint}")
    if given.ndim > 1:
        raise ValueError(f"ids come in one dimension, and these have the shape {given.shape}")
    return given.astype(np.int64, copy=False).tobytes()


def from_bytes(data: bytes, dtype: Any = np.int64) -> Array:
    return np.frombuffer(data, dtype).copy()


class Source:
    """The copy behind a `Gathered`, and the way to the world and back."""

    def __init__(self, load: Callable[[], Array], store: Callable[[Array], None]) -> None:
        self.load, self.store, self.copy = load, store, load()

    def edit(self, change: Callable[[], object]) -> None:
        self.copy[...] = self.load()
        try:
            change()
            self.store(self.copy)
        except BaseException:
            self.copy[...] = self.load()
            raise


class Gathered(np.ndarray[Any, Any]):
    """A copy of a field. Assigning to it or to a slice of it, or an operator such as `+=`, also writes to the world.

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
            value = np.array(value)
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
        call = getattr(ufunc, method)
        if not sources:
            return call(*plain(inputs), **options)
        sources.pop().edit(lambda: call(*plain(inputs), **options))
        return None if method == "at" else outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.array(self).__reduce_ex__(protocol)
