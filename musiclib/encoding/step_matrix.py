"""Duarte's matrix: a column a sixteenth, with one melody row and one chord row set in each.

Section 5.2 of Duarte, *Algorithmic Composer, an Unconventional Music Classification System*.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from musiclib.music import harmony
from musiclib.music.piece import VELOCITY, Piece, note_array

STEP = 0.25  # quarter notes


@cache
def chord_name(tones: tuple[int, ...]) -> str | None:
    """music21's symbol for pitch classes (the bass first), or None if none has just these notes."""
    from music21 import chord, pitch
    from music21.harmony import ChordSymbol, chordSymbolFigureFromChord

    for root in tones:
        # music21 names a chord by its spelling, so spell the notes as that root's key does.
        sharps = harmony.major_sharps(root)
        pitches = [pitch.Pitch(_spelled(tone, root, sharps)) for tone in sorted(tones)]
        spelled = chord.Chord(pitches)
        spelled.root(pitches[sorted(tones).index(root)])
        spelled.bass(spelled.root())
        figure = chordSymbolFigureFromChord(spelled)
        if any(word in figure for word in ("Cannot", "add", "omit")):
            continue
        with suppress(ValueError):  # it writes some symbols that it cannot read
            if {note.pitchClass for note in ChordSymbol(figure).pitches} == set(tones):
                return figure
    return None


def _spelled(tone: int, root: int, sharps: int) -> str:
    fifths = (0, -5, 2, -3, 4, -1, -6, 1, 8, 3, -2, 5)[(tone - root) % 12] + sharps
    alter, letter = divmod(fifths + 1, 7)
    return "FCGDAEB"[letter] + "#" * alter + "-" * -alter


def longest_in_step(onset: np.ndarray, duration: np.ndarray, steps: int) -> np.ndarray:
    """For each step, the event that sounds longest in it (the first, on a tie), or -1."""
    first = np.floor(onset / STEP + 1e-6).astype(int)
    spans = np.maximum(np.ceil((onset + duration) / STEP - 1e-6).astype(int) - first, 0)
    event = np.repeat(np.arange(len(onset)), spans)
    step = first[event] + np.arange(len(event)) - np.repeat(np.cumsum(spans) - spans, spans)
    heard = np.minimum((onset + duration)[event], (step + 1) * STEP)
    heard = np.round(heard - np.maximum(onset[event], step * STEP), 6)
    order = np.lexsort((-heard, step))
    covered, best = np.unique(step[order], return_index=True)
    chosen = np.full(steps, -1)
    chosen[covered] = event[order][best]
    return chosen


def origin(piece: Piece) -> float:
    """The time of the first column."""
    return min(float(np.floor(piece.array["onset"][0])), 0.0)


@dataclass
class Rows:
    """What the rows stand for: the pitches, "no note", the chords, then "no chord"."""

    lowest: int
    highest: int
    chords: list[tuple[int, ...]]  # sorted pitch classes

    @classmethod
    def covering(cls, pieces: Sequence[Piece]) -> Rows:
        """Rows for the whole range of these melodies, and for every chord that has a name."""
        pitches = np.concatenate([piece.line["pitch"] for piece in pieces])
        found = {tuple(sorted(tones)) for piece in pieces for _, _, tones in piece.chords}
        return cls(int(pitches.min()), int(pitches.max()), sorted(filter(chord_name, found)))

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of melody rows and of chord rows, each with its "none"."""
        return self.highest - self.lowest + 2, len(self.chords) + 1

    def steps(self, piece: Piece) -> np.ndarray:
        """The melody row and chord row of each step, shape (steps, 2).

        A pitch outside the rows takes the nearest one, and an unknown chord is "no chord".
        """
        start, line = origin(piece), piece.line
        count = max(int(np.ceil((piece.end - start) / STEP - 1e-6)), 1)
        pitches = np.clip(line["pitch"], self.lowest, self.highest) - self.lowest
        known = {tones: row for row, tones in enumerate(self.chords)}
        chords = [known.get(tuple(sorted(tones)), len(known)) for _, _, tones in piece.chords]
        times = np.array([chord[:2] for chord in piece.chords]).reshape(-1, 2)
        note = longest_in_step(line["onset"] - start, line["duration"], count)
        chord = longest_in_step(times[:, 0] - start, times[:, 1], count)
        return np.c_[
            np.r_[pitches, self.sizes[0] - 1][note], np.array([*chords, len(known)])[chord]
        ]

    def matrix(self, piece: Piece) -> np.ndarray:
        """The binary matrix, shape (melody rows + chord rows, steps)."""
        steps = self.steps(piece)
        return np.vstack(
            [np.eye(n, dtype=np.uint8)[:, rows] for n, rows in zip(self.sizes, steps.T)]
        )

    def piece(self, matrix: np.ndarray, id: str = "matrix", metre: str | None = None) -> Piece:
        """The inverse of `matrix`. It cannot tell a repeated note from a held one."""
        notes = []
        for voice, block in enumerate(np.split(matrix, [self.sizes[0]])):
            rows = block.argmax(axis=0)
            starts = np.flatnonzero(np.diff(rows, prepend=-1))
            for start, length, row in zip(starts, np.diff(starts, append=len(rows)), rows[starts]):
                if row < len(block) - 1:
                    pitches = [48 + t for t in self.chords[row]] if voice else [self.lowest + row]
                    notes += [(start * STEP, length * STEP, pitch, voice) for pitch in pitches]
        onset, duration, pitch, voices = np.array(notes).reshape(-1, 4).T
        array = note_array(onset, duration, pitch, VELOCITY, voices)
        return Piece(array, id=id, metre=metre, melody_voice=int(voices.min()))

    def names(self) -> list[str]:
        """A name for each row."""
        pitches = [harmony.pitch_name(pitch) for pitch in range(self.lowest, self.highest + 1)]
        return [*pitches, "no note", *(chord_name(c) or "?" for c in self.chords), "no chord"]
