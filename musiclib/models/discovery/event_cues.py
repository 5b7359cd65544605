"""What each event says as the first of a pattern, as its last, and from within it."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from musiclib.encoding.hashing import link
from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import Layer
from musiclib.music.bars import bar_length
from musiclib.music.piece import Piece


def names(text: str) -> list[str]:
    """The names in a list with commas."""
    return [name.strip() for name in text.split(",")]


AT_START = names("""gap before, rest before, leap before, beat, bar, first gap, first in stream,
    break before, peak before, first of texture""")
AT_END = names("""last gap, rest after, leap after, last beat, last bar, next bar, last change,
    break after, peak after, last length""")
_WITHIN = names("""on top, chord size, steps, repeated, leaps, rests, changes, turns, height, pace,
    surprise, break, rarity of rhythm, upper voice, alone, together, dotted, pitch spread""")
OF_OCCURRENCE = (*AT_START, *AT_END, *_WITHIN)
SAMPLE = 24  # occurrences of a candidate that its cues are averaged over
Events = tuple[np.ndarray, np.ndarray, np.ndarray]


class Pulse:
    """The bar and beat of a piece: as written, or else the periods at which its accents recur."""

    def __init__(self, piece: Piece) -> None:
        notes = piece.array
        self.origin = np.floor(notes["onset"][0] / 12) * 12
        slots = np.round((notes["onset"] - self.origin) * 4).astype(int)
        accents = np.bincount(slots, np.sqrt(np.minimum(notes["duration"], 4)), 128)
        centred = accents - accents.mean()

        def recurrence(bar: float) -> float:
            return sum(
                centred[lag:] @ centred[:-lag] for lag in np.array([4, 8, 16]) * int(bar * 2) // 2
            )

        self.bar = bar_length(piece.metre) if piece.metre else max((4, 3, 4.5), key=recurrence)
        size = max(round(self.bar * 4), 1)
        profile = np.bincount(np.arange(len(accents)) % size, accents)
        self.profile = profile / max(profile.max(), 1e-9)

    def weight(self, onsets: np.ndarray) -> np.ndarray:
        """How accented the piece is at each onset's place in the bar, from 0 to 1."""
        return self.profile[np.round((onsets - self.origin) * 4).astype(int) % len(self.profile)]


def event_cues(layer: Layer, piece: Piece, pulse: Pulse) -> Events:
    """Each event's cues as a first and as a last one; and the running sums of those within."""
    gap = np.log2(layer.gap)
    first, last = (np.diff(layer.stream, **{side: -1}) != 0 for side in ("prepend", "append"))
    rest = np.clip(1 - (layer.end - layer.onset) / layer.gap, 0, 1) + last
    onward = np.diff(layer.step, append=0) * ~last
    inward, before = np.roll(onward, 1), np.where(first, gap + 3, np.roll(gap, 1))
    beat = (np.abs(layer.onset - np.round(layer.onset)) < 0.02) + 0.5 * (layer.onset * 2 % 1 < 0.02)
    bar = pulse.weight(layer.onset)
    notes = piece.array
    tops = notes["pitch"][np.searchsorted(notes["onset"], layer.onset, "right") - 1]
    tokens = layer.tokens(1)
    # How clearly the music breaks after each event, and whether more so than near by.
    local = uniform_filter1d(gap, 7, mode="nearest")
    pause = np.tanh(gap - local) + 1.5 * np.minimum(rest, 1) + 0.1 * np.minimum(np.abs(onward), 6)
    peak = pause - maximum_filter1d(pause, 7, mode="nearest")
    struck = np.searchsorted(notes["onset"], layer.onset + 0.01) - np.searchsorted(
        notes["onset"], layer.onset - 0.01
    )
    between = np.diff(
        np.searchsorted(notes["onset"], np.c_[layer.onset + 0.01, layer.onset + layer.gap - 0.01])
    )[:, 0]
    rhythms = link(layer.tokens(4), np.roll(layer.tokens(4), 1))
    _, rhythm, times = np.unique(rhythms, return_inverse=True, return_counts=True)
    starts = (
        before - gap,
        np.roll(rest, 1),
        np.abs(inward),
        beat,
        bar,
        gap - np.median(gap),
        first,
        np.roll(pause, 1),
        np.roll(peak, 1),
        struck - np.roll(struck, 1),
    )
    ends = (
        gap - before,
        rest,
        np.abs(onward),
        beat,
        bar,
        np.roll(bar, -1),
        gap - np.roll(gap, -1),
        pause,
        peak,
        np.log2((layer.end - layer.onset + 0.01) / layer.gap) + gap - local,
    )
    within = (
        layer.pitch >= tops,
        np.diff(layer.bounds),
        np.abs(onward) == 1,
        onward == 0,
        np.abs(onward) > 2,
        rest > 0.2,
        np.abs(gap - before) > 0.2,
        onward * inward < 0,
        layer.pitch - notes["pitch"].mean(),
        gap - np.median(gap),
        -np.log2(np.bincount(tokens)[tokens] / len(tokens)),
        pause,
        -np.log2(times[rhythm] / len(rhythm)),
        layer.stream == 0,
        between == 0,
        struck,
        np.abs(np.abs(gap - before) - 1.58) < 0.1,
        np.minimum(np.abs(layer.pitch - np.roll(layer.pitch, 2)), 3),
    )
    opening, closing, inner = (np.clip(np.column_stack(c), -30, 30) for c in (starts, ends, within))
    return opening, closing, np.cumsum(inner, axis=0) - inner


@kernel
def mean_cues(
    starts: np.ndarray, bounds: np.ndarray, size: np.ndarray, events: Events
) -> np.ndarray:
    """`OF_OCCURRENCE` for each candidate, as a mean over its occurrences."""
    first, last, sums = events
    out = np.zeros((len(size), first.shape[1] + last.shape[1] + sums.shape[1]), np.float32)
    for at in range(len(size)):
        own = starts[bounds[at] : bounds[at + 1] : -(-(bounds[at + 1] - bounds[at]) // SAMPLE)]
        for start in own:
            end = start + size[at] - 1
            for cue in range(first.shape[1]):
                out[at, cue] += first[start, cue] / len(own)
                out[at, first.shape[1] + cue] += last[end, cue] / len(own)
            for cue in range(sums.shape[1]):
                mean = (sums[end, cue] - sums[start, cue]) / (size[at] - 1)
                out[at, 2 * first.shape[1] + cue] += mean / len(own)
    return out
