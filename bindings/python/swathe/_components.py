"""Components, as users declare them."""

import enum
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, Literal

import numpy as np

from . import _native
from ._layouts import Field, Layout
from ._values import Entity, Vector

_SCALARS: dict[object, str] = {float: "float64", int: "int64", bool: "bool", Entity: "entity"} | {
    getattr(np, name): name for name in "bool float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()
}
_RESERVED = "id as_view chunks clone despawn insert random remove to_dict to_pandas to_polars".split()


def _field(layout: Layout, name: str, hint: Any, path: str) -> Field:
    where = f"{layout.label}.{name}"
    if name in _RESERVED or name.startswith("_"):
        raise TypeError(f"{where}: no field starts with _, or is one of {', '.join(_RESERVED)}")
    if isinstance(hint, type) and issubclass(hint, Vector):
        return Field(layout, name, hint._kind, tuple(f"{name}.{axis}" for axis in "xyz"[: hint._width]), 0)
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        # NumPy would read a member of any other kind as something else.
        mixed = any(isinstance(each, str | float | tuple) and str(each) != each.value for each in hint)
        if mixed or issubclass(hint, enum.Flag) or not 0 < len(hint) <= 1 << 16:
            raise TypeError(f"{where}: {hint.__name__} has to be an Enum, IntEnum or StrEnum of 1 to 65,536 members")
        return Field(layout, name, "uint8" if len(hint) <= 256 else "uint16", (name,), 0, members=hint)
    if hint not in _SCALARS:
        raise TypeError(
            f"{where} is a {hint!r}; a field is a float, an int, a bool, an enum, one of NumPy's scalar types, or "
            "swathe's Entity, Cell, Vec2, Vec3, Vec2f or Vec3f"
        )
    return Field(layout, name, _SCALARS[hint], (path,), 0)


class Component:
    """Subclass it, and annotate the fields. An instance holds arrays of them, for `World.spawn` and `insert`."""

    _layout: ClassVar[Layout]

    def __init_subclass__(cls, *, name: str | None = None, _is_base: bool = False) -> None:
        if not _is_base:
            cls._declare(Layout(name or cls.__name__))

    @classmethod
    def _declare(cls, layout: Layout, first: dict[str, str] | None = None) -> None:
        """`first` has the fields that have to come first, with their paths."""
        if hasattr(cls, "_layout"):
            base = cls._layout.label
            raise TypeError(
                f"{layout.label} cannot derive from the component {base}, since a query for {base} would not find it; "
                f"derive it from Component, and give entities both: world.spawn({base}(...), {layout.label}(...))"
            )
        align, first = 1, first or {}
        hints = dict.fromkeys(first) | typing.get_type_hints(cls)
        for name, value in vars(cls).items():
            if name not in hints and not name.startswith("_") and isinstance(value, int | float | enum.Enum):
                raise TypeError(f"{layout.label}.{name} needs an annotation, as in `{name}: {type(value).__name__}`")
        for name, hint in hints.items():
            if typing.get_origin(hint) is ClassVar:
                continue
            field = layout.fields[name] = _field(layout, name, hint, first.get(name, name))
            field.default = getattr(cls, name, None)
            if field.default is not None:
                field.convert(field.default, 1)
            size = field.dtype.itemsize
            field.offset = -(-layout.size // size) * size
            layout.size, align = field.offset + size * len(field.paths), max(align, size)
        layout.size = -(-layout.size // align) * align
        cls._adopt(layout)

    @classmethod
    def _adopt(cls, layout: Layout) -> None:
        cls._layout, layout.component = layout, cls
        for name, field in layout.fields.items():
            setattr(cls, name, field)

    def __init__(self, /, **values: object) -> None:
        for name in values.keys() - self._layout.fields:
            raise TypeError(f"{self._layout.label} has no field {name!r}; it has {list(self._layout.fields)}")
        vars(self).update(values)

    def __repr__(self) -> str:
        return f"{self._layout.label}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class Resource(Component, _is_base=True):
    """What a world has one of. See `World.insert_resource`."""


class Relationship(Component, _is_base=True):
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
        cls._declare(Layout(name or cls.__name__, (on_despawn, acyclic)), {"target": "target"})


class Edge(Component, _is_base=True):
    """What joins two entities in a `Network`. It is an entity of its own, and ends when either of them does.

    With `directed=True` among the class's options, it leads from its `source` to its `target`.
    """

    source: Entity
    target: Entity

    def __init_subclass__(cls, *, name: str | None = None, directed: bool = False) -> None:
        role = "arc" if directed else "edge"
        cls._declare(Layout(name or cls.__name__), {end: f"{role}.{end}" for end in ("source", "target")})


class Event(Component, _is_base=True):
    """What happens to a `target` in some later `tick`. See `World.send`."""

    target: Entity
    tick: int

    def __init_subclass__(cls, *, name: str | None = None) -> None:
        cls._declare(Layout(name or cls.__name__), {"target": "event.target", "tick": "event.tick"})


class Holder(Component, name="swathe::Resource"):
    """Marks the entity that holds a resource."""


class Due(Component, name="swathe::Due"):
    """Marks the events of this tick."""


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
            names = world.members(f"{stable}.{path}", None)
            members: Any = enum.Enum(label, names) if names else None
            field = Field(layout, label, kind, parts, offset, members=members)
            field.name = path.partition(".")[2] if field.is_fixed and is_plain else label
            layout.fields[field.name] = field
    base = {"": Component, "event": Event}.get(layout.role, Edge)
    found = typing.cast(type[Component], type(layout.label, (base,), {}))
    found._adopt(layout)
    return found
