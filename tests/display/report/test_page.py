"""The page, opened as a file in a real browser."""

from dataclasses import replace
from urllib.parse import urlencode

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import expect

import musiclib as ml
from musiclib.display.notation import marked
from musiclib.display.report import page as paging
from musiclib.display.report.sections import sections
from musiclib.display.text import finding, nothing
from musiclib.pipeline.findings import Findings, engrave_all, read_tables
from musiclib.pipeline.outputs import Results

NASTY = "</script><img src=x onerror=alert(1)> $x$"
AIR = "X:1\nT:Sí Bheag, Sí Mhór\nT:O’Carolan's First\nM:3/4\nL:1/4\nQ:1/4=60\nK:D\n|: d e f | a3 :|"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, dances):
    folder = tmp_path_factory.mktemp("tunes")
    for number, piece in enumerate([*dances[:57], dances[0].transpose(2)]):
        piece.write(folder / f"{number:03}.abc")
    (folder / "=air & 1.abc").write_text(AIR, "utf-8")
    (folder / "nasty.abc").write_text(
        f"X:1\nT:{NASTY}\nR:{NASTY}\nK:C\nCDE\nw:<b>a</b> <>1", "utf-8"
    )
    return folder


def shown_in(notebook, *parts):
    cells = [
        new_markdown_cell(part)
        if isinstance(part, str)
        else new_code_cell(outputs=[new_output("display_data", {"text/html": part.html})])
        for part in parts
    ]
    nbformat.write(new_notebook(cells=cells), notebook)
    return notebook


@pytest.fixture(scope="module")
def report(tmp_path_factory, folder):
    home, corpus = tmp_path_factory.mktemp("report"), ml.read(folder, labels="rhythm")
    answers = corpus.table[["id"]].assign(suggested="jig", confidence=0.9, doubt="")
    answers.loc[0, "doubt"] = "mislabelled"
    results = Results(home, "own/things")
    listed = results.listing(corpus.table[["id", "label"]], "each", rows=5)
    places = corpus.table[["id"]].assign(x=np.arange(len(corpus)), y=0)
    figure = marked(replace(corpus[1], title="A passage"), [("rise", [0, 1])])
    parts = ["# Things", finding("Two things."), listed, figure, results.map(places)]
    parts += ["## Nothing here", nothing("No.")]
    notebooks = {shown_in(home / "a.ipynb", *parts): "Things"}
    notebooks[shown_in(home / "b.ipynb", "# Void", nothing("No."))] = "Void"
    reasons = {"evidence": np.array([1, 0, -1, 0] * 2), "winner": "jig", "rival": "reel"}
    found = Findings(
        corpus,
        ml.catalogue(corpus).assign(duplicates=ml.duplicate_groups(corpus)),
        answers,
        {"=air & 1": reasons | {"aspects": {"rhythm": 2.0}}},
        pd.DataFrame({"id": ["001"], "match": ["002"], "confidence": [0.8]}),
    )
    more = {"sections": sections(notebooks), "tables": read_tables(home / "tables/own")}
    return found.page(NASTY, engrave_all(corpus), **more)


@pytest.fixture
def visit(browser, report, tmp_path):
    """Opens the page. A test fails if the page errs, or asks for anything but its own files."""
    expect.set_options(timeout=30_000)
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))

    def go(**address):
        if not (path := tmp_path / "a #1.html").exists():
            report.write(path)
        page.goto(f"{path.as_uri()}#{urlencode(address)}")
        return page

    yield go
    page.close()
    assert faults == []


@pytest.mark.parametrize("typed", ["si BHEAG", "ocarolans", "O'Carolan’s first"])
def test_search_by_keyboard_then_back_and_reload(visit, typed):
    page = visit()
    expect(page.locator("main")).to_contain_text("Two things.")
    page.get_by_role("searchbox").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator("tbody a")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Sí Bheag, Sí Mhór")
    page.reload()
    expect(page.locator("h1")).to_have_text("Sí Bheag, Sí Mhór")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value(typed)
    expect(page.locator("tbody tr")).to_have_count(1)


