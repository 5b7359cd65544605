"""Finding the tune's voice and notes with the weights that come with the library."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import needs_downloads
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.metrics.melody_and_chords import melody_scores
from musiclib.models.analysis.arrangements import in_order
from musiclib.models.analysis.melody_finder import known_tune
from musiclib.music import melody
from musiclib.music.melody_cues import voice_cues
from musiclib.music.melody_network import Weights
from musiclib.music.notation import Notation, Syllable

_NOTE = st.tuples(
    st.integers(0, 96).map(lambda twelfths: twelfths / 12),
    st.sampled_from([0, 0.03, 0.25, 1 / 3, 0.5, 1, 4]),
    st.integers(36, 90),
    st.integers(0, 2),
)
textures = st.lists(_NOTE, min_size=1, max_size=60).map(
    lambda notes: ml.Piece.from_notes(
        dict(zip(["onset", "duration", "pitch", "voice"], zip(*notes)))
    )
)


@pytest.fixture(scope="module")
def chorale():
    return ml.read(bundled_folder("bach/bwv66.6.mxl"))[0]


@given(textures, st.integers(-12, 12), st.sampled_from([0.125, 0.5, 2, 8]), st.booleans())
def test_key_note_values_and_velocities_change_nothing(piece, shift, scale, merged):
    notes = piece.notes.assign(voice=0) if merged else piece.notes
    changed = notes.assign(
        onset=notes.onset * scale,
        duration=notes.duration * scale,
        pitch=notes.pitch + shift,
        velocity=notes.index + 1,
    )
    rows = ml.Piece.from_notes(notes).melody_rows
    np.testing.assert_array_equal(ml.Piece.from_notes(changed).melody_rows, rows)


@given(textures)
def test_the_melody_is_one_note_at_a_time_in_one_voice(piece):
    assert piece.melody.voice.nunique() == 1
    assert (np.diff(piece.melody.onset) > 0).all()


def test_one_line_is_whole_and_needs_no_weights(ryans, monkeypatch):
    monkeypatch.setattr(melody, "shipped_weights", None)
    tune = replace(ryans[0])
    assert len(tune.melody_rows) == len(tune.array)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_the_soprano_is_found_in_any_place(chorale, order):
    piece = ml.Piece.from_notes(chorale.notes.assign(voice=np.take(order, chorale.notes.voice)))
    assert set(piece.melody.voice) == {order[0]}


def test_the_first_of_two_equal_voices_has_the_tune():
    piece = ml.Piece.from_abc("K:C\nV:1\ncdef gfed efed cBcd\nV:2\nefed cBcd cdef gfed")
    assert set(piece.melody.voice) == {0}
    assert set(ml.Piece.from_notes(piece.notes.eval("voice = 1 - voice")).melody.voice) == {0}


def test_a_name_or_lyrics_mark_the_tune(chorale):
    plain = replace(chorale, voices=(), notation=Notation())

    def voice(sung=(), names=(), text="la", count=20):
        lyrics = tuple(Syllable(t, voice, 1, text) for voice in sung for t in range(count))
        return replace(plain, voices=names, notation=Notation(lyrics=lyrics)).line["voice"][0]

    assert voice() == voice(sung=range(4)) == 0
    assert [voice(sung=[sung]) for sung in range(4)] == [0, 1, 2, 3]
    assert voice(sung=[3], text="6") == voice(sung=[3], count=1) == 0
    assert voice(names=("", "", "Melody", "")) == 2
    assert voice(names=("Chords", "", "", "")) != 0


@pytest.mark.parametrize("file", ["schumann_robert/dichterliebe_no2.xml", "chopin/mazurka06-2.krn"])
def test_the_tune_of_merged_voices_in_music_that_was_not_fitted(file):
    notes = in_order(ml.read(bundled_folder(file))[0].array)
    assert melody_scores(notes, known_tune(notes), melody.choose_notes(notes))["f1"] > 0.85


def test_the_upper_note_of_double_stops():
    piece = ml.Piece.from_abc("K:D\n[Fd]2 [Ge][Af] [Bg]2 [Af][Ge] | [Fd]2 [Ec]B [CA]2 [DF]2 |")
    assert piece.melody.pitch.tolist() == [74, 76, 78, 79, 78, 76, 74, 73, 71, 69, 66]


def test_the_top_line_can_be_asked_for(chorale):
    merged = ml.Piece.from_notes(chorale.notes.assign(voice=0), melody_is_top_line=True)
    np.testing.assert_array_equal(merged.melody_rows, melody.top_line(merged.array))


def test_weights_keep_the_names_of_their_cues(tmp_path, chorale):
    shipped, cues = melody.shipped_weights(), voice_cues(chorale.array)
    (tmp_path / "weights.npz").write_bytes(shipped.dumps())
    loaded = Weights.load(tmp_path / "weights.npz")
    np.testing.assert_array_equal(loaded.voices.log_odds(cues), shipped.voices.log_odds(cues))
    stale = shipped._replace(notes=replace(shipped.notes, names=shipped.notes.names[::-1]))
    (tmp_path / "weights.npz").write_bytes(stale.dumps())
    with pytest.raises(ml.InputError, match="fitted to other cues"):
        Weights.load(tmp_path / "weights.npz")


@needs_downloads
def test_nottinghams_tunes_are_the_top_line_of_their_first_track():
    for piece in ml.load_dataset("nottingham"):
        np.testing.assert_array_equal(piece.melody_rows, known_tune(piece.array), piece.id)
