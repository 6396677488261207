"""From data to results: frames, layers, changed classes, recorders and sweeps."""

import concurrent.futures
import enum
import importlib
import io
import os
import pickle
import re
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import swathe
from swathe import Entity, Layer, Random, Recorder, World


class Job(enum.StrEnum):
    FARMER = "farmer"
    SMITH = "smith"


class Person(swathe.Component):
    home: swathe.Cell
    age: np.uint8
    ill: bool
    wealth: float = 5.0
    job: Job
    friend: Entity


class Serves(swathe.Relationship, on_despawn="cascade"): ...


@swathe.rule(shuffled=True)
def eat(me: Person, food: Layer, rng: Random):
    me.home = (rng.integers(4), rng.integers(4))
    me.wealth += food[me.home] - 1
    food[me.home] = 0
    if me.wealth < 0:
        me.despawn()


def regrow(food: Layer):
    food += 0.5


def village(seed=0):
    world = World(seed=seed)
    world.spawn(Person, count=20)
    world.layers["food"] = np.ones((4, 4))
    return world, [eat(food="food"), regrow]


def test_a_layer_is_state(tmp_path):
    world, systems = village()
    world.run(systems, 3)
    start, food, before = world.snapshot(), world.layers["food"], world.hash()
    world.save(tmp_path / "village.save")
    world.run(systems, 9)
    expected = world.hash(), len(world)
    world.restore(start)
    assert np.array_equal(food, world.layers["food"]) and 0 < expected[1] < 20
    world.layers["food"][0, 0] += 1
    assert world.hash() != before
    world.restore(start)
    for each in (world, World.load(tmp_path / "village.save"), pickle.loads(pickle.dumps(world))):
        each.run(systems, 9)
        assert (each.hash(), len(each)) == expected
    with pytest.raises(KeyError, match=r"world.layers\["):
        World().run(systems)


def test_a_checkpoint_branches_into_replicates(tmp_path):
    world, systems = village()
    world.run(systems, 2)
    world.save(tmp_path / "burnt.save")
    branches = [world, world.branch(seed=1), World.load(tmp_path / "burnt.save", seed=1), world.branch(seed=2)]
    for each in branches:
        assert np.array_equal(each.query(Person).wealth, branches[-1].query(Person).wealth)
        each.run(systems)
    first, second, same, third = (each.query(Person).home.tolist() for each in branches)
    assert first != second == same != third


