"""Searches, against brute force."""

import itertools

import numpy as np
import pytest

import swathe
from swathe import Cells, Grid, Random, World


class Piece(swathe.Component):
    cell: swathe.Cell
    weight: int
    beside: int
    around: int
    places: int


class Point(swathe.Component):
    at: swathe.Vec3
    near: int
    pull: swathe.Vec3


@swathe.rule
def look(me: Piece, board: Cells, steps):
    for other in board.at(me.cell):
        me.beside += other.weight
    for other in board.around(me.cell, steps):
        me.around += other.weight
    me.places = len(board.neighbours(me.cell, steps))


@swathe.rule
def sense(me: Point, space: Grid, radius: float):
    for _, offset in space.near(me.at, radius):
        me.near += 1
        me.pull += offset


def hexagons_apart(some, others, shape, wrap):
    """In cube coordinates, to the nearest copy."""
    copies = np.array(list(itertools.product(range(-6, 7), range(-1, 2))) if wrap else [(0, 0)]) * shape
    (x, y), (u, v) = some.T[..., None, None], np.moveaxis(others[:, None] + copies, 2, 0)
    across, down = (u - v // 2) - (x - y // 2), v - y
    return np.maximum(np.maximum(abs(across), abs(down)), abs(across + down)).min(axis=2)


@pytest.mark.parametrize(("wrap", "sides"), list(itertools.product([False, True], [4, 6, 8])))
def test_cells(wrap, sides):
    rng = np.random.default_rng(1)

    def apart(some, others):
        if sides == 6:
            return hexagons_apart(some, others, shape, wrap)
        gaps = abs(some[:, None] - others)
        gaps = np.minimum(gaps, shape - gaps) if wrap else gaps
        return gaps.max(axis=2) if sides == 8 else gaps.sum(axis=2)

    for _ in range(60):
        shape, steps, count = rng.integers(1, 12, 2), rng.choice([0, 1, 1, 2, 5, 100]), rng.integers(200)
        shape[1] += shape[1] % 2 * (wrap and sides == 6)
        cells, weights, world = rng.integers(shape, size=(count, 2)), rng.integers(10**9, size=count), World()
        world.spawn(Piece(cell=cells + wrap * shape * rng.integers(-2, 3, (count, 2)), weight=weights))
        board = Cells(Piece.cell, shape=shape, wrap=wrap, diagonal=sides == 8, hexagonal=sides == 6)
        pieces = world.query(Piece)
        world.run(look(board=board, steps=steps))
        between, reach = apart(cells, cells), apart(cells, np.argwhere(np.ones(shape)))
        assert np.array_equal(pieces.beside, (between == 0) @ weights - weights)
        assert np.array_equal(pieces.around, ((between > 0) & (between <= steps)) @ weights)
        assert np.array_equal(pieces.places, ((reach > 0) & (reach <= steps)).sum(axis=1))
        assert np.array_equal(board.counts(world).ravel(), (reach == 0).sum(axis=0))
        assert np.array_equal(pieces.cell, cells)
        if min(shape) > 2:
            every, values = np.argwhere(np.ones(shape)), rng.random(shape.prod())
            joined = apart(every, every) == 1
            expected = values + (joined @ values - joined.sum(axis=1) * values) * 0.3 / sides
            assert np.allclose(board.diffused(values.reshape(shape), 0.3).ravel(), expected)


@pytest.mark.parametrize("wrap", [False, True])
def test_grid(wrap):
    rng = np.random.default_rng(2)
    for _ in range(40):
        size, radius, count = rng.uniform(1, 30, 3), rng.uniform(0.5, 12), rng.integers(200)
        points, world, asked = rng.uniform(-0.3, 1.3, (count, 3)) * size, World(), radius * rng.uniform(0.2, 3)
        world.spawn(Point(at=points))
        space, query = Grid(Point.at, size=size, radius=radius, wrap=wrap), world.query(Point)
        world.run(sense(space=space, radius=asked))
        offsets = points - points[:, None]
        offsets = (offsets + size / 2) % size - size / 2 if wrap else offsets
        distances = np.linalg.norm(offsets, axis=2) + np.diag(np.full(count, np.inf))
        assert np.array_equal(query.near, (distances <= asked).sum(axis=1))
        assert np.allclose(query.pull, (offsets * (distances <= asked)[..., None]).sum(axis=1))
        first, second, between = space.pairs(world)
        assert sorted(zip(first, second, strict=True)) == list(map(tuple, np.argwhere(distances <= radius)))
        assert np.allclose(between, offsets[first, second])


def test_a_grid_tells_apart_what_float32_cannot():
    world = World()
    world.spawn(Point(at=[[1e9 + gap, 0, 0] for gap in (0, 0.001, 0.01)]))
    first, second, _ = Grid(Point.at, size=(2e9, 1, 1), radius=0.002).pairs(world)
    assert (first.tolist(), second.tolist()) == ([0, 1], [1, 0])


def test_a_shuffled_rule_sees_each_move_birth_and_death():
    @swathe.rule(shuffled=True)
    def churn(me: Piece, board: Cells, rng: Random, counts: swathe.Layer):
        counts[me.cell] -= 1
        me.cell = board.random_empty_cell(rng)
        if counts[me.cell]:
            raise ValueError("the cell was not empty")
        counts[me.cell] += 1
        if len(board) < 40 and rng.chance(0.3):
            child = me.clone()
            child.cell = rng.choice(board.neighbours(me.cell))
            counts[child.cell.x, child.cell.y] += 1
        if len(board) > 20 and rng.chance(0.3):
            victim = rng.choice(board)
            counts[victim.cell.x, victim.cell.y] -= 1
            victim.despawn()
        for cell in board.neighbours(me.cell, 10):
            if not board.count(cell) == len(board.at(cell)) == counts[cell.x, cell.y]:
                raise ValueError("a count is wrong")

    world, board = World(), Cells(Piece.cell, shape=(7, 8))
    world.spawn(Piece, count=30)
    world.layers["counts"] = board.counts(world)
    world.run(churn(board=board), 100)
    counts = world.layers["counts"]
    assert np.array_equal(counts, board.counts(world)) and counts.sum() == len(world)


def test_places_outside_a_space_are_named():
    world = World()
    (entity,) = world.spawn(Piece(cell=(5, 0)), Point(at=(0, np.nan, 0)))
    with pytest.raises(ValueError, match=rf"Piece.cell of the entity with the id {entity} is \[5, 0\]"):
        world.run(look(board=Cells(Piece.cell, shape=(5, 5)), steps=1))
    with pytest.raises(ValueError, match="Point.at of the entity"):
        world.run(sense(space=Grid(Point.at, size=(1, 1, 1), radius=1, wrap=True), radius=1))
    with pytest.raises(ValueError, match="cells"):
        Cells(Piece.cell, shape=(10**6, 10**6))


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_move_is_wrapped_or_refused_where_it_is_made(shuffled):
    @swathe.rule(shuffled=shuffled)
    def step(me: Piece, point: Point, board: Cells, space: Grid):
        me.cell, point.at = me.cell - (1, 0), point.at - (1, 0, 0)
        me.weight = me.cell.x

    world, space = World(), Grid(Point.at, size=(4, 4, 4), radius=1, wrap=True)
    (entity,) = world.spawn(Piece, Point)
    with pytest.raises(ValueError, match="Piece.cell was set outside"):
        world.run(step(board=Cells(Piece.cell, shape=(5, 5)), space=space))
    world.run(step(board=Cells(Piece.cell, shape=(5, 5), wrap=True), space=space))
    assert (world.read(entity, Piece.weight), world.read(entity, Point.at).tolist()) == (4, [3, 0, 0])


def test_a_capacity_holds():
    def scatter(me: Piece, board: Cells, rng: Random):
        me.cell = board.random_empty_cell(rng)

    def gather(me: Piece, board: Cells):
        me.cell = (0, 0)

    def swap(me: Piece, board: Cells, rng: Random):
        other = rng.choice(board)
        me.cell, other.cell = other.cell, me.cell

    def sow(me: Piece, board: Cells, rng: Random):
        me.spawn(Piece(cell=board.random_empty_cell(rng)))

    def breed(me: Piece, board: Cells):
        me.clone()

    world, board = World(), Cells(Piece.cell, shape=(10, 10), capacity=1)
    world.spawn(Piece(cell=np.argwhere(np.ones((5, 10)))))
    start = world.snapshot()
    world.run([swathe.rule(each, shuffled=True)(board=board) for each in (scatter, swap, sow)])
    assert (board.counts(world) == 1).all()
    with pytest.raises(TypeError, match="shuffled=True"):
        world.run(swathe.rule(scatter)(board=board))
    for function, shuffled in itertools.product([gather, breed], [False, True]):
        world.restore(start)
        with pytest.raises(ValueError, match="capacity"):
            world.run(swathe.rule(function, shuffled=shuffled)(board=board))
