"""A piece as written bars of spelled, tied and beamed notes."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from musiclib.io.writers.layout import folding, marks, timing
from musiclib.io.writers.layout.barring import Barring, barring
from musiclib.io.writers.layout.page import Cell, Event, Head, Mark, Score, Staff
from musiclib.io.writers.layout.rhythm import write_rhythm
from musiclib.music import harmony
from musiclib.music.errors import check_limit
from musiclib.music.notation import Part, WrittenBar
from musiclib.music.piece import UNSPELLED, Piece

MAX_WRITTEN = 2_000_000  # note heads, counting each bar that a note is held through; and cells
_MIDDLE_C = 60
_Chords = dict[tuple[int, int], list[Head]]  # by where they start and stop


class _Segment(NamedTuple):
    """What of a note lies in one bar."""

    staff: int
    start: int
    stop: int
    pitch: int
    layer: int
    row: int
    tied_back: bool
    tied_on: bool


def _needs_two_staves(notes: np.ndarray) -> bool:
    low, high = np.percentile(notes["pitch"], [10, 90])
    overlaps = notes["onset"][1:] < (notes["onset"] + notes["duration"])[:-1]
    return low < _MIDDLE_C - 7 and high > _MIDDLE_C + 7 and overlaps.mean() > 0.2


def _staves(piece: Piece, *, may_split: bool) -> Iterator[tuple[Staff, np.ndarray]]:
    """A staff and its rows for each voice that has notes, or two if it is a keyboard's."""
    notes, parts = piece.array, dict(enumerate(piece.notation.parts))
    by_voice = np.argsort(notes["voice"], kind="stable")
    voices, firsts = np.unique(notes["voice"][by_voice], return_index=True)
    before = None
    for voice, rows in zip(voices.tolist(), np.split(by_voice, firsts[1:])):
        part, name = parts.get(voice, Part()), "".join(piece.voices[voice : voice + 1])
        joined = before is not None and all(
            parts.get(each, Part()).joined for each in range(voice, before, -1)
        )
        before, hands = voice, [rows]
        if may_split and _needs_two_staves(notes[rows]):
            is_high = notes["pitch"][rows] >= _MIDDLE_C
            hands = [rows[is_high], rows[~is_high]]
        for hand, own in enumerate(hands):
            clef = "F4" if np.median(notes["pitch"][own]) < _MIDDLE_C else "G2"
            yield Staff(voice, name, part.instrument, joined or hand > 0, clef), own


def _layers(starts: list[int], stops: list[int], pitches: list[int]) -> list[int]:
    """A layer for each of a staff's notes, so that none overlap in one but as chords.

    Each chord takes the first free layer, the highest chord choosing first.
    """
    chords: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    unisons: dict[tuple[int, int, int], int] = defaultdict(int)
    for note, (start, stop, pitch) in enumerate(zip(starts, stops, pitches)):
        chords[start, stop, unisons[start, stop, pitch]].append(note)
        unisons[start, stop, pitch] += 1
    layers = [0] * len(starts)
    free: list[int] = []
    busy: list[tuple[int, int]] = []
    for key in sorted(chords, key=lambda key: (key[0], -max(pitches[n] for n in chords[key]))):
        start, stop, _ = key
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        layer = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (stop, layer))
        for note in chords[key]:
            layers[note] = layer
    return layers


