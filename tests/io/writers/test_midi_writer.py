"""What MIDI keeps of a piece."""

import numpy as np
import pandas as pd
import symusic

import musiclib as ml
from musiclib.music.notation import KeyChange, Notation, Part, Syllable, Tempo


def test_a_violin_and_cello_come_back(tmp_path):
    notes = {"onset": [0, 1, 2, 0], "duration": [0.5, 0.5, 1, 4], "pitch": [72, 74, 76, 48]}
    notation = Notation(
        parts=(Part(40), Part(42)),
        tempi=(Tempo(0, 72), Tempo(2, 100.5)),
        key_changes=(KeyChange(2, "F#m"),),
        lyrics=(Syllable(0, 0, 1, "Sí-"), Syllable(0, 0, 2, "two"), Syllable(1, 0, 1, "le")),
    )
    details = {"title": "Dúo", "key": "Ddor", "voices": ("Violin", "Cello"), "metre": "3/4"}
    frame = pd.DataFrame(notes).assign(voice=[0, 0, 0, 1], velocity=[30, 60, 90, 120])
    piece = ml.Piece.from_notes(frame, pickup=1, notation=notation, **details)
    piece.write(tmp_path / "duo.mid")
    back = ml.read(tmp_path / "duo.mid")[0]
    assert (back.notation, back.pickup) == (notation, 1)
    assert {name: getattr(back, name) for name in details} == details
    pd.testing.assert_frame_equal(back.notes, piece.notes)
    peer = symusic.Score(tmp_path / "duo.mid")
    assert [track.program for track in peer.tracks if track.note_num()] == [40, 42]
    assert round(peer.tempos[0].qpm) == 72


def test_many_voices_and_overlapping_notes_of_one_pitch_survive(tmp_path):
    rng = np.random.default_rng(0)
    ranges = {"onset": (0, 40), "duration": (1, 12), "pitch": (60, 63), "voice": (0, 40)}
    frame = pd.DataFrame({name: rng.integers(*span, 900) for name, span in ranges.items()})
    parts = tuple(Part(voice % 25) for voice in range(40))
    piece = ml.Piece.from_notes(frame, notation=Notation(parts))
    piece.write(tmp_path / "crowd.mid")
    back = ml.read(tmp_path / "crowd.mid")[0]
    pd.testing.assert_frame_equal(back.notes, piece.notes)
    assert back.notation.parts == parts
