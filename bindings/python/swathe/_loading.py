"""Loading a save whose classes have changed since."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._checks import Array
from ._components import described
from ._layouts import Field, Layout
from ._query import Query

if TYPE_CHECKING:
    from ._world import World

Renamed = Mapping[str, str | None]
Change = tuple[str, str | None, str | None]


def _members(old: Field, stored: Array, renamed: Renamed) -> Array:
    """The names that an enum's values now have."""
    names = [renamed.get(f"{old}.{name}", name) for name in old.names]
    return np.array(names, object)[stored]


def _check(renamed: Renamed, saved: dict[str, Layout], layouts: Sequence[Layout]) -> None:
    fields = [field for layout in saved.values() for field in layout.fields.values()]
    known = {*(layout.label for layout in saved.values()), *map(repr, fields)}
    known |= {f"{field}.{name}" for field in fields for name in field.names}
    for name in renamed:
        owner = renamed.get(name.partition(".")[0], name.partition(".")[0])
        if name not in known:
            raise ValueError(f"`renamed` has {name!r}, and the save has no such component, field or member")
        if owner is not None and owner not in [layout.label for layout in layouts]:
            raise ValueError(f"`renamed` has {name!r}, so {owner} has to be among the `components`")


def _check_missing(renamed: Renamed, saved: dict[str, Layout], layouts: Sequence[Layout]) -> None:
    """A class that the save lacks may be one that it has under another name."""
    names = [layout.name for layout in layouts]
    unnamed = [each for each in saved.values() if each.name not in names and each.label not in renamed]
    for new in (each for each in layouts if each.name not in saved and each.label not in renamed.values()):
        own = {name for name, field in new.fields.items() if not field.is_fixed}
        for old in (each for each in unnamed if own & each.fields.keys()):
            raise ValueError(
                f"it has no {new.label}, but a {old.label} with some of its fields; if that is one class, give "
                f'renamed={{"{old.label}": "{new.label}"}}, and if not, leave {new.label} out of the `components`'
            )


def _compare(
    bare: "World", old: Layout, new: Layout, renamed: Renamed, changes: list[Change]
) -> list[tuple[Array, Field, Any]]:
    """Adds the changes that the load has to make, and returns the values that have to be written after it."""
    query, lost, gained, writes = Query._of(bare, [old], []), [], dict(new.fields), []
    for field in old.fields.values():
        name, path = renamed.get(repr(field), field.name), field.paths[0].removesuffix(".x")
        heir = gained.pop(name or "", None)
        if heir is None and repr(field) not in renamed:
            lost.append(field)
        elif heir is None and name:
            raise ValueError(f"`renamed` gives {field} the name {name!r}, which is no new field of {new.label}")
        if heir is None:
            changes.append((new.name, path, None))
        elif field.members or heir.members:
            changes.append((new.name, path, None))
            values = _members(field, query._stored(field), renamed) if field.members else query._stored(field)
            try:
                heir.convert(values, None)
            except (TypeError, ValueError) as error:
                raise ValueError(f'{error}; if that has a new name, give renamed={{"{field}.OLD": "NEW"}}') from None
            writes.append((query.id, heir, values))
        elif name != field.name:
            changes.append((new.name, path, name))
    if lost and gained:
        raise ValueError(
            f"{new.label} has lost {[field.name for field in lost]} and gained {list(gained)}; give "
            f'renamed={{"{lost[0]}": "{next(iter(gained))}"}} if that is one field, or {{"{lost[0]}": None}} to drop it'
        )
    return writes + [(query.id, field, field.default) for field in gained.values() if field.default is not None]


def load(world: "World", blank: Callable[[], "World"], data: bytes, layouts: list[Layout], renamed: Renamed) -> None:
    changes: list[Change] = []
    writes: list[tuple[Array, Field, Any]] = []
    world._know(layouts)
    if layouts or renamed:
        bare = blank()
        bare._core.load(data, [])
        saved = {name: described(bare._core, name)._layout for name in bare._core.components()}
        saved = {name: layout for name, layout in saved.items() if layout.is_plain}
        _check(renamed, saved, layouts)
        _check_missing(renamed, saved, layouts)
        for old in saved.values():
            label = renamed.get(old.label, old.label)
            is_renamed = old.label in renamed
            new = next(
                (each for each in layouts if (each.label == label if is_renamed else each.name == old.name)), None
            )
            if is_renamed:
                changes.append((old.name, None, new.name if new else None))
            if new:
                writes += _compare(bare, old, new, renamed, changes)
    world._core.load(data, changes)
    for ids, field, values in writes:
        world.write(ids, field, values)
