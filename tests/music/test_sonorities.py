"""The harmony of a piece that has no chord symbols."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.metrics.melody_and_chords import chords_beside_music21
from musiclib.music.notation import KeyChange, Notation


def played(*chords, **details):
    """Unspelled chords of a beat each, in one voice."""
    notes = [(beat, 1, pitch) for beat, chord in enumerate(chords) for pitch in chord]
    return ml.Piece.from_notes(dict(zip(["onset", "duration", "pitch"], zip(*notes))), **details)


def test_a_chorale_is_named_from_all_its_voices():
    chorale = ml.read(bundled_folder("bach/bwv66.6.mxl"))[0]
    assert chorale.harmony.chord[:3].tolist() == ["A", "E", "F#m"]
    assert chorale.transpose(-1).harmony.chord[:3].tolist() == ["Ab", "Eb", "Fm"]


def test_chorales_agree_with_music21():
    chorales = ml.read(sorted(bundled_folder("bach").glob("bwv2*.mxl"))[::8])
    beats = pd.concat(map(chords_beside_music21, chorales))
    assert len(beats) > 500 and (beats.ours == beats.music21).mean() > 0.995


@pytest.mark.parametrize(("key", "names"), [("E", ["G#m", "C#"]), ("Gb", ["Abm", "Db"])])
def test_unspelled_chords_are_spelled_for_the_key(key, names):
    chords = [(56, 59, 63), (49, 53, 56)]
    assert played(*chords, key=key).harmony.chord.tolist() == names
    changed = played(*chords, key="C", notation=Notation(key_changes=(KeyChange(0, key),)))
    assert changed.harmony.chord.tolist() == names


def test_the_spelling_gives_the_root_of_a_diminished_seventh():
    piece = ml.Piece.from_abc("K:C\n[DF_AB] | [DF^GB] |")
    assert piece.harmony.chord.tolist() == ["Bdim7", "G#dim7"]


def test_chords_without_a_fifth_are_named_but_not_a_bare_third():
    chords = played((48, 60, 64), (55, 59, 65), (60, 64), (60, 61, 62)).harmony.chord
    assert chords.fillna("").tolist() == ["C", "G7", "", ""]


def test_a_lone_melody_has_no_harmony():
    tune = melody_of([60, 64, 67, 72, 67, 64])
    legato = ml.Piece.from_notes(tune.notes.assign(duration=1.2))
    octaves = ml.Piece.from_notes(
        pd.concat([tune.notes, tune.transpose(-12).notes.assign(voice=1)])
    )
    assert tune.chords == legato.chords == octaves.chords == []
    assert ml.Piece.from_abc("GABc dcBA [GB]").harmony.empty


@pytest.mark.parametrize("chords", ["[C,E,G,]4 [B,,D,G,]4", "C,,2 [C,E,G,]2 G,,2 [B,,D,G,]2"])
def test_a_track_of_block_chords_is_the_harmony(chords):
    piece = ml.Piece.from_abc(f"L:1/8\nK:C\nV:1\ncdef gfed\nV:2\n{chords}")
    assert piece.harmony.chord.tolist() == ["C", "G"]


def test_spread_chords_and_doubled_values_change_nothing():
    piece = played((48, 64, 67), (53, 65, 69), (55, 62, 71), (48, 64, 72))
    notes = piece.notes.assign(onset=lambda n: n.onset + np.tile([0, 0.01, 0.02], 4))
    for scale in (0.25, 1, 8):
        spread = ml.Piece.from_notes(notes * [scale, scale, 1, 1, 1])
        assert spread.harmony.chord.tolist() == ["C", "F", "G", "C"]


def test_the_melody_can_be_left_out():
    piece = played((48, 55, 76), (53, 60, 81))
    accompaniment = replace(piece, melody_is_top_line=True, harmony_is_accompaniment=True)
    assert (piece.progression, accompaniment.progression) == (
        [(0, ""), (5, "")],
        [(0, "5"), (5, "5")],
    )
