"""The searches and the changes of a Network."""

from typing import Any

from numba import types

from . import machine as m
from .entities import ClassType, bear, enter, is_entity
from .found import FoundType, gather, item
from .groups import GroupType
from .machine import overload_method
from .rows import RowType


@m.packed
class NetworkType(GroupType):
    edge: RowType


def _check(network: NetworkType, method: str, *ends: Any) -> int:
    for end in ends:
        if not is_entity(end):
            raise m.refusal(f"{method} takes an entity's component, such as `me` or `network[id]`, and not a {end}")
    return network.number


def _search(method: str, what: int) -> None:
    @overload_method(NetworkType, method)
    def _(network: Any, row: Any, incoming: Any = False) -> Any:
        number, kind = _check(network, method, row), FoundType(network.row, network.edge if what == m.EDGES else None)

        def count(network: Any, row: Any, incoming: Any = False) -> Any:
            return m.ask(network._data[0], what, number, row._data[1], 0, 0, 0, -1 if incoming else 1)

        def search(network: Any, row: Any, incoming: Any = False) -> Any:
            sink = network._data[0]
            return gather(kind, sink, m.ask(sink, what, number, row._data[1], 0, 0, 0, -1 if incoming else 1))

        return count if what == m.DEGREE else search


_search("neighbours", m.JOINED)
_search("edges", m.EDGES)
_search("degree", m.DEGREE)


@overload_method(NetworkType, "_between")
def _between(network: Any, first: Any, second: Any) -> Any:
    number = network.number
    return lambda network, first, second: m.ask(
        network._data[0], m.BETWEEN, number, first._data[1], m.as_float(second._data[1]), 0, 0, 0
    )


@overload_method(NetworkType, "connected")
def _connected(network: Any, first: Any, second: Any) -> Any:
    _check(network, "connected", first, second)
    return lambda network, first, second: network._between(first, second) >= 0


@overload_method(NetworkType, "edge")
def _edge(network: Any, first: Any, second: Any) -> Any:
    _check(network, "edge", first, second)
    kind = FoundType(network.edge)

    def edge(network: Any, first: Any, second: Any) -> Any:
        at = network._between(first, second)
        if at < 0:
            raise KeyError("edge: the two are not joined; test that with `connected` first")
        return item(gather(kind, network._data[0], at), 0)

    return edge


@overload_method(NetworkType, "disconnect")
def _disconnect(network: Any, first: Any, second: Any) -> Any:
    _check(network, "disconnect", first, second)

    def disconnect(network: Any, first: Any, second: Any) -> Any:
        is_joined = network.connected(first, second)
        if is_joined:
            network.edge(first, second).despawn()
        return is_joined

    return disconnect


@overload_method(NetworkType, "connect")
def _connect(network: Any, first: Any, second: Any, edge: Any = None) -> Any:
    _check(network, "connect", first, second)
    plain = ClassType(network.edge.subject)
    is_given = not (edge is None or isinstance(edge, types.NoneType | types.Omitted))
    if is_given and not (isinstance(edge, RowType | ClassType) and edge.subject.number == plain.subject.number):
        raise m.refusal(f"this network's edges are of the class {plain.layout.label}, and connect was given a {edge}")

    def connect(network: Any, first: Any, second: Any, edge: Any = None) -> Any:
        if first._data[1] == second._data[1]:
            raise ValueError("connect: an edge joins two different entities")
        if network.connected(first, second):
            return False
        made = bear(network._data[0], (edge,))
        m.set_word(made._data[0], 0, first.id)
        m.set_word(made._data[0], 1, second.id)
        enter(made)
        return True

    def by_default(network: Any, first: Any, second: Any, edge: Any = None) -> Any:
        return network.connect(first, second, m.pack(plain, (0,)))

    return connect if is_given else by_default
