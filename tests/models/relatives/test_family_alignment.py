"""Aligning a family, and its stacked staves."""

from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import melodies, melody_of
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.models.relatives.family_alignment import best_path

SVG = "{http://www.w3.org/2000/svg}"


@given(st.integers(1, 4), st.integers(1, 5), st.integers(0, 1000))
def test_the_path_is_the_best_of_all(notes, columns, seed):
    rng = np.random.default_rng(seed)
    gains, filled = rng.normal(size=(notes, columns)), np.ones(columns)

    def total(rows, places):
        gaps = np.diff([(-1, -1), *zip(rows, places), (notes, columns)], axis=0) - 1
        return gains[list(rows), list(places)].sum() - (0.7 * (gaps > 0) + 0.3 * gaps).sum()

    every = [
        total(rows, places)
        for size in range(notes + 1)
        for rows in combinations(range(notes), size)
        for places in combinations(range(columns), size)
    ]
    path = best_path(gains, filled)
    assert total(np.flatnonzero(path >= 0), path[path >= 0]) == pytest.approx(max(every))


def test_notes_at_one_time_share_a_column_and_a_key(families):
    family = families[8:16]
    table = ml.align_family(family).table
    table["onset"] = np.concatenate([piece.line["onset"] for piece in family])
    usual = table.groupby("onset").column.transform(lambda columns: columns.mode()[0])
    assert (table.column == usual).mean() > 0.95
    assert 0.7 < table.stable.mean() < 0.97
    assert (table[table.stable].groupby("column").pitch.nunique() == 1).all()


@given(st.lists(melodies(most=12), min_size=2, max_size=3))
def test_every_note_is_drawn_once_and_in_order(pieces):
    aligned = ml.align_family(pieces)
    assert (aligned.table.column.diff()[aligned.table.note > 0] > 0).all()
    for shown in (aligned, aligned.opening(3)):
        groups = ElementTree.fromstring(shown.to_svg(columns=5)).findall(f"{SVG}g")
        assert len(groups) == len(shown.table)
        assert sum("stable" in group.get("class") for group in groups) == shown.table.stable.sum()


def test_titles_stay_text(families, tmp_path):
    titles = ["<script>&", 'a "b"']
    aligned = ml.align_family(replace(p, title=title) for p, title in zip(families, titles))
    aligned.write(tmp_path / "family.svg")
    texts = ElementTree.parse(tmp_path / "family.svg").findall(f"{SVG}text")
    assert [text.text for text in texts[:2]] == titles
    with pytest.raises(ml.InputError, match="svg"):
        aligned.write(tmp_path / "family.png")


def test_too_little_and_too_much_are_refused(families):
    with pytest.raises(ml.InputError, match="two pieces"):
        ml.align_family(families[:1])
    with pytest.raises(ml.InputError, match="melody notes"):
        ml.align_family([melody_of([60, 62] * 6000)] * 2)
