"""Fast, reproducible agent-based models: an entity component system as NumPy arrays."""

from . import _native, ready
from ._components import Component, Edge, Event, Relationship, Resource, Without
from ._native import Snapshot
from ._networks import Network
from ._query import Query
from ._recorder import Recorder
from ._rules import Rule, rule
from ._show import show
from ._spaces import Cells, Grid, Group
from ._sweep import sweep
from ._values import NULL, Cell, Entity, Layer, Random, Time, Vec2, Vec2f, Vec3, Vec3f
from ._world import World

__version__ = _native.VERSION

__all__ = [
    "NULL",
    "Cell",
    "Cells",
    "Component",
    "Edge",
    "Entity",
    "Event",
    "Grid",
    "Group",
    "Layer",
    "Network",
    "Query",
    "Random",
    "Recorder",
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
    "show",
    "sweep",
]