@pytest.mark.parametrize("way", ["to_pandas", "to_polars"])
def test_spawn_takes_back_a_querys_frame(way):
    world, twin = World(), World()
    ids = world.spawn(Person(home=[(1, 2), (3, 4), (5, 6)], wealth=[1, np.nan, 3], job=["SMITH", Job.FARMER, "smith"]))
    world.write(ids[:2], Person.friend, ids[1:])
    twin.spawn(Serves(target=twin.spawn(Person)[0]), count=5)
    frame = getattr(world.query(Person), way)()
    assert list(frame["job"]) == [Job.SMITH, Job.FARMER, Job.SMITH] and frame["job"].dtype in ("category", pl.Enum)
    new = twin.spawn(Person, frame)
    for field in (Person.home, Person.wealth, Person.job):
        np.testing.assert_array_equal(twin.read(new, field), world.read(ids, field))
    assert twin.read(new, Person.friend).tolist() == [*new[1:], swathe.NULL]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_spawn_takes_a_census(read):
    def spawn(text, *components):
        return world.spawn(*components or [Person], read(io.StringIO(text)))

    world = World()
    ids = spawn("id,age,ill,job,friend\n7,30.0,1,smith,8\n8,41.0,0,FARMER,7\n")
    people = world.query(Person)
    assert (people.age.tolist(), people.ill.tolist(), people.wealth.tolist()) == ([30, 41], [True, False], [5, 5])
    assert (people.job.tolist(), people.friend.tolist()) == ([Job.SMITH, Job.FARMER], list(ids[::-1]))
    for text, message in [
        ("age,wealth\n1,2\n3,\n", "row 1 of the column 'wealth' is blank"),
        ("age,wealth\n1,2\n,4\n", "row 1 of the column 'age' is blank"),
        ("age,job\n1,smith\n2,\n", "row 1 of the column 'job' is blank"),
        ("age\n1\n2.5\n", "2.5 in row 1 is not a whole number"),
        ("ill\n1\n2\n", "2 in row 1 is neither 0 nor 1"),
        ("age,welath\n1,2\n", r"no field takes the columns \['welath'\]"),
        ('wealth\n3\n"1,200"\n', "row 1 has the text '1,200'"),
        ("home_x\n1\n", "only some of them"),
        ("id,friend\n7,9\n", "an id is not a row"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            spawn(text)
    with pytest.raises(ValueError, match="another index"):
        world.spawn(Person(age=pd.Series([1, 2]), wealth=pd.Series([2, 1]).sort_values()))
    assert len(world) == 2
    assert world.read(world.spawn(Person, pd.DataFrame({"age": [9]}).set_index("age")), Person.age) == [9]


def test_a_save_opens_with_changed_classes(tmp_path):
    class Trade(enum.Enum):
        BAKER, FORGER, FARMER = range(3)

    class Citizen(swathe.Component):
        house: swathe.Cell
        resistance: float = 0.9
        money: float
        job: Trade
        age: int

    world, path = World(), tmp_path / "old.save"
    world.spawn(Person(home=(1, 2), wealth=[3, 4], age=9, job=list(Job)))
    world.save(path)
    renamed = {"Person": "Citizen", "Person.job.SMITH": "FORGER", "Person.home": "house", "Person.wealth": "money"}
    renamed |= {"Person.ill": None, "Person.friend": None}
    for left_out, message in [("Person.wealth", r"has lost \['wealth'\]"), ("Person.job.SMITH", "given 'SMITH'")]:
        with pytest.raises(ValueError, match=message):
            World.load(path, components=[Citizen], renamed={k: v for k, v in renamed.items() if k != left_out})
    with pytest.raises(ValueError, match="it has no Citizen, but a Person"):
        World.load(path, components=[Citizen])
    with pytest.raises(ValueError, match="no such"):
        World.load(path, components=[Citizen], renamed=renamed | {"Person.welath": None})
    World.load(path, components=[Citizen], renamed=renamed).save(path)
    frame = World.load(path).query(Citizen).to_pandas().drop(columns="id")
    assert frame.values.tolist() == [[1, 2, 0.9, 3, "FARMER", 9], [1, 2, 0.9, 4, "FORGER", 9]]
    hints = Citizen.__annotations__ | {"job": enum.Enum("Trade", "FARMER BAKER FORGER")}
    reordered = type("Citizen", (swathe.Component,), {"__annotations__": hints})
    with pytest.raises(ValueError, match="holds another enum"):
        World.load(path).query(reordered)
    assert [job.name for job in World.load(path, components=[reordered]).query(reordered).job] == ["FARMER", "FORGER"]


def test_a_number_that_has_become_an_enum_goes_by_value(tmp_path):
    kinds = np.uint8, enum.IntEnum("Stage", {"ILL": 1, "WELL": 0})
    plain, named = (type("Patient", (swathe.Component,), {"__annotations__": {"stage": kind}}) for kind in kinds)
    world, path = World(), tmp_path / "ward.save"
    world.spawn(plain(stage=[0, 1]))
    world.save(path)
    with pytest.raises(ValueError, match="holds another enum"):
        World.load(path).query(named)
    assert World.load(path, components=[named]).query(named).to_pandas().stage.tolist() == ["WELL", "ILL"]


def test_a_recorder_has_the_dead_and_follows_a_restore(tmp_path):
    (world, systems), recorder = village(), Recorder({"count": len}, agents=[Person.wealth, Person.job])
    first, *others = world.query(Person).id
    world.write(first, Person.wealth, -5)
    world.insert(others[0], Serves(target=first))
    world.run([recorder, systems], 2)
    start = world.snapshot()
    world.run([recorder, systems], 30)
    world.restore(start)
    world.run([recorder, systems], 10)
    model, agents = recorder.model.to_pandas(), recorder.agents.to_pandas()
    assert list(agents.columns) == ["tick", "id", "alive", "wealth", "job"] and model.tick.tolist() == list(range(12))
    assert agents[agents.alive].groupby("tick").size().tolist() == model["count"].tolist()
    dead = agents[~agents.alive].set_index("id")
    assert len(dead) == 20 - len(world) > 2 and dead.index.is_unique and (dead.wealth.drop(others[0]) < 0).all()
    recorder.agents.to_parquet(tmp_path / "agents.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "agents.parquet"), agents)
    assert recorder.agents.to_polars()["wealth"].to_list() == agents.wealth.tolist()
    with pytest.raises(ValueError, match="its own"):
        village()[0].run(recorder)


def test_a_recorder_has_one_row_for_a_tick():
    (world, systems), recorder = village(), Recorder({"count": len})
    recorder(world)
    start = world.snapshot()
    with pytest.raises(ValueError, match="tick 0 has been noted already"):
        world.run([systems, recorder])
    world.restore(start)
    assert len(recorder.model) == 1
    world.run([recorder, systems], 2)
    assert recorder.model.to_dict()["tick"].tolist() == [0, 1]


def test_workers_have_the_settings_of_the_users_modules(tmp_path, monkeypatch):
    source = "class Rates:\n    birth = 0\nSETTINGS, GAIN = {}, 0\n"
    (tmp_path / "habitat.py").write_text(source + "def total():\n    return SETTINGS['beta'] + GAIN + Rates.birth\n")
    monkeypatch.syspath_prepend(tmp_path)
    habitat = importlib.import_module("habitat")
    settings, total, habitat.GAIN, habitat.Rates.birth = habitat.SETTINGS, habitat.total, 10, 100

    def model(seed):
        settings["beta"] = seed
        return total()

    assert [row["result"] for row in swathe.sweep(model, seeds=[1, 2], workers=2)] == [111, 112]


def test_a_sweep_gives_the_same_series_wherever_it_runs(capsys):
    def model(seed, food, label):
        (world, systems), recorder = village(seed), Recorder({"count": len})
        world.layers["food"] *= food
        world.run([systems, recorder], 8)
        return recorder

    options = {"seeds": range(2), "parameters": pd.DataFrame({"food": [0.5, 3.0], "label": [1, 2]})}
    rows = swathe.sweep(model, **options, workers=1, progress=True)
    assert "4/4" in capsys.readouterr().err and len(rows) == 32 and len({row["count"] for row in rows}) > 2
    assert rows[0] == {"food": 0.5, "label": 1, "seed": 0, "tick": 0, "count": 20}
    with concurrent.futures.ThreadPoolExecutor(2) as threads:
        assert swathe.sweep(model, **options, executor=threads) == swathe.sweep(model, **options, workers=2) == rows


def test_a_sweep_uses_the_cores_and_a_global_has_its_present_value_there():
    script = """
import os, swathe
class Dot(swathe.Component):
    size: float
BETA = 0.0
@swathe.rule
def grow(me: Dot):
    me.size += BETA
def model(seed, beta):
    global BETA
    BETA, world = beta, swathe.World()
    world.spawn(Dot)
    world.run(grow)
    return {"size": world.query(Dot).size[0], "here": os.getpid() == parent}
rows = swathe.sweep(model, seeds=[0], parameters={"beta": [1.0, 2.0, 3.0, 4.0, 5.0]})
"""
    scope = {"__name__": "__main__", "parent": os.getpid()}
    exec(script, scope)
    assert [(row["size"], row["here"]) for row in scope["rows"]] == [
        (size, os.cpu_count() == 1) for size in range(1, 6)
    ]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("trouble", [ZeroDivisionError, KeyboardInterrupt])
def test_a_sweep_that_is_cut_short_loses_no_row_and_goes_on(workers, trouble, tmp_path, monkeypatch):
    def model(seed):
        if seed == 3 and not (tmp_path / "mended").exists():
            if trouble is KeyboardInterrupt:
                time.sleep(1)
                os.kill(parent, signal.SIGINT)
                time.sleep(60)
            return 1 / 0
        return seed, (tmp_path / "mended").exists()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    parent, earlier = os.getpid(), signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(trouble) as caught:
        swathe.sweep(model, seeds=range(5), workers=workers)
    signal.signal(signal.SIGINT, earlier)
    finished = {row["seed"] for row in caught.value.rows}
    # Another worker may have been in the middle of an earlier run.
    assert 3 not in finished and len(finished) >= (4 - workers if trouble is KeyboardInterrupt else 4)
    journal = re.search("journal='(.*)'", caught.value.__notes__[-1])[1]
    (tmp_path / "mended").touch()
    rows = swathe.sweep(model, seeds=np.arange(5), workers=workers, journal=journal)
    assert [row["result"] for row in rows] == [(seed, seed not in finished) for seed in range(5)]
    with pytest.raises(ValueError, match="has the runs of the model model"):
        swathe.sweep(lambda seed: 0, seeds=[0], journal=journal)
    Path(journal).write_text("notes")
    with pytest.raises(ValueError, match="journal of a sweep"):
        swathe.sweep(model, seeds=[0], journal=journal)
    assert Path(journal).read_text() == "notes"
