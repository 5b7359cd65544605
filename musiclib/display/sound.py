"""A small synthesizer, so that pieces play with no soundfont."""

import io
from functools import lru_cache

import numpy as np
import soundfile

from musiclib.music.piece import Piece

RATE = 16_000
LONGEST = 90.0  # seconds


def seconds_per_quarter(piece: Piece) -> float:
    """A tempo at which the melody's usual note lasts about a quarter of a second."""
    gaps = np.diff(piece.line["onset"])
    return float(np.clip(0.24 / np.median(gaps), 0.2, 0.75)) if len(gaps) else 0.5


@lru_cache(512)
def _tone(pitch: int, samples: int) -> np.ndarray:
    """A plucked string: the higher partials fade sooner."""
    time = np.arange(samples, dtype=np.float32) / RATE
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    wave = np.zeros(samples, np.float32)
    for partial in range(1, min(6, int(RATE / 2 / hertz) + 1)):
        wave += (
            np.sin(2 * np.pi * hertz * partial * time)
            * np.exp(-1.6 * partial * time)
            / partial**1.5
        )
    return wave * np.clip(np.minimum(time / 0.005, time[::-1] / 0.03), 0, 1)


def synthesize(piece: Piece) -> np.ndarray:
    """Samples from -1 to 1 of at most the first `LONGEST` seconds, with the melody loudest."""
    notes, beat = piece.array, seconds_per_quarter(piece)
    loudness = np.full(len(notes), 0.4)
    loudness[piece.melody_rows] = 1
    events = list(zip(notes["onset"], notes["duration"], notes["pitch"].tolist(), loudness))
    if len(piece.melody_rows) == len(notes):
        events += [(t, d, 48 + tone, 0.3) for t, d, tones in piece.chords for tone in tones]
    start = min(onset for onset, *_ in events)
    sound = np.zeros(int(min((piece.end - start) * beat + 0.3, LONGEST) * RATE), np.float32)
    for onset, duration, pitch, gain in events:
        room = sound[int((onset - start) * beat * RATE) :]
        if len(room):
            tone = _tone(pitch, int((min(duration * beat, 4) + 0.02) * RATE))[: len(room)]
            room[: len(tone)] += gain * tone
    return 0.8 * sound / max(float(np.abs(sound).max()), 1e-9)


def mp3(piece: Piece) -> bytes:
    """The piece as a small MP3 file."""
    sink = io.BytesIO()
    soundfile.write(sink, synthesize(piece), RATE, format="MP3", compression_level=0.95)
    return sink.getvalue()
