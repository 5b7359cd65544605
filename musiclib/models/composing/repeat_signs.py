"""From a new tune as it is written to the tune as it is played, with its repeat signs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from musiclib.models.composing.outline import Section
from musiclib.music import bars
from musiclib.music.notation import Notation, WrittenBar
from musiclib.music.piece import Piece


def _written_bars(tune: Piece, start: float, stop: float, plays: int) -> Iterator[WrittenBar]:
    """A section's bars. With a pickup, it starts and stops within a bar."""
    length = bars.bar_length(tune.metre or "4/4")
    downbeats = np.arange(start + tune.pickup, stop - bars.EPSILON, length).tolist()
    for left, right in pairwise(dict.fromkeys([start, *downbeats, stop])):
        number, lead = divmod(left - tune.pickup + bars.EPSILON, length)
        yield WrittenBar(
            int(number) + 1,
            right - left,
            tune.metre,
            lead=length - tune.pickup if lead > 2 * bars.EPSILON else 0.0,
            opens=plays > 1 and left == start > 0,
            plays=plays if right == stop else 1,
        )


def played_out(tune: Piece, sections: Sequence[Section]) -> Piece:
    """The tune with its repeats. No note is held over a repeat sign."""
    length = bars.bar_length(tune.metre or "4/4")
    edges = [*accumulate((length * len(section.bars) for section in sections[:-1]), initial=0.0)]
    notes, symbols, page, order, shift = [], [], list[WrittenBar](), list[int](), 0.0
    for (start, stop), section in zip(pairwise([*edges, tune.end]), sections):
        onsets = tune.array["onset"] + bars.EPSILON
        own = tune.array[(start <= onsets) & (onsets < stop)]
        own["duration"] = np.minimum(own["duration"], stop - own["onset"])
        written = list(_written_bars(tune, start, stop, section.plays))
        for turn in range(section.plays):
            shift += turn * (stop - start)
            notes.append(own.copy())
            notes[-1]["onset"] += shift
            symbols += [(time + shift, name) for time, name in tune.symbols if start <= time < stop]
            order += range(len(page), len(page) + len(written))
        page += written
    notation = Notation(bars=tuple(page), order=tuple(order))
    return replace(tune, array=np.concatenate(notes), symbols=tuple(symbols), notation=notation)
