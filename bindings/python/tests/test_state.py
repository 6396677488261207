"""Equal results, and the ways to keep a world."""

import multiprocessing
import os
import pickle
import subprocess

import epidemic
import flocking
import numpy as np
import pytest
import schelling
import wolves

import swathe
from swathe import World, ready


def boids(seed, threads):
    world = World(seed=seed, threads=threads)
    world.spawn_scene("[resources.Flock]")
    places = ready.Position(position=world.rng().random((5000, 3)) * 40)
    world.spawn(ready.Boid, places, ready.Velocity(velocity=(1, 0, 0)))

    def gust(moving: swathe.Query[ready.Velocity], rng: np.random.Generator):
        moving.velocity += rng.normal(size=(len(moving), 3))

    return world, [gust, ready.systems("boids")]


MODELS = {
    "schelling": lambda seed, threads: schelling.build(seed, 200, threads=threads),
    "wolves": lambda seed, threads: wolves.build(seed, 200, 30_000, 3000, threads),
    "flocking": lambda seed, threads: flocking.build(seed, threads=threads),
    "epidemic": lambda seed, threads: epidemic.build(seed, 20_000, 0.5, 0.2, threads),
    "boids": boids,
}


def ending(name, seed, threads):
    world, systems = MODELS[name](seed, threads)
    world.run(systems, 8)
    return world.hash()


@pytest.mark.parametrize("name", MODELS)
def test_threads_rollback_pickles_and_saves_give_the_same_bits(name, tmp_path):
    expected = ending(name, 1, 1)
    assert ending(name, 1, 2) == ending(name, 1, 7) == expected != ending(name, 2, 1)
    world, systems = MODELS[name](1, 3)
    world.run(systems, 3)
    start, copy = world.snapshot(), pickle.loads(pickle.dumps(world))
    world.save(tmp_path / "model.save")
    world.run(systems, 4)
    world.restore(start)
    for each in (world, copy, World.load(tmp_path / "model.save")):
        each.run(systems, 5)
        assert (each.hash(), each.tick) == (expected, world.tick)


def test_each_generator_is_new_and_a_restore_brings_it_back():
    world = World()
    first, start, second = world.rng().random(), world.snapshot(), world.rng().random()
    world.restore(start)
    assert first != second == world.rng().random()
    assert world.rng("named").random() == World().rng("named").random()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own():
    expected = ending("boids", 1, 2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ending, ("boids", 1, 2)).get(60) == expected


def test_ready_systems_move_entities_and_read_their_resources():
    world, systems = boids(0, None)
    world.resource("Flock").max_speed = 3.0
    flock = world.query(ready.Position, ready.Velocity)
    world.run(systems, 5)
    assert 2.9 < np.linalg.norm(flock.velocity, axis=1).max() < 3.001
    flock.remove(True, ready.Boid)
    before = flock.position.copy()
    world.run(ready.systems("motion"))
    assert np.allclose(flock.position - before, flock.velocity / 60, atol=1e-4)
    with pytest.raises(KeyError, match=r"spawn_scene\('\[resources.Flock\]'\)"):
        World().run(systems)
    with pytest.raises(ValueError, match="boids"):
        world.run(ready.systems("birds"))


def test_a_ready_system_names_an_entity_by_its_id():
    world = World()
    ready.set_map(world, np.ones((4, 4), int))
    (agent,) = world.spawn(ready.Position, ready.Agent(radius=-1))
    with pytest.raises(RuntimeError, match=f"the entity with the id {agent}: "):
        world.run(ready.systems("paths"))


def test_the_program_opens_a_save(tmp_path):
    assert "SWATHE" in os.environ, "set SWATHE to the path of the swathe program"
    world, _ = wolves.build()
    world.save(tmp_path / "meadow.save")
    output = subprocess.check_output([os.environ["SWATHE"], "inspect", tmp_path / "meadow.save"], text=True)
    assert all(word in output.replace(",", "") for word in ("Animal", "Wolf", "1500"))


def test_a_save_opens_without_its_classes_or_with_newer_ones(tmp_path):
    class Bird(swathe.Component):
        age: int
        position: swathe.Vec2
        direction: swathe.Vec2

    world, path = flocking.build()[0], tmp_path / "sky.save"
    world.save(path)
    bare, newer = World.load(path), World.load(path, components=[Bird], renamed={"Bird.direction": None})
    for query in (bare.query(bare.component("Bird")), newer.query(Bird)):
        assert np.array_equal(query.position, world.query(flocking.Bird).position)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="sky.save"):
        World.load(path)


def test_a_scene_draws_its_numbers_by_the_worlds_seed():
    def start(seed):
        world = swathe.World(seed=seed)
        world.spawn_scene("[[entities]]\ncount = 9\nPosition = { min = [0, 0, 0], max = [9, 9, 9] }")
        return world.query(ready.Position).position.tolist()

    assert start(1) == start(1) != start(2)
