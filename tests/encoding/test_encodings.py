"""Viewpoints, Duarte's matrix and Scerri's slots."""

import numpy as np
from conftest import melodies, triples
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.encoding.slots import REST, pattern_slots, pitch_slots
from musiclib.encoding.step_matrix import Rows, chord_name
from musiclib.encoding.viewpoints import Melodies
from musiclib.music import bars


def test_duartes_matrix_and_its_inverse():
    piece = ml.Piece.from_abc('L:1/16\nK:C\n"C"C2 z "G7"D/4E3/4 (3F2G2A2|')
    rows = Rows.covering([piece])
    matrix, names = rows.matrix(piece), np.array(rows.names())
    assert (matrix.sum(axis=0) == 2).all()
    steps = [names[column == 1].tolist() for column in matrix.T]
    assert steps[1:5] == [["C4", "C"], ["no note", "C"], ["E4", "G7"], ["F4", "G7"]]
    back = rows.piece(matrix)
    assert triples(back.melody)[:2].tolist() == [[0, 0.5, 60], [0.75, 0.25, 64]]
    np.testing.assert_array_equal(rows.matrix(back), matrix)
    assert [chord_name(c) for c in [(10, 2, 5), (6, 9, 1), (0, 1, 2)]] == ["B-", "F#m", None]


@given(st.lists(melodies(), min_size=1, max_size=3))
def test_places_in_time_match_their_definitions(pieces):
    notes = Melodies(pieces)
    columns = [notes.tick, notes.strength, notes.sounding(notes.bar_length)]
    for piece, first, ticks, strengths, ago in zip(pieces, notes.first, *map(notes.split, columns)):
        pulses = [round(24 * pulse, 6) for pulse in bars.pulses(piece.metre or "4/4")]
        times = [round(24 * (onset - piece.pickup)) for onset in piece.line["onset"]]
        assert ticks.tolist() == [time % pulses[0] for time in times]
        assert strengths.tolist() == [sum(t % pulse == 0 for pulse in pulses) for t in times]
        earlier = [sum(other <= time - pulses[0] for other in times) for time in times]
        assert ago.tolist() == [first + count - 1 if count else -1 for count in earlier]


def test_slots_line_up_with_their_notes():
    piece, spans = ml.Piece.from_abc("L:1/8\nK:C\nC2 D z G2 E"), [("up", 0, 1), ("down", 2, 3)]
    assert pitch_slots(piece, 2, "raw").tolist() == [60, 60, 62, REST, 67, 67, 64]
    assert pitch_slots(piece, 2, "interval").tolist() == [64, 64, 66, REST, 69, 69, 61]
    assert pattern_slots(piece, spans, 2, "class").tolist() == ["up"] * 3 + ["none"] + ["down"] * 3
    bounds = [label[8] for label in pattern_slots(piece, spans, 2, "bounds")]
    assert "".join(bounds) == "scessce"
