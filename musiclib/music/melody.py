"""Finding the tune among the notes of a piece: first its voice, and then its notes.

`notebooks/26_melody.ipynb` fits the weights, and measures how often they are right.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from musiclib.music.melody_cues import STRUCK_TOGETHER, note_cues, pace, voice_cues
from musiclib.music.melody_network import Network, Weights
from musiclib.music.notation import Syllable

TOGETHER = 0.04  # quarter notes within which a player's notes count as one chord
WEIGHTS_FILE = Path(__file__).with_name("melody_weights.npz")
_NEARLY_ONE_LINE = 0.8  # the share of a voice's notes on its top line
_LEAST_TUNE = 0.3  # a tune has at least this many notes for each of the top line
_THRESHOLD = -0.3  # in log-odds; F1 is best served by chances of a little under a half
# What a voice's name or lyrics add to the network's opinion of it, which lies between -1 and 1.
_NAMES = {
    re.compile(r"\b(melod\w*|tune)\b(?! ?\d)", re.I): 2.4,
    re.compile(r"\b(lead|vocals?|voice|sopran\w*|cantus)\b(?! ?\d)", re.I): 1.2,
    re.compile(r"\b(chords?|accomp\w*|harmony|backing|drone|pad|left|lh|counter)\b", re.I): -2.4,
}
_LYRICS = 2.5
_FIRST = 0.5  # between two equal sopranos, a score's order is all there is to go by


def is_one_line(notes: np.ndarray) -> bool:
    """Whether each note ends before the next one starts."""
    onset = notes["onset"]
    end = onset + notes["duration"]
    return not ((end[:-1] > onset[1:] + 1e-6) | (onset[:-1] == onset[1:])).any()


def top_line(notes: np.ndarray) -> np.ndarray:
    """The rows of `notes` (sorted by onset, then pitch) that form their upper line.

    That is the top of each chord, less notes that start under a held melody note, and less
    an accompaniment that carries on far below while the melody rests.
    """
    if is_one_line(notes):
        return np.arange(len(notes))
    onset, pitch = notes["onset"], notes["pitch"]
    end = onset + notes["duration"]
    starts, ends, pitches = onset.tolist(), end.tolist(), pitch.tolist()
    line, covered = [0], []
    for row in range(1, len(notes)):
        held = line[-1]
        overlap = min(ends[held], ends[row]) - starts[row]
        apart = starts[row] - starts[held]
        below = pitches[held] - pitches[row]
        shorter = min(ends[row] - starts[row], ends[held] - starts[held])
        if apart == 0 or (apart < TOGETHER and overlap > apart):
            if pitches[row] >= pitches[held]:
                line[-1] = row
            covered.append(min(pitches[row], pitches[held]))
        elif below > 0 and overlap > (0.6 * shorter if below <= 12 else 0.2):
            covered.append(pitches[row])
        else:
            line.append(row)
    rows = np.array(line)
    if len(covered) < len(rows) / 4:
        return rows
    tune, accompaniment = np.percentile(pitch[rows], 60), np.percentile(covered, 75)
    floor = min(tune - 9, accompaniment + 2) if tune - accompaniment > 7 else 0
    return rows[pitch[rows] >= floor]


def paced_top_line(notes: np.ndarray) -> np.ndarray:
    """The `top_line` of the notes as if they moved in quavers, whatever their written values."""
    if is_one_line(notes):
        return np.arange(len(notes))
    paced, unit = notes.copy(), 2 * pace(notes)
    paced["onset"] /= unit
    paced["duration"] /= unit
    return top_line(paced)


def is_nearly_all(top: np.ndarray, notes: np.ndarray) -> bool:
    """Whether the notes are just their top line, but for a few double stops or overlaps."""
    return len(top) >= _NEARLY_ONE_LINE * len(notes)


@cache
def shipped_weights() -> Weights:
    """The weights that come with the library."""
    return Weights.load(WEIGHTS_FILE)


def choose_voice(
    notes: np.ndarray,
    names: Sequence[str] = (),
    lyrics: Sequence[Syllable] = (),
    network: Network | None = None,
) -> int:
    """The voice that is most like a tune.

    A name such as "Melody" or "Chords" is a strong sign, and so are lyrics, unless they are a
    stray word or figures. A close case goes to the first voice.
    """
    voices, sizes = np.unique(notes["voice"], return_counts=True)
    if len(voices) == 1:
        return int(voices[0])
    odds = (network or shipped_weights().voices).log_odds(voice_cues(notes))
    opinion = np.tanh(odds.astype(float) / 10)
    opinion[0] += _FIRST
    syllables = Counter(each.voice for each in lyrics if any(map(str.isalpha, each.text)))
    for at, voice in enumerate(voices.tolist()):
        name = names[voice].replace("_", " ") if voice < len(names) else ""
        opinion[at] += sum(worth for words, worth in _NAMES.items() if words.search(name))
        if syllables[voice] >= sizes[at] / 10:
            opinion[at] += _LYRICS
    return int(voices[np.argmax(opinion)])


def choose_notes(notes: np.ndarray, network: Network | None = None) -> np.ndarray:
    """The rows of one voice's notes that are most like a tune, one at a time."""
    top = paced_top_line(notes)
    if is_nearly_all(top, notes):
        return top
    odds = (network or shipped_weights().notes).log_odds(note_cues(notes, top))
    fewest = math.ceil(_LEAST_TUNE * len(top))
    likely = np.flatnonzero(odds >= min(_THRESHOLD, np.sort(odds)[-fewest]))
    chord = np.cumsum(
        np.diff(notes["onset"][likely], prepend=-np.inf) > STRUCK_TOGETHER * pace(notes)
    )
    return likely[np.lexsort((odds[likely], chord))[np.diff(chord, append=-1) != 0]]
