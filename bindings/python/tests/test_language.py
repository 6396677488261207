"""The Python that a rule can have, and what is said of the rest."""

import enum
import random
import statistics
import types

import numba
import numpy as np
import pytest
from numpy.random import normal

import swathe
from swathe import Cell, Cells, Layer, Random, World


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"


class Rank(enum.IntEnum):
    LOW = 1
    MIDDLE = 5
    HIGH = -3


class Ant(swathe.Component):
    cell: Cell
    load: float
    small: np.uint8
    mood: Mood
    rank: Rank = Rank.MIDDLE

    def heavier(self, more):
        return self.load + more * BETA

    def drop(self):
        self.load = 0

    @property
    def is_laden(self):
        return self.load > 1


BETA, TABLE, SETTINGS, CHOICES = 1, np.zeros(2), types.SimpleNamespace(gain=0.0), {"gain": 0}
GENERATOR, RECORDS = np.random.default_rng(), np.zeros(1, [("a", float)])
BOARD = Cells(Ant.cell, shape=(3, 3))


def plain(value):
    return value * BETA


@numba.njit
def jitted(value):
    return plain(value) + BETA


def colony():
    world = World()
    ids = world.spawn(Ant(cell=[(0, 0), (0, 1), (1, 2)], load=[1, 2, 3]))
    return world, ids, world.query(Ant)


def test_a_rule_reads_the_present_value_of_all_that_is_outside_it(monkeypatch):
    def bonus():
        return 0

    @swathe.rule
    def weigh(me: Ant):
        me.load = 0
        me.load = BETA + jitted(10) + me.heavier(100) + TABLE[1] + SETTINGS.gain + CHOICES["gain"] + near + bonus()

    world, _, ants = colony()
    for near in (1, 2, 2.5):
        monkeypatch.setitem(globals(), "BETA", near)
        TABLE[1] = SETTINGS.gain = CHOICES["gain"] = near * 1000
        world.run(weigh)
        assert set(ants.load) == {near * 3113}

    def bonus():  # noqa: F811
        return 0.25

    world.run(weigh)
    assert set(ants.load) == {2.5 * 3113 + 0.25}


def test_a_rule_that_is_defined_anew_has_its_own_values_and_the_old_code():
    def model(rate):
        @swathe.rule
        def grow(me: Ant):
            me.load *= rate

        world, _, ants = colony()
        world.run(grow)
        return ants.load[0]

    assert model(2.0) == 2
    with numba.core.event.install_recorder("numba:compile") as compiles:
        assert model(3.0) == 3
    assert not compiles.buffer


def test_methods_parts_of_vectors_and_keys():
    @swathe.rule
    def compare(me: Ant, board: Cells):
        x, y = me.cell
        best = me
        for other in board:
            best = other if other.load > best.load else best
        nearest = min(board, key=lambda other: abs(other.load - me.load))
        me.small = 100 * x + 10 * me.cell[-1] + y + int(best.load)
        me.load = max(board.around(me.cell), key=lambda other: other.load).load + 10 * nearest.load
        if any([other.is_laden for other in board]) and all([other.load < 3 for other in board]):
            me.drop()

    world, _, ants = colony()
    world.run(compare(board=BOARD))
    assert (ants.small.tolist(), ants.load.tolist()) == ([3, 14, 125], [22, 13, 0])


def test_dicts_keywords_and_numpys_habits():
    @swathe.rule
    def habits(me: Ant, board: Cells):
        me.load = me.heavier(more=efforts[me.mood]) + np.clip(me.load, 1.5, 2.5) + np.mean([o.load for o in board])
        me.load += max((other.load for other in board.at(me.cell)), default=100.0)
        me.rank = Rank(me.rank - 4)

    (world, _, ants), efforts = colony(), {Mood.ANGRY: 20, Mood.CALM: 10.0}
    ants.mood[2] = Mood.ANGRY
    world.run(habits(board=BOARD))
    assert ants.load.tolist() == [115, 116, 127] and (ants.rank == "LOW").all() and (ants.mood == "ANGRY").sum() == 1
    with pytest.raises(ValueError, match="it has CALM, ANGRY"):
        _ = ants.mood == 1


def test_generators():
    @swathe.rule
    def count(me: Ant, board: Cells):
        me.small = sum(1 for other in board if other.load > me.load) + 10 * sum(other.is_laden for other in board)
        me.small += 100 * (any(other.load == 3 for other in board) + all(x > 0 for x in (me.load - 1, 1.0)))
        me.load = max(other.load * BETA for other in board) + sum(sum(a * b for a in range(3)) for b in (0.5, 1.0))
        me.load += any(1 / x > 0 for x in (1, 0))

    world, _, ants = colony()
    world.run(count(board=BOARD))
    assert (ants.small.tolist(), ants.load.tolist()) == ([122, 211, 110], [8.5, 8.5, 7.5])


