"""Changing a piece: its melody's voice, its key and its metre."""

from dataclasses import replace

import numpy as np
import pytest

import musiclib as ml
from musiclib.music.notation import KeyChange, Notation, WrittenBar


@pytest.fixture
def duet():
    notes = {"onset": [0, 1, 2, 3, 0, 2], "duration": [1, 1, 1, 1, 2, 2]}
    notes |= {"pitch": [72, 74, 76, 72, 48, 55], "voice": [0, 0, 0, 0, 1, 1]}
    return ml.Piece.from_notes(notes, voices=("Flute", "Cello"))


@pytest.mark.parametrize("voice", [1, np.int64(1), "cello"])
def test_setting_the_melody_voice_takes_effect(duet, voice):
    assert duet.melody.pitch.tolist() == [72, 74, 76, 72]
    duet.melody_voice = voice
    assert (duet.melody_voice, duet.melody.pitch.tolist()) == (1, [48, 55])
    duet.melody_voice = None
    assert len(duet.melody_rows) == 4


def test_setting_symbols_takes_effect(duet):
    before = duet.chords
    duet.symbols = ((0.0, "Am"),)
    assert duet.chords == [(0, 4, (9, 0, 4))] != before


@pytest.mark.parametrize("voice", [2, -1, "oboe", 0.5])
def test_a_missing_voice_is_refused(duet, voice):
    with pytest.raises(ml.InputError, match="the voices are 0 Flute, 1 Cello"):
        duet.melody_voice = voice
    with pytest.raises(ml.InputError, match="there is no voice"):
        ml.Piece.from_notes(duet.notes, melody_voice=voice)
    with pytest.raises(ml.InputError, match="there is no voice"):
        len(replace(duet, melody_voice=voice).melody)


def test_an_excerpt_in_which_the_tune_rests_has_a_melody(duet):
    excerpt = replace(duet, array=duet.array[duet.array["voice"] == 1], melody_voice=0)
    assert excerpt.melody.pitch.tolist() == [48, 55]


def test_transposing_moves_keys_symbols_and_spelling():
    piece = ml.Piece.from_abc('K:G\n"G/B"B2 "D7b9"F2')
    piece.notation = Notation(key_changes=(KeyChange(1, "Bm"),))
    moved = piece.transpose(-1)
    assert (moved.key, moved.notation.key_changes[0].key) == ("F#", "A#m")
    assert moved.harmony.chord.tolist() == ["F#/A#", "C#7b9"]
    assert (piece.array["morphetic"] - moved.array["morphetic"]).tolist() == [1, 1]
    back = moved.transpose(1)
    assert (back.key, back.symbols, back.notation) == (piece.key, piece.symbols, piece.notation)
    np.testing.assert_array_equal(back.array, piece.array)


def test_without_metre_drops_the_written_bars(duet):
    duet.notation = Notation(bars=(WrittenBar(1, 4, "4/4"),), order=(0,))
    assert duet.without_metre().notation == Notation()
