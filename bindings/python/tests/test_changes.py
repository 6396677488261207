"""Births, changes of components, events and networks."""

import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import swathe
from swathe import NULL, Cells, Entity, Grid, Group, Layer, Network, Random, Time, Without, World


class Node(swathe.Component):
    cell: swathe.Cell
    at: swathe.Vec2f
    value: int
    child: Entity


class Mark(swathe.Component):
    since: int = -1
    by: Entity


class Owes(swathe.Relationship): ...


class Tie(swathe.Edge):
    weight: int = 1


class Arrow(swathe.Edge, directed=True):
    weight: int = 1


class Gift(swathe.Event):
    amount: int = 1


def nodes(count, **options):
    world = World(**options)
    return world, world.spawn(Node(value=np.arange(count))), world.query(Node)


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_rule_changes_components_spawns_and_learns_ids(shuffled):
    @swathe.rule(shuffled=shuffled)
    def found(me: Node, time: Time):
        if me.value % 2:
            me.remove(Mark)
            me.child = me.spawn(Mark(by=me.id), Owes(target=me.id)).id
        else:
            lost, twin = me.spawn(Mark), me.clone()
            lost.despawn()
            twin.value, twin.child, me.child = -1, lost.id, twin.id
            me.insert(Mark(since=time.tick, by=twin.id))

    world, ids, _ = nodes(40_000, threads=4)
    world.insert(ids[1::2], Mark)
    world.run(found)
    children, (even, odd) = world.read(ids, Node.child), (slice(0, None, 2), slice(1, None, 2))
    assert len(world) == 80_000 and not world.has(ids[odd], Mark).any()
    assert np.array_equal(world.read(children[odd], Owes.target), ids[odd])
    assert np.array_equal(world.read(children[odd], Mark.by), ids[odd])
    assert set(world.read(children[odd], Mark.since)) == {-1} and set(world.read(ids[even], Mark.since)) == {0}
    assert np.array_equal(world.read(ids[even], Mark.by), children[even])
    assert set(world.read(children[even], Node.child)) == {NULL}


def test_only_an_entity_field_keeps_a_childs_id():
    @swathe.rule
    def keep(me: Node):
        me.value = me.clone().id

    with pytest.raises(ValueError, match="Node.value cannot keep a child's id"):
        nodes(1)[0].run(keep)


def test_in_a_shuffled_rule_one_who_stops_matching_is_out_at_once():
    @swathe.rule(shuffled=True)
    def pair(me: Node, _: Without[Mark], single: Group, rng: Random):
        other = rng.choice(single)
        me.insert(Mark(by=other.id))
        other.insert(Mark(by=me.id))

    world, ids, _ = nodes(100)
    world.run(pair(single=Group(Node, Without[Mark])))
    assert np.array_equal(world.read(world.read(ids, Mark.by), Mark.by), ids)


def test_events_come_in_their_tick_to_those_who_are_left():
    @swathe.rule
    def receive(me: Node, gift: Gift, time: Time):
        me.value += gift.amount * 10**time.tick
        if gift.amount == 2:
            me.send(Gift(amount=3), after=2)

    def announce(gifts: Gift, time: Time):
        heard.append((time.tick, len(gifts)))

    (world, ids, query), heard = nodes(3), []
    query.value = 0
    world.send(Gift(amount=[1, 2, 4, 5]), to=ids[[0, 0, 1, 2]], after=[0, 1, 1, 4])
    world.send(Gift, to=ids[1])
    world.despawn(world.send(Gift, to=ids[1], after=2))
    world.send(Gift, after=5)
    world.despawn(ids[2])
    world = pickle.loads(pickle.dumps(world))
    world.run([receive, announce], 7)
    assert (world.query(Node).value.tolist(), heard) == ([3021, 50], [(0, 1), (1, 3), (3, 1), (5, 1)])
    assert (len(world), len(world.query(Gift))) == (2, 0)
    with pytest.raises(ValueError, match="at least 1"):
        world.run(lambda world: world.send(Gift, after=0))


@swathe.rule
def survey(me: Node, mark: Mark, net: Network, incoming):
    mark.since = 1000 * net.degree(me, incoming)
    for other in net.neighbours(me, incoming=incoming):
        mark.since += other.value
    for other, edge in net.edges(me, incoming):
        mark.since += 10**6 * edge.weight * (net.edge(other, me) if incoming else net.edge(me, other)).weight


