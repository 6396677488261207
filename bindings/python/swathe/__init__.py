"""Fast, reproducible agent-based models: an entity component system as NumPy arrays."""

from . import _native, ready
from ._components import Component, Relationship, Resource, Without
from ._native import Snapshot
from ._query import Query
from ._rules import Rule, rule
from ._spaces import Cells, Grid, Group
from ._sweep import sweep
from ._values import NULL, Cell, Entity, Random, Time, Vec2, Vec2f, Vec3, Vec3f
from ._world import World

__version__ = _native.VERSION

__all__ = [
    "NULL",
    "Cell",
    "Cells",
    "Component",
    "Entity",
    "Grid",
    "Group",
    "Query",
    "Random",
    "Relationship",
    "Resource",
    "Rule",
    "Snapshot",
    "Time",
    "Vec2",
    "Vec2f",
    "Vec3",
    "Vec3f",
    "Without",
    "World",
    "ready",
    "rule",
    "sweep",
]
