"""Written bars to a piece: what ABC, **kern and MusicXML share once they are parsed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from musiclib.music.bars import exact, grid_details, grid_from_bars
from musiclib.music.errors import MAX_NOTES, MAX_PLAYED_BARS, check_limit
from musiclib.music.piece import VELOCITY, Piece, note_array


@dataclass(slots=True)
class Bar:
    """What lies between two bar lines.

    Each note is ``[offset, duration, pitch, voice, morphetic, tied to the next]``. `signs` may
    hold "segno", "coda" and "section" (which stand at the bar's start), and "fine", "tocoda",
    "dacapo" and "dalsegno" (at its end). "section" is where a repeat with no opening returns to.
    """

    metre: str | None = None
    length: float = 0.0
    notes: list[list[Any]] = field(default_factory=list)
    symbols: list[tuple[float, str]] = field(default_factory=list)
    opens: bool = False
    plays: int = 1  # above 1 where the bar closes a repeat
    endings: frozenset[int] = frozenset()
    signs: frozenset[str] = frozenset()
    part: str | None = None  # the name of a part that starts here


def _repeats(bars: Sequence[Bar], first: int, stop: int) -> Iterator[int]:
    """The bars from `first` up to `stop` in playing order, following repeats and endings."""
    start, turn, index, opened = first, 1, first, False
    while index < stop:
        bar = bars[index]
        left_endings = index > start and bool(bars[index - 1].endings) and not bar.endings
        new_section = "section" in bar.signs and not opened and not bar.endings
        if index != start and (bar.opens or left_endings or new_section):
            start, turn, opened = index, 1, False
        opened = opened or bar.opens
        if bar.endings and turn not in bar.endings:
            index += 1
            continue
        yield index
        index += 1
        if bar.plays > 1:
            again = turn < bar.plays
            if bar.endings:
                group = _endings_around(bars, index - 1, start, stop)
                again = turn + 1 in group or group == {turn} == {1}
            if again:
                index, turn = start, turn + 1
            else:
                start, turn, opened = index, 1, False


def _endings_around(bars: Sequence[Bar], index: int, start: int, stop: int) -> set[int]:
    numbers: set[int] = set()
    for rows in (range(index, start - 1, -1), range(index, stop)):
        for row in rows:
            if not bars[row].endings:
                break
            numbers |= bars[row].endings
    return numbers


def _jumps(bars: Sequence[Bar]) -> Iterator[int]:
    """Playing order, with a da capo or dal segno followed if a fine or coda says where it ends."""
    signs = {sign: index for index, bar in enumerate(bars) for sign in bar.signs}
    jump = signs.get("dacapo", signs.get("dalsegno"))
    target = 0 if "dacapo" in signs else signs.get("segno")
    last = signs.get("fine", signs.get("tocoda") if "coda" in signs else None)
    if jump is None or target is None or last is None or not target <= last <= jump:
        yield from _repeats(bars, 0, len(bars))
        return
    yield from _repeats(bars, 0, jump + 1)
    for index in range(target, last + 1):
        if not (bars[index].endings and _ending_repeats(bars, index)):
            yield index
    if "fine" not in signs:
        yield from _repeats(bars, signs["coda"], len(bars))


def _ending_repeats(bars: Sequence[Bar], index: int) -> bool:
    return max(bars[index].endings) < max(_endings_around(bars, index, 0, len(bars)) | {2})


def playing_order(bars: Sequence[Bar], parts: Sequence[str] = ()) -> list[int]:
    """The bars as they are played. `parts` is an order of named parts, such as "ABA"."""
    starts = [index for index, bar in enumerate(bars) if bar.part]
    spans = {
        bars[start].part: (start, stop) for start, stop in zip(starts, [*starts[1:], len(bars)])
    }
    if parts and set(parts) <= set(spans):
        route = [(0, starts[0]), *(spans[part] for part in parts)]
        played = (index for span in route for index in _repeats(bars, *span))
    else:
        played = (index for index in _jumps(bars))
    order, notes = [], 0
    for index in played:
        order.append(index)
        notes += len(bars[index].notes)
        check_limit(len(order), MAX_PLAYED_BARS, "bars with repeats played out")
        check_limit(notes, MAX_NOTES, "notes with repeats played out")
    return order


def assemble(
    staves: Sequence[Sequence[Bar]], *, repeats: bool, parts: Sequence[str] = (), **details: Any
) -> Piece:
    """Play out staves that sound together, merge ties, and find the bar grid.

    A staff with as many bars as the first follows the first's repeats, since people often mark
    them only once.
    """
    rows: list[list[Any]] = []
    symbols: dict[float, str] = {}
    spans: list[tuple[float, float, str | None]] = []
    for staff in staves:
        lead = staves[0] if len(staff) == len(staves[0]) else staff
        time = 0.0
        tied: dict[tuple[int, int, int], list[Any]] = {}
        for index in playing_order(lead, parts) if repeats else range(len(staff)):
            bar = staff[index]
            for offset, duration, pitch, voice, morphetic, tie in bar.notes:
                onset = time + offset
                row = tied.pop((voice, pitch, round(onset * 96)), None) if tied else None
                if row:
                    row[1] += duration
                else:
                    row = [onset, duration, pitch, voice, morphetic]
                    rows.append(row)
                if tie:
                    tied[voice, pitch, round((onset + duration) * 96)] = row
            for offset, text in bar.symbols:
                symbols.setdefault(time + offset, text)
            if staff is staves[0] and bar.length:
                spans.append((time, bar.length, bar.metre))
            time += bar.length
        check_limit(len(rows), MAX_NOTES, "notes in a piece")
    onset, duration, pitch, voice, morphetic = np.array(rows, dtype=float).reshape(-1, 5).T
    notes = note_array(exact(onset), exact(duration), pitch, VELOCITY, voice, morphetic)
    times = sorted(symbols)
    return Piece(
        notes,
        symbols=tuple(zip(exact(np.array(times)).tolist(), (symbols[time] for time in times))),
        **grid_details(grid_from_bars(spans)),
        **details,
    )
