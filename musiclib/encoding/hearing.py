"""A piece as a listener gets it, free of what only its file decides.

Time is counted in the piece's own commonest step, notes have their full length, chord symbols
sound, and a repeat is heard once. The written metre plays no part.
"""

from dataclasses import dataclass

import numpy as np

from musiclib.encoding.repeats import first_hearings
from musiclib.music.piece import Piece

TOGETHER = 0.035  # seconds within which a player's notes make one chord
BIAS = 0.1
TICKS = 24  # to a step
HEARD = np.dtype(
    [(name, "i4") for name in ("slice", "until", "pitch", "velocity", "voice", "row")]
    + [("held", "f8"), ("late", "f8")]
)
_PITCH_CODES = np.random.RandomState(0).randint(1, 2**50, 128, np.int64)
_SIMPLE_RATIOS = np.log2([1, 4 / 3, 3 / 2, 2, 3, 4, 6, 8])
# Lengths in steps that a player may mean, and how unlikely each is.
_MEANT = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 4 / 3, 3 / 2, 2, 3, 4, 5, 6, 8, 12, 16])
_UNLIKELY = np.array([3, 2, 1.5, 2.5, 0, 4, 2, 1, 1.5, 1.5, 3, 2, 2, 2, 2])


@dataclass
class Hearing:
    """The notes, cut into *slices*: one for each moment at which something is struck.

    Attributes
    ----------
    notes : by slice and then pitch. A note sounds from its ``slice`` up to the slice ``until``,
        and is ``held`` for so many steps. A player struck it ``late`` steps after the slice began.
        ``row`` is its row in the piece; a chord symbol's tones have that of the note struck last.
    gaps : steps from each slice to the next, as played.
    ticks : the same as meant, in `TICKS`.
    step : the commonest gap, in seconds for a performance and else in quarter notes.
    legato : how long notes are usually held, as a share of the gap.
    performed : whether the timing is a player's.
    first_rows : for each note of the piece, the row at which it was first heard.
    """

    notes: np.ndarray
    gaps: np.ndarray
    ticks: np.ndarray
    step: float
    legato: float
    performed: bool
    first_rows: np.ndarray


def _median(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])


def is_performed(onsets: np.ndarray) -> bool:
    """Whether most successive gaps between onsets are in no simple ratio."""
    gaps = np.diff(onsets)
    ratios = np.abs(np.diff(np.log2(gaps[gaps > 1e-6])))
    simple = np.abs(ratios[:, None] - _SIMPLE_RATIOS).min(axis=1) < 0.025
    return len(simple) >= 8 and bool(simple.mean() < 0.6)


def _seconds(piece: Piece, times: np.ndarray) -> np.ndarray:
    starts, speeds = np.array(piece.notation.tempi or [(0.0, 120.0)]).T
    elapsed = np.r_[0, np.cumsum(np.diff(starts) * 60 / speeds[:-1])]
    current = np.maximum(np.searchsorted(starts, times, "right") - 1, 0)
    return elapsed[current] + (times - starts[current]) * 60 / speeds[current]


