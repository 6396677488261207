"""The arrays that queries give."""

import gc
import pickle

import numpy as np
import pytest

import swathe
from swathe import Vec2, World, ready


class Dot(swathe.Component):
    at: Vec2
    size: float


class Tag(swathe.Component): ...


class Shadow(swathe.Component):
    size: int


@swathe.rule
def divide(dot: Dot):
    dot.clone()


def dots(tables):
    world = World()
    ids = world.spawn(Dot(size=np.arange(1000.0)))
    if tables == 2:
        world.insert(ids[::3], Tag)
    return world, ids, world.query(Dot)


def test_one_table_gives_views():
    world, ids, query = dots(1)
    sizes = query.size
    assert np.shares_memory(sizes, query.size)
    sizes[5] = -1
    world.write(ids[6], Dot.size, -2)
    assert (world.read(ids[5], Dot.size), sizes[6]) == (-1, -2)


@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize(
    "change",
    [
        lambda world, ids: world.spawn(Dot, count=200_000),
        lambda world, ids: world.despawn(ids),
        lambda world, ids: world.insert(ids, Shadow),
        lambda world, ids: world.remove(ids, Dot),
        lambda world, ids: world.restore(world.snapshot()),
        lambda world, ids: world.run(divide, 6),
    ],
)
def test_a_kept_array_never_dangles(tables, change):
    world, ids, query = dots(tables)
    sizes = query.size
    part, expected = sizes[10:], np.array(sizes)
    twin, _, _ = dots(tables)
    change(world, ids)
    change(twin, ids)
    with pytest.raises(ValueError, match="read-only|ask the query again"):
        sizes[0] = 1
    assert world.hash() == twin.hash()
    del world, query, sizes
    gc.collect()
    World().spawn(Dot(size=-1.0), count=1000)
    assert np.array_equal(part, expected[10:])


@pytest.mark.parametrize("tables", [1, 2])
def test_writes_reach_the_world(tables):
    world, _, query = dots(tables)
    expected, sizes = query.size.copy(), query.size
    sizes *= 2
    query.size[query.size > 100] = 7
    query.at[:, 1] += query.size
    np.add.at(query.size, [0, 0], 1)
    expected = np.where(expected * 2 > 100, 7, expected * 2)
    assert np.array_equal(world.read(query.id, Dot.at)[:, 1], expected)
    expected[0] += 2
    assert np.array_equal(world.read(query.id, Dot.size), expected)
    with pytest.raises(ValueError, match="Dot.at takes the shape"):
        query.at = np.zeros(1000)


def test_no_write_to_a_copy_is_lost_silently():
    _, _, query = dots(2)
    for write in (lambda sizes: sizes.fill(1), np.ndarray.sort, lambda sizes: np.copyto(sizes, 1)):
        with pytest.raises(ValueError, match="read-only"):
            write(query.size)


def test_chunks_are_views_of_whole_and_split_components():
    world, ids, _ = dots(2)
    world.insert(ids, ready.Position(position=np.arange(3000).reshape(-1, 3)))
    query = world.query(Dot, ready.Position)
    for chunk in query.chunks():
        assert np.shares_memory(chunk.position, chunk.position)
        chunk.position[:, 2] = chunk.size
    assert world.read(ids, ready.Position.position).tolist() == [[3 * row, 3 * row + 1, row] for row in range(1000)]
    world.despawn(ids[0])
    with pytest.raises(ValueError, match="ask the query again"):
        len(chunk)


def test_a_restore_undoes_writes_through_a_view_from_before_the_snapshot():
    world, _, query = dots(1)
    sizes = query.size
    start, before = world.snapshot(), world.hash()
    sizes[:] = 0
    assert world.hash() != before
    del sizes
    world.restore(start)
    assert world.hash() == before


def test_the_copy_for_a_kept_view_knows_components_that_no_entity_has():
    first = dots(1)[0]
    shadow = first.spawn(Shadow)
    world = pickle.loads(pickle.dumps(first))
    world.despawn(shadow)
    kept = world.query(Dot).size
    world.spawn(Dot)
    with pytest.raises(ValueError, match="another component called Shadow"):
        world.spawn(type("Shadow", (swathe.Component,), {"__annotations__": {"size": bool}}))
    assert len(kept) == 1000


def test_data_frames_have_a_column_for_each_scalar():
    world, ids, _ = dots(2)
    world.insert(ids, Shadow(size=3))
    query = world.query(Dot, Shadow)
    for frame in (query.to_pandas(), query.to_polars()):
        assert list(frame.columns) == ["id", "at_x", "at_y", "Dot.size", "Shadow.size"]
        assert list(frame["Dot.size"]) == list(world.read(list(frame["id"]), Dot.size))
    with pytest.raises(AttributeError, match=r"write query\[Dot.size\]"):
        _ = query.size


def test_keyed_numbers_follow_the_entity_and_not_its_row():
    draws = []
    for tables in (1, 2):
        world, _, query = dots(tables)
        draws.append(dict(zip(query.id, query.random("luck"), strict=True)))
    assert draws[0] == draws[1]
    numbers = query.random("luck")
    assert np.histogram(numbers, 4, (0, 1))[0].min() > 200
    assert not (numbers == query.random("other")).any()
    world.run([])
    assert not (numbers == query.random("luck")).any()
