"""The models of `race.py` in Swathe. Each function builds one, runs it, and returns what it ends with."""

import numpy as np

import swathe
from swathe import Cells, Grid, Layer, Network, Random, Vec2


class Resident(swathe.Component):
    cell: swathe.Cell
    group: int
    happy: bool


@swathe.rule(shuffled=True)
def settle(me: Resident, town: Cells, rng: Random, needed: int):
    alike = 0
    for other in town.around(me.cell, 2):
        if other.group == me.group:
            alike += 1
    me.happy = alike >= needed
    if not me.happy:
        me.cell = town.random_empty_cell(rng)


def schelling(seed, side=100, count=8000):
    world = swathe.World(seed=seed, threads=1)
    cells = np.stack(np.divmod(world.rng().permutation(side * side)[:count], side), axis=1)
    world.spawn(Resident(cell=cells, group=np.arange(count) % 2))
    world.run(settle(town=Cells(Resident.cell, shape=(side, side), capacity=1), needed=8), 20)
    return world.query(Resident).happy.sum()


class Animal(swathe.Component):
    cell: swathe.Cell
    energy: float
    gain: float
    fertility: float


class Sheep(swathe.Component): ...


class Wolf(swathe.Component): ...


def live(me, rng, least):
    me.energy -= 1
    if me.energy < least:
        me.despawn()
    elif rng.chance(me.fertility):
        me.energy /= 2
        me.clone()


@swathe.rule(shuffled=True)
def graze(me: Animal, _: Sheep, flock: Cells, countdown: Layer, rng: Random):
    me.cell = rng.choice(flock.neighbours(me.cell))
    if countdown[me.cell] == 0:
        countdown[me.cell] = 10
        me.energy += me.gain
    live(me, rng, 1.0)


@swathe.rule(shuffled=True)
def hunt(me: Animal, _: Wolf, flock: Cells, rng: Random):
    me.cell = rng.choice(flock.neighbours(me.cell))
    prey = flock.at(me.cell)
    if prey:
        rng.choice(prey).despawn()
        me.energy += me.gain
    live(me, rng, 0.0)


def regrow(countdown: Layer):
    countdown[...] = np.maximum(countdown - 1, 0)


def wolves(seed, side=100, sheep=1000, hunters=500):
    world, counts = swathe.World(seed=seed, threads=1), []
    rng = world.rng()
    world.layers["countdown"] = rng.integers(1, 11, (side, side)) * rng.integers(2, size=(side, side))
    for kind, count, gain, fertility in [(Sheep, sheep, 5, 0.4), (Wolf, hunters, 13, 0.2)]:
        cells, energies = rng.integers(side, size=(count, 2)), rng.uniform(1, 2 * gain, count)
        world.spawn(Animal(cell=cells, energy=energies, gain=gain, fertility=fertility), kind)
    flock = Cells(Animal.cell, Sheep, shape=(side, side))
    world.run([graze(flock=flock), hunt(flock=flock), regrow, lambda world: counts.append(len(world))], 100)
    return sum(counts)


class Bird(swathe.Component):
    position: Vec2
    velocity: Vec2
    seen: int


@swathe.rule(shuffled=True)
def fly(me: Bird, sky: Grid):
    others, steer = sky.near(me.position), Vec2(0, 0)
    for other, offset in others:
        steer += offset * 0.03 + other.velocity * 0.05
        if offset.length() < 1.0:
            steer -= offset * 0.015
    me.seen = len(others)
    me.velocity = (me.velocity + steer / max(len(others), 1)).normalized()
    me.position += me.velocity


def flocking(seed, side=150.0, count=400):
    world = swathe.World(seed=seed, threads=1)
    rng = world.rng()
    world.spawn(Bird(position=rng.random((count, 2)) * side, velocity=rng.uniform(-1, 1, (count, 2))))
    world.run(fly(sky=Grid(Bird.position, size=(side, side), radius=15.0, wrap=True)), 100)
    return world.query(Bird).seen.mean()


class Person(swathe.Component):
    stage: np.int8


class Contact(swathe.Edge): ...


@swathe.rule(shuffled=True)
def spread(me: Person, town: Network, rng: Random):
    if me.stage == 1:
        for other in town.neighbours(me):
            if other.stage == 0 and rng.chance(0.03):
                other.stage = 1
        if rng.chance(0.1):
            me.stage = 2


@swathe.rule
def catch(me: Person, town: Network, rng: Random):
    if me.stage == 0:
        ill = sum(other.stage == 1 for other in town.neighbours(me))
        if ill and rng.chance(1 - 0.97**ill):
            me.stage = 1
    elif me.stage == 1 and rng.chance(0.1):
        me.stage = 2


def epidemic(seed, count, edges, at_once):
    """Returns a function that runs it."""
    world = swathe.World(seed=seed, threads=1)
    ids = world.spawn(Person(stage=np.arange(count) < count // 100))
    world.spawn(Contact(source=ids[edges[:, 0]], target=ids[edges[:, 1]]))

    def run(ticks):
        world.run((catch if at_once else spread)(town=Network(Person, Contact)), ticks)
        return (world.query(Person).stage > 0).sum()

    return run
