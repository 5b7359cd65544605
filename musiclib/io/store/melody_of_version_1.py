"""Which voice has the tune in a piece of format version 1, which did not store it.

These numbers are part of that format: stored motifs and models count the notes of this voice.
"""

import re
from collections.abc import Sequence

import numpy as np

_TOGETHER = 0.04
_LEADS = re.compile(r"\b(melod\w*|lead|vocals?|voice|tune|sopran\w*|cantus)\b(?! ?\d)", re.I)
_ACCOMPANIES = re.compile(r"\b(chords?|accomp\w*|harmony|backing|drone|pad|left|lh)\b", re.I)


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
        tops = own[np.diff(own["onset"], append=np.inf) > _TOGETHER]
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
