"""The player's tempo, instruments and loudness."""

import io
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from conftest import melody_of

import musiclib as ml
from musiclib.display.sound import RATE, mp3, seconds, synthesize
from musiclib.music.loudness import velocities
from musiclib.music.notation import Dynamic, Notation, Part, Tempo

SIXTY = (Tempo(0, 60),)


def level(samples, start, stop):
    return samples[int(start * RATE) : int(stop * RATE)].std()


def test_an_air_at_70_lasts_41_seconds():
    air = ml.Piece.from_abc("M:3/4\nL:1/4\nQ:1/4=70\nK:G\n" + "G2 A | B3 |" * 8)
    sound = mp3(air)
    assert soundfile.info(io.BytesIO(sound)).duration == pytest.approx(48 * 60 / 70, abs=0.3)
    assert len(sound) < 100_000


def test_a_long_piece_plays_to_its_end_through_changes_of_tempo():
    notation = Notation(tempi=(Tempo(0, 60), Tempo(100, 120)))
    samples = synthesize(melody_of([60] * 199 + [81], notation=notation))
    assert len(samples) / RATE == pytest.approx(150, abs=0.2)
    last = samples[int(149.5 * RATE) : 150 * RATE]
    assert np.abs(np.fft.rfft(last)).argmax() * 2 == pytest.approx(880, abs=2)


@pytest.mark.parametrize("length", [0.25, 0.5, 1, 2])
def test_without_a_tempo_the_notes_go_at_a_singable_pace(length):
    assert 0.15 < seconds(melody_of([60] * 20, length)) / 20 < 0.8


def test_instruments_differ_and_sustain_as_they_should():
    def held(program):
        return synthesize(melody_of([57], 4, notation=Notation((Part(program),), tempi=SIXTY)))

    spectra = []
    for program, sustains in {0: False, 24: False, 19: True, 40: True, 56: True, 73: True}.items():
        samples = held(program)
        assert (level(samples, 3, 3.5) > 0.8 * level(samples, 0.2, 0.7)) == sustains
        power = np.abs(np.fft.rfft(samples[:RATE])) ** 2
        partials = np.sqrt([power[220 * n - 20 : 220 * n + 20].sum() for n in range(1, 9)])
        spectra.append(partials / np.linalg.norm(partials))
    assert np.triu(np.inner(spectra, spectra), 1).max() < 0.995
    assert all(np.isfinite(held(program)).all() for program in range(0, 128, 8))


def test_velocities_and_dynamics_are_heard():
    marks = (Dynamic(0, 0, "pp"), Dynamic(1, 0, "ff"))
    written = melody_of([60, 60], notation=Notation(tempi=SIXTY, dynamics=marks))
    played = melody_of([60, 60], notation=Notation(tempi=SIXTY))
    played.array["velocity"] = [38, 110]
    for piece in (written, played):
        samples = synthesize(piece)
        assert level(samples, 1, 2) > 3 * level(samples, 0, 1)


def test_hairpins_swell_and_accents_pass():
    marks = [(0, "p"), (1, "<"), (3, "f"), (3, "|"), (4, "sfz"), (6, "fp")]
    dynamics = tuple(Dynamic(time, 0, mark) for time, mark in marks)
    piece = melody_of([60] * 8, notation=Notation(dynamics=dynamics))
    assert velocities(piece).tolist() == [52, 52, 74, 96, 120, 96, 96, 52]


def test_chord_symbols_sound_under_a_lone_melody():
    tune = ml.Piece.from_abc('Q:1/4=60\nK:C\n"A5"a2')
    for piece, has_bass in [(tune, True), (replace(tune, symbols=()), False)]:
        spectrum = np.abs(np.fft.rfft(synthesize(piece)[:RATE]))
        assert (spectrum[220] > 0.1 * spectrum[880]) == has_bass
