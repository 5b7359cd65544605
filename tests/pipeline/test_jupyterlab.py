"""The opening notebook in JupyterLab, in a real browser."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from conftest import ROOT
from playwright.sync_api import expect


@pytest.fixture
def lab(tmp_path, dances):
    for piece in dances[:24]:
        piece.write(tmp_path / "tunes" / piece.label / f"{piece.id}.musicxml")
    shutil.copy(ROOT / "notebooks/00_start_here.ipynb", tmp_path / "start.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    options = [f"--port={port}", f"--IdentityProvider.token={token}", "--ip=127.0.0.1"]
    options += [
        "--no-browser",
        "--allow-root",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
    ]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    homes = {f"JUPYTER{name}_DIR": str(tmp_path / f".{name}") for name in ("_CONFIG", "_RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes) as server:
        for _ in range(600):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/lab/tree/start.ipynb?token={token}"
        server.terminate()


def run_all_with(page, path):
    page.locator(".jp-CodeCell .cm-line").nth(1).click()
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(path)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('[data-command="runmenu:run-all"]').click()


def test_paste_a_path_then_pick_a_tune(lab, browser, dances):
    expect.set_options(timeout=120_000)
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.goto(lab)
    expect(page.get_by_text("| Idle")).to_be_visible()
    run_all_with(page, "tunez")
    expect(page.get_by_text("there is no file or folder tunez").last).to_be_in_viewport()
    expect(page.get_by_text("Traceback")).to_have_count(0)

    page.set_viewport_size({"width": 1300, "height": 3000})
    run_all_with(page, ' ".\\tunes\\" ')
    search, shown = page.get_by_placeholder("Type part of a title"), page.frame_locator("iframe")
    expect(page.get_by_text("Read 24 pieces; 24 have a label.")).to_be_visible()
    piece, names = dances[20], page.locator(".widget-select select")
    names.select_option(f"{piece.title} ({piece.label}/{piece.id})")
    expect(shown.locator("h1")).to_have_text(piece.title)
    expect(shown.locator("main")).to_contain_text("Relatives")
    expect(shown.locator(".note").first).to_be_visible()
    shown.get_by_role("button", name="Play").click()
    expect(shown.get_by_role("button", name="Stop")).to_be_visible()

    cells = page.locator(".jp-Cell").count()
    names.focus()
    page.keyboard.type("ddabx", delay=50)  # as commands: delete, insert twice and cut
    search.fill(dances[5].title.upper())
    expect(shown.locator("h1")).to_have_text(dances[5].title)
    assert page.locator(".jp-Cell").count() == cells
    page.close()
