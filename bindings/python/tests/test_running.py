"""Runs, Dask, and the manual."""

import os
import re
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import environments
import numpy as np
import pytest
from distributed import Client, LocalCluster

import swathe
from swathe import World


def test_a_function_that_makes_the_systems_is_not_taken_for_one():
    def systems():
        return [lambda world: None]

    with pytest.raises(TypeError, match=r"give `systems\(\)`"):
        World().run(systems)


def test_a_rule_names_the_resource_that_the_world_lacks():
    class Voter(swathe.Component):
        leaning: float

    class Norms(swathe.Resource):
        pull: float

    @swathe.rule
    def conform(me: Voter, norms: Norms):
        me.leaning += norms.pull

    world = World()
    world.spawn(Voter, count=1)
    with pytest.raises(KeyError, match=r"no resource .*Norms"):
        world.run(conform)


def test_ctrl_c_ends_the_tick_and_a_second_one_does_not_wait():
    def press(world):
        for _ in range({3: 1, 5: 2}.get(world.tick, 0)):
            signal.raise_signal(signal.SIGINT)

    world, ended = World(), []
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    for ticks in (4, 5):
        with pytest.raises(KeyboardInterrupt):
            world.run([press, lambda world: ended.append(world.tick)], 100)
        assert (world.tick, ended) == (ticks, list(range(ticks)))
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler


def test_an_exception_keeps_its_traceback():
    def broken(time: swathe.Time):
        return 1 / (time.tick - 2)

    with pytest.raises(ZeroDivisionError) as caught:
        World().run(broken, 5)
    assert traceback.extract_tb(caught.tb)[-1].line == "return 1 / (time.tick - 2)"


def test_progress_and_until(capsys):
    world = World()
    world.run([], until=lambda world: world.tick == 7)
    assert (world.tick, capsys.readouterr().err) == (7, "")
    world.run([], 20, progress=True)
    assert "20/20" in capsys.readouterr().err


def test_a_sweep_on_dask_equals_the_serial_one_when_a_worker_is_killed(tmp_path):
    class Walker(swathe.Component):
        at: float

    @swathe.rule
    def walk(me: Walker, rng: swathe.Random, stride: float):
        me.at += rng.normal(0, stride)

    parent, mark = os.getpid(), tmp_path / "killed"

    def model(seed, stride):
        world = World(seed=seed)
        world.spawn(Walker, count=1000)
        world.run(walk(stride=stride), 10)
        if (seed, stride) == (3, 2) and os.getpid() != parent and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"hash": world.hash(), "spread": world.query(Walker).at.std()}

    serial = swathe.sweep(model, seeds=range(6), parameters={"stride": [1, 2, 3]}, workers=1)
    assert len({row["hash"] for row in serial}) == 18
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        assert swathe.sweep(model, seeds=range(6), parameters={"stride": [1, 2, 3]}, client=client) == serial
    assert mark.exists()


def test_the_vector_environment_resets_each_one_alone():
    runs = []
    for _ in range(2):
        pucks = environments.Pucks(limit=15)
        (seen, _), ended, steps = pucks.reset(seed=3), np.zeros(1024, bool), []
        for _ in range(70):
            seen, reward, arrived, late, _ = pucks.step(-4 * seen[:, :2] - 20 * seen[:, 2:])
            assert seen in pucks.observation_space
            assert np.array_equal(reward == 0, ended)
            ended = arrived | late
            steps.append((arrived.sum(), late.sum()))
        runs.append(steps)
    assert runs[0] == runs[1] and np.sum(runs[0], axis=0).min() > 0


@pytest.mark.parametrize("page", ["python", "python-rules", "python-studies", "from-mesa"])
def test_the_manual_runs(page, tmp_path):
    manual = (Path(__file__).parents[3] / f"docs/{page}.md").read_text()
    (tmp_path / "manual.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)))
    printed = subprocess.check_output([sys.executable, "manual.py"], cwd=tmp_path, text=True)
    shown = re.findall(r"```text\n(.*?)```", manual, re.DOTALL)
    assert shown and all(text in printed for text in shown), printed
