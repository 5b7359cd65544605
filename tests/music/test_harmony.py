"""Chord symbols and keys: reading them, and moving them by an interval."""

import pytest
from music21 import harmony as peer
from music21 import interval, pitch

from musiclib.music import harmony

SYMBOLS = {
    "G/B": ("", "G B D"),
    "C/Bb": ("", "C E G Bb"),
    "C7b9": ("7", "C E G Bb Db"),
    "C7(b9,#11)": ("7", "C E G Bb Db F#"),
    "C7-9": ("7", "C E G Bb Db"),
    "C7+": ("7", "C E G# Bb"),
    "C+7": ("7", "C E G# Bb"),
    "Cadd9": ("", "C E G D"),
    "C(9)": ("", "C E G D"),
    "C6/9": ("6", "C E G A D"),
    "Cm6/9/G": ("m6", "C Eb G A D"),
    "C9": ("9", "C E G Bb D"),
    "C-9": ("m7", "C Eb G Bb D"),
    "Cmaj9": ("maj7", "C E G B D"),
    "CΔ": ("maj7", "C E G B"),
    "Cm(maj7)": ("m", "C Eb G B"),
    "C13": ("7", "C E G Bb D A"),
    "F♯ø7": ("m7b5", "F# A C E"),
    "Bbm7b5": ("m7b5", "Bb Db Fb Ab"),
    "Co7": ("dim7", "C Eb Gb A"),
    "A7sus4": ("sus4", "A D E G"),
    "Dsus": ("sus4", "D G A"),
    "E5": ("5", "E B"),
    "(Am)": ("m", "A C E"),
    "G(Em)": ("", "G B D"),
    "D/f#": ("", "D F# A"),
}


@pytest.mark.parametrize("text", SYMBOLS)
def test_symbols_are_read_whole(text):
    quality, notes = SYMBOLS[text]
    chord = harmony.parse_symbol(text)
    assert chord.pitch_classes == tuple(map(harmony.pitch_class, notes.split()))
    assert (chord.root, chord.quality) == (notes.split()[0], quality)


@pytest.mark.parametrize("quality", harmony.QUALITIES)
def test_plain_qualities_agree_with_music21(quality):
    chord = harmony.parse_symbol("D" + quality)
    theirs = peer.ChordSymbol("D" + {"5": "power"}.get(quality, quality))
    assert chord.quality == quality
    assert set(chord.pitch_classes) == {note.pitchClass for note in theirs.pitches}


@pytest.mark.parametrize(
    "text", ["", "Fine", "D.C.", "Andante", "Coda", "End", "A,", "N.C.", "Bass", "Adagio"]
)
def test_words_are_not_chords(text):
    assert harmony.parse_symbol(text) is None
    assert harmony.transpose_symbol(text, 2, 1) == text


@pytest.mark.parametrize("name", ["M2", "m3", "P4", "P5", "M-2", "m-3", "M-6", "P8"])
def test_transposing_spells_as_music21_does(name):
    move = interval.Interval(name)
    semitones, steps = move.semitones, move.generic.staffDistance
    root, bass = (pitch.Pitch(n).transpose(move).name.replace("-", "b") for n in ("D", "F#"))
    assert harmony.transpose_symbol("D7b9/F#", semitones, steps) == f"{root}7b9/{bass}"
    assert harmony.transpose_symbol("D6/9", semitones, steps) == f"{root}6/9"
    assert harmony.transpose_key("Dmix", semitones, steps) == f"{root}mix"


def test_remote_keys_and_double_sharps_are_respelled():
    assert harmony.transpose_key("F#", 2, 1) == "Ab"
    assert harmony.transpose_symbol("E#dim", 2, 1) == "Gdim"
