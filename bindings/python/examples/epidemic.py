"""An epidemic on a network of contacts, in which some cut their ties to the ill."""

import enum

import networkx as nx
import numpy as np

import swathe
from swathe import Network, Random


class Stage(enum.IntEnum):
    SUSCEPTIBLE = 0
    ILL = 1
    RECOVERED = 2


class Person(swathe.Component):
    stage: Stage


class Contact(swathe.Edge):
    closeness: float = 1.0


class Recovery(swathe.Event): ...


@swathe.rule
def meet(me: Person, town: Network, rng: Random, contagion: float, caution: float):
    if me.stage != Stage.SUSCEPTIBLE:
        return
    for other, contact in town.edges(me):
        if other.stage == Stage.ILL:
            if rng.chance(caution):
                contact.despawn()
            elif rng.chance(contagion * contact.closeness):
                me.stage = Stage.ILL
                me.send(Recovery, after=1 + int(rng.gamma(4, 2)))
                return


@swathe.rule
def recover(me: Person, _: Recovery):
    me.stage = Stage.RECOVERED


def build(seed=0, people=5000, contagion=0.06, caution=0.0, threads=None):
    world = swathe.World(seed=seed, threads=threads)
    ids = world.spawn(Person(stage=np.where(np.arange(people) < 10, Stage.ILL, Stage.SUSCEPTIBLE)))
    world.send(Recovery, to=ids[:10], after=8)
    town = Network(Person, Contact)
    town.add_networkx(world, nx.watts_strogatz_graph(people, 10, 0.05, seed=seed))
    return world, [meet(town=town, contagion=contagion, caution=caution), recover]


def counter(stage):
    return lambda world: (world.query(Person).stage == stage).sum()


COUNTS = {stage.name.lower(): counter(stage) for stage in Stage}


def outbreak(seed, caution):
    (world, systems), recorder = build(seed, caution=caution), swathe.Recorder(COUNTS)
    world.run([recorder, systems], 150)
    return recorder


if __name__ == "__main__":
    import matplotlib.pyplot as plt
    import pandas as pd

    rows = pd.DataFrame(swathe.sweep(outbreak, seeds=range(8), parameters={"caution": [0.0, 0.05, 0.1]}))
    rows.pivot_table("ill", "tick", "caution").plot(ylabel="ill, in the mean of 8 runs")
    plt.savefig("epidemic.png")
