"""A score with its patterns marked."""

from xml.etree.ElementTree import fromstring, parse

import numpy as np
import pytest

import musiclib as ml
from musiclib.display.patterns import marked_musicxml, pattern_colour
from musiclib.music.pattern import Pattern, Patterns

PIECE = ml.Piece.from_abc("T:<b>\nM:2/4\nL:1/4\nK:C\n|: C D | [EG] F- | F A :|\nw: la la la la")
# The second pattern lies within the first, and is given in both times through.
FOUND = Patterns(
    [Pattern(PIECE, [np.arange(5)], 2), Pattern(PIECE, [np.r_[1:4], np.r_[7:10]], 1)], PIECE
)


def test_overlaps_take_rows_of_their_own_below_the_words():
    notes = list(fromstring(marked_musicxml(FOUND)).iter("note"))
    marks = [{v.get("number"): v.findtext("text") for v in note.iter("lyric")} for note in notes]
    assert [own.get("2") for own in marks] == [None, "2", "•", None, None, None, None]
    assert [own.get("3") for own in marks] == ["1", "•", "•", None, "•", None, None]
    assert marks[0]["1"] == "la"
    one, two = map(pattern_colour, (1, 2))
    assert [note.get("color") for note in notes] == [one, two, two, two, one, one, None]


def test_the_marked_score_is_written_in_three_formats(tmp_path):
    for name in ("a.svg", "a.html", "a.musicxml"):
        FOUND.write(tmp_path / name)
    np.testing.assert_equal(ml.read(tmp_path / "a.musicxml")[0].array, PIECE.array)
    assert "•" in "".join(parse(tmp_path / "a.svg").getroot().itertext())
    assert "<title>&lt;b&gt;" in (tmp_path / "a.html").read_text("utf-8")
    with pytest.raises(ml.InputError, match="can be written as"):
        FOUND.write(tmp_path / "a.pdf")


def test_a_slice_shows_its_own_patterns():
    assert FOUND[1:].show().text == "<b>\n1: 3 notes, 2 times, in bar 1"
    assert "No patterns" in FOUND[:0].show().html
