"""A few bars of a piece."""

import numpy as np

import musiclib as ml
from musiclib.display.passages import gallery, passage, show_passage

TUNE = "T:<b>\nM:3/4\nL:1/4\nK:G\nD |: G A B | c2 d- | d e f :|\nK:F\nM:2/4\nB A | G F |"


def test_a_passage_keeps_its_notes_bars_metre_and_key():
    piece = ml.Piece.from_abc(TUNE)
    for row, onset in enumerate(piece.array["onset"]):
        part, rows = passage(piece, onset, onset)
        assert row in rows
        np.testing.assert_equal(part.array["pitch"], piece.array["pitch"][rows])
        at = rows.tolist().index(row)
        assert part.places.iloc[at].tolist() == piece.places.iloc[row].tolist()
    assert (part.key, part.metre, len(rows)) == ("F", "2/4", 2)


def test_a_note_held_into_a_passage_is_cut_at_the_bar_line():
    part, _ = passage(ml.Piece.from_abc(TUNE), 8, 8)
    assert part.notes[["onset", "duration"]].to_numpy().tolist() == [[0, 1], [1, 1], [2, 1]]


def test_a_passage_is_shown_with_its_place_and_titles_stay_text():
    piece = ml.Piece.from_abc(TUNE)
    shown = gallery([show_passage(piece, [4, 5], "<i>")], "<u>")
    assert shown.text.endswith("bar 2") and "<i>" not in shown.html and "<u>" not in shown.html
    assert "&lt;b&gt;" in shown.html
    assert "bar" not in show_passage(piece.without_metre(), [4, 5], "free").text
