"""Reading MIDI."""

import numpy as np
import pytest
import symusic
from conftest import melody_of, triples

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.music import bars


def midi_of(path, *tracks, metre=(4, 4)):
    score = symusic.Score(480)
    score.time_signatures.append(symusic.TimeSignature(0, *metre))
    for notes, is_drum in tracks:
        track = symusic.Track(is_drum=is_drum)
        for onset, duration, pitch in notes:
            track.notes.append(
                symusic.Note(round(onset * 480), round(duration * 480), int(pitch), 90)
            )
        score.tracks.append(track)
    score.dump_midi(path)
    return ml.read(path)[0]


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("octave", [0, -12])
def test_the_tune_is_found_in_any_track(tmp_path, ryans, place, octave):
    tune = ryans[3].transpose(octave).melody
    beats = np.arange(int(tune.onset.max()))
    tracks = [
        ([(beat, 1, pitch) for beat in beats for pitch in (55, 59, 62)], False),
        ([(beat, 1, 36 + beat % 2 * 7) for beat in beats], False),
        ([(beat / 2, 0.5, (84, 88, 91)[beat % 3]) for beat in range(2 * len(beats))], False),
        ([(beat, 0.25, 81) for beat in beats], True),
    ]
    tracks.insert(place, (triples(tune), False))
    piece = midi_of(tmp_path / "band.mid", *tracks)
    np.testing.assert_allclose(triples(piece.melody), triples(tune), atol=0.01)


def test_the_tune_over_a_left_hand_in_one_track(tmp_path):
    tune = [(0, 2, 72), (2, 1, 74), (4, 1, 76), (5, 3, 72)]
    left = [(half / 2, 0.5, (48, 55, 52, 55)[half % 4]) for half in range(16)]
    np.testing.assert_allclose(
        triples(midi_of(tmp_path / "a.mid", (tune + left, False)).melody), tune
    )


@pytest.mark.parametrize("gate", [0.8, 0.9, 0.95])
def test_early_releases_are_undone(tmp_path, gate):
    written = triples(melody_of([60, 62, 64, 65, 67], [1, 0.5, 0.5, 2, 1]).notes)
    piece = midi_of(tmp_path / "a.mid", (written * [1, gate, 1], False))
    np.testing.assert_allclose(triples(piece.notes), written)


def test_the_pickup_is_estimated_where_a_file_does_not_give_it(tmp_path, ryans):
    tunes = [p for p in ml.read(bundled_folder("airdsAirs/book1.abc")) if not p.bar_changes][:80]
    found = [
        midi_of(tmp_path / "a.mid", (triples(p.notes), False), metre=map(int, p.metre.split("/")))
        for p in tunes
    ]
    assert np.mean([ours.pickup == true.pickup for ours, true in zip(found, tunes)]) > 0.85
    assert np.mean([tune.pickup == 0 for tune in tunes]) < 0.6


def test_the_cues_that_are_fitted_are_those_that_place_the_bar_lines(ryans):
    for tune in [tune for tune in ryans[::20] if tune.metre]:
        notes = tune.line.copy()
        notes["velocity"] = 64
        pickups, cues = bars.pickup_cues(notes, tune.metre)
        best = pickups[np.argmax(cues @ bars.shipped_weights())]
        assert bars.estimate_pickup(notes, tune.metre) == best
