"""How components and their fields lie in memory, and how values get there and back."""

import enum
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._checks import FIRST_ID, Array, as_array, fit
from ._values import NULL


class Layout:
    """A component as a world knows it."""

    def __init__(self, name: str, link: tuple[str, bool] | None = None) -> None:
        self.name = name
        self.label = name.rpartition("::")[2]
        self.link = link
        self.is_link = link is not None
        self.is_declared = True
        self.is_plain = True
        self.is_split = False
        self.size = 0
        self.fields: dict[str, Field] = {}
        self.component: Any = None

    @property
    def role(self) -> str:
        """Whether it is an "edge", a directed one, which is an "arc", or an "event". The native module goes by this."""
        first = next((field.paths[0] for field in self.fields.values()), "")
        return first.partition(".")[0] if first in ("edge.source", "arc.source", "event.target") else ""

    def scalars(self) -> list[tuple[str, str]]:
        return [(path, field.kind) for field in self.fields.values() for path in field.paths]

    def key(self) -> tuple[object, ...]:
        enums = [(field.name, identity(field.members)) for field in self.fields.values() if field.members]
        return (self.name, self.is_split, self.is_link, self.is_plain, *self.scalars(), *enums)

    def default(self) -> bytes:
        """One whole value of a plain component."""
        value = bytearray(self.size)
        for field in self.fields.values():
            if field.default is not None or field.kind == "entity":
                data = b"".join(part for _, part in field.encode(NULL if field.default is None else field.default, 1))
                value[field.offset : field.offset + len(data)] = data
        return bytes(value)


@functools.cache
def identity(members: type[enum.Enum]) -> tuple[object, ...]:
    """What tells enums apart. The class itself does not, since one that reaches another process is made again."""
    return (members.__name__, issubclass(members, int), *((each.name, repr(each.value)) for each in members))


@dataclass(eq=False, repr=False)
class Field:
    """A scalar or a vector of a component, such as `Bird.position`. An enum is kept as the position of its member."""

    owner: Layout
    name: str
    kind: str
    paths: tuple[str, ...]
    offset: int
    default: Any = None
    members: type[enum.Enum] | None = None

    def __post_init__(self) -> None:
        self.dtype = np.dtype("int64" if self.kind == "entity" else self.kind)
        self.shape = (len(self.paths),) if len(self.paths) > 1 else ()
        self.names = [each.name for each in self.members or ()]
        # A member of a StrEnum equals its value, so a frame with those can be compared with it.
        self.categories = [each.value if isinstance(each, str) else each.name for each in self.members or ()]
        self.is_fixed = self.paths[0] in _FIXED

    def __repr__(self) -> str:
        return f"{self.owner.label}.{self.name}"

    def _positions(self, given: Array) -> Array:
        assert self.members
        positions = np.full(given.shape, -1)
        for position, member in enumerate(self.members):
            if given.dtype.kind in "OU":
                text = member.value if isinstance(member.value, str) else member.name
                positions[(given == np.array(member, object)) | (given == text)] = position
                positions[(given == member.name) & (positions < 0)] = position
            elif isinstance(member, int) and given.dtype.kind in "iuf":
                positions[given == member.value] = position
        if (positions < 0).any():
            at = tuple(np.argwhere(positions < 0)[0])
            raise ValueError(
                f"{self} holds a {self.members.__name__}, and was given {given.item(at)!r}"
                f"{f' in row {at[0]}' if at else ''}; it has {', '.join(self.names[:20])}"
            )
        return positions

    def convert(self, value: object, count: int | None, *, takes_nan: bool = False) -> Array:
        """Checks one value for all, or an array with one for each of `count` entities, or of any number."""
        takes_nan = takes_nan or (isinstance(self.default, float) and np.isnan(self.default))
        given = as_array(value, self, takes_nan=takes_nan and self.dtype.kind == "f")
        rows = given.shape[:1] if count is None else (count,)
        if given.size == 0 and rows == (0,) and given.shape[0] == 0:
            return np.empty((0, *self.shape), self.dtype)
        given = fit(self._positions(given) if self.members else given, self.dtype, self)
        if given.shape not in (self.shape, rows + self.shape) and not (given.ndim == 0 and self.shape):
            wanted = ("n" if count is None else count, *self.shape)
            raise ValueError(f"{self} takes the shape {wanted}, or {self.shape} for all, and was given {given.shape}")
        if self.kind == "entity" and ((given >= 0) & (given < FIRST_ID)).any():
            raise ValueError(f"{self} takes ids or swathe.NULL, and was given a small number; an id is not a row")
        return given

    def spread(self, value: object, count: int) -> Array:
        return np.broadcast_to(self.convert(value, count), (count, *self.shape))

    def encode(self, value: object, count: int) -> list[tuple[str, bytes]]:
        array = self.spread(value, count).reshape(count, len(self.paths))
        return [(path, array[:, axis].tobytes()) for axis, path in enumerate(self.paths)]

    def decode(self, stored: Array) -> Array:
        """An IntEnum gives its integers, and any other enum its members."""
        if self.members is None:
            return stored
        return np.array(list(self.members), np.int64 if issubclass(self.members, int) else object)[stored]


_FIXED = ("edge.source", "edge.target", "arc.source", "arc.target", "event.target", "event.tick")
