"""MIDI files made byte by byte: loose ends, drums, words, timing and damage."""

import random
import struct
from contextlib import suppress

import numpy as np
import pytest
from conftest import CASES, triples

import musiclib as ml
from musiclib.io.formats import midi
from musiclib.io.writers.midi import dumps

COMMON_TIME = (0, b"\xff\x58\x04\x04\x02\x18\x08")
TUNE = np.array([(0, 1, 60), (1, 0.5, 62), (1.5, 0.5, 64), (2, 1, 65), (4, 2, 67), (6, 1, 65)])
TUNE = np.concatenate([TUNE, TUNE + np.array([7, 0, 2])])


def track(events):
    body, now = b"", 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        body += bytes([(tick - now) >> 7 | 128, (tick - now) & 127]) + message
        now = tick
    return b"MTrk" + struct.pack(">I", len(body) + 4) + body + b"\0\xff\x2f\0"


def read(*tracks):
    header = b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), 480)
    return midi.read(header + b"".join(map(track, tracks)))


def played(notes, channel=0):
    events = []
    for onset, duration, pitch in notes:
        events.append((round(onset * 480), bytes([0x90 + channel, int(pitch), 90])))
        events.append((round((onset + duration) * 480), bytes([0x80 + channel, int(pitch), 0])))
    return events


@pytest.mark.parametrize("note", [0, 1, 2, 4, 5, 6, 8, 10])
def test_a_missing_release_costs_nothing(note):
    events = played(TUNE)
    del events[2 * note + 1]
    np.testing.assert_allclose(triples(read(events).notes), TUNE)


def test_bank_127_is_drums_only_on_an_xg_instrument():
    kit = [(0, b"\xb1\x00\x7f"), *played(TUNE, 1)]
    reset = (0, b"\xf0\x08\x43\x10\x4c\x00\x00\x7e\x00\xf7")
    assert len(read(played(TUNE), kit).voices) == 2
    assert len(read([reset, *played(TUNE)], kit).voices) == 1


def test_syllables_go_to_the_voice_that_they_fall_on():
    words = [(0, b"\xff\x01\x02@K"), (0, b"\xff\x01\x03\\Ky"), (480, b"\xff\x01\x02ri")]
    words += [(720, b"\xff\x01\x01\xe9"), (960, b"\xff\x01\x02 e")]
    piece = read(words, played([(at / 4, 0.25, 80) for at in range(40)]), played(TUNE, 1))
    sung = [(each.time, each.voice, each.text) for each in piece.notation.lyrics]
    assert sung == [(0, 1, "Ky-"), (1, 1, "ri-"), (1.5, 1, "é"), (2, 1, "e")]


@pytest.mark.parametrize(
    ("share", "cut"), [(1, 0), (0.3, 0), (0.5, 0), (0.7, 0), (0.95, 1), (1, 10), (1, 120)]
)
def test_even_shortening_is_undone_and_rests_stay(share, cut):
    short = TUNE * [1, share, 1] - [0, cut / 480, 0]
    off_beats = [(beat + 0.5, 0.5, 48) for beat in range(14)]
    notes = read(played(short), played([(0, 7, 40), (7, 7, 41)], 2)).notes
    np.testing.assert_allclose(triples(notes[notes.voice == 0]), TUNE)
    notes = read(played(TUNE), played(off_beats, 1)).notes
    np.testing.assert_allclose(triples(notes[notes.voice == 1]), off_beats)


def test_only_music_that_follows_the_click_has_a_metre(ryans):
    notes = triples(ryans[3].notes)
    free = read([COMMON_TIME, *played(notes * [1.13, 1.13, 1])])
    assert free.metre is None
    np.testing.assert_allclose(triples(free.notes), notes * [1.13, 1.13, 1], atol=0.003)
    notes[1:, 0] += np.random.default_rng(0).normal(0, 0.025, len(notes) - 1)
    assert read([COMMON_TIME, *played(notes)]).metre == "4/4"


def test_damage_is_the_inputs_fault():
    rng, refused = random.Random(0), 0
    files = [path.read_bytes() for path in sorted([*CASES.glob("*.mid"), *CASES.glob("*.kar")])]
    files.append(dumps(ml.Piece.from_abc('X:1\nM:3/4\nK:Ddor\n"D"D|F2 A')))
    for _ in range(1500):
        data = bytearray(rng.choice(files))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.randbytes(1)
        refused += 1
        with suppress(ml.InputError):
            assert np.isfinite(midi.read(bytes(data)).end)
            refused -= 1
    assert 100 < refused < 1400
