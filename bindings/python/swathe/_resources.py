"""Access to a world's resources by attribute."""

from typing import Any

from . import _native
from ._query import Query


class Declared:
    """A resource that was declared in Python. It lies on an entity of its own."""

    def __init__(self, query: Query) -> None:
        vars(self)["_query"] = query

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        values, field = self._query[name], self._query._find(name)
        return values[0] if field.shape else field.members(values.item()) if field.members else values.item()

    def __setattr__(self, name: str, value: object) -> None:
        self._query[name] = value

    def __repr__(self) -> str:
        layout = self._query._layouts[0]
        return f"{layout.label}({', '.join(f'{name}={getattr(self, name)!r}' for name in layout.fields)})"


class Ready:
    """The numbers of a resource of the ready systems."""

    def __init__(self, core: _native.World, name: str) -> None:
        vars(self).update(_core=core, _name=name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._core.get_number(self._name, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._core.set_number(self._name, name, value)

    def __repr__(self) -> str:
        return f"<the resource {self._name}>"
