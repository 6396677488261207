"""Birds that draw together, keep their distance and match headings, on a torus."""

import numpy as np

import swathe
from swathe import Vec2


class Bird(swathe.Component):
    position: Vec2
    direction: Vec2


@swathe.rule(shuffled=True)
def fly(me: Bird, sky: swathe.Grid, cohere=0.03, separate=0.015, match=0.05, separation=2.0):
    neighbours = sky.near(me.position)
    if neighbours:
        steer = Vec2(0, 0)
        for other, offset in neighbours:
            steer += offset * cohere + other.direction * match
            if offset.length() < separation:
                steer -= offset * separate
        me.direction = (me.direction + steer / len(neighbours)).normalized()
    me.position = sky.wrap(me.position + me.direction)


def build(seed=0, count=2000, side=450.0, vision=10.0, threads=None):
    world = swathe.World(seed=seed, threads=threads)
    rng = world.rng()
    world.spawn(Bird(position=rng.random((count, 2)) * side, direction=rng.uniform(-1, 1, (count, 2))))
    return world, [fly(sky=swathe.Grid(Bird.position, size=(side, side), radius=vision, wrap=True))]


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    world, systems = build()
    birds = world.query(Bird)
    for axes, ticks in zip(plt.subplots(1, 2, figsize=(10, 5), layout="constrained")[1], (0, 100), strict=True):
        world.run(systems, ticks)
        angles = np.arctan2(*birds.direction.T)
        axes.quiver(*birds.position.T, *birds.direction.T, angles, cmap="hsv", scale=50)
        axes.set(title=f"after {ticks} ticks", xticks=[], yticks=[], aspect="equal")
    plt.savefig("flocking.png")