@pytest.mark.parametrize("edge", [Tie, Arrow])
@pytest.mark.parametrize("incoming", [False, True])
def test_a_network_agrees_with_networkx_and_scipy(edge, incoming):
    (world, ids, _), net, rng = nodes(60), Network(Node, edge), np.random.default_rng(0)
    graph = nx.gnm_random_graph(60, 200, seed=1, directed=edge is Arrow)
    nx.set_edge_attributes(graph, {pair: int(rng.integers(2, 9)) for pair in graph.edges}, "weight")
    net.add_networkx(world, graph)
    world.insert(ids, Mark)
    for gone in ([], range(40, 60)):
        world.despawn(ids[list(gone)])
        graph.remove_nodes_from(gone)
        world.run(survey(net=net, incoming=incoming))
        seen = graph.pred if incoming and edge is Arrow else graph.adj
        expected = [sum(1000 + at + 10**6 * data["weight"] ** 2 for at, data in seen[node].items()) for node in graph]
        assert world.read(ids[: len(graph)], Mark.since).tolist() == expected
        assert (len(world), len(world.query(edge))) == (len(graph), graph.size())
    matrix, (twin, *_) = net.to_scipy(world, weight=edge.weight), nodes(40)
    assert (matrix != nx.to_scipy_sparse_array(graph, world.query(Node).value.tolist())).nnz == 0
    net.add_scipy(twin, matrix, weight=edge.weight)
    assert (net.to_scipy(twin, weight=edge.weight) != matrix).nnz == 0
    back = net.to_networkx(world)
    back = nx.relabel_nodes(back, dict(back.nodes(data="value")))
    assert all(back.edges[pair]["weight"] == graph.edges[pair]["weight"] for pair in graph.edges)
    assert (back.size(), back.is_directed()) == (graph.size(), graph.is_directed())


def test_the_nodes_of_a_graph_go_by_their_labels():
    (world, ids, _), net = nodes(3), Network(Node, Tie)
    for graph, given in [
        (nx.Graph([(0, 2), (2, 1)]), None),
        (nx.Graph(["ac", "cb"]), dict(zip("abc", ids, strict=True))),
    ]:
        edges = net.add_networkx(world, graph, given)
        assert net.to_scipy(world).sum(axis=0).tolist() == [1, 1, 2]
        world.despawn(edges)
    with pytest.raises(ValueError, match="unclear"):
        net.add_networkx(world, graph)
    with pytest.raises(ValueError, match="no field takes"):
        net.add_networkx(world, nx.Graph([(0, 1, {"trust": 2}), (1, 2)]))


def test_an_edge_that_is_no_edge_is_refused():
    (world, (a, b, dead), _), net = nodes(3), Network(Node, Tie)
    world.despawn(dead)
    world.spawn(Tie(source=a, target=b))
    before = world.hash()
    for call, message in [
        (lambda: world.spawn(Tie(source=b, target=a)), "joined already"),
        (lambda: world.spawn(Arrow(source=[a, a], target=b)), "row 1 joins two"),
        (lambda: world.spawn(Tie(source=a, target=a)), "to itself"),
        (lambda: world.spawn(Tie(source=a, target=dead)), "not alive"),
        (lambda: world.spawn(Tie(source=a)), "not alive"),
        (lambda: setattr(world.query(Tie), "target", a), "cannot be changed"),
        (lambda: net.add_networkx(world, nx.DiGraph([(0, 1)])), "directed=True"),
        (lambda: net.add_networkx(world, nx.path_graph(3)), "3 nodes"),
        (lambda: net.add_scipy(world, scipy.sparse.eye_array(2, k=1)), "not symmetric"),
        (lambda: net.add_scipy(world, [[0, 2], [2, 0]]), "has weights"),
    ]:
        with pytest.raises((ValueError, KeyError, TypeError), match=message):
            call()
        assert world.hash() == before


def test_a_shuffled_rule_sees_each_edge_that_is_made_or_cut():
    @swathe.rule(shuffled=True)
    def rewire(me: Node, net: Network, rng: Random, joined: Layer):
        other = rng.choice(net)
        if net.disconnect(me, other) == net.connect(me, other, Tie(weight=7)) and joined[me.value, other.value]:
            net.disconnect(other, me)
        joined[me.value, other.value] = joined[other.value, me.value] = not joined[me.value, other.value]
        if not net.degree(me) == len(net.neighbours(me)) == joined[me.value].sum():
            raise ValueError("a degree is wrong")

    (world, _, _), net = nodes(12), Network(Node, Tie)
    world.layers["joined"] = np.zeros((12, 12), bool)
    world.run(rewire(net=net), 40)
    assert np.array_equal(net.to_scipy(world, weight="weight").toarray(), 7 * world.layers["joined"])


