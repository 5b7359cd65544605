"""The repeat signs of a new tune, with first and second endings where the two times differ."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from musiclib.models.composing.habits import TICKS
from musiclib.music import bars
from musiclib.music.notation import Notation, WrittenBar
from musiclib.music.piece import Piece

_PARTS = (16, 12, 8, 6, 4)  # bars in a part that may be repeated
_ENDING = 4  # an ending may take one bar in so many


class Repeat(NamedTuple):
    """Ticks at which a part starts, its first ending starts, it starts again, and it stops."""

    start: int
    ending: int
    again: int
    stop: int

    @property
    def second_ending(self) -> int:
        """The tick at which the second time leaves the first."""
        return self.ending + self.again - self.start


def _ticks(times: np.ndarray | float) -> np.ndarray:
    return np.round(np.multiply(times, TICKS)).astype(int)


def repeats_of(tune: Piece) -> list[Repeat]:
    """The parts that come twice running. No note is held over one of their signs.

    >>> tune = Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\nCD|EF|GA|G2|CD|EF|GA|c2")
    >>> [tick // 48 for tick in repeats_of(tune)[0]]
    [0, 3, 4, 8]
    """
    line, bar = tune.line, int(_ticks(bars.bar_length(tune.metre or "4/4")))
    lead, end = int(_ticks(tune.pickup)), int(_ticks(tune.end))
    onsets, stops = _ticks(line["onset"]), _ticks(line["onset"] + line["duration"])
    notes = list(zip(onsets.tolist(), (stops - onsets).tolist(), line["pitch"].tolist()))

    def heard(start: int, size: int) -> list[tuple[int, int, int]]:
        first, last = np.searchsorted(onsets, [start, start + size])
        return [(onset - start, *rest) for onset, *rest in notes[first:last]]

    def fits(own: Repeat) -> bool:
        signs = np.array([own.start, own.ending, own.again, own.second_ending])[:, None]
        size = own.ending - own.start
        return (
            own.second_ending + (own.ending < own.again) <= own.stop <= end
            and heard(own.start, size) == heard(own.again, size)
            and not ((onsets < signs) & (signs < stops)).any()
        )

    found, at = list[Repeat](), 0
    while at < end:
        tried = []
        for size in (count * bar for count in _PARTS):
            tried.append(Repeat(at, at + size, at + size, at + 2 * size))
            for count in range(1, size // bar // _ENDING + 1):  # from the pickup, or the downbeat
                ending = at + lead + size - count * bar
                tried += [Repeat(own, ending, own + size, at + 2 * size) for own in (at, at + lead)]
        if repeat := next(filter(fits, tried), None):
            found.append(repeat)
        at = repeat.stop if repeat else at + 4 * bar
    return found


def _notation(tune: Piece, repeats: list[Repeat]) -> Notation:
    length, lead = bars.bar_length(tune.metre or "4/4"), int(_ticks(tune.pickup))
    bar, end = int(_ticks(length)), int(_ticks(tune.end))
    lines = {0, end, *range(lead, end, bar), *(tick for own in repeats for tick in own[:3])}
    lines |= {own.second_ending for own in repeats}
    page, order, places, skipped = list[WrittenBar](), list[int](), dict[int, int](), 0
    for left, right in pairwise(sorted(lines)):
        own = next((own for own in repeats if own.start <= left < own.stop), Repeat(-1, *[end] * 3))
        if own.again <= left < own.second_ending:
            order.append(places[left - own.again + own.start])
            skipped += right - left
            continue
        number, into = divmod(left - lead, bar)
        places[left] = len(page)
        order.append(len(page))
        page.append(
            WrittenBar(
                number + 1 - round(skipped / bar),
                (right - left) / TICKS,
                tune.metre,
                lead=into / TICKS,
                opens=left == own.start > 0,
                plays=2 if right == own.again < end else 1,
                endings=() if left < own.ending else (1,) if left < own.again else (2,),
            )
        )
    return Notation(bars=tuple(page), order=tuple(order))


def with_repeat_signs(tune: Piece) -> Piece:
    """The tune with its written bars. A repeated part takes the chords of its second time."""
    notes, symbols, repeats = tune.array.copy(), list(tune.symbols), repeats_of(tune)
    for own in repeats:
        start, ending, again, second = (tick / TICKS for tick in (*own[:3], own.second_ending))
        is_chord = notes["voice"] > 0
        for sign in (start, ending, again, second):
            early = is_chord & (notes["onset"] < sign - bars.EPSILON)
            notes["duration"][early] = np.minimum(notes["duration"], sign - notes["onset"])[early]
        onsets = notes["onset"] + bars.EPSILON
        copied = notes[is_chord & (again <= onsets) & (onsets < second)]
        copied["onset"] -= again - start
        notes = np.concatenate([notes[~(is_chord & (start <= onsets) & (onsets < ending))], copied])
        symbols = [(time, name) for time, name in symbols if not start <= time < ending]
        symbols += [(at - again + start, name) for at, name in symbols if again <= at < second]
    notes = notes[np.lexsort((notes["pitch"], notes["onset"]))]
    return replace(
        tune, array=notes, symbols=tuple(sorted(symbols)), notation=_notation(tune, repeats)
    )
