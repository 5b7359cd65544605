"""A piece as a listener gets it, free of what only its file decides.

Time is counted in the piece's own commonest step, notes have their full length, chord symbols
sound, a repeat is heard once, and a written metre counts only if the notes bear it out.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from musiclib.encoding import pulse
from musiclib.encoding.restatements import first_hearings
from musiclib.music.piece import Piece

TOGETHER = 0.035  # seconds within which a player's notes make one chord
HEARD = np.dtype(
    [(name, "i8") for name in ("slice", "until", "pitch", "velocity", "voice", "row")]
    + [("held", "f8"), ("late", "f8")]
)
_PITCH_CODES = np.random.RandomState(0).randint(1, 2**50, 128, np.int64)


@dataclass
class Hearing:
    """The notes, cut into *slices*: one for each moment at which something is struck.

    Attributes
    ----------
    notes : by slice and then pitch. A note sounds from its ``slice`` up to the slice ``until``,
        and is ``held`` for so many steps. A player struck it ``late`` steps after the slice began.
        ``row`` is its row in the piece; a chord symbol's tones take that of the note they go with.
    gaps : steps from each slice to the next, as played.
    ticks : the same as meant, in `pulse.TICKS`.
    places : where each slice falls in the metre (see `pulse.places`).
    step : the commonest gap, in seconds for a performance and else in quarter notes.
    legato : how long notes are usually held, as a share of the gap; ``held`` is rid of it.
    performed : whether the timing is a player's.
    first_rows : for each note of the piece, the row at which it was first heard.
    """

    notes: np.ndarray
    gaps: np.ndarray
    ticks: np.ndarray
    places: np.ndarray
    step: float
    legato: float
    performed: bool
    first_rows: np.ndarray


_heard: WeakKeyDictionary[Piece, tuple[tuple, Hearing]] = WeakKeyDictionary()


def _chord_tones(piece: Piece) -> np.ndarray:
    """Rows of onset, end and pitch that sound the chord symbols, below all of the notes."""
    floor = int(piece.array["pitch"].min()) - 24
    rows = []
    for onset, duration, tones in piece.chords if piece.symbols else ():
        bass = floor + (tones[0] - floor) % 12
        rows += [(onset, onset + duration, bass + (tone - bass) % 12) for tone in tones]
    return np.array(rows, float).reshape(-1, 3)


def _legato(shortest: np.ndarray, gaps: np.ndarray) -> float:
    """The usual share of a gap for which its slice's shortest note is held."""
    shares = np.sort(shortest / gaps)
    return float(shares[len(shares) // 2] or 1) if len(shares) else 1.0


def _without_repeats(gaps: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The gap after each first hearing. What follows a repeat follows the passage repeated."""
    kept = np.flatnonzero(first == np.arange(len(first)))
    last = np.append(kept[1:], len(first)) - 1
    return gaps[np.where(first[last] == kept, last, kept)]


def _set_releases(notes: np.ndarray, gaps: np.ndarray, performed: bool) -> None:
    """Set ``until``. A note that only just reaches into a slice does not sound in it."""
    clock = np.cumsum(gaps) - gaps
    overlap = np.minimum(0.3 * notes["held"], 0.3 if performed else 0.07)
    release = clock[notes["slice"]] + notes["held"] - overlap
    is_held_over = notes["held"] > 1.3 * gaps[notes["slice"]]
    until = np.where(is_held_over, np.searchsorted(clock, release), 0)
    notes["until"] = np.maximum(until, notes["slice"] + 1)


def hear(piece: Piece) -> Hearing:
    """What is left of a piece when its notation is forgotten.

    It is kept while the piece lives and is unchanged, since every fold asks for it again.

    >>> slow, fast = Piece.from_abc("C2 D2 E4 G4 E2 D2"), Piece.from_abc("C D E2 G2 E D")
    >>> hear(slow).ticks.tolist() == hear(fast).ticks.tolist() == [24, 24, 48, 48, 24, 24]
    True
    """
    chords = (piece.symbols, piece.harmony_is_accompaniment)
    state = (hash(piece.array.tobytes()), piece.grid, chords, piece.notation.tempi)
    if piece not in _heard or _heard[piece][0] != state:
        _heard[piece] = state, _hear(piece)
    return _heard[piece][1]


def _hear(piece: Piece) -> Hearing:
    written, chords = piece.array, _chord_tones(piece)
    pitch, onset, end = written["pitch"], written["onset"], written["onset"] + written["duration"]
    performed = pulse.is_performed(onset)
    if performed:
        onset, end = pulse.seconds(piece, onset), pulse.seconds(piece, end)
        chords[:, :2] = pulse.seconds(piece, chords[:, :2])
    opens = np.concatenate(([True], onset[1:] - onset[:-1] > (TOGETHER if performed else 1e-4)))
    starts, slices = np.flatnonzero(opens), np.cumsum(opens) - 1
    times, lengths = onset[starts], end - onset

    first = first_hearings(np.add.reduceat(_PITCH_CODES[pitch], starts))
    fresh = first == np.arange(len(first))
    by_pitch, first_rows = np.lexsort((pitch, slices)), np.empty(len(written), int)
    first_rows[by_pitch] = by_pitch[np.arange(len(written)) + (starts[first] - starts)[slices]]

    gaps, counted = times[1:] - times[:-1], np.flatnonzero(fresh[:-1])
    legato = _legato(np.minimum.reduceat(lengths, starts)[counted], gaps[counted])
    lengths = lengths / legato
    gaps = _without_repeats(np.append(gaps, max(lengths[starts[-1] :].max(), 1e-3)), first)
    step = pulse.commonest(gaps[: max(len(gaps) - 1, 1)], performed)
    gaps = gaps / step

    notes = np.zeros(len(written) + len(chords), HEARD)
    with_chord = np.minimum(np.searchsorted(times, chords[:, 0] - step / 4), len(times) - 1)
    notes["slice"] = np.concatenate((slices, with_chord))
    notes["row"] = np.concatenate((np.arange(len(written)), starts[with_chord]))
    notes["pitch"] = np.concatenate((pitch, chords[:, 2]))
    notes["velocity"] = written["velocity"][notes["row"]]
    notes["voice"] = np.append(written["voice"], np.full(len(chords), written["voice"].max() + 1))
    notes["held"] = (np.concatenate((lengths, chords[:, 1] - chords[:, 0])) / step).round(6)
    notes["late"][: len(written)] = (onset - times[slices]) / step
    order = np.lexsort((notes["pitch"], notes["slice"]))
    notes = notes[order[fresh[notes["slice"][order]]]]
    notes["slice"] = (np.cumsum(fresh) - 1)[notes["slice"]]
    _set_releases(notes, gaps, performed)

    ticks = pulse.as_meant(gaps, performed, alone=len(starts) > 0.9 * len(written))
    tops = np.maximum.reduceat(pitch, starts)[fresh]
    metre = pulse.find_metre([] if performed else piece.grid, onset[-1], step, ticks, tops)
    places = pulse.places(*metre, ticks, tops)
    return Hearing(notes, gaps, ticks, places, step, legato, performed, first_rows)
