"""The order in which bars are played, and where notes lie on the page."""

import pytest
from conftest import melody_of
from hypothesis import given, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.music.notation import WrittenBar
from musiclib.music.repeats import playing_order

SIGNS = ["segno", "coda", "section", "movement", "fine", "tocoda", "dacapo", "dalsegno", "again"]


def bar(text):
    """A bar from words: "{" opens a repeat, "}" closes one, and digits number an ending."""
    words = text.split()
    return WrittenBar(
        1,
        4,
        opens="{" in words,
        plays=1 + words.count("}"),
        endings=tuple(int(word) for word in words if word.isdigit()),
        signs=tuple(word for word in words if word in SIGNS),
    )


@pytest.mark.parametrize(
    ("page", "order"),
    [
        ("{ | { } | }", "01120112"),
        ("{ | { | 1 } | 2 | }", "012134012134"),
        ("{ | section { } | }", "01122"),
        (" | 1 | } | 2", "01203"),
        (" | 1 | 2", "0102"),
        (" | 1 2 } | ", "010102"),
        (" | 1 } | 2 { | }", "0102323"),
        (" } | 2", "001"),
        (" | 1 } | 2 fine | dacapo", "0102302"),
        (" | 1 fine } | 2 | dacapo", "0102301"),
        ("fine | dacapo | dacapo", "01020"),
        ("fine | dacapo | fine | dacapo", "010232"),
        (" | movement fine | dacapo | ", "01213"),
        ("} again fine | dacapo", "00100"),
        (" | segno tocoda | dalsegno | coda }", "012133"),
        (" | fine | dalsegno", "012"),
        (" | dacapo", "01"),
    ],
)
def test_playing_order(page, order):
    assert "".join(map(str, playing_order([bar(text) for text in page.split("|")]))) == order


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from([*"{}}1123", *SIGNS]), max_size=3), max_size=9))
def test_every_bar_is_played_whatever_the_signs(page):
    bars = [bar(" ".join(words)) for words in page]
    assert set(playing_order(bars)) == set(range(len(bars)))


def test_notes_know_their_written_bar_and_beat():
    piece = ml.Piece.from_abc("M:6/8\nL:1/8\nK:C\nC3 |: D3 [1 E3 :| [2 F3 | G6 |]")
    assert piece.places.to_numpy().tolist() == [[0, 2], [1, 1], [1, 2], [1, 1], [1, 2], [2, 1]]


def test_places_without_written_bars():
    counted = [[0, 2], [1, 1], [1, 2], [2, 1]]
    assert melody_of([60] * 4, metre="2/4", pickup=1).places.to_numpy().tolist() == counted
    assert ml.Piece.from_abc("M:2/4\nL:1/4\nK:C\nCDE").places.bar.tolist() == [1, 1, 2]
    assert melody_of([60, 62]).places.isna().all(axis=None)
