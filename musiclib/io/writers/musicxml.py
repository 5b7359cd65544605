"""Writing MusicXML 4.0, at sounding pitch: parts, measures and notes."""

import re
from collections import deque
from collections.abc import Mapping
from itertools import count
from math import gcd
from xml.etree.ElementTree import Element, tostring

from musiclib.io.writers import musicxml_marks as marks
from musiclib.io.writers.layout.page import Cell, Event, Head, Mark, Score, Staff
from musiclib.io.writers.layout.rhythm import BASES
from musiclib.io.writers.layout.score import lay_out
from musiclib.io.writers.layout.timing import QUARTER
from musiclib.io.writers.musicxml_marks import add
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import VELOCITY, Piece

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_SHORT_TYPES = ("256th", "128th", "64th", "32nd", "16th", "eighth")
_TYPES = dict(zip(BASES, (*_SHORT_TYPES, "quarter", "half", "whole", "breve", "long")))
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_MODES = {"maj": "major", "min": "minor", "ion": "ionian", "dor": "dorian", "phr": "phrygian"}
_MODES |= {"lyd": "lydian", "mix": "mixolydian", "aeo": "aeolian", "loc": "locrian"}
_SYLLABIC = {(False, False): "single", (False, True): "begin"}
_SYLLABIC |= {(True, True): "middle", (True, False): "end"}
_FORTE = 90  # the velocity of which a note's dynamics are a percentage
_MOST_SLURS = 16  # open at once


def _needing_accidentals(cell: Cell, sharps: int) -> set[int]:
    """The `id` of each head that the signature and the bar so far do not account for."""
    signature, needing = harmony.signature(sharps), set()
    shown: dict[int, int] = {}
    events = [event for layer in cell.layers.values() for event in layer]
    for event in sorted(events, key=lambda event: event.value.start):
        for head in event.heads:
            usual = signature[(head.position - 60) % 7]
            if not head.tied_back and shown.get(head.position, usual) != head.alter:
                needing.add(id(head))
                shown[head.position] = head.alter
    return needing


def _tick(score: Score) -> int:
    """The longest time of which every other is a multiple."""
    tick = QUARTER
    for staff in score.staves:
        for cell in staff.cells:
            lengths = (event.value.length for layer in cell.layers.values() for event in layer)
            tick = gcd(tick, *lengths, *(mark.offset for mark in cell.marks))
    return tick


def _colour(name: str) -> str:
    if not re.fullmatch("#[0-9A-Fa-f]{6}", name):
        from matplotlib.colors import is_color_like, to_hex

        if not is_color_like(name):
            raise InputError(f"the colour {name!r} is not a name or of the form '#0072B2'")
        name = to_hex(name)
    return name.upper()


class _Writer:
    """What all parts share."""

    def __init__(self, piece: Piece, colours: Mapping[int, str], legible: bool) -> None:
        self.score = lay_out(piece, legible=legible)
        self.legible = legible
        self.tick = _tick(self.score)
        self.colours = {row: _colour(name) for row, name in colours.items()}
        velocities = piece.array["velocity"]
        self.velocities = [] if legible or (velocities == VELOCITY).all() else velocities.tolist()
        self.keyless_sharps = piece.sharps if legible and not piece.key else 0
        self.tempi = marks.Tempi()
        self.heads = count()

    def sharps(self, key: str | None) -> int:
        return harmony.parse_key(key)[1] if key else self.keyless_sharps