def test_the_catalogue_sorts_filters_and_says_what_it_leaves_out(visit, report):
    page = visit(view="catalogue")
    expect(page.get_by_text("The first 50 of 60 pieces")).to_be_visible()
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("tbody tr")).to_have_count(60)
    page.get_by_label("label", exact=True).select_option("jig")
    page.get_by_role("button", name="bars").click()
    jigs = report.pieces[report.pieces.label == "jig"]
    expect(page.locator("td[data-heading=bars]")).to_have_text([*map(str, sorted(jigs.bars))])


def test_a_piece_is_shown_as_written_with_its_reasons_and_plays_at_its_tempo(visit):
    page = visit(piece="=air & 1")
    expect(page.locator(".note")).to_have_count(4)
    expect(page.locator("main")).to_contain_text("0:12; ♩ = 60")
    expect(page.locator("main")).to_contain_text("None in this collection")
    colours = page.locator(".note").evaluate_all("all => all.map(n => getComputedStyle(n).color)")
    assert colours[1] == colours[3] and len(set(colours)) == 3
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".sounding")).to_have_count(1)
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".sounding")).to_have_count(0)


def test_on_a_phone_the_lines_are_shorter_and_the_notes_as_large(visit):
    page, sizes = visit(piece="001"), []
    for width in (1200, 390):
        page.set_viewport_size({"width": width, "height": 5000})
        page.reload()
        expect(page.locator(".notehead").first).to_be_visible()
        heads = page.locator(".notehead").evaluate_all("h => h.map(n => n.getBoundingClientRect())")
        assert max(head["right"] for head in heads) < width
        sizes.append((page.locator(".score > div").count(), len(heads), heads[9]["width"]))
    (lines, *wide), (more_lines, *narrow) = sizes
    assert more_lines > lines and narrow == pytest.approx(wide, abs=0.1)
    for view in ("catalogue", "doubts", "things", "tables"):
        visit(view=view)
        expect(page.locator("h1")).to_have_text(view.title())
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_decisions_survive_a_reload_and_are_read_back(visit, folder):
    page = visit(view="doubts")
    expect(page.locator("details[open] .score")).to_have_count(2)
    page.get_by_role("button", name="Accept “jig”").first.click()
    unlabelled = page.locator(".doubt", has_text="Sí Bheag")
    unlabelled.get_by_label("Another label").fill('=air, "slow"')
    page.keyboard.press("Enter")
    page.reload()
    expect(page.get_by_text("2 decisions, kept")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the label table").click()
    download.value.save_as(table := folder.parent / "labels.csv")
    assert '"=' not in table.read_text("utf-8")
    before, after = (ml.read(folder, labels=labels).table for labels in ("rhythm", table))
    changed = after[after.label != before.label]
    assert dict(zip(changed.id, changed.label)) == {"000": "jig", "=air & 1": '=air, "slow"'}


def test_a_notebooks_tables_notation_and_map_lead_to_their_pieces(visit, report):
    page, titles = visit(view="things"), report.pieces.title
    expect(page.get_by_text("The first 5 of 60 rows")).to_be_visible()
    assert not {"Void", "Nothing here"} & {*page.locator("nav a, h2").all_inner_texts()}
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the whole table").click()
    assert pd.read_csv(download.value.path(), dtype=str).id[:58].tolist() == [
        *report.pieces.id[:58]
    ]
    for opener, title in [("tbody a", titles[0]), (".player a", titles[1])]:
        page.locator(opener).first.click()
        expect(page.locator("h1")).to_have_text(title)
        page.go_back()
    page.locator(".map a").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(titles[1])
    expect(page.locator("main li a")).to_have_text(titles[2])


def test_text_stays_text(visit):
    page = visit(piece="nasty")
    expect(page.locator("h1")).to_have_text(NASTY)
    expect(page.locator(".syl")).to_have_text(["<b>a</b>", "<>1"])
    assert page.title() == f"{NASTY} · {NASTY}" and page.locator("img, b").count() == 0


def test_a_large_archive_keeps_its_pieces_in_a_folder(visit, report, monkeypatch, tmp_path):
    monkeypatch.setattr(paging, "MOST_BYTES", 1000)
    expect(visit(piece="=air & 1").locator(".note")).to_have_count(4)
    assert len([*(tmp_path / "a #1.pieces").iterdir()]) == len(report.views) > 1
    assert report.views[0] not in (tmp_path / "a #1.html").read_text("utf-8")
