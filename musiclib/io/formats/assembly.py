"""Written bars to a piece: playing them out, merging ties and timing the marks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np

from musiclib.io.formats import page
from musiclib.io.formats.page import Bar, Direction, SlurEnd, Symbol
from musiclib.io.formats.ties import merge_ties
from musiclib.music.bars import TICKS, bar_length, exact, grid_details, grid_from_bars
from musiclib.music.errors import MAX_NOTES, MAX_PLAYED_BARS, MAX_QUARTERS, check_limit
from musiclib.music.harmony import parse_key
from musiclib.music.notation import (
    Clef,
    Dynamic,
    KeyChange,
    Notation,
    Part,
    Phrase,
    Syllable,
    Tempo,
    WrittenBar,
)
from musiclib.music.piece import VELOCITY, Piece, note_array

Unfolding = Callable[[Sequence[WrittenBar]], Sequence[int]]
_SETTINGS = (Tempo, KeyChange, Clef)  # each holds until the next of its kind
_TIME = attrgetter("time")


def as_written(bars: Sequence[WrittenBar]) -> range:
    """The unfolding that follows no sign."""
    return range(len(bars))


class _Staff:
    """Bars in playing order, each with the time at which it starts."""

    def __init__(self, bars: Sequence[Bar], order: Sequence[int]) -> None:
        self.bars, self.order = bars, order
        self.played = [bars[index] for index in order]
        *self.starts, end = accumulate([bar.length for bar in self.played], initial=0.0)
        check_limit(end, MAX_QUARTERS, "quarter notes in a piece")

    def marks(self) -> Iterator[tuple[float, Any]]:
        """Each mark and when it is played. A jump brings back the settings of where it lands."""
        landings = {to for at, to in zip(self.order, self.order[1:]) if to != at + 1}
        settings = self._settings_before(landings) if landings else {}
        previous = -1
        for index, bar, start in zip(self.order, self.played, self.starts):
            if index != previous + 1:
                yield from ((start, mark) for mark in settings.get(index, ()))
            for mark in bar.marks:
                yield start + mark.time, mark
            previous = index

    def _settings_before(self, wanted: set[int]) -> dict[int, list[Any]]:
        in_force: dict[object, Any] = {}
        found = {}
        for index, bar in enumerate(self.bars):
            if index in wanted:
                found[index] = list(in_force.values())
            for mark in bar.marks:
                if isinstance(mark, _SETTINGS):
                    in_force[mark.voice if isinstance(mark, Clef) else type(mark)] = mark
        return found


def _changes(marks: list[Any], opening: object = None) -> tuple[Any, ...]:
    """The settings that change something. Of several at one time, the last counts."""
    latest = {(mark.time, getattr(mark, "voice", 0)): mark for mark in marks}
    in_force: dict[int, object] = {}
    changes = []
    for (_, voice), mark in latest.items():
        *_, stated = mark
        value = parse_key(stated) if isinstance(mark, KeyChange) else stated
        if value != in_force.get(voice, opening):
            changes.append(mark)
        in_force[voice] = value
    return tuple(changes)


def _phrases(ends: list[SlurEnd]) -> tuple[Phrase, ...]:
    opened: dict[object, list[SlurEnd]] = defaultdict(list)
    phrases = set()
    for end in ends:
        if end.opens:
            opened[end.name].append(end)
        elif opened[end.name]:
            first = opened[end.name].pop()
            phrases.add(Phrase(first.time, first.voice, end.time))
    return tuple(sorted(phrase for phrase in phrases if phrase.last > phrase.time))


def _played_marks(staves: Sequence[_Staff]) -> dict[type, list[Any]]:
    """The marks of each kind, in order of time."""
    marks: dict[type, list[Any]] = defaultdict(list)
    count = 0
    for staff in staves:
        for time, mark in staff.marks():
            kind = type(mark)
            marks[kind].append(kind(round(time * TICKS) / TICKS if time > 0 else 0.0, *mark[1:]))
            count += 1
            if count > 5 * MAX_NOTES:
                check_limit(count, 5 * MAX_NOTES, "marks with repeats played out")
    for own in marks.values():
        own.sort(key=_TIME)
    return marks


def _note_rows(staves: Sequence[_Staff], parts: Sequence[Part]) -> np.ndarray:
    played = [bar for staff in staves for bar in staff.played]
    counts = [len(bar.notes) for bar in played]
    check_limit(sum(counts), MAX_NOTES, "notes with repeats played out")
    notes = [note for bar in played for note in bar.notes]
    starts = np.array([start for staff in staves for start in staff.starts])
    onset = np.repeat(starts, counts) + np.array([note.offset for note in notes], float)
    duration = np.array([note.duration for note in notes], float)
    pitch = np.array([note.pitch for note in notes], int)
    voice = np.array([note.voice for note in notes], int)
    morphetic = np.array([note.morphetic for note in notes], int)
    if any(note.tied for note in notes):
        bar_before = np.repeat(np.append(0.0, starts[:-1]), counts)
        struck = merge_ties(notes, onset, duration, pitch, bar_before, parts)
        onset, duration, pitch = onset[struck], duration[struck], pitch[struck]
        voice, morphetic = voice[struck], morphetic[struck]
    return note_array(exact(onset), exact(duration), pitch, VELOCITY, voice, morphetic)


def _directions(bars: Sequence[Bar]) -> list[tuple[int, Direction]]:
    return [
        (index, mark)
        for index, bar in enumerate(bars)
        for mark in bar.marks
        if type(mark) is Direction
    ]


def assemble(
    staves: Sequence[Sequence[Bar]],
    unfold: Unfolding,
    *,
    parts: Sequence[Part],
    key: str | None,
    **details: Any,
) -> Piece:
    """Play out staves that sound together, merge ties, and find the bar grid.

    A staff with as many bars as the first follows the first's repeats, since people often mark
    them only once.
    """
    lead, *others = [bars for bars in staves if bars] or [[]]
    in_step = [lead, *(bars for bars in others if len(bars) == len(lead))]
    page.place_directions(lead, [found for bars in in_step for found in _directions(bars)])
    written = page.written_bars(lead)
    order = unfold(written)
    played, in_all = [_Staff(lead, order)], len(order)
    for bars in others:
        if len(bars) == len(lead):
            played.append(_Staff(bars, order))
        else:
            page.place_directions(bars, _directions(bars))
            played.append(_Staff(bars, unfold(page.written_bars(bars))))
        in_all += len(played[-1].order)
        check_limit(in_all, 10 * MAX_PLAYED_BARS, "bars in all voices")
    notes, marks = _note_rows(played, parts), _played_marks(played)
    first = written[0]
    is_one_bar = first.metre is not None and first.length <= bar_length(first.metre)
    has_bar_lines = len(written) > 1 or len(order) > 1 or is_one_bar
    notation = Notation(
        parts=tuple(parts),
        bars=written if has_bar_lines else (),
        order=tuple(order) if has_bar_lines else (),
        tempi=_changes(marks[Tempo]),
        key_changes=_changes(marks[KeyChange], key and parse_key(key)),
        clefs=_changes(marks[Clef]),
        dynamics=tuple(dict.fromkeys(marks[Dynamic])),
        lyrics=tuple(dict.fromkeys(marks[Syllable])),
        phrases=_phrases(marks[SlurEnd]),
    )
    symbols: dict[float, str] = {}
    for time, text in marks[Symbol]:
        symbols.setdefault(time, text)
    spans = [
        (start, bar.length, bar.metre)
        for start, bar in zip(played[0].starts, played[0].played)
        if bar.length
    ]
    details |= grid_details(grid_from_bars(spans))
    return Piece(notes, key=key, symbols=tuple(symbols.items()), notation=notation, **details)
