"""What we write, read back by us and by others."""

import numpy as np
import pandas as pd
import pytest
from conftest import melodies, triples
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml


@pytest.mark.parametrize("suffix", [".abc", ".mid", ".musicxml"])
@given(tune=melodies(), bass=st.none() | melodies(pitches=(30, 50)))
def test_write_then_read_gives_the_same_notes(tmp_path, suffix, tune, bass):
    notes = pd.concat([tune.notes, *([bass.notes.assign(voice=1)] if bass else [])])
    piece = ml.Piece.from_notes(notes, metre=tune.metre, pickup=tune.pickup)
    piece.write(tmp_path / f"tune{suffix}")
    back = ml.read(tmp_path / f"tune{suffix}")[0]
    order = ["voice", "onset"]
    np.testing.assert_allclose(
        back.notes.sort_values(order), piece.notes.sort_values(order), atol=1e-6
    )
    assert back.metre == piece.metre
    assert back.pickup == piece.pickup or piece.end <= piece.pickup


def test_music21_reads_what_we_write(tmp_path, ryans):
    from music21 import converter

    ryans[1].write(tmp_path / "tune.musicxml")
    notes = converter.parse(tmp_path / "tune.musicxml").expandRepeats().stripTies().flatten().notes
    theirs = [(float(n.offset), float(n.quarterLength), n.pitch.midi) for n in notes]
    np.testing.assert_allclose(theirs, triples(ryans[1].notes), atol=1e-6)