def _commonest(gaps: np.ndarray, performed: bool) -> float:
    """The gap with most others near it. Of two that are nearly as common, the longer."""
    logs = np.sort(np.log2(gaps))
    reach = 0.25 if performed else 0.05
    low, high = np.searchsorted(logs, logs - reach), np.searchsorted(logs, logs + reach)
    best = np.argmax(np.log2(high - low) + BIAS * logs)
    return float(2 ** logs[(low[best] + high[best]) // 2])


def _as_meant(gaps: np.ndarray) -> np.ndarray:
    """A player's gaps, in steps, as the likeliest written ones."""
    spread = 0.08 + 0.04 * _MEANT
    return _MEANT[np.argmin(((gaps[:, None] - _MEANT) / spread) ** 2 / 2 + _UNLIKELY, axis=1)]


def _chord_tones(piece: Piece) -> np.ndarray:
    """Rows of onset, end and pitch that sound the chord symbols, below all of the notes."""
    floor = piece.array["pitch"].min() - 24
    rows = [
        (onset, onset + duration, root + (tone - root) % 12)
        for onset, duration, tones in (piece.chords if piece.symbols else ())
        for root in [floor + (tones[0] - floor) % 12]
        for tone in tones
    ]
    return np.array(rows, float).reshape(-1, 3)


def hear(piece: Piece) -> Hearing:
    """What is left of a piece when its notation is forgotten.

    >>> slow, fast = Piece.from_abc("C2 D2 E4 G4 E2 D2"), Piece.from_abc("C D E2 G2 E D")
    >>> hear(slow).ticks.tolist() == hear(fast).ticks.tolist()
    True
    """
    written = piece.array
    onset, end = written["onset"], written["onset"] + written["duration"]
    performed = is_performed(onset)
    chords = _chord_tones(piece)
    if performed:
        onset, end, chords[:, :2] = (_seconds(piece, t) for t in (onset, end, chords[:, :2]))
    opens = np.diff(onset, prepend=-np.inf) > (TOGETHER if performed else 1e-4)
    starts, slices = np.flatnonzero(opens), np.cumsum(opens) - 1
    times, lengths = onset[starts], end - onset

    first = first_hearings(np.add.reduceat(_PITCH_CODES[written["pitch"]], starts))
    fresh = first == np.arange(len(first))
    by_pitch = np.lexsort((written["pitch"], slices))
    first_rows = np.empty(len(written), int)
    first_rows[by_pitch] = by_pitch[np.arange(len(written)) + (starts[first] - starts)[slices]]

    gaps, shortest = np.diff(times), np.minimum.reduceat(lengths, starts)
    legato = _median((shortest[:-1] / gaps)[fresh[:-1]]) if len(gaps) else 1.0
    lengths = lengths / (legato or 1.0)
    gaps = np.append(gaps, max(lengths[starts[-1] :].max(), gaps.min(initial=np.inf) if len(gaps) else 1))
    # The last note before a repeat is followed by whatever follows the repeat.
    kept = np.flatnonzero(fresh)
    last = np.append(kept[1:], len(fresh)) - 1
    kept_gaps = gaps[np.where(first[last] == kept, last, kept)]
    step = _commonest(kept_gaps[:-1] if len(kept) > 1 else kept_gaps, performed)

    notes = np.zeros(len(written) + len(chords), HEARD)
    symbol_slices = np.searchsorted(times, chords[:, 0] - 0.25 * step).clip(max=len(times) - 1)
    notes["slice"] = np.r_[slices, symbol_slices]
    notes["row"] = np.r_[np.arange(len(written)), starts[symbol_slices]]
    notes["pitch"] = np.r_[written["pitch"], chords[:, 2]]
    notes["velocity"] = written["velocity"][notes["row"]]
    notes["voice"] = np.r_[written["voice"], np.full(len(chords), written["voice"].max() + 1)]
    notes["held"] = np.r_[lengths, chords[:, 1] - chords[:, 0]] / step
    notes["late"][: len(written)] = (onset - times[slices]) / step
    notes = notes[fresh[notes["slice"]]]
    notes["slice"] = (np.cumsum(fresh) - 1)[notes["slice"]]
    notes = notes[np.lexsort((notes["pitch"], notes["slice"]))]

    steps = kept_gaps / step
    clock = np.cumsum(steps) - steps
    release = clock[notes["slice"]] + notes["held"] - np.minimum(0.3 * notes["held"], 0.3 if performed else 0.06)
    notes["until"] = np.maximum(np.searchsorted(clock, release), notes["slice"] + 1)
    ticks = np.maximum((_as_meant(steps) if performed else steps) * TICKS + 0.501, 1)
    return Hearing(notes, steps, ticks.clip(max=1e5).astype(int), step, legato, performed, first_rows)
