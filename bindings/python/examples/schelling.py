"""Schelling's segregation: mild wishes for like neighbours part a town."""

import numpy as np

import swathe


class Resident(swathe.Component):
    cell: swathe.Cell
    kind: np.int8
    happy: bool


@swathe.rule(shuffled=True)
def relocate(me: Resident, town: swathe.Cells, rng: swathe.Random):
    if not me.happy:
        me.cell = town.random_empty_cell(rng)


@swathe.rule
def judge(me: Resident, town: swathe.Cells, homophily: float):
    neighbours = town.around(me.cell)
    alike = 0
    for other in neighbours:
        alike += other.kind == me.kind
    me.happy = (alike / len(neighbours) if neighbours else 0.0) >= homophily


def build(seed=0, side=112, density=0.8, homophily=0.4, threads=None):
    world = swathe.World(seed=seed, threads=threads)
    rng = world.rng()
    cells = np.argwhere(rng.random((side, side)) < density)
    world.spawn(Resident(cell=cells, kind=rng.random(len(cells)) < 0.5))
    town = swathe.Cells(Resident.cell, shape=(side, side))
    systems = [relocate(town=town), judge(town=town, homophily=homophily)]
    world.run(systems[1])
    return world, systems


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    world, systems = build(homophily=0.6)
    residents = world.query(Resident)
    for axes, ticks in zip(plt.subplots(1, 2, figsize=(10, 5), layout="constrained")[1], (0, 60), strict=True):
        world.run(systems, ticks)
        picture = np.full((112, 112), np.nan)
        picture[tuple(residents.cell.T)] = residents.kind
        axes.imshow(picture, cmap="coolwarm")
        axes.set(title=f"after {ticks} ticks, {residents.happy.mean():.0%} are happy", xticks=[], yticks=[])
    plt.savefig("schelling.png")
