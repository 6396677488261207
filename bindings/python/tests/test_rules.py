"""What compiled rules see and do."""

import threading

import numba
import numpy as np
import pytest
import scipy.stats

import swathe
from swathe import NULL, Entity, Group, Random, Time, Vec2, Vec3, Vec3f, Without, World, ready


class Agent(swathe.Component):
    wealth: int
    friend: Entity
    luck: float


class Tag(swathe.Component): ...


class Bank(swathe.Resource):
    turns: int


def agents(count, **options):
    world = World(**options)
    return world, world.spawn(Agent(wealth=np.arange(count))), world.query(Agent)


def test_all_at_once_sees_the_state_from_before():
    @swathe.rule
    def copy(me: Agent, others: Group):
        me.wealth = others[me.friend].wealth if me.friend in others else -1

    world, ids, query = agents(50_000, threads=4)
    query.friend = np.append(NULL, ids[:-1])
    world.run(copy(others=Group(Agent)))
    assert np.array_equal(query.wealth, np.arange(-1, 49_999))


def test_shuffled_turns_come_once_each_in_a_seeded_order():
    @swathe.rule(shuffled=True)
    def queue(me: Agent, bank: Bank, log: swathe.Layer):
        log[bank.turns] = me.wealth
        bank.turns += 1

    def orders(seed):
        world = agents(4, seed=seed)[0]
        world.layers["log"] = np.zeros(4 * 2400, int)
        world.insert_resource(Bank)
        world.run(queue, 2400)
        return world.layers["log"].reshape(-1, 4)

    kinds, counts = np.unique(orders(1), axis=0, return_counts=True)
    assert len(kinds) == 24 and (np.sort(kinds) == range(4)).all() and counts.min() > 60
    assert np.array_equal(orders(1), orders(1)) and not np.array_equal(orders(1), orders(2))


def test_the_dead_lose_their_turn():
    @swathe.rule(shuffled=True)
    def duel(me: Agent, others: Group):
        for other in others:
            me.wealth += other.wealth
            other.despawn()
        me.luck = len(others)

    world, _, query = agents(100)
    world.run(duel(others=Group(Agent)))
    assert (query.wealth.tolist(), query.luck.tolist()) == ([4950], [1])


@pytest.mark.parametrize("shuffled", [False, True])
def test_children_are_copies_that_the_parent_can_change(shuffled):
    @swathe.rule(shuffled=shuffled)
    def breed(me: Agent):
        child = me.clone()
        child.friend = me.id
        child.luck = 1.0
        if me.wealth % 2:
            me.despawn()

    world, ids, query = agents(1000)
    world.insert(ids[:600], Tag)
    world.run(breed(Tag))
    born = query.luck == 1
    assert (len(world), born.sum(), len(world.query(Tag))) == (1300, 600, 900)
    assert np.array_equal(query.friend[born], ids[query.wealth[born]])


def test_filters_time_numbers_and_vectors():
    class Arrow(swathe.Component):
        flat: Vec2
        solid: Vec3f

    @swathe.rule
    def aim(arrow: Arrow, at: ready.Position, _: Without[Tag], time: Time, table, gain: float = 2):
        arrow.flat = (Vec2(3, 4).normalized() * gain - (1, 1)) / time.dt
        arrow.solid += Vec3(time.tick, table[1, 0], arrow.flat.dot(arrow.flat))
        at.position = -at.position

    world, places = World(rate=2), np.arange(1800).reshape(-1, 3)
    ids = world.spawn(Arrow, ready.Position(position=places))
    world.insert(ids[0], Tag)
    world.run(aim(gain=5, table=np.array([[1, 2], [3, 4]], np.int16)), 3)
    assert world.read(ids[:2], Arrow.solid).tolist() == [[0, 0, 0], [3, 9, 156]]
    assert np.array_equal(world.read(ids, ready.Position.position)[1:], -places[1:])


def test_random_numbers_have_their_distributions():
    class Draw(swathe.Component):
        even: float
        bell: float
        die: int
        coin: bool

    @swathe.rule
    def draw(me: Draw, rng: Random):
        me.even, me.bell, me.die, me.coin = rng.uniform(2, 4), rng.normal(1, 3), rng.integers(1, 7), rng.chance(0.3)

    world = World()
    world.spawn(Draw, count=100_000)
    world.run(draw)
    draws = world.query(Draw)
    found = [draws.even.min(), draws.even.max(), draws.bell.mean(), draws.bell.std(), draws.coin.mean() * 5]
    assert found == pytest.approx([2, 4, 1, 3, 1.5], abs=0.04)
    assert np.bincount(draws.die) / 100_000 == pytest.approx([0] + [1 / 6] * 6, abs=0.01)
    assert abs(np.corrcoef(draws.even[1:], draws.even[:-1])[0, 1]) < 0.02


