"""Components: how they are declared, and how they lie in memory."""

import typing
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, Literal

import numpy as np

from . import _native
from ._values import NULL, Entity, Vector

_SCALARS: dict[object, str] = {float: "float64", int: "int64", bool: "bool", Entity: "entity"} | {
    getattr(np, name): name for name in "bool float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
}
_RESERVED = ("id", "chunks", "clone", "despawn", "insert", "random", "remove", "to_dict", "to_pandas", "to_polars")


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

    def scalars(self) -> list[tuple[str, str]]:
        return [(path, field.kind) for field in self.fields.values() for path in field.paths]

    def key(self) -> tuple[object, ...]:
        return (self.name, self.is_split, self.is_link, self.is_plain, *self.scalars())


@dataclass(eq=False, repr=False)
class Field:
    """A scalar or a vector of a component, such as `Bird.position`."""

    owner: Layout
    name: str
    kind: str
    paths: tuple[str, ...]
    offset: int
    default: Any = None

    def __post_init__(self) -> None:
        self.dtype = np.dtype("int64" if self.kind == "entity" else self.kind)
        self.shape = (len(self.paths),) if len(self.paths) > 1 else ()

    def __repr__(self) -> str:
        return f"{self.owner.label}.{self.name}"

    def convert(self, value: object, count: int | None) -> Any:
        """Checks one value for all, or an array with one for each of `count` entities, or of any number."""
        try:
            given = np.asarray(value)
        except ValueError as error:
            raise ValueError(f"{self}: {error}") from None
        if given.size and given.dtype.kind not in {"f": "fiub", "b": "b"}.get(self.dtype.kind, "iub"):
            raise TypeError(f"{self} holds {self.kind}, and was given {given.dtype}")
        rows = given.shape[:1] if count is None else (count,)
        if given.size == 0 and rows == (0,) and given.shape[0] == 0:
            return np.empty((0, *self.shape), self.dtype)
        if given.shape not in (self.shape, rows + self.shape) and not (given.ndim == 0 and self.shape):
            wanted = ("n" if count is None else count, *self.shape)
            raise ValueError(f"{self} takes the shape {wanted}, or {self.shape} for all, and was given {given.shape}")
        if self.dtype.kind in "iu" and not np.can_cast(given.dtype, self.dtype):
            limits = np.iinfo(self.dtype)
            for extreme in (int(given.min()), int(given.max())):
                if not limits.min <= extreme <= limits.max:
                    raise ValueError(f"{self} holds {self.kind}, and {extreme} does not fit")
        if self.kind == "entity" and (given >> 32 == 0 if given.itemsize == 8 else given != NULL).any():
            raise ValueError(f"{self} takes ids or swathe.NULL, and was given a small number; an id is not a row")
        if given.dtype == bool:  # NumPy lets a bool be any byte.
            given = np.asarray(given.view(np.uint8) != 0)
        return given.astype(self.dtype, copy=False)

    def encode(self, value: object, count: int) -> list[tuple[str, bytes]]:
        array = np.broadcast_to(self.convert(value, count), (count, *self.shape)).reshape(count, len(self.paths))
        return [(path, array[:, axis].tobytes()) for axis, path in enumerate(self.paths)]