def test_two_that_connect_at_once_make_one_edge():
    @swathe.rule
    def greet(me: Node, net: Network):
        for other in net:
            net.connect(me, other)

    world = nodes(10)[0]
    world.run(greet(net=Network(Node, Tie)), 2)
    assert len(world.query(Tie)) == 45


def churn(me: Node, board: Cells, space: Grid, net: Network, rng: Random, rate: float):
    seen = board.around(me.cell)
    if seen:
        other = rng.choice(seen)
        me.value = (me.value * 31 + other.value) % 1009
        if rng.chance(rate):
            net.connect(me, other)
    for other, _ in space.near(me.at):
        me.value = (me.value * 7 + other.value) % 1009
    for other, tie in net.edges(me):
        me.value = (me.value * 3 + other.value) % 1009
        if rng.chance(rate):
            tie.despawn()
    if rng.chance(0.3):
        me.cell, me.at = me.cell + (rng.integers(-1, 2), 1), me.at + (rng.normal(), 0.1)
    if rng.chance(rate):
        me.insert(Mark)
    elif rng.chance(rate):
        me.remove(Mark)
    if rng.chance(rate):
        me.child = me.clone().id
    elif rng.chance(rate):
        me.despawn()


@pytest.mark.parametrize("seed", range(4))
def test_spaces_that_are_kept_answer_as_new_ones_do_on_any_threads(seed):
    count, rng = 20_000 if seed == 0 else 60, np.random.default_rng(seed)
    side, (world, _, query) = int(count**0.5 / 2), nodes(count, seed=seed, threads=3)
    query.cell, query.at = rng.integers(side, size=(count, 2)), rng.random((count, 2)) * side
    spaces = {"space": Grid(Node.at, size=(side, side), radius=0.7, wrap=True), "net": Network(Node, Tie)}
    boards = [Cells(Node.cell, *filters, shape=(side, side), wrap=True) for filters in ([], [Without[Mark]])]
    rules = [swathe.rule(churn, shuffled=shuffled)(**spaces) for shuffled in (False, True)]
    start = world.snapshot()
    for _ in range(12 if seed == 0 else 150):
        match rng.integers(8):
            case 0:
                query.cell[0] += 1
            case 1:
                query.chunks()[0].as_view("at")[0] = rng.random(2)
            case 2:
                world.insert(query.id[-1], Node)
            case 3 if rng.random() < 0.3:
                world.restore(start)
        system = rules[rng.integers(2)](board=boards[rng.integers(2)], rate=rng.choice([0, 0, 0.01, 0.05]))
        fresh = World(threads=1)
        fresh.restore(world.snapshot())
        for each in (world, fresh):
            each.run(system)
        assert world.hash() == fresh.hash()


def test_a_kept_space_is_right_after_a_move_that_was_wrapped_or_refused():
    @swathe.rule(shuffled=True)
    def stray(me: Node, wide: Cells, narrow: Cells, plain: Grid, torus: Grid):
        me.value = 10 * wide.count(me.cell) + len(plain.near(me.at))
        me.at += (1, 0)
        try:
            me.cell = (5, 5)
        except Exception:
            pass

    world, _, query = nodes(2)
    query.at = [(9.5, 0), (0, 0)]
    cells = {name: Cells(Node.cell, shape=(side, side)) for name, side in [("wide", 9), ("narrow", 3)]}
    grids = {name: Grid(Node.at, size=(10, 10), radius=2, wrap=name == "torus") for name in ("plain", "torus")}
    world.run(stray(**cells, **grids), 2)
    assert query.value.tolist() == [21, 21]


def test_the_id_of_a_new_edge_and_ids_that_a_clone_inherits_are_made_final():
    @swathe.rule(shuffled=True)
    def join(me: Node, net: Network, rng: Random):
        other = rng.choice(net)
        net.connect(me, other)
        me.child = net.edge(me, other).id

    @swathe.rule
    def copy(me: Node, mark: Mark, others: Group, rng: Random):
        mark.by = me.spawn(Mark(since=me.value)).id
        rng.choice(others).clone()

    world, ids, query = nodes(2)
    world.run(join(net=Network(Node, Tie)))
    assert set(query.child) == set(world.query(Tie).id)
    world.insert(ids, Mark)
    world.run(copy(others=Group(Node)))
    marked = world.query(Node, Mark)
    assert world.read(marked.by, Mark.since).tolist() == marked.value.tolist() == [0, 1, 1, 0]
