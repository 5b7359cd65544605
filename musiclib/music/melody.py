"""Finding the tune among the notes of a piece."""

import re
from collections.abc import Sequence

import numpy as np

TOGETHER = 0.04  # quarter notes within which a player's notes count as one chord
_LEADS = re.compile(r"\b(melod\w*|lead|vocals?|voice|tune|sopran\w*|cantus)\b(?! ?\d)", re.I)
_ACCOMPANIES = re.compile(r"\b(chords?|accomp\w*|harmony|backing|drone|pad|left|lh)\b", re.I)


def top_line(notes: np.ndarray) -> np.ndarray:
    """The rows of `notes` (sorted by onset, then pitch) that form their upper line.

    That is the top of each chord, less notes that start under a held melody note, and less
    an accompaniment that carries on far below while the melody rests.
    """
    onset, pitch = notes["onset"], notes["pitch"]
    end = onset + notes["duration"]
    overlaps = (end[:-1] > onset[1:] + 1e-6) | (onset[:-1] == onset[1:])
    if not overlaps.any():
        return np.arange(len(notes))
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


def choose_voice(notes: np.ndarray, names: Sequence[str] = ()) -> int:
    """The voice that is most like a tune.

    A tune is one note at a time, moves mostly by step, is varied, sounds for much of the
    piece and tends to lie highest. A name such as "Melody" or "Chords" settles close cases.
    """
    voices = np.unique(notes["voice"]).tolist()
    if len(voices) == 1:
        return voices[0]
    span = max(float(notes["onset"][-1] + notes["duration"][-1] - notes["onset"][0]), 1e-6)
    scores, heights = np.zeros(len(voices)), np.zeros(len(voices))
    for index, voice in enumerate(voices):
        own = notes[notes["voice"] == voice]
        tops = own[np.diff(own["onset"], append=np.inf) > TOGETHER]
        pitch = tops["pitch"].astype(int)
        leaps = np.abs(np.diff(pitch))
        steps = ((leaps > 0) & (leaps <= 2)).sum() / max(len(leaps), 1)
        figures = np.unique(pitch[:-2] * 16384 + pitch[1:-1] * 128 + pitch[2:])
        name = names[voice].replace("_", " ") if voice < len(names) else ""
        heights[index] = pitch.mean()
        scores[index] = (
            2.5 * len(tops) / len(own)
            + 5 * min(steps, 0.35)
            + 2 * min(len(np.unique(pitch)), 6) / 6
            + 1.5 * min(len(figures) / 16, 1)
            + 5 * min(tops["duration"].sum() / span, 0.5)
            + 2 * min(len(tops) / span, 0.6)
            - 0.15 * max(55 - heights[index], heights[index] - 84, 0)
            + 3 * (bool(_LEADS.search(name)) - bool(_ACCOMPANIES.search(name)))
        )
    scores -= 0.15 * np.minimum(heights.max() - heights, 8)
    scores[0] += 0.3
    return voices[int(np.argmax(scores))]
