"""Writing MusicXML: a part a voice, on a grid of 48 to the quarter note."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from musiclib.music import bars, harmony
from musiclib.music.piece import UNSPELLED, Piece

DIVISIONS = 48
KINDS = {
    "major": "",
    "minor": "m",
    "dominant": "7",
    "minor-seventh": "m7",
    "major-seventh": "maj7",
    "diminished": "dim",
    "augmented": "aug",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "diminished-seventh": "dim7",
    "half-diminished": "m7b5",
    "dominant-ninth": "9",
    "suspended-fourth": "sus4",
    "suspended-second": "sus2",
    "power": "5",
}
_TYPES = {384: "breve", 192: "whole", 96: "half", 48: "quarter", 24: "eighth", 12: "16th"}
_TYPES |= {6: "32nd", 3: "64th"}
_PLAIN = {size: (name, "") for size, name in _TYPES.items()}
_PLAIN |= {size * 3 // 2: (name, "dot") for size, name in _TYPES.items() if size > 3}
_TRIPLET = {size * 2 // 3: (name, "triplet") for size, name in _TYPES.items() if size <= 96}
_VALUES = _PLAIN | _TRIPLET | {1: ("128th", "triplet")}
_BEAMED = {size for size, (name, _) in _VALUES.items() if name[-2:] in ("th", "nd")}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
Event = tuple[int, int, list[int]]  # start, stop, rows of the notes (none for a rest)


def _add(parent: Element, tag: str, text: object = None, /, **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes)
    child.text = None if text is None else _NOT_XML.sub("", str(text))
    return child


def _layers(starts: np.ndarray, stops: np.ndarray, rows: np.ndarray) -> list[list[Event]]:
    """Notes as chords, dealt into as few runs without overlaps as will hold them."""
    layers: list[list[Event]] = []
    spans = sorted((int(starts[row]), int(stops[row]), int(row)) for row in rows)
    for (start, stop), chord in groupby(spans, key=lambda span: span[:2]):
        layer = next((layer for layer in layers if layer[-1][1] <= start), None)
        if layer is None:
            layers.append(layer := [])
        layer.append((start, stop, [row for _, _, row in chord]))
    return layers


def _values(layer: list[Event], cuts: list[int]) -> Iterator[Event]:
    """A layer and its rests, cut into lengths that can be written and that cross no cut."""
    time, cut = cuts[0], 0
    for start, stop, rows in [*layer, (cuts[-1], cuts[-1], [])]:
        for end, sounding in ((start, []), (stop, rows)):
            while time < end:
                while cuts[cut] <= time:
                    cut += 1
                room = min(end, cuts[cut]) - time
                size = room if room in _VALUES else max(s for s in _PLAIN if s <= room)
                yield time, time + size, sounding
                time += size


class _Writer:
    def __init__(self, piece: Piece, colours: Mapping[int, str]) -> None:
        self.piece, self.colours, notes = piece, colours, piece.array
        self.sharps = harmony.parse_key(piece.key)[1] if piece.key else 0
        grid = piece.grid or [(0.0, "4/4")]
        bar = bars.bar_length(grid[0][1])
        lead = np.ceil(max(-notes["onset"][0], 0) / bar) * bar

        def ticks(times: np.ndarray | float) -> np.ndarray:
            return np.round((times + lead) * DIVISIONS).astype(int)

        self.starts = ticks(notes["onset"])
        self.stops = np.maximum(ticks(notes["onset"] + notes["duration"]), self.starts + 1)
        lines = bars.downbeats([(grid[0][0] % bar - lead, grid[0][1]), *grid[1:]], piece.end)
        self.metres = {0: grid[0][1]} | {int(ticks(time)): metre for time, metre in lines}
        self.lines = [
            *sorted(t for t in self.metres if t < self.stops.max()),
            int(self.stops.max()),
        ]
        self.symbols = {int(ticks(time)): text for time, text in piece.symbols}

    def part(self, part: Element, rows: np.ndarray, symbols: dict[int, str]) -> None:
        measures, metre = [], None
        short = self.lines[1] < bars.bar_length(self.metres[0]) * DIVISIONS and len(self.lines) > 2
        for number, start in enumerate(self.lines[:-1], 1 - short):
            measures.append(measure := _add(part, "measure", number=str(number)))
            if not number:
                measure.set("implicit", "yes")
            if metre != self.metres[start]:
                self._attributes(measure, self.metres[start], rows if metre is None else None)
            metre = self.metres[start]
        for time, text in symbols.items():
            bar = min(bisect(self.lines, time), len(measures)) - 1
            self._symbol(measures[bar], text, time - self.lines[bar])
        for voice, layer in enumerate(_layers(self.starts, self.stops, rows), 1):
            values = _values(layer, self.lines)
            for bar, events in groupby(values, lambda e: bisect(self.lines, e[0])):
                self._bar(measures[bar - 1], list(events), voice)
        _add(_add(measures[-1], "barline", location="right"), "bar-style", "light-heavy")

    def _attributes(self, measure: Element, metre: str, rows: np.ndarray | None) -> None:
        attributes = _add(measure, "attributes")
        if rows is not None:
            _add(attributes, "divisions", DIVISIONS)
            _add(_add(attributes, "key"), "fifths", self.sharps)
        if self.piece.metre:
            time = _add(attributes, "time")
            for tag, number in zip(("beats", "beat-type"), bars.parse_metre(metre)):
                _add(time, tag, number)
        if rows is not None:
            clef, low = _add(attributes, "clef"), np.median(self.piece.array["pitch"][rows]) < 60
            _add(clef, "sign", "F" if low else "G")
            _add(clef, "line", 4 if low else 2)

    @staticmethod
    def _symbol(measure: Element, text: str, offset: int) -> None:
        chord, element = harmony.parse_chord(text), _add(measure, "harmony")
        name, root = harmony.NAMES[chord[0] if chord else 0], _add(element, "root")
        _add(root, "root-step", name[0])
        if name[1:]:
            _add(root, "root-alter", 1 if name[1] == "#" else -1)
        kinds = {quality: kind for kind, quality in KINDS.items()}
        _add(element, "kind", kinds[chord[1]] if chord else "none", text=chord[1] if chord else "")
        _add(element, "offset", offset)

    def _bar(self, measure: Element, events: list[Event], voice: int) -> None:
        start = events[0][0]
        if voice > 1:
            if not any(rows for _, _, rows in events):
                return
            _add(_add(measure, "backup"), "duration", events[-1][1] - start)
        beat = max((p for p in bars.pulses(self.metres[start]) if p <= 1.5), default=1) * DIVISIONS
        origin = events[-1][1] if not start and len(self.lines) > 2 else start
        beams = [
            (a - origin) // beat if rows and b - a in _BEAMED else None for a, b, rows in events
        ]
        shown: dict[int, int] = {}
        for event, (before, own), (_, after) in zip(
            events, pairwise([None, *beams]), pairwise([*beams, None])
        ):
            joins = (own is not None and own == before, own is not None and own == after)
            beam = {(False, True): "begin", (True, True): "continue", (True, False): "end"}.get(
                joins
            )
            for place, row in enumerate(event[2] or [-1]):
                self._note(_add(measure, "note"), event, row, place > 0, voice, beam, shown)

    def _note(
        self,
        note: Element,
        event: Event,
        row: int,
        in_chord: bool,
        voice: int,
        beam: str | None,
        shown: dict[int, int],
    ) -> None:
        start, stop, _ = event
        if in_chord:
            _add(note, "chord")
        if row in self.colours:
            note.set("color", self.colours[row])
        ties, accidental = [], None
        if row < 0:
            _add(note, "rest")
        else:
            ties = ["stop"] * bool(start > self.starts[row]) + ["start"] * bool(
                stop < self.stops[row]
            )
            accidental = self._pitch(_add(note, "pitch"), row, {} if "stop" in ties else shown)
        _add(note, "duration", stop - start)
        for tie in ties:
            _add(note, "tie", type=tie)
        _add(note, "voice", voice)
        name, kind = _VALUES[stop - start]
        _add(note, "type", name)
        if kind == "dot":
            _add(note, "dot")
        if accidental and "stop" not in ties:
            _add(note, "accidental", accidental)
        if kind == "triplet":
            ratio = _add(note, "time-modification")
            _add(ratio, "actual-notes", 3)
            _add(ratio, "normal-notes", 2)
        if beam and not in_chord:
            _add(note, "beam", beam, number="1")
        marks = [("tied", tie) for tie in ties]
        if kind == "triplet" and not in_chord:
            marks += self._bracket(start, stop)
        notations = _add(note, "notations") if marks else note
        for tag, mark in marks:
            _add(notations, tag, type=mark)

    @staticmethod
    def _bracket(start: int, stop: int) -> list[tuple[str, str]]:
        """A triplet opens on leaving the grid of plain values, and closes on coming back."""
        return [("tuplet", "start")] * (start % 3 == 0) + [("tuplet", "stop")] * (stop % 3 == 0)

    def _pitch(self, element: Element, row: int, shown: dict[int, int]) -> str | None:
        """Fill in a pitch, and return the accidental that it needs, if any."""
        pitch, position = (int(self.piece.array[name][row]) for name in ("pitch", "morphetic"))
        if position == UNSPELLED or abs(pitch - harmony.natural_pitch(position)) > 2:
            position = harmony.spell(pitch, self.sharps)
        (octave, letter), alter = divmod(position - 60, 7), pitch - harmony.natural_pitch(position)
        _add(element, "step", harmony.LETTERS[letter])
        _add(element, "alter", alter)
        _add(element, "octave", octave + 4)
        needed = shown.get(position, harmony.signature(self.sharps)[letter]) != alter
        shown[position] = alter
        names = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
        return names.get(alter) if needed else None


def dumps(piece: Piece, colours: Mapping[int, str] | None = None) -> bytes:
    """A partwise score. `colours` maps rows of ``piece.notes`` to colours such as "#0072B2"."""
    writer = _Writer(piece, colours or {})
    score = Element("score-partwise", version="4.0")
    _add(_add(score, "work"), "work-title", piece.title)
    listing = _add(score, "part-list")
    for place, voice in enumerate(np.unique(piece.array["voice"]).tolist()):
        entry = _add(listing, "score-part", id=f"P{place + 1}")
        _add(entry, "part-name", "".join(piece.voices[voice : voice + 1]))
        rows = np.flatnonzero(piece.array["voice"] == voice)
        writer.part(_add(score, "part", id=f"P{place + 1}"), rows, {} if place else writer.symbols)
    return tostring(score, "UTF-8", xml_declaration=True)
