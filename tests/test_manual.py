"""The manual's examples run, its built pages are current, and its links lead somewhere."""

import doctest
import re
import runpy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import musiclib as ml

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
STALE = "the page is out of date: run `make docs`"
build = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/build.py")))


def test_the_readmes_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build.with_outputs(PAGES[0].read_text("utf-8"))
    assert ":|" in (tmp_path / "new-jig.abc").read_text("utf-8")


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    assert build.with_outputs(page) == page, STALE


def test_an_old_output_is_replaced_and_a_missing_one_added():
    first, second = "```python\nx = 2\nprint(x)\n```", "```python\nprint(x + 1)\n```"
    page = f"{first}\n\n```text\nold\n```\n\nThen:\n\n{second}\n"
    new = f"{first}\n\n```text\n2\n```\n\nThen:\n\n{second}\n\n```text\n3\n```\n"
    assert build.with_outputs(page) == new


def test_the_reference_is_what_the_docstrings_give():
    assert build.reference() == (ROOT / "docs/api.md").read_text("utf-8"), STALE


def test_every_public_call_has_an_example():
    assert build.without_examples() == []


def test_a_method_with_no_example_is_noticed(monkeypatch):
    monkeypatch.setattr(ml.Piece, "retrograde", lambda self: self, raising=False)
    assert "ml.Piece.retrograde" in build.without_examples()


def test_the_references_examples_need_only_its_imports():
    written = ">>> Patterns([], Piece.from_abc('C')).piece\nPiece('piece', 1 notes, no metre)"
    text = build.pasteable(written, "musiclib.music.pattern")
    example = doctest.DocTestParser().get_doctest(text, {"ml": ml, "np": np, "pd": pd}, "", "", 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_notebooks_exist(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in map(build.anchor, headings), anchor
    for notebook in re.findall(r"\b\d\d[ab]?_[a-z_]+", text):
        assert (ROOT / f"notebooks/{notebook}.ipynb").exists(), notebook
