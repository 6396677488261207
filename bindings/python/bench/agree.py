"""Compares the outcomes of three example models with those of Mesa's own over 20 seeds, and fails if they differ."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mesa import DataCollector
from mesa.examples.advanced.wolf_sheep.agents import Sheep, Wolf
from mesa.examples.advanced.wolf_sheep.model import WolfSheep
from mesa.examples.basic.boid_flockers.model import BoidFlockers
from mesa.examples.basic.schelling.model import Schelling
from mesa.experimental.devs import ABMSimulator

import swathe

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import flocking  # noqa: E402
import schelling  # noqa: E402
import wolves  # noqa: E402

DataCollector.collect = BoidFlockers.calculate_angles = BoidFlockers.update_average_heading = lambda *_: None


class Model(NamedTuple):
    run: Callable[[int], object]
    measure: Callable[[], dict[str, float]]


def ours(built: Any, measure: Callable[[swathe.World], dict[str, float]]) -> Model:
    world, systems = built
    return Model(lambda ticks: world.run(systems, ticks, progress=False), lambda: measure(world))


def stepped(model: Any) -> Callable[[int], object]:
    return lambda ticks: [model.step() for _ in range(ticks)]


def town(seed: int, agents: int, mesa: bool) -> Model:
    side = round((agents / 0.8) ** 0.5)

    def measure(cells: Any, kinds: Any, happy: Any) -> dict[str, float]:
        signs = np.zeros((side, side))
        signs[tuple(np.transpose(cells))] = np.multiply(kinds, 2) - 1
        return {"happy": np.mean(happy), "likeness": np.mean(signs[1:] * signs[:-1])}

    if not mesa:
        fields = lambda query: (query.cell, query.kind, query.happy)  # noqa: E731
        built = schelling.build(seed, side)
        return ours(built, lambda world: measure(*fields(world.query(schelling.Resident))))
    model = Schelling(side, side, seed=seed)
    rows = lambda: [(each.cell.coordinate, each.type, each.happy) for each in model.agents]  # noqa: E731
    return Model(stepped(model), lambda: measure(*zip(*rows(), strict=True)))


def meadow(seed: int, agents: int, mesa: bool) -> Model:
    # The density and the mix of Mesa's defaults. The patches of grass do not count as agents.
    side, sheep, hunters = round((agents * 400 / 150) ** 0.5), agents - agents // 3, agents // 3

    def measure(*energies: Any) -> dict[str, float]:
        return {"sheep": len(energies[0]), "wolves": len(energies[1]), "energy": sum(map(np.sum, energies))}

    if not mesa:
        kinds, built = (wolves.Sheep, wolves.Wolf), wolves.build(seed, side, sheep, hunters)
        return ours(built, lambda world: measure(*(world.query(wolves.Animal, kind).energy for kind in kinds)))
    model = WolfSheep(side, side, sheep, hunters, seed=seed, simulator=ABMSimulator())
    energies = lambda: ([each.energy for each in model.agents_by_type[kind]] for kind in (Sheep, Wolf))  # noqa: E731
    return Model(model.simulator.run_for, lambda: measure(*energies()))


def sky(seed: int, agents: int, mesa: bool) -> Model:
    side = 10 * agents**0.5

    def measure(positions: Any, directions: Any) -> dict[str, float]:
        offsets = (np.subtract(positions, np.expand_dims(positions, 1)) + side / 2) % side - side / 2
        near = (np.linalg.norm(offsets, axis=2) <= 10) & ~np.eye(agents, dtype=bool)
        return {"neighbours": near.sum() / agents, "alignment": np.inner(directions, directions)[near].mean()}

    if not mesa:
        birds = lambda query: (query.position, query.direction)  # noqa: E731
        built = flocking.build(seed, agents, side)
        return ours(built, lambda world: measure(*birds(world.query(flocking.Bird))))
    model = BoidFlockers(agents, side, side, seed=seed)
    rows = lambda: [(each.position, each.direction) for each in model.agents]  # noqa: E731
    return Model(stepped(model), lambda: measure(*zip(*rows(), strict=True)))


def agree() -> bool:
    """Whether each mean is within four standard errors of Mesa's."""
    worst = 0.0
    for name, make, agents, ticks in [
        ("schelling", town, 2000, 5),
        ("wolves", meadow, 600, 10),
        ("flocking", sky, 200, 20),
    ]:
        sides: list[list[dict[str, float]]] = [[], []]
        for seed in range(20):
            for side, mesa in zip(sides, (True, False), strict=True):
                model = make(seed, agents, mesa)
                model.run(ticks)
                side.append(model.measure())
        for measure in sides[0][0]:
            theirs, own = (np.array([row[measure] for row in side]) for side in sides)
            apart = abs(theirs.mean() - own.mean()) / np.sqrt((theirs.var(ddof=1) + own.var(ddof=1)) / 20)
            print(
                f"{name:10} {measure:11} Mesa {theirs.mean():9.3f}  Swathe {own.mean():9.3f}  {apart:.1f} errors apart"
            )
            worst = np.maximum(worst, apart)
    return bool(worst < 4)


if __name__ == "__main__":
    sys.exit(not agree())
