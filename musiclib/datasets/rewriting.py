"""The same music as another editor, sequencer or player might hand it over; and no music at all."""

from dataclasses import replace

import numpy as np

from musiclib.music import bars
from musiclib.music.notation import Notation
from musiclib.music.piece import NOTE, Piece, note_array


def _with(piece: Piece, rows: np.ndarray | slice = slice(None), **columns: np.ndarray) -> Piece:
    """Some rows of the piece with other columns, and none of its notation."""
    kept = {name: piece.array[name][rows] for name in NOTE.names or ()}
    return replace(piece, array=note_array(**kept | columns), notation=Notation())


def _scaled_metre(metre: str, factor: float) -> str:
    count, unit = bars.parse_metre(metre)
    return f"{count}/{unit / factor:g}" if unit >= factor else f"{count * factor:g}/{unit}"


def with_values(piece: Piece, factor: float) -> Piece:
    """Every note value and the metre multiplied by a power of two.

    >>> with_values(Piece.from_abc("M:6/8\\nGAB c3|"), 2)
    Piece('piece', 4 notes, 6/4)
    """
    notes = piece.array
    scaled = _with(piece, onset=notes["onset"] * factor, duration=notes["duration"] * factor)
    grid = [(time * factor, _scaled_metre(metre, factor)) for time, metre in piece.grid]
    symbols = tuple((time * factor, text) for time, text in piece.symbols)
    return replace(scaled, symbols=symbols, **bars.grid_details(grid))


def shortened(piece: Piece, share: float = 0.7) -> Piece:
    """Every note held for a share of its value.

    >>> shortened(Piece.from_abc("L:1/4\\nG2"), 0.5).end
    1.0
    """
    return _with(piece, duration=piece.array["duration"] * share)


def under_metre(piece: Piece, metre: str = "4/4") -> Piece:
    """The same notes under a sequencer's default metre.

    >>> under_metre(Piece.from_abc("M:6/8\\nGAB c3|")).metre
    '4/4'
    """
    return replace(piece.without_metre(), metre=metre)


def without_repeats(piece: Piece) -> Piece:
    """The written bars once each, in the order of the page.

    >>> len(without_repeats(Piece.from_abc("M:2/4\\n|: G2 A2 :|")).notes)
    2
    """
    written, order = piece.notation.bars, np.array(piece.notation.order)
    if not len(order):
        return piece
    lengths = np.array([bar.length for bar in written])
    on_page, played = np.cumsum(lengths) - lengths, np.cumsum(lengths[order]) - lengths[order]
    is_first = np.isin(np.arange(len(order)), np.unique(order, return_index=True)[1])

    def place(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bar = np.maximum(np.searchsorted(played, times + bars.EPSILON) - 1, 0)
        return is_first[bar], bars.exact(times - played[bar] + on_page[order[bar]])

    kept, onsets = place(piece.array["onset"])
    marks = zip(*place(np.array([time for time, _ in piece.symbols])), piece.symbols)
    symbols = tuple(sorted((float(time), text) for first, time, (_, text) in marks if first))
    grid = bars.grid_from_bars([(at, bar.length, bar.metre) for at, bar in zip(on_page, written)])
    return replace(
        _with(piece, kept, onset=onsets[kept]), symbols=symbols, **bars.grid_details(grid)
    )


def played_live(
    piece: Piece, rng: np.random.Generator, *, pace: float = 1.13, unsteady: float = 0.02
) -> Piece:
    """The notes as played into a sequencer, off its click and under its 4/4.

    Onsets stray by `unsteady` quarter notes (a standard deviation); touch and loudness vary.

    >>> played_live(Piece.from_abc("M:6/8\\nGAB c3|"), np.random.default_rng(0))
    Piece('piece', 4 notes, 4/4)
    """
    notes, count = piece.array, len(piece.array)
    onset = 1 + notes["onset"] * pace + rng.normal(0, unsteady, count)
    duration = notes["duration"] * pace * rng.uniform(0.7, 1, count)
    played = _with(piece, onset=onset, duration=duration, velocity=rng.integers(60, 100, count))
    return replace(under_metre(played), symbols=())


def random_notes(rng: np.random.Generator) -> Piece:
    """Pitches drawn from two octaves, in even or random lengths, under one of two metres.

    >>> random_notes(np.random.default_rng(0)).id
    'noise'
    """
    count = rng.integers(60, 200)
    lengths = rng.choice([0.5, 0.25, 1][: rng.choice([1, 3])], count)
    notes = note_array(np.cumsum(lengths) - lengths, lengths, rng.integers(60, 84, count))
    return Piece(notes, id="noise", metre=str(rng.choice(["6/8", "4/4"])))
