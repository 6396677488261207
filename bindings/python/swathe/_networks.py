"""Entities that are joined by edges, and the way to networkx and SciPy and back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._checks import Array, ids_of, index_of
from ._components import Edge, layout_of
from ._layouts import Layout
from ._query import Query
from ._spaces import Group

if TYPE_CHECKING:
    from ._world import World


class Network(Group):
    """The entities with a component, as the edges of one class join them. Filters choose among the entities.

    In a rule it has `neighbours(me)`, `edges(me)`, which gives pairs of a neighbour and the edge to it, and
    `degree(me)`; each takes `incoming=True`. For two entities it has `connected(a, b)`, `edge(a, b)`,
    `connect(a, b, edge)` and `disconnect(a, b)`.
    """

    _edges: Layout

    def __init__(self, component: Any, edge: type[Edge], /, *filters: object) -> None:
        super().__init__(component, *filters)
        self._edges = layout_of(edge)
        if not issubclass(edge, Edge) or self._wanted[0].role:
            raise TypeError("a network takes a component and then a subclass of swathe.Edge: Network(Person, Contact)")

    def _members(self, world: "World") -> Query:
        return Query._of(world, self._wanted, self._unwanted)

    def _nodes(self, world: "World", ids: object, count: int) -> Array:
        chosen = self._members(world).id if ids is None else ids_of(ids)
        if len(chosen) != count:
            raise ValueError(f"the graph has {count:,} nodes, and there are {len(chosen):,} entities for them")
        return chosen

    def _entities(self, world: "World", nodes: list[Any], ids: Any) -> dict[object, int]:
        if isinstance(ids, Mapping) or index_of(ids) is not None:
            return {node: ids[node] for node in nodes}
        if ids is None and set(self._members(world).id.tolist()).issuperset(nodes):
            return {node: node for node in nodes}
        chosen = self._nodes(world, ids, len(nodes)).tolist()
        if set(nodes) == set(range(len(nodes))):
            return dict(enumerate(chosen))
        if len(set(map(type, nodes))) > 1 or nodes != sorted(nodes):
            raise ValueError("it is unclear which entity each node stands for; give ids={node: id, ...}")
        return dict(zip(nodes, chosen, strict=True))

    def _check_direction(self, is_directed: bool, what: str) -> None:
        if is_directed and self._edges.role != "arc":
            raise ValueError(f"{what}, so {self._edges.label} needs `directed=True` among its options")

    def _links(self, world: "World") -> tuple[Array, Array, Array, Array]:
        """The members, the rows among them of the ends of each edge between two, and which edges those are."""
        ids, edges = self._members(world).id, Query._of(world, [self._edges], [])
        ends = [np.asarray(edges[name]) & 0xFFFFFFFF for name in ("source", "target")]
        rows = np.full(max(each.max(initial=0) for each in (ids & 0xFFFFFFFF, *ends)) + 1, -1)
        rows[ids & 0xFFFFFFFF] = np.arange(len(ids))
        sources, targets = rows[ends[0]], rows[ends[1]]
        inside = (sources >= 0) & (targets >= 0)
        return ids, sources[inside], targets[inside], inside

    def add_networkx(self, world: "World", graph: Any, /, ids: object = None) -> Array:
        """Spawns an edge for each of a graph's, with the attributes that are fields, and returns their ids.

        `ids` has the id for each node. Or it is a list, by default the members, and the nodes are 0, 1, 2 and so on, or
        else are in order. Nodes that are all members' ids stand for themselves.
        """
        self._check_direction(graph.is_directed(), "the graph is directed")
        entity = self._entities(world, list(graph), ids)
        edges = list((graph.to_directed() if self._edges.role == "arc" else graph).edges(data=True))
        values = {
            end: np.array([entity[edge[at]] for edge in edges], int) for at, end in enumerate(["source", "target"])
        }
        given, fields = {name for edge in edges for name in edge[2]} - {"id"}, self._edges.fields.keys() - values.keys()
        if given - fields and fields - given:
            raise ValueError(
                f"no field takes the edges' {list(given - fields)}, and none of their attributes is for "
                f"{list(fields - given)}; rename them, or leave them out"
            )
        for name in given & fields:
            default = self._edges.fields[name].default
            for source, target, _ in (edge for edge in edges if name not in edge[2] and default is None):
                raise ValueError(f"the edge from {source!r} to {target!r} has no {name!r}, and that has no default")
            values[name] = [edge[2].get(name, default) for edge in edges]  # type: ignore[assignment]
        return world.spawn(self._edges.component(**values), count=len(edges))

    def add_scipy(self, world: "World", matrix: Any, /, ids: object = None, *, weight: object = None) -> Array:
        """Spawns an edge for each entry that is not 0, and returns their ids. `weight` is the field for the entries.

        The rows stand for `ids`, or else for the members. Unless edges are directed, the matrix is symmetric.
        """
        import scipy.sparse

        square = scipy.sparse.csr_array(matrix)
        if square.shape != square.shape[:1] * 2:
            raise ValueError(f"the matrix has to be square, and has the shape {square.shape}")
        chosen = self._nodes(world, ids, square.shape[0])
        self._check_direction((square != square.T).nnz > 0, "the matrix is not symmetric")
        sources, targets, data = scipy.sparse.find(square if self._edges.role == "arc" else scipy.sparse.triu(square))
        if weight is None and (data != 1).any():
            raise ValueError(
                "the matrix has weights; name their field, as in weight=Contact.strength, or give matrix != 0"
            )
        values = {} if weight is None else {Query._of(world, [self._edges], [])._find(weight).name: data}
        return world.spawn(self._edges.component(source=chosen[sources], target=chosen[targets], **values))

    def to_networkx(self, world: "World", /) -> Any:
        """A Graph or a DiGraph whose nodes are ids. The fields of the members and of the edges are its attributes."""
        import networkx

        def records(query: Query) -> list[dict[str, Any]]:
            columns = {name: array.tolist() for name, array in query.to_dict().items()}
            return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

        graph = networkx.DiGraph() if self._edges.role == "arc" else networkx.Graph()
        graph.add_nodes_from((row.pop("id"), row) for row in records(self._members(world)))
        for row in records(Query._of(world, [self._edges], [])):
            ends = row.pop("source"), row.pop("target")
            if all(end in graph for end in ends):
                graph.add_edges_from([(*ends, row)])
        return graph

    def to_scipy(self, world: "World", /, *, weight: object = None) -> Any:
        """A `csr_array` in the order of a query for the members. Its entries are the field `weight`, or else 1."""
        import scipy.sparse

        ids, sources, targets, inside = self._links(world)
        data = (
            np.ones(len(sources), int)
            if weight is None
            else np.asarray(Query._of(world, [self._edges], [])[weight])[inside]
        )
        matrix = scipy.sparse.csr_array((data, (sources, targets)), shape=(len(ids), len(ids)))
        return matrix if self._edges.role == "arc" else matrix + matrix.T