def test_enums():
    @swathe.rule
    def stir(me: Ant, calm):
        if me.mood is calm and me.mood != Mood.ANGRY and me.rank in (Rank.LOW, Rank.HIGH):
            me.mood = Mood.ANGRY
        match me.rank:
            case Rank.LOW:
                me.rank = Rank.HIGH
            case _:
                me.load = me.rank.value + len(me.mood.value)

    world, ids, ants = colony()
    ants.rank[0] = Rank.LOW
    world.run(stir(calm=Mood.CALM))
    assert (ants.rank.tolist(), ants.load.tolist()) == ([-3, 5, 5], [1, 9, 9])
    assert (ants.mood == Mood.ANGRY).tolist() == [True, False, False]
    ants.mood = np.where(ants.load > 1, Mood.ANGRY, Mood.CALM)
    assert world.read(ids[1], Ant.mood) is Mood.ANGRY
    for field, wrong in [("mood", 1), ("mood", Rank.LOW), ("rank", 2), ("rank", "TOP")]:
        with pytest.raises(ValueError, match=f"Ant.{field} holds a"):
            ants[field] = wrong


def test_a_number_that_would_be_changed_in_silence_names_the_rule_and_the_entity():
    @swathe.rule(shuffled=True)
    def slip(me: Ant, counts: Layer, bytes: Layer, rng: Random, mode):
        if me.load != 1:
            return
        me.load = counts[-1, me.cell.y] + counts[me.cell.x, -1]
        if mode == 0:
            rng.chance(30)
        elif mode == 1:
            me.load = counts[me.cell - (1, 0)]
        elif mode == 2:
            counts[me.cell.x - 1, 0] = 1
        elif mode == 3:
            counts[me.cell] += 0.5
        elif mode == 4:
            me.small -= 1
        elif mode == 5:
            bytes[0] -= 1
        elif mode == 6:
            me.load = bytes[0] - bytes[1]
        elif mode == 7:
            me.cell += (2**31, 0)
        elif mode == 8:
            me.rank += 1
        elif mode == 9:
            rng.uniform(2, 1)

    kinds = [ValueError, IndexError, IndexError, ValueError, *[OverflowError] * 4, ValueError, ValueError]
    for mode, kind in enumerate(kinds):
        world, ids, _ = colony()
        world.layers.update(counts=np.zeros((3, 3), int), bytes=np.array([0, 1], np.uint8))
        with pytest.raises(kind) as caught:
            world.run(slip(mode=mode))
        assert "the rule slip (" in caught.value.__notes__[0] and str(ids[0]) in caught.value.__notes__[0]


def misspelt(ant):
    return ant.laod


MISTAKES = {
    "me.load = np.random.random()": "np.random.random ignores the world's seed; use a parameter `rng: swathe.Random`",
    "me.load = random.gauss(0, 1)": "random.gauss ignores the world's seed",
    "me.load = normal()": "normal ignores the world's seed",
    "me.load = GENERATOR.random()": "GENERATOR.random ignores the world's seed",
    "me.load = misspelt(me)": "Ant has no attribute 'laod' in a rule",
    "me.laod = 1": "Ant has no field 'laod'",
    "me.load = nothing": "the name nothing is not defined",
    "me.load = next(other.load for other in board)": "take a generator here",
    "me.load = statistics.mean([1.0])": "cannot use mean",
    "me.load = me.mood == 'calm'": "never equals",
    "me.cell = Cell(me.load, 0)": "a Cell takes two integers",
    "me.load = board.at(me.load)": "at takes a Cell",
    "me.load = 'heavy'": "expected a float64",
    "me.load = len(me)": "cannot do len(Ant)",
    "me.insert(Ant(1))": "Ant takes its fields by name",
    "me.load = getattr(me, 'load')": "not through `getattr`",
    "np.ascontiguousarray(TABLE)[0] = 1": "read-only here",
    "me.load = RECORDS[0].a": "RECORDS can change",
    "me.load = me.has(Ant)": "other.id in ill",
    "import math": "cannot compile this statement",
}


@pytest.mark.parametrize("statement", MISTAKES)
def test_a_mistake_gets_one_line(statement):
    scope = globals() | {"random": random, "normal": normal, "statistics": statistics}
    exec(f"def wrong(me: Ant, board: Cells):\n    {statement}", scope)
    with pytest.raises(TypeError) as caught:
        colony()[0].run(swathe.rule(scope["wrong"])(board=BOARD))
    message = str(caught.value)
    assert message.startswith("the rule wrong: ") and MISTAKES[statement] in message and "\n" not in message
    assert ("`return ant.laod`" if "misspelt" in statement else "<string>:") in message
