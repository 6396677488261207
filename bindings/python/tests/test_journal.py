"""A sweep's journal gives back a run only if the model would make it the same again."""

import functools
import os
import subprocess
import sys

import pytest

import swathe

HABITAT = "FOOD = 1\ndef gain():\n    return FOOD\n"
STUDY = """
import dataclasses, enum, functools, pathlib, re, threading, types
from random import choice
import numpy as np, pandas as pd, scipy.stats, swathe
import habitat

class Kind(enum.IntEnum):
    A = 1
class Dot(swathe.Component):
    size: float = 1.0
@dataclasses.dataclass
class Rates:
    birth: float = 1
    @property
    def death(self): return 1
    @staticmethod
    def other(): return 1
@functools.cache
def cached(): return 1
@swathe.rule
def grow(me: Dot):
    me.size += 1
def down(n): return n and down(n - 1) + 1
SETTINGS = {"lock": threading.Lock(), "beta": 1, "names": {"a", "b", "c", "d"}, "word": re.compile("a")}
TABLE, FRAME, FIXED = np.full(9, 1), pd.DataFrame({"age": [1]}), types.MappingProxyType({"gamma": 1})
DRAWS, result, unused = (choice, scipy.stats.norm(0, 1)), 1, 1

def model(seed):
    import weather
    pathlib.Path("ran").touch()
    world = swathe.World(seed=seed)
    world.spawn(Dot, count=2)
    held = grow, Kind, Rates(), SETTINGS, TABLE, FRAME, FIXED, DRAWS, world.result if seed else 0
    return down(2) + cached() + habitat.gain() + weather.RAIN + len(held)
"""
EDITS = [
    ("study", "A = 1"),
    ("study", "size: float = 1"),
    ("study", "birth: float = 1"),
    ("study", "death(self): return 1"),
    ("study", "other(): return 1"),
    ("study", "cached(): return 1"),
    ("study", "me.size += 1"),
    ("study", "down(n - 1) + 1"),
    ("study", '"beta": 1'),
    ("study", '"gamma": 1'),
    ("study", "np.full(9, 1"),
    ("study", '"age": [1'),
    ("study", "norm(0, 1"),
    ("habitat", "FOOD = 1"),
    ("weather", "RAIN = 1"),
]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return {"study": STUDY, "habitat": HABITAT, "weather": "RAIN = 1\n"}


def write(files):
    for name, text in files.items():
        sys.modules.pop(name, None)
        with open(f"{name}.py", "w") as file:
            file.write(text)


def has_run():
    return os.path.exists("ran") and not os.remove("ran")


def runs(files, **options):
    write(files)
    scope = {"__name__": "__main__"}
    exec(files["study"], scope)
    swathe.sweep(scope["model"], seeds=[0], journal="runs", **options)
    return has_run()


@pytest.mark.parametrize(("name", "text"), EDITS)
def test_an_edit_to_what_the_model_uses_runs_it_again(files, name, text):
    assert runs(files) and not runs(files)
    with pytest.warns(UserWarning, match="changed since the journal got 1 of these runs"):
        assert runs(files | {name: files[name].replace(text, text[:-1] + "2")})
    assert not runs(files)


def test_a_comment_or_an_edit_to_something_else_does_not(files):
    assert runs(files)
    assert not runs(files | {"study": "# A study.\n\n" + STUDY.replace(")), 1, 1", ")), 2, 2")})


def test_a_mended_model_keeps_its_runs_from_then_on(files):
    mended = files | {"weather": "RAIN = 2\n"}
    assert runs(files) and not runs(mended, mended=True) and not runs(mended)


def test_another_process_goes_on_with_the_runs(files):
    write(files | {"study": STUDY + "swathe.sweep(model, seeds=[0], journal='runs')"})
    for hash_seed, expected in [("1", True), ("2", False)]:
        subprocess.run([sys.executable, "study.py"], env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True)
        assert has_run() == expected


def test_a_model_whose_rules_have_been_compiled_is_the_same_model(tmp_path):
    class Dot(swathe.Component):
        at: swathe.Cell
        size: float

    @swathe.rule
    def grow(me: Dot, others: swathe.Cells):
        me.size += 1

    systems = [grow(others=swathe.Cells(Dot.at, shape=(4, 4)))]

    def model(seed):
        world = swathe.World()
        world.spawn(Dot)
        world.run(systems)
        return os.urandom(8)

    first, second = (swathe.sweep(model, seeds=[0], journal=tmp_path / "runs") for _ in range(2))
    assert first == second


def test_a_journal_tells_apart_what_a_model_was_given(tmp_path):
    def model(seed, scale):
        return scale

    for scale in (1, 2):
        rows = swathe.sweep(functools.partial(model, scale=scale), seeds=[0], journal=tmp_path / "runs", mended=True)
        assert rows[0]["result"] == scale
