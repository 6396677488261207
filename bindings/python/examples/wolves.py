"""Wolves eat sheep, sheep eat grass, and grass grows back."""

import numpy as np

import swathe
from swathe import Cells, Random, Time


class Animal(swathe.Component):
    cell: swathe.Cell
    energy: float


class Grass(swathe.Component):
    cell: swathe.Cell
    grown_at: int


class Sheep(swathe.Component): ...


class Wolf(swathe.Component): ...


@swathe.rule(shuffled=True)
def graze(me: Animal, _: Sheep, wolves: Cells, meadow: Cells, rng: Random, time: Time):
    for cell in rng.shuffled(meadow.neighbours(me.cell)):
        if wolves.count(cell) == 0:
            me.cell = cell
            if meadow.at(cell)[0].grown_at < time.tick:
                break
    grass = meadow.at(me.cell)[0]
    if grass.grown_at < time.tick:
        grass.grown_at = time.tick + 30
        me.energy += 4


@swathe.rule(shuffled=True)
def hunt(me: Animal, _: Wolf, sheep: Cells, rng: Random):
    for cell in rng.shuffled(sheep.neighbours(me.cell)):
        me.cell = cell
        if sheep.count(cell):
            rng.choice(sheep.at(cell)).despawn()
            me.energy += 20
            break


@swathe.rule
def live(me: Animal, rng: Random, fertility: float):
    me.energy -= 1
    if me.energy < 0:
        me.despawn()
    elif rng.chance(fertility):
        me.energy /= 2
        me.clone()


def build(seed=0, side=100, sheep=1500, wolves=200, threads=None):
    world = swathe.World(seed=seed, threads=threads)
    rng = world.rng()
    for kind, count, energy in [(Sheep, sheep, 8), (Wolf, wolves, 40)]:
        world.spawn(Animal(cell=rng.integers(side, size=(count, 2)), energy=rng.random(count) * energy), kind)
    waits = rng.integers(30, size=side * side) * rng.integers(2, size=side * side)
    world.spawn(Grass(cell=np.argwhere(np.ones((side, side))), grown_at=waits - 1))
    torus = {"shape": (side, side), "wrap": True, "diagonal": False}
    return world, [
        graze(wolves=Cells(Animal.cell, Wolf, **torus), meadow=Cells(Grass.cell, **torus)),
        live(Sheep, fertility=0.04),
        hunt(sheep=Cells(Animal.cell, Sheep, **torus)),
        live(Wolf, fertility=0.05),
    ]


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    (world, systems), counts = build(side=200, sheep=4000, wolves=120), []
    world.run([systems, lambda world: counts.append([len(world.query(kind)) for kind in (Sheep, Wolf)])], 400)
    plt.plot(counts, label=["sheep", "wolves"])
    plt.xlabel("tick")
    plt.legend()
    plt.savefig("wolves.png")
