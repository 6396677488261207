"""The arrays that a world holds by name."""

from collections.abc import Iterator, MutableMapping

import numpy as np

from . import _native
from ._arrays import Gathered, Source
from ._checks import Array, as_array

KINDS = "bool float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()


class Layers(MutableMapping[str, Array]):
    """`World.layers`. It takes a copy of an array, and gives one that writes to the world, as a query does."""

    def __init__(self, core: _native.World) -> None:
        self._core = core

    def _read(self, name: str) -> Array:
        kind, shape = self._core.describe_layer(name)
        return np.frombuffer(self._core.read_layer(name), kind).reshape(shape)

    def __getitem__(self, name: str) -> Array:
        form = self._core.describe_layer(name)

        def load() -> Array:
            if self._core.describe_layer(name) != form:
                raise ValueError(f"the layer {name!r} has another shape or type now; ask the world again")
            return self._read(name)

        return Gathered.of(Source(f"the layer {name!r}", load, lambda values: self.__setitem__(name, values)))

    def __setitem__(self, name: str, values: object) -> None:
        given = as_array(values, f"the layer {name!r}")
        if given.dtype.name not in KINDS or given.ndim == 0:
            raise TypeError(f"a layer is an array of numbers or bools; for {name!r}, write `[...] =` to fill one")
        array = given.view(np.uint8) != 0 if given.dtype == bool else given.astype(given.dtype.name, copy=False)
        self._core.write_layer(name, array.dtype.name, array.shape, array.tobytes())

    def __delitem__(self, name: str) -> None:
        self._core.remove_layer(name)

    def __contains__(self, name: object) -> bool:
        return name in self._core.layers()

    def __iter__(self) -> Iterator[str]:
        return iter(self._core.layers())

    def __len__(self) -> int:
        return len(self._core.layers())

    def __repr__(self) -> str:
        return f"<layers {', '.join(f'{name} {tuple(self._core.describe_layer(name)[1])}' for name in self)}>"
