"""The widget, in Jupyter and Chromium, and the example notebook. Screenshots go to the folder SWATHE_PICTURES."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbclient
import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

EXAMPLES = Path(__file__).parent.parent / "examples"
NOTEBOOK = nbformat.read(EXAMPLES / "sugarscape.ipynb", 4)
HEXAGONS = """
class Bee(swathe.Component):
    cell: swathe.Cell

def hive(limit=2):
    world = swathe.World()
    world.spawn(Bee(cell=[(0, 0), (3, 1), (7, 5)]))
    world.layers["scent"] = comb.counts(world) * 1.0
    def spread(scent: swathe.Layer, time: swathe.Time):
        scent[...] = comb.diffused(scent, 0.7)
        assert time.tick < limit, "<b>too late</b>"
    return world, spread

comb = swathe.Cells(Bee.cell, shape=(8, 6), hexagonal=True)
swathe.show(hive, space=comb, layer="scent", plots={"<i>bees</i>": len})
"""
SWIRL = """
class Mote(swathe.Component):
    at: swathe.Vec2
    shade: float

@swathe.rule
def swirl(me: Mote):
    me.at += swathe.Vec2(-me.at.y, me.at.x).normalized() * 0.01

def motes():
    world = swathe.World()
    points = world.rng().uniform(-1, 1, (100_000, 2))
    world.spawn(Mote(at=points, shade=points[:, 0]))
    return world, swirl

swathe.show(motes, space=Mote.at, color=Mote.shade, plots={"motes": len})
"""
CELLS = [
    f"import sys; sys.path.append({str(EXAMPLES)!r})\nimport swathe, epidemic",
    "swathe.show(epidemic.build, {'people': [300, 600], 'contagion': (0.0, 0.5)}, plots=epidemic.COUNTS)",
    SWIRL,
    HEXAGONS,
    *[cell.source for cell in NOTEBOOK.cells if cell.cell_type == "code"][:3],
]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    chromium, folder, token = shutil.which("chromium"), tmp_path_factory.mktemp("jupyter"), secrets.token_hex()
    assert chromium, "these tests need chromium on the PATH"
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=NOTEBOOK.metadata), folder / "show.ipynb")
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("RUNTIME", "CONFIG", "DATA")}
    environment = os.environ | folders | {"JUPYTER_TOKEN": token}
    with subprocess.Popen([sys.executable, "-m", "notebook", *options], cwd=folder, env=environment) as server:
        try:
            while not (found := [file for file in folder.glob("RUNTIME/jpserver-*.json") if file.stat().st_size]):
                assert server.poll() is None
                time.sleep(0.1)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium).new_page()
                page.set_viewport_size({"width": 1300, "height": 5000})
                page.set_default_timeout(300_000)
                expect.set_options(timeout=300_000)
                page.goto(f"{json.loads(found[0].read_text())['url']}notebooks/show.ipynb?token={token}")
                page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel")
                page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.info")
                page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
                expect(page.locator(".swathe")).to_have_count(4)
                yield page
        finally:
            server.terminate()


class Shown:
    def __init__(self, page, number):
        self.root = page.locator(".swathe").nth(number)
        self.tick = self.root.locator("output").first

    def press(self, name):
        self.root.get_by_role("button", name=name).click()

    def play_to(self, tick):
        self.press("Play")
        handle = self.tick.element_handle()
        self.root.page.wait_for_function("([at, tick]) => Number(at.textContent) >= tick", arg=[handle, tick])
        self.press("Pause")

    def seek(self, tick):
        self.root.get_by_label("tick").fill(str(tick))
        expect(self.tick).to_have_text(str(tick))

    def picture(self, name=None):
        if name and "SWATHE_PICTURES" in os.environ:
            self.root.screenshot(path=Path(os.environ["SWATHE_PICTURES"], f"{name}.png"))
        return self.root.locator(".space").evaluate("canvas => canvas.toDataURL()")


def test_it_plays_steps_rewinds_and_starts_again_with_a_slider(page):
    shown = Shown(page, 0)
    start = shown.picture()
    shown.press("Step")
    expect(shown.tick).to_have_text("1")
    shown.play_to(40)
    shown.seek(15)
    middle = shown.picture("network")
    shown.press("Back")
    expect(shown.tick).to_have_text("14")
    shown.press("Step")
    expect(shown.tick).to_have_text("15")
    assert shown.picture() == middle != start
    shown.seek(0)
    assert shown.picture() == start
    shown.root.get_by_label("people").fill("0")
    expect(shown.root).to_contain_text("susceptible 290")
    assert shown.picture("edges") != start


def test_it_plays_100_000_agents(page):
    shown = Shown(page, 1)
    shown.play_to(1)
    start, began = shown.picture(), time.perf_counter()
    shown.play_to(200)
    print(f"{int(shown.tick.text_content()) / (time.perf_counter() - began):.0f} ticks a second")
    assert shown.picture("motes") != start


def test_an_exception_is_shown_as_text_and_the_model_stays_at_its_last_tick(page):
    shown = Shown(page, 2)
    shown.press("Play")
    expect(shown.root).to_contain_text("AssertionError: <b>too late</b>")
    expect(shown.root).to_contain_text("<i>bees</i> 3")
    expect(shown.tick).to_have_text("2")
    last = shown.picture("hexagons")
    shown.seek(1)
    shown.seek(2)
    assert shown.picture() == last


def test_a_layer_rewinds_with_its_agents(page):
    shown = Shown(page, 3)
    shown.play_to(60)
    pictures = [shown.seek(tick) or shown.picture("sugarscape") for tick in (50, 0, 50)]
    assert pictures[0] == pictures[2] != pictures[1]


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = nbclient.execute(NOTEBOOK, cwd=tmp_path, timeout=600).cells
    assert any("image/png" in output.get("data", {}) for output in cells[-1].outputs)
