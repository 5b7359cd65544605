"""Keys, clefs, tempo, dynamics, chord symbols, lyrics and slurs, from played time to the page."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from musiclib.io.writers.layout.page import Event, Mark, Staff
from musiclib.io.writers.layout.timing import Clock
from musiclib.music.notation import Notation


class Timeline:
    """Where on the page each time falls. `order` gives the written bar after each of `lines`."""

    def __init__(self, clock: Clock, lines: list[int], order: list[int]) -> None:
        self.clock, self.lines, self.order = clock, lines, order
        firsts = {bar: turn for turn, bar in reversed(list(enumerate(order)))}
        self.firsts = [firsts[bar] for bar in range(len(firsts))]

    def turns(self, times: list[float]) -> list[tuple[int, int]]:
        """For each time, the played bar and the offset in it; -1 for a time outside them all."""
        found = []
        for tick in self.clock.ticks(times).tolist():
            turn = min(bisect_right(self.lines, tick), len(self.order)) - 1
            found.append((turn, tick - self.lines[turn]) if tick <= self.lines[-1] else (-1, 0))
        return found

    def first_time(self, marks: Sequence[tuple[float, Any]]) -> Iterator[tuple[int, int, Any]]:
        """The written bar, offset and value of the marks that are met the first time through."""
        for (turn, offset), (_, value) in zip(self.turns([time for time, _ in marks]), marks):
            if turn >= 0 and self.firsts[self.order[turn]] == turn:
                yield self.order[turn], offset, value

    def changes(
        self, marks: Sequence[tuple[float, Any]], state: Any = None
    ) -> Iterator[tuple[int, int, Any]]:
        """Likewise for marks that hold until the next, wherever the page's state changes."""
        ticks = self.clock.ticks([time for time, _ in marks]).tolist()
        values = [state, *(value for _, value in marks)]
        for bar, turn in enumerate(self.firsts if marks else ()):
            start = self.lines[turn]
            first, stop = bisect_right(ticks, start), bisect_left(ticks, self.lines[turn + 1])
            within = {ticks[at] - start: values[at + 1] for at in range(first, stop)}
            for offset, value in ({0: values[first]} | within).items():
                if value != state:
                    state = value
                    yield bar, offset, value


def keys(timeline: Timeline, opening: str | None, notation: Notation) -> list[str | None]:
    """Each written bar's key. A change inside a bar waits for the bar line."""
    changes = timeline.changes(notation.key_changes, opening)
    new = {bar + (offset > 0): key for bar, offset, key in changes}
    found = [opening]
    for bar in range(len(timeline.firsts)):
        found.append(new.get(bar, found[-1]))
    return found[1:]


def sung_offsets(timeline: Timeline, notation: Notation) -> dict[tuple[int, int], set[int]]:
    """For each written bar and voice, where syllables fall. One may fall on a tied note."""
    offsets = defaultdict(set)
    places = timeline.turns([syllable.time for syllable in notation.lyrics])
    for (turn, offset), syllable in zip(places, notation.lyrics):
        if turn >= 0:
            offsets[timeline.order[turn], syllable.voice].add(offset)
    return offsets


def _by_voice(marks: Sequence[Any]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for mark in marks:
        found[mark.voice].append(mark)
    return found


def _add_dynamics(staff: Staff, dynamics: Iterator[tuple[int, int, str]], end: int) -> None:
    """Every hairpin that opens is closed, by the next mark at the latest."""
    opened: tuple[int, int] | None = None
    for bar, offset, mark in sorted(dynamics, key=lambda d: (d[:2], d[2] != "|", d[2] in "<>")):
        if opened == (bar, offset):
            continue
        if opened:
            staff.cells[bar].marks.append(Mark(offset, "dynamic", "|"))
        if mark != "|":
            staff.cells[bar].marks.append(Mark(offset, "dynamic", mark))
        opened = (bar, offset) if mark in ("<", ">") else None
    if opened:
        staff.cells[-1].marks.append(Mark(end, "dynamic", "|"))


class _Notes:
    """A staff's notes by when they are played."""

    def __init__(self, staff: Staff, timeline: Timeline) -> None:
        self.order = timeline.order
        self.events: dict[tuple[int, int], dict[int, Event]] = defaultdict(dict)
        for bar, cell in enumerate(staff.cells):
            for layer, events in cell.layers.items():
                for event in events:
                    if event.heads:
                        self.events[bar, event.value.start][layer] = event

    def at(self, turn: int, offset: int) -> dict[int, Event]:
        """The notes that start here, by layer."""
        return self.events.get((self.order[turn], offset), {}) if turn >= 0 else {}


def _add_lyrics(notes: _Notes, timeline: Timeline, lyrics: list[Any]) -> None:
    for place, syllable in zip(timeline.turns([each.time for each in lyrics]), lyrics):
        event = next(iter(notes.at(*place).values()), None)
        if event and syllable.verse not in dict(event.lyrics):
            event.lyrics = tuple(sorted([*event.lyrics, (syllable.verse, syllable.text)]))


def _add_slurs(notes: _Notes, timeline: Timeline, phrases: list[Any]) -> None:
    """A slur that would have to follow a repeat's leap is left out."""
    starts = timeline.turns([phrase.time for phrase in phrases])
    stops = timeline.turns([phrase.last for phrase in phrases])
    drawn = set()
    for number, (start, stop) in enumerate(zip(starts, stops)):
        firsts, lasts = notes.at(*start), notes.at(*stop)
        bars = timeline.order[start[0]], timeline.order[stop[0]]
        ends = (bars, start[1], stop[1])
        if not (firsts and lasts) or start >= stop or ends in drawn:
            continue
        if bars[1] - bars[0] == stop[0] - start[0]:
            drawn.add(ends)
            layer = min(firsts.keys() & lasts.keys(), default=-1)
            firsts.get(layer, firsts[min(firsts)]).opens_slurs += (number,)
            lasts.get(layer, lasts[min(lasts)]).closes_slurs += (number,)


def add_marks(staves: list[Staff], timeline: Timeline, notation: Notation, end: int) -> None:
    """Put a score's marks on its staves. `end` is the length of the last written bar."""
    for bar, offset, speed in timeline.changes(notation.tempi):
        staves[0].cells[bar].marks.append(Mark(offset, "tempo", speed))
    clefs, dynamics = _by_voice(notation.clefs), _by_voice(notation.dynamics)
    lyrics, phrases = _by_voice(notation.lyrics), _by_voice(notation.phrases)
    for staff in staves:
        own_clefs = [(clef.time, clef.clef) for clef in clefs.pop(staff.voice, [])]
        for bar, offset, clef in timeline.changes(own_clefs, staff.clef):
            if bar == offset == 0:
                staff.clef = clef
            else:
                staff.cells[bar].marks.append(Mark(offset, "clef", clef))
        own_dynamics = [(each.time, each.mark) for each in dynamics.pop(staff.voice, [])]
        _add_dynamics(staff, timeline.first_time(own_dynamics), end)
        if staff.voice in lyrics or staff.voice in phrases:
            notes = _Notes(staff, timeline)
            _add_lyrics(notes, timeline, lyrics.pop(staff.voice, []))
            _add_slurs(notes, timeline, phrases.pop(staff.voice, []))
        for cell in staff.cells:
            cell.marks.sort(key=lambda mark: mark.offset)