class _Layout:
    def __init__(self, piece: Piece, *, legible: bool) -> None:
        self.piece = piece
        self.barring: Barring = barring(piece)
        is_score = self.barring.is_score
        self.clock = timing.Clock(piece.array["onset"], self.barring.lines[0], is_score=is_score)
        self.lines: list[int] = self.clock.ticks(self.barring.lines).tolist()
        self.segments: list[list[_Segment]] = [[] for _ in self.barring.order]
        self.staves: list[Staff] = []
        starts, stops = self.clock.spans(piece.array)
        held = np.searchsorted(self.lines, stops) - np.searchsorted(self.lines, starts, "right")
        check_limit(len(held) + held.sum(), MAX_WRITTEN, "note heads to write")
        for staff, rows in _staves(piece, may_split=legible and not is_score):
            times = starts[rows], stops[rows]
            self.cut(rows, *(timing.legible(*times) if legible and not is_score else times))
            self.staves.append(staff)
        check_limit(len(self.staves) * len(self.segments), MAX_WRITTEN, "bars in all staves")
        self.symbols: list[dict[int, str]] = [{} for _ in self.segments]
        for tick, (_, text) in zip(self.clock.ticks([t for t, _ in piece.symbols]), piece.symbols):
            if tick < self.lines[-1]:
                turn = max(bisect_right(self.lines, tick) - 1, 0)
                self.symbols[turn][max(int(tick) - self.lines[turn], 0)] = text
        self.spellings = piece.array["morphetic"].tolist()

    def cut(self, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> None:
        """Deal the next staff's notes into the played bars."""
        lines, staff = self.lines, len(self.staves)
        starts = np.clip(starts, 0, lines[-1] - 1)
        stops = np.clip(stops, starts + 1, lines[-1])
        columns = starts.tolist(), stops.tolist(), self.piece.array["pitch"][rows].tolist()
        for start, stop, pitch, layer, row in zip(*columns, _layers(*columns), rows.tolist()):
            turn = bisect_right(lines, start) - 1
            while lines[turn] < stop:
                left, right = lines[turn : turn + 2]
                span = max(start, left) - left, min(stop, right) - left
                segment = _Segment(staff, *span, pitch, layer, row, start < left, stop > right)
                self.segments[turn].append(segment)
                turn += 1

    def played(self) -> Iterator[folding.Played]:
        for source, segments, symbols in zip(self.barring.order, self.segments, self.symbols):
            segments.sort()
            yield folding.Played(
                source,
                self.barring.bars[source],
                ([(s.staff, s.start, s.stop, s.pitch) for s in segments], symbols),
                tied_in=frozenset((s.staff, s.pitch) for s in segments if s.tied_back),
                tied_out=frozenset((s.staff, s.pitch) for s in segments if s.tied_on),
                struck=frozenset((s.staff, s.pitch) for s in segments if not s.start),
            )

    def chords(self, notes: list[tuple[_Segment, ...]], sharps: int) -> list[tuple[int, _Chords]]:
        """One staff's notes in one bar, layer by layer."""
        layers: dict[int, _Chords] = {0: {}}
        for turns in notes:
            chords = layers.setdefault(turns[0].layer, {})
            chords.setdefault((turns[0].start, turns[0].stop), []).append(self.head(turns, sharps))
        return sorted(layers.items())

    def head(self, turns: tuple[_Segment, ...], sharps: int) -> Head:
        """One written note, from each time that it is played."""
        pitch, position = turns[0].pitch, self.spellings[turns[0].row]
        if position == UNSPELLED or abs(pitch - harmony.natural_pitch(position)) > 2:
            position = harmony.spell(pitch, max(min(sharps, 7), -7))
        return Head(
            position,
            pitch - harmony.natural_pitch(position),
            [turn.row for turn in turns],
            any(turn.tied_back for turn in turns),
            any(turn.tied_on for turn in turns),
        )


def _events(chords: _Chords, bar: WrittenBar, length: int, cuts: list[int]) -> list[Event]:
    """One layer of a bar, with rests in its gaps and a tie at each of `cuts`."""
    points = sorted({0, length, *cuts, *(point for span in chords for point in span)})
    starting = {start: (stop, heads) for (start, stop), heads in chords.items()}
    sounding: list[tuple[int, int, list[Head]]] = []
    for start, stop in pairwise(points):
        if start in starting:
            sounding.append((start, *starting[start]))
        elif sounding and sounding[-1][1] > start:
            sounding.append(sounding[-1])
        else:
            sounding.append((start, stop, []))
    is_note = tuple(bool(heads) for _, _, heads in sounding)
    events = []
    lead = round(bar.lead * timing.QUARTER)
    for value in write_rhythm(tuple(points), is_note, bar.metre, lead):
        start, stop, heads = sounding[value.span]
        back, on = value.start > start, value.start + value.length < stop
        if back or on:
            heads = [
                h._replace(tied_back=h.tied_back or back, tied_on=h.tied_on or on) for h in heads
            ]
        events.append(Event(value, heads))
    return events


def lay_out(piece: Piece, *, plain: bool = False, legible: bool = False) -> Score:
    """A piece's score, folded under its repeat signs where that gives back exactly its notes.

    `plain` uses only repeats that every program plays alike, and starts a note under each chord
    symbol. `legible` rounds a performance's times, and gives a keyboard two staves.

    >>> score = lay_out(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\nG | c e | c2"))
    >>> [(bar.number, bar.length) for bar in score.bars]
    [(0, 1.0), (1, 2.0), (2, 2.0)]
    """
    layout = _Layout(piece, legible=legible)
    played = list(layout.played())
    page = None if plain else folding.as_printed(layout.barring.bars, played)
    page = page or folding.with_plain_repeats(played)
    timeline = marks.Timeline(layout.clock, layout.lines, page.order)
    keys = marks.keys(timeline, piece.key, piece.notation)
    lengths = [layout.lines[turn + 1] - layout.lines[turn] for turn in timeline.firsts]
    turns: list[list[list[_Segment]]] = [[] for _ in page.bars]
    for place, segments in zip(page.order, layout.segments):
        turns[place].append(segments)
    usual_sharps, sung = piece.sharps, marks.sung_offsets(timeline, piece.notation)
    for at, (bar, length, key) in enumerate(zip(page.bars, lengths, keys)):
        sharps = harmony.parse_key(key)[1] if key else usual_sharps
        notes = {staff: list(run) for staff, run in groupby(zip(*turns[at]), lambda n: n[0].staff)}
        for number, staff in enumerate(layout.staves):
            symbols = {} if number else layout.symbols[timeline.firsts[at]]
            cuts = [*sung.get((at, staff.voice), ()), *(symbols if plain else ())]
            cell = Cell(marks=[Mark(offset, "symbol", text) for offset, text in symbols.items()])
            for layer, chords in layout.chords(notes.get(number, []), sharps):
                cell.layers[layer] = _events(chords, bar, length, [] if layer else cuts)
            staff.cells.append(cell)
    marks.add_marks(layout.staves, timeline, piece.notation, lengths[-1])
    is_barred = layout.barring.is_score or bool(piece.metre)
    return Score(page.bars, lengths, keys, layout.staves, is_barred)
