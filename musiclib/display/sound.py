"""A small synthesizer, so that pieces play with no soundfont."""

import io
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import soundfile

from musiclib.music.loudness import velocities
from musiclib.music.piece import Piece

RATE = 16_000
LONGEST = 3600  # seconds
_LONGEST_NOTE = 30  # seconds
_RELEASE = np.linspace(1, 0, RATE // 40, dtype=np.float32)
_CYCLE = 2048  # samples in a table of one wave
_ACCOMPANIMENT = 0.55  # as loud as the melody


class Timbre(NamedTuple):
    """A plain sound that stands for a family of instruments."""

    partials: tuple[float, ...]
    attack: float  # seconds
    decay: float  # how fast it dies away; 0 if it is sustained
    vibrato: float = 0.0  # as a share of the pitch


PIANO = Timbre((1, 0.4, 0.22, 0.12, 0.07), 0.004, 1.2)
BELL = Timbre((1, 0, 0, 0.35, 0, 0, 0.1), 0.002, 3.0)
ORGAN = Timbre((1, 0.7, 0.3, 0.5, 0, 0.2, 0, 0.2), 0.015, 0)
PLUCKED = Timbre((1, 0.8, 0.6, 0.4, 0.3, 0.2, 0.1), 0.002, 2.5)
BOWED = Timbre((1, 0.55, 0.4, 0.3, 0.24, 0.18, 0.13, 0.1), 0.04, 0, 0.003)
VOICE = Timbre((1, 0.5, 0.3, 0.06), 0.05, 0, 0.004)
BRASS = Timbre((0.7, 1, 0.8, 0.55, 0.35, 0.2), 0.025, 0)
REED = Timbre((1, 0.1, 0.6, 0.08, 0.35, 0, 0.18), 0.02, 0)
FLUTE = Timbre((1, 0.15, 0.05), 0.03, 0, 0.002)
TIMBRES = (PIANO, BELL, ORGAN, PLUCKED, BOWED, VOICE, BRASS, REED, FLUTE)
# General MIDI's sixteen families of eight programs, and the programs that are unlike their family.
_FAMILIES = [PIANO, BELL, ORGAN, PLUCKED, PLUCKED, BOWED, BOWED, BRASS, REED, FLUTE, REED, VOICE]
_FAMILIES += [VOICE, PLUCKED, BELL, BELL]
_PROGRAMS = dict.fromkeys((6, 7, 45, 46, 47), PLUCKED) | dict.fromkeys((52, 53, 54), VOICE)
_PROGRAMS |= dict.fromkeys((21, 22, 23, 109, 111), REED) | {110: BOWED}


def timbre(program: int | None) -> Timbre:
    """The sound of a General MIDI program, from 0; a piano if there is none."""
    program = (program or 0) % 128
    return _PROGRAMS.get(program, _FAMILIES[program // 8])


def usual_tempo(piece: Piece) -> float:
    """Quarter notes a minute for a piece that gives none: 112 if it moves in quavers."""
    gaps = np.diff(np.unique(piece.array["onset"].round(2)))
    quick = np.percentile(gaps, 40) if len(gaps) else 0.5
    return float(np.clip(112 * (2 * quick) ** 0.35, 50, 200))


def _clock(piece: Piece, times: np.ndarray) -> np.ndarray:
    """Times in quarter notes as seconds since the first note."""
    tempi = piece.notation.tempi or [(0.0, usual_tempo(piece))]
    changes, speeds = np.array(tempi).T
    quarters = 60 / np.maximum(speeds, 1)
    reached = np.append(0, np.cumsum(np.diff(changes) * quarters[:-1]))
    times = np.append(piece.array["onset"][0], times)
    at = np.maximum(np.searchsorted(changes, times, "right") - 1, 0)
    elapsed = reached[at] + (times - changes[at]) * quarters[at]
    return elapsed[1:] - elapsed[0]


def seconds(piece: Piece) -> float:
    """How long a piece lasts, from its first note.

    >>> from musiclib.music.notation import Notation, Tempo
    >>> piece = Piece.from_abc("C8 D8")
    >>> piece.notation = Notation(tempi=(Tempo(0, 60), Tempo(4, 120)))
    >>> seconds(piece)
    6.0
    """
    return float(_clock(piece, np.array([piece.end]))[0])


def _wave(partials: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    numbers = np.arange(1, len(partials) + 1)
    table = partials @ np.sin(2 * np.pi * np.outer(numbers, np.arange(_CYCLE)) / _CYCLE)
    return table.astype(np.float32)[(cycles * _CYCLE).astype(np.int64) % _CYCLE]


def _tone(sound: Timbre, pitch: int, samples: int) -> np.ndarray:
    """One note, before its release. Where it dies away, the overtones go first."""
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    time = np.arange(samples) / RATE
    cycles = hertz * time
    if sound.vibrato:
        cycles += hertz * sound.vibrato * np.sin(2 * np.pi * 5.5 * time) / (2 * np.pi * 5.5)
    partials = np.array(sound.partials) / np.linalg.norm(sound.partials)
    partials = partials[: int(RATE / 2 / hertz)]
    wave = _wave(partials, cycles)
    if sound.decay:
        fading = np.exp(-sound.decay * time, dtype=np.float32)
        pure = _wave(partials[:1], cycles)
        wave = (pure + (wave - pure) * fading) * fading
    else:
        wave *= 0.7
    return wave * np.minimum(time / sound.attack, 1).astype(np.float32)


class Performance(NamedTuple):
    """What is played, in seconds: the rows of ``piece.notes``, then any chord symbols' tones."""

    starts: np.ndarray
    stops: np.ndarray
    pitches: np.ndarray
    gains: np.ndarray
    timbres: np.ndarray  # positions in `TIMBRES`


def perform(piece: Piece) -> Performance:
    """A piece at its tempo, on its instruments, with the melody brought out."""
    notes = piece.array
    gains = np.full(len(notes), _ACCOMPANIMENT)
    gains[piece.melody_rows] = 1
    gains *= (np.maximum(velocities(piece), 1) / 127) ** 1.5
    parts = enumerate(piece.notation.parts)
    sounds = {voice: TIMBRES.index(timbre(part.instrument)) for voice, part in parts}
    timbres = [sounds.get(voice, 0) for voice in notes["voice"].tolist()]
    played = np.c_[notes["onset"], notes["duration"], notes["pitch"], gains, timbres]
    if piece.symbols and len(piece.melody_rows) > 0.9 * len(notes):
        soft = 0.3 * float(np.median(gains))
        tones = [(*span, 48 + tone, soft, 0) for *span, chord in piece.chords for tone in chord]
        played = np.r_[played, np.reshape(tones, (-1, 5))]
    onsets, durations, pitches, gains, kinds = played.T
    starts, stops = (np.maximum(_clock(piece, times), 0) for times in (onsets, onsets + durations))
    return Performance(starts, stops, pitches.astype(int), gains, kinds.astype(int))


def _strokes(piece: Piece) -> dict[tuple[Timbre, int], list[tuple[int, int, float]]]:
    """For each sound and pitch: the first sample, the length and the gain of its notes."""
    strokes = defaultdict(list)
    for start, stop, pitch, gain, kind in zip(*(column.tolist() for column in perform(piece))):
        if start < LONGEST:
            sound = TIMBRES[kind]
            held = min(stop - start, 6 / sound.decay if sound.decay else _LONGEST_NOTE)
            samples = max(int(held * RATE), 2 * len(_RELEASE))
            strokes[sound, pitch].append((int(start * RATE), samples, gain))
    return strokes


def synthesize(piece: Piece) -> np.ndarray:
    """Samples from -1 to 1 of at most the first `LONGEST` seconds."""
    mix = np.zeros(int((min(seconds(piece), LONGEST) + 0.1) * RATE), np.float32)
    for (sound, pitch), strokes in _strokes(piece).items():
        tone = _tone(sound, pitch, max(samples for _, samples, _ in strokes))
        for start, samples, gain in strokes:
            note = tone[:samples] * np.float32(gain)
            note[-len(_RELEASE) :] *= _RELEASE
            room = mix[start : start + samples]
            room += note[: len(room)]
    mix *= 0.8 / max(float(mix.max()), -float(mix.min()), 1e-9)
    return mix


def mp3(piece: Piece) -> bytes:
    """The piece as a small MP3 file."""
    sink = io.BytesIO()
    soundfile.write(sink, synthesize(piece), RATE, format="MP3", compression_level=0.95)
    return sink.getvalue()