def test_the_other_distributions_agree_with_numpys():
    @swathe.rule
    def draw(me: Agent, rng: Random, kind, a: float, b: float):
        if kind < 3:
            me.luck = rng.exponential(a) if kind == 0 else rng.gamma(a, b) if kind == 1 else rng.lognormal(a, b)
        elif kind < 5:
            me.luck = rng.poisson(a) if kind == 3 else rng.binomial(a, b)
        else:
            me.luck = rng.choice((3, 5, 7), weights=(a, 0.0, b)) if kind == 5 else rng.beta(a, b)

    (world, _, query), rng, count = agents(40_000), np.random.default_rng(0), 40_000
    for kind, a, b, expected in [
        (0, 3, 0, rng.exponential(3, count)),
        *((1, shape, 2, rng.gamma(shape, 2, count)) for shape in (0.3, 1, 50)),
        (2, 1, 0.5, rng.lognormal(1, 0.5, count)),
        *((3, mean, 0, rng.poisson(mean, count)) for mean in (0, 2.5, 31, 1e6)),
        *((4, n, p, rng.binomial(n, p, count)) for n, p in [(7, 0.3), (41, 0.9), (10**9, 1e-8), (99, 1)]),
        (6, 0.5, 3, rng.beta(0.5, 3, count)),
        (5, 1, 3, rng.choice([3, 7], count, p=[0.25, 0.75])),
    ]:
        world.run(draw(kind=kind, a=a, b=b))
        assert scipy.stats.ks_2samp(np.array(query.luck), expected).pvalue > 1e-3, (kind, a, b)


@pytest.mark.parametrize("shuffled", [False, True])
def test_exceptions_name_the_rule_and_the_entity(shuffled):
    @swathe.rule(shuffled=shuffled)
    def fail(me: Agent, table, mode):
        if me.wealth == 7:
            if mode == 0:
                raise ValueError("too poor", me.wealth)
            me.luck = table[me.wealth] if mode == 1 else 1 / (me.wealth - 7)

    world, ids, _ = agents(100)
    for mode, kind in enumerate([ValueError, IndexError, ZeroDivisionError]):
        with pytest.raises(kind) as caught:
            world.run(fail(table=np.zeros(3), mode=mode))
        assert "the rule fail (" in caught.value.__notes__[0] and str(ids[7]) in caught.value.__notes__[0]
        assert mode or caught.value.args == ("too poor", 7)
    assert world.tick == 0


def test_mistakes_are_refused_before_anything_runs():
    @swathe.rule
    def rob(me: Agent, others: Group):
        others[me.friend].wealth = 0

    @swathe.rule
    def halve(me: Agent):
        me.wealth /= 2

    @swathe.rule
    def lift(at: ready.Position):
        at.position.y = 1

    @swathe.rule
    def tally(me: Agent, table):
        table[swathe.Cell(0, 0)] = 1

    world, _, query = agents(3)
    for system, error, message in [
        (rob(others=Group(Agent)), TypeError, "Agent.wealth is read-only here"),
        (halve, TypeError, "Agent.wealth holds int64, and was given a float"),
        (lift, TypeError, "assign the whole vector"),
        (tally(table=np.zeros((1, 1))), TypeError, "only a shuffled rule can write to an array"),
        (rob, TypeError, r"rob\(others=...\)"),
        (tally(table=query.as_view("luck")), ValueError, "a view of a world"),
    ]:
        with pytest.raises(error, match=message):
            world.run(system)


def test_slips_that_numba_would_let_through_raise():
    @numba.njit
    def look_up(table, at):
        return table[at]

    @swathe.rule
    def slip(me: Agent, others: Group, table, mode):
        for other in others:
            if other.wealth < 0:
                poorest = other
        if mode == 0:
            me.luck = poorest.luck
        if mode == 1:
            me.luck = look_up(table, 10**12)
        if mode == 2:
            raise ValueError(table)
        for _ in others:
            for other in others:
                me.luck += other.luck

    world = agents(5000, threads=1)[0]
    for mode, kind in enumerate([UnboundLocalError, IndexError, ValueError, MemoryError]):
        with pytest.raises(kind) as caught:
            world.run(slip(others=Group(Agent), table=np.zeros(3), mode=mode))
        assert mode != 2 or caught.value.args[0].flags.owndata


def test_what_would_race_is_refused():
    world, _, query = agents(3)
    luck, spread = query.as_view("luck"), numba.njit(parallel=True)(lambda: np.ones(9).sum())

    def peek(me: Agent):
        me.luck = luck[0]

    def poke(me: Agent, table=np.zeros(1)):  # noqa: B008
        table.flat[0] = 1

    def fan_out(me: Agent):
        me.luck = spread()

    def escape(me: Agent):
        with numba.objmode():
            print()

    for function, message in [(peek, "luck is a view"), (poke, "flat"), (fan_out, "parallel"), (escape, "objmode")]:
        with pytest.raises((TypeError, ValueError), match=message):
            world.run(swathe.rule(function))


def test_a_rule_lets_other_python_threads_run():
    @swathe.rule(shuffled=True)
    def wait(me: Agent, flags, others: Group):
        # A search is a call, so the flag is read anew each time.
        while not flags[0] and me.wealth < 2_000_000_000:
            me.wealth += len(others)

    def answer():
        try:
            while not finished.wait(0.01):
                len(world)
        except RuntimeError:
            flags[0] = 1

    (world, _, query), flags, finished = agents(1), np.zeros(1, int), threading.Event()
    threading.Thread(target=answer).start()
    try:
        world.run(wait(flags=flags, others=Group(Agent)))
    finally:
        finished.set()
    assert query.wealth[0] < 2_000_000_000