class _Part:
    """The staves of one instrument, and the slurs and words that are open in them."""

    def __init__(self, writer: _Writer, staves: list[Staff], *, is_first: bool) -> None:
        self.writer, self.score, self.staves, self.is_first = writer, writer.score, staves, is_first
        self.slurs: dict[tuple[int, int], int] = {}
        self.words: set[tuple[int, int]] = set()
        self.layers = max(4, *(max(cell.layers) + 1 for staff in staves for cell in staff.cells))

    def write(self, part: Element) -> None:
        written, goal = self.score.bars, marks.jump_goal(self.score.bars)
        for at, bar in enumerate(written):
            before = written[at - 1] if at else None
            following = written[at + 1] if at + 1 < len(written) else None
            measure = add(part, "measure", number=str(bar.number))
            if bar.lead or not bar.number or (before and before.number == bar.number):
                measure.set("implicit", "yes")
            marks.opening_line(measure, bar, before)
            self._attributes(measure, at)
            if self.is_first:
                marks.opening_signs(measure, bar)
            self._notes(measure, at)
            if self.is_first:
                marks.closing_signs(measure, bar, goal)
            marks.closing_line(measure, bar, following, self.score.is_barred)

    def _attributes(self, measure: Element, at: int) -> None:
        keys, written = self.score.keys, self.score.bars
        attributes = Element("attributes")
        if not at:
            add(attributes, "divisions", QUARTER // self.writer.tick)
        key, metre = keys[at], written[at].metre
        if (key != keys[at - 1]) if at else (key or self.writer.keyless_sharps):
            signature = add(attributes, "key")
            add(signature, "fifths", self.writer.sharps(key))
            if key:
                add(signature, "mode", _MODES[harmony.mode_of(key)])
        if metre != (written[at - 1].metre if at else None):
            time = add(attributes, "time")
            for tag, number in zip(
                ("beats", "beat-type"), bars.parse_metre(metre) if metre else ()
            ):
                add(time, tag, number)
            if not metre:
                add(time, "senza-misura")
        if not at:
            if len(self.staves) > 1:
                add(attributes, "staves", len(self.staves))
            for number, staff in enumerate(self.staves, 1):
                marks.clef(attributes, staff.clef, number)
        if len(attributes):
            measure.append(attributes)

    def _notes(self, measure: Element, at: int) -> None:
        sharps, tick = self.writer.sharps(self.score.keys[at]), self.writer.tick
        bar = self.score.bars[at]
        is_full = not bar.metre or bar.length > bars.bar_length(bar.metre) - bars.EPSILON
        for number, staff in enumerate(self.staves, 1):
            cell = staff.cells[at]
            accidentals = _needing_accidentals(cell, sharps)
            for layer, events in cell.layers.items():
                if layer or number > 1:
                    add(add(measure, "backup"), "duration", self.score.lengths[at] // tick)
                waiting = deque([] if layer else cell.marks)
                is_silent = is_full and not any(event.heads for event in events)
                if is_silent:
                    events = [Event(events[0].value._replace(length=self.score.lengths[at]), [])]
                for event in events:
                    self._marks(measure, waiting, event, number)
                    heads: list[Head | None] = [*event.heads] or [None]
                    for head in heads:
                        note = add(measure, "note")
                        self._sound(note, event, head, is_bar_rest=is_silent)
                        add(note, "voice", (number - 1) * self.layers + layer + 1)
                        self._look(note, event, head, number, id(head) in accidentals)
                        if layer and head is None:
                            note.set("print-object", "no")
                for mark in waiting:
                    self._mark(measure, mark._replace(offset=0), number)

    def _marks(self, measure: Element, waiting: deque[Mark], event: Event, staff: int) -> None:
        """The marks that fall during an event. A clef among them waits for the next."""
        start, later = event.value.start, []
        while waiting and waiting[0].offset < start + event.value.length:
            mark = waiting.popleft()
            if mark.kind == "clef" and mark.offset > start:
                later.append(mark._replace(offset=0))
            else:
                self._mark(measure, mark._replace(offset=max(mark.offset - start, 0)), staff)
        waiting.extendleft(reversed(later))

    def _mark(self, measure: Element, mark: Mark, staff: int) -> None:
        offset = mark.offset // self.writer.tick
        if mark.kind == "clef":
            marks.clef(add(measure, "attributes"), mark.value, staff)
        elif mark.kind == "symbol":
            marks.chord_symbol(measure, mark.value, offset, with_degrees=not self.writer.legible)
        elif mark.kind == "tempo":
            self.writer.tempi.write(measure, mark.value, offset)
        else:
            marks.dynamic(measure, mark.value, offset, staff)

    def _sound(self, note: Element, event: Event, head: Head | None, *, is_bar_rest: bool) -> None:
        if head is None:
            add(note, "rest", **({"measure": "yes"} if is_bar_rest else {}))
        else:
            if head is not event.heads[0]:
                add(note, "chord")
            octave, letter = divmod(head.position - 60, 7)
            if octave < -4:
                raise InputError("MusicXML cannot hold a note below C0")
            pitch = add(note, "pitch")
            add(pitch, "step", harmony.LETTERS[letter])
            if head.alter:
                add(pitch, "alter", head.alter)
            add(pitch, "octave", octave + 4)
        add(note, "duration", event.value.length // self.writer.tick)
        if head is None:
            return
        for tie in _ties(head):
            add(note, "tie", type=tie)
        if self.writer.legible:
            note.set("id", "_".join(map(str, [f"n{next(self.writer.heads)}", *head.rows])))
        if self.writer.velocities:
            note.set("dynamics", f"{self.writer.velocities[head.rows[0]] * 100 / _FORTE:.2f}")
        colours = self.writer.colours
        if colour := next((colours[row] for row in head.rows if row in colours), None):
            note.set("color", colour)

    def _look(
        self, note: Element, event: Event, head: Head | None, staff: int, has_accidental: bool
    ) -> None:
        value = event.value
        is_bar_rest = head is None and note[0].get("measure")
        if not is_bar_rest:
            add(note, "type", _TYPES[value.base])
            for _ in range(value.dots):
                add(note, "dot")
        if head and has_accidental:
            add(note, "accidental", _ACCIDENTALS[head.alter])
        if value.ratio != (1, 1) and not is_bar_rest:
            ratio = add(note, "time-modification")
            add(ratio, "actual-notes", value.ratio[0])
            add(ratio, "normal-notes", value.ratio[1])
        if len(self.staves) > 1:
            add(note, "staff", staff)
        is_lowest = not is_bar_rest and (head is None or head is event.heads[0])
        notations = Element("notations")
        for tie in _ties(head) if head else ():
            add(notations, "tied", type=tie)
        if is_lowest:
            for number, beam in enumerate(value.beams, 1):
                add(note, "beam", beam, number=str(number))
            self._slurs(notations, event, staff)
            if value.opens:
                add(notations, "tuplet", type="start", bracket="no" if value.beams else "yes")
            if value.closes:
                add(notations, "tuplet", type="stop")
        if len(notations):
            note.append(notations)
        if is_lowest:
            self._lyrics(note, event, staff)

    def _slurs(self, notations: Element, event: Event, staff: int) -> None:
        """A slur's number is free again once both its ends are written."""
        for kind, slurs in (("stop", event.closes_slurs), ("start", event.opens_slurs)):
            for slur in slurs:
                number = self.slurs.pop((staff, slur), None)
                if number is None:
                    taken = set(self.slurs.values())
                    number = min(set(range(1, _MOST_SLURS + 1)) - taken, default=0)
                    self.slurs[staff, slur] = number
                if number:
                    add(notations, "slur", type=kind, number=str(number))

    def _lyrics(self, note: Element, event: Event, staff: int) -> None:
        for verse, text in event.lyrics:
            goes_on = len(text) > 1 and text.endswith("-")
            lyric = add(note, "lyric", number=str(verse))
            add(lyric, "syllabic", _SYLLABIC[(staff, verse) in self.words, goes_on])
            add(lyric, "text", text[:-1] if goes_on else text)
            (self.words.add if goes_on else self.words.discard)((staff, verse))


def _ties(head: Head) -> list[str]:
    return [tie for tie, is_tied in (("stop", head.tied_back), ("start", head.tied_on)) if is_tied]


def _list_part(listing: Element, staff: Staff, id: str, *, shows_name: bool) -> None:
    entry = add(listing, "score-part", id=id)
    add(entry, "part-name", staff.name if shows_name else "")
    if staff.instrument is not None:
        add(add(entry, "score-instrument", id=f"{id}-I"), "instrument-name", staff.name)
        add(add(entry, "midi-instrument", id=f"{id}-I"), "midi-program", staff.instrument + 1)


def dumps(
    piece: Piece, colours: Mapping[int, str] | None = None, *, legible: bool = False
) -> bytes:
    """A partwise score. `colours` maps rows of ``piece.notes`` to colours such as "#0072B2".

    `legible` is for showing and not for keeping: it rounds a performance's times, and gives a
    piece without a key the signature that fits it best. Each note then has an id such as
    ``n7_12_76``: a serial number, and the rows that play it.
    """
    writer = _Writer(piece, colours or {}, legible)
    parts = writer.score.parts
    score = Element("score-partwise", version="4.0")
    add(add(score, "work"), "work-title", piece.title)
    if piece.other_titles:
        add(score, "movement-title", piece.other_titles[0])
    listing = add(score, "part-list")
    for number, staves in enumerate(parts, 1):
        _list_part(listing, staves[0], f"P{number}", shows_name=len(parts) > 1 or not legible)
        _Part(writer, staves, is_first=number == 1).write(add(score, "part", id=f"P{number}"))
    return (_DECLARATION + tostring(score, "unicode")).encode()