class Component:
    """Subclass it, and annotate the fields. An instance holds arrays of them, for `World.spawn` and `insert`."""

    _layout: ClassVar[Layout]

    def __init_subclass__(cls, *, name: str | None = None) -> None:
        cls._declare(Layout(name or cls.__name__))

    @classmethod
    def _declare(cls, layout: Layout) -> None:
        align, hints = 1, typing.get_type_hints(cls)
        for name, value in vars(cls).items():
            if name not in hints and not name.startswith("_") and isinstance(value, int | float):
                raise TypeError(f"{layout.label}.{name} needs an annotation, as in `{name}: {type(value).__name__}`")
        for name, hint in hints.items():
            if typing.get_origin(hint) is ClassVar:
                continue
            if name in _RESERVED or name.startswith("_"):
                raise TypeError(f"{layout.label}.{name}: no field starts with _, or is one of {', '.join(_RESERVED)}")
            if isinstance(hint, type) and issubclass(hint, Vector):
                kind, paths = hint._kind, tuple(f"{name}.{axis}" for axis in "xyz"[: hint._width])
            elif hint in _SCALARS:
                kind, paths = _SCALARS[hint], (name,)
            else:
                raise TypeError(
                    f"{layout.label}.{name} is a {hint!r}; a field is a float, an int, a bool, one of NumPy's scalar "
                    "types, or swathe's Entity, Cell, Vec2, Vec3, Vec2f or Vec3f"
                )
            field = layout.fields[name] = Field(layout, name, kind, paths, 0)
            default = getattr(cls, name, None)
            default = default.default if isinstance(default, Field) else default
            field.default = None if default is None else field.convert(default, 1)
            size = field.dtype.itemsize
            field.offset = -(-layout.size // size) * size
            layout.size, align = field.offset + size * len(paths), max(align, size)
        layout.size = -(-layout.size // align) * align
        cls._adopt(layout)

    @classmethod
    def _adopt(cls, layout: Layout) -> None:
        cls._layout = layout
        for name, field in layout.fields.items():
            setattr(cls, name, field)

    def __init__(self, /, **values: object) -> None:
        for name in values.keys() - self._layout.fields:
            raise TypeError(f"{self._layout.label} has no field {name!r}; it has {list(self._layout.fields)}")
        vars(self).update(values)

    def __repr__(self) -> str:
        return f"{self._layout.label}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class Resource(Component):
    """What a world has one of. See `World.insert_resource`."""


class Relationship(Component):
    """A link from an entity to its `target`. The class's options say what a despawn of the target does, and whether
    circles are refused."""

    target: Entity

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        on_despawn: Literal["unlink", "cascade", "restrict"] = "unlink",
        acyclic: bool = False,
    ) -> None:
        if on_despawn not in ("unlink", "cascade", "restrict"):
            raise ValueError(f"{cls.__name__}: on_despawn is 'unlink', 'cascade' or 'restrict', not {on_despawn!r}")
        cls._declare(Layout(name or cls.__name__, (on_despawn, acyclic)))


@dataclass(frozen=True)
class Without:
    """`Without[Dead]` leaves out the entities that have that component."""

    component: type[Component]

    def __class_getitem__(cls, component: type[Component]) -> "Without":
        return cls(component)


def layout_of(component: object) -> Layout:
    if not (isinstance(component, type) and issubclass(component, Component) and hasattr(component, "_layout")):
        raise TypeError(f"expected a subclass of swathe.Component, and was given {component!r}")
    return component._layout


def field_of(field: object) -> Field:
    if not isinstance(field, Field):
        raise TypeError(f"expected a field of a component's class, such as Bird.position, and was given {field!r}")
    return field


def sort_terms(terms: Iterable[object]) -> tuple[list[Layout], list[Layout]]:
    """The components that are wanted, and those that are not."""
    wanted, unwanted = [], []
    for term in terms:
        if isinstance(term, Without):
            unwanted.append(layout_of(term.component))
        else:
            wanted.append(layout_of(term))
    return list(dict.fromkeys(wanted)), unwanted


def described(world: _native.World, name: str) -> type[Component]:
    """A class for a component that the world already has. Only its scalars can be reached."""
    stable, size, is_split, is_plain, is_link, scalars = world.describe(name)
    layout = Layout(stable)
    layout.size, layout.is_split, layout.is_plain, layout.is_link = size, is_split, is_plain, is_link
    layout.is_declared = False
    for parent, each in groupby(scalars, lambda scalar: scalar[0].rpartition(".")[0]):
        paths, kinds, offsets = zip(*each, strict=True)
        step = np.dtype("int64" if kinds[0] == "entity" else kinds[0]).itemsize
        is_vector = (
            paths in [tuple(f"{parent}.{axis}" for axis in axes) for axes in ("xy", "xyz")]
            and len(set(kinds)) == 1
            and offsets == tuple(offsets[0] + step * axis for axis in range(len(paths)))
        )
        groups = [(parent, paths)] if is_vector else [(path, (path,)) for path in paths]
        for (path, parts), kind, offset in zip(groups, kinds, offsets, strict=False):
            # The one field of a Rust tuple takes the component's name.
            label = (layout.label.lower() + path[1:] if path[0] == "0" else path).replace(".", "_")
            layout.fields[label] = Field(layout, label, kind, parts, offset)
    found = typing.cast(type[Component], type(layout.label, (Component,), {}))
    found._adopt(layout)
    return found
