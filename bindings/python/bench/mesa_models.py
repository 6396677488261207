"""The models of `race.py` in Mesa. Each function builds one, runs it, and returns what it ends with."""

import numpy as np
from mesa import Agent, Model
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent


class Resident(CellAgent):
    def __init__(self, model, cell, group):
        super().__init__(model)
        self.cell, self.group, self.happy = cell, group, False

    def step(self):
        alike = 0
        for other in self.cell.get_neighborhood(radius=2).agents:
            if other.group == self.group:
                alike += 1
        self.happy = alike >= self.model.needed
        if not self.happy:
            self.cell = self.model.town.select_random_empty_cell()


def schelling(seed, side=100, count=8000):
    model = Model(seed=seed)
    model.town, model.needed = OrthogonalMooreGrid((side, side), capacity=1, random=model.random), 8
    for number, cell in enumerate(model.random.sample(model.town.all_cells.cells, count)):
        Resident(model, cell, number % 2)
    for _ in range(20):
        model.agents.shuffle_do("step")
    return sum(each.happy for each in model.agents)


class Animal(CellAgent):
    def __init__(self, model, cell, energy):
        super().__init__(model)
        self.cell, self.energy = cell, energy

    def step(self):
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy += self.eat() - 1
        if self.energy < self.least:
            self.remove()
        elif self.random.random() < self.fertility:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy)


class Sheep(Animal):
    gain, fertility, least = 5, 0.4, 1

    def eat(self):
        if self.model.countdown[self.cell.coordinate]:
            return 0
        self.model.countdown[self.cell.coordinate] = 10
        return self.gain


class Wolf(Animal):
    gain, fertility, least = 13, 0.2, 0

    def eat(self):
        prey = [other for other in self.cell.agents if type(other) is Sheep]
        if not prey:
            return 0
        self.random.choice(prey).remove()
        return self.gain


def wolves(seed, side=100, sheep=1000, hunters=500):
    """The grass is an array, which is faster than an agent for each patch."""
    model = Model(seed=seed)
    meadow, rng = OrthogonalMooreGrid((side, side), random=model.random), model.rng
    model.countdown = rng.integers(1, 11, (side, side)) * rng.integers(2, size=(side, side))
    for kind, count in [(Sheep, sheep), (Wolf, hunters)]:
        for cell in model.random.choices(meadow.all_cells.cells, k=count):
            kind(model, cell, model.random.uniform(1, 2 * kind.gain))
    turns = 0
    for _ in range(100):
        for kind in (Sheep, Wolf):
            model.agents_by_type[kind].shuffle_do("step")
        model.countdown = np.maximum(model.countdown - 1, 0)
        turns += len(model.agents)
    return turns


class Bird(ContinuousSpaceAgent):
    def __init__(self, model, sky, position, velocity):
        super().__init__(sky, model)
        self.position, self.velocity = position, velocity

    def step(self):
        others, distances = self.get_neighbors_in_radius(15.0)
        self.seen = len(others)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            steer = offsets.sum(axis=0) * 0.03 - offsets[distances < 1.0].sum(axis=0) * 0.015
            steer += np.array([other.velocity for other in others]).sum(axis=0) * 0.05
            self.velocity = self.velocity + steer / len(others)
        self.velocity = self.velocity / np.linalg.norm(self.velocity)
        self.position += self.velocity


def flocking(seed, side=150.0, count=400):
    model = Model(seed=seed)
    sky = ContinuousSpace([[0, side]] * 2, torus=True, random=model.random, n_agents=count)
    for _ in range(count):
        Bird(model, sky, model.rng.random(2) * side, model.rng.uniform(-1, 1, 2))
    for _ in range(100):
        model.agents.shuffle_do("step")
    return np.mean([each.seen for each in model.agents])


class Person(Agent):
    """It keeps its contacts in a list, which is faster than any of Mesa's spaces."""

    def __init__(self, model, stage):
        super().__init__(model)
        self.stage, self.contacts = stage, []

    def step(self):
        if self.stage == 1:
            for other in self.contacts:
                if other.stage == 0 and self.random.random() < 0.03:
                    other.stage = 1
            if self.random.random() < 0.1:
                self.stage = 2


def epidemic(seed, count, edges, at_once):
    """Returns a function that runs it. For all to act at once, it is enough to choose the ill before any acts."""
    model = Model(seed=seed)
    people = [Person(model, int(number < count // 100)) for number in range(count)]
    for first, second in edges.tolist():
        people[first].contacts.append(people[second])
        people[second].contacts.append(people[first])

    def run(ticks):
        for _ in range(ticks):
            if at_once:
                model.agents.select(lambda each: each.stage == 1).do("step")
            else:
                model.agents.shuffle_do("step")
        return sum(each.stage > 0 for each in people)

    return run
