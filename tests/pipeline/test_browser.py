"""The opening notebook in JupyterLab, in a real browser."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import nbformat
import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

BROWSER = os.environ.get("MUSICLIB_BROWSER") or shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH, or MUSICLIB_BROWSER")


@pytest.fixture
def lab(tmp_path, dances):
    for piece in dances[:24]:
        piece.write(tmp_path / "tunes" / piece.label / f"{piece.id}.musicxml")
    notebook = nbformat.read(ROOT / "notebooks/00_start_here.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('path = r""', 'path = r"tunes"')
        cell.source = cell.source.replace('labels = r""', 'labels = r"folder"')
    nbformat.write(notebook, tmp_path / "start.ipynb")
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


def test_run_all_then_pick_a_tune(lab, dances, tmp_path):
    expect.set_options(timeout=180_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(viewport={"width": 1300, "height": 5000})
        page.goto(lab)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('[data-command="runmenu:run-all"]').click()
        search = page.get_by_placeholder("Type part of a title")
        expect(search).to_be_visible()
        piece, shown = dances[20], page.locator(".widget-html-content")
        page.locator(".widget-select select").select_option(
            f"{piece.title} ({piece.label}/{piece.id})"
        )
        expect(shown.locator("b").first).to_have_text(piece.title)
        for text in (f"Label: {piece.label}. The composers say", "Motifs", "Relatives"):
            expect(shown).to_contain_text(text)
        assert (
            shown.locator("img").first.evaluate("image => image.decode().then(() => image.width)")
            > 300
        )
        assert (
            shown.locator("audio").evaluate("sound => sound.play().then(() => sound.duration)") > 5
        )
        search.fill(dances[5].id)
        expect(shown.locator("b").first).to_have_text(dances[5].title)
        page.screenshot(path=tmp_path / "lab.png")
        browser.close()
