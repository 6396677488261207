"""The arrays that queries give."""

import gc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import swathe
from swathe import Vec2, World, ready


class Dot(swathe.Component):
    at: Vec2
    size: float


class Tag(swathe.Component): ...


class Shadow(swathe.Component):
    size: int
    small: np.uint8
    rough: np.float32


@swathe.rule
def divide(dot: Dot):
    dot.clone()


def dots(tables):
    world = World()
    ids = world.spawn(Dot(size=np.arange(1000.0)))
    if tables == 2:
        world.insert(ids[::3], Tag)
    return world, ids, world.query(Dot)


@pytest.mark.parametrize("tables", [1, 2])
def test_what_was_read_stays_as_it_was(tables):
    (world, _, query), rows = dots(tables), []
    query.size = 0

    def count(dots: swathe.Query[Dot]):
        dots.size += 1
        rows.append(dots.size)

    world.run(count, 3)
    assert [set(row) for row in rows] == [{1}, {2}, {3}]
    rows[0][1:3] = 9
    assert (rows[0][:4].tolist(), query.size[:4].tolist()) == ([1, 9, 9, 1], [3, 9, 9, 3])


CHANGES = [
    lambda world, ids: world.spawn(Dot, count=200_000),
    lambda world, ids: world.despawn(ids),
    lambda world, ids: world.insert(ids, Shadow),
    lambda world, ids: world.remove(ids, Dot),
    lambda world, ids: world.restore(world.snapshot()),
    lambda world, ids: world.run(divide, 6),
]


@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize("change", CHANGES)
def test_a_write_to_a_slice_from_before_a_change_raises(tables, change):
    world, ids, query = dots(tables)
    part, expected = query.size[10:], np.array(query.size)[10:]
    change(world, ids)
    for kept in (part, np.asarray(part)):
        with pytest.raises(ValueError, match="read-only|ask the query again"):
            kept[0] = 1
    assert np.array_equal(part, expected)


@pytest.mark.parametrize("change", CHANGES)
def test_a_view_holds_the_world_still_and_outlives_it(change):
    world, ids, query = dots(1)
    part, before = query.as_view("size")[10:], world.hash()
    with pytest.raises(BufferError, match="as_view"):
        change(world, ids)
    assert world.hash() == before
    part[0] = -1
    world.write(ids[11], Dot.size, -2)
    assert (query.size[10], part[1]) == (-1, -2)
    del world, query
    gc.collect()
    World().spawn(Dot(size=-1.0), count=1000)
    assert part[:3].tolist() == [-1, -2, 12]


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


def test_chunks_have_views_of_whole_and_split_components():
    world, ids, _ = dots(2)
    world.insert(ids, ready.Position(position=np.arange(3000).reshape(-1, 3)))
    query = world.query(Dot, ready.Position)
    for chunk in query.chunks():
        chunk.as_view("position")[:, 2] = chunk.as_view("size")
    with pytest.raises(ValueError, match="chunks"):
        query.as_view("size")
    assert world.read(ids, ready.Position.position).tolist() == [[3 * row, 3 * row + 1, row] for row in range(1000)]
    world.despawn(ids[0])
    with pytest.raises(ValueError, match="ask the query again"):
        len(chunk)


def test_a_restore_undoes_writes_through_a_view_from_before_the_snapshot():
    world, _, query = dots(1)
    sizes = query.as_view("size")
    start, before = world.snapshot(), world.hash()
    sizes[:] = 0
    assert world.hash() != before
    del sizes
    world.restore(start)
    assert world.hash() == before


def test_no_number_is_changed_on_its_way_in():
    world = World()
    world.spawn(Shadow(small=[0, 200]))
    query, before = world.query(Shadow), world.hash()
    for statement, error in [
        ("query.size[0] = 1.7", TypeError),
        ("np.add.at(query.size, [0], 0.5)", TypeError),
        ("query.small -= 1", OverflowError),
        ("query.small = query.small - 1", OverflowError),
        ("query.small[1:] += 100", OverflowError),
        ("np.add.at(query.small, [1, 1], 30)", ValueError),
        ("query.small[:] = np.array([1, 256])", ValueError),
        ("query.rough = 1e300", ValueError),
        ("query.size = 2.0**60", ValueError),
        ("query.size = np.ma.array([1, 2], mask=[0, 1])", ValueError),
        ("query.size += np.ma.array([1, 2], mask=[0, 1])", ValueError),
        ("query.size = pd.Series([1, None], dtype='Int64')", ValueError),
        ("query.rough = pd.Series([1, None])", ValueError),
        ("query.rough = pl.Series([1.0, None])", ValueError),
        ("query.size = [1, None]", ValueError),
        ("query.size = np.array([1, 2], 'm8[D]')", TypeError),
        ("query.size = pd.Series([5, 4]).sort_values()", ValueError),
        ("query.size[:] = pd.Series([5, 4]).sort_values()", ValueError),
        ("query.despawn(pd.Series([True, False]).sort_values())", ValueError),
    ]:
        with pytest.raises(error):
            exec(statement, {"query": query, "np": np, "pd": pd, "pl": pl})
        assert world.hash() == before, statement


def test_a_series_goes_by_its_ids():
    world, _, query = dots(2)
    frame, expected = query.to_pandas().sample(frac=1, random_state=0), query.size * 2
    query.size = frame.set_index("id")["size"] * 2
    assert np.array_equal(query.size, expected)
    world.write(frame["id"], Dot.size, frame["size"] * 4)
    assert np.array_equal(query.size, expected * 2)


def test_data_frames_have_a_column_for_each_scalar():
    world, ids, _ = dots(2)
    world.insert(ids, Shadow(size=3))
    query = world.query(Dot, Shadow)
    for frame in (query.to_pandas(), query.to_polars()):
        assert list(frame.columns) == ["id", "at_x", "at_y", "Dot.size", "Shadow.size", "small", "rough"]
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
