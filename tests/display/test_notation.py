"""Notation and sound."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from conftest import melody_of
from scores import DUET

import musiclib as ml
from musiclib.display import notation, sound


def test_a_piece_shows_and_plays_offline():
    piece = melody_of([69, 71, 72], title="<b>x</b> $a_b$")
    html = piece._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert [source[:11] for source in re.findall('src="(.*?)"', html)] == [
        "data:image/",
        "data:audio/",
    ]
    svg = notation.engrave(piece, {1: "#0072B2"})
    assert svg.count('class="note"') == 3 and "#0072B2" in svg
    samples, rate = soundfile.read(io.BytesIO(sound.mp3(melody_of([69], 4))))
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=2)


def test_any_time_through_a_repeat_colours_the_written_note():
    piece = ml.Piece.from_abc("M:2/4\nL:1/4\nK:C\n|: CD | EF :|")
    svg = notation.engrave(piece, {0: "#0072B2", 6: "#E69F00"})
    notes = re.findall(r'<g class="note"(?: color="(.*?)")?', svg)
    assert notes == ["#0072B2", "", "#E69F00", ""]


def test_the_engraving_shows_what_the_score_says():
    svg = notation.engrave(ml.Piece.from_abc(DUET))
    for kind in ("ending", "tuplet", "slur", "syl", "dynam", "tempo", "harm", "tie", "keySig"):
        assert f'class="{kind}' in svg
    assert "Violin" in svg and "Cello" in svg and svg.count("7b9") == 1


def test_a_long_piece_is_engraved_whole_over_several_pages(monkeypatch):
    monkeypatch.setitem(notation._LAYOUT, "pageHeight", 1000)
    svg = notation.engrave(melody_of(np.arange(800) % 12 + 62, 0.5, metre="4/4"))
    pages = ElementTree.fromstring(svg)
    assert len(pages) > 1 and svg.count('class="note"') == 800
    assert sum(int(page.get("height")[:-2]) for page in pages) == int(pages.get("height")[:-2])


def test_past_the_limits_the_opening_is_given_and_said_to_be(monkeypatch):
    monkeypatch.setattr(notation, "MOST_NOTES", 3)
    monkeypatch.setattr(notation, "LONGEST", 60)
    monkeypatch.setattr(sound, "LONGEST", 1)
    piece = melody_of([60] * 100, 4)
    assert notation.engrave(piece).count('class="note"') == 3
    assert len(sound.synthesize(piece)) < 1.2 * sound.RATE
    assert notation.player(piece).count("(the first") == 2
