"""The measures of one MusicXML part. Each staff is a voice, at sounding pitch."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from xml.etree.ElementTree import Element

from musiclib.io.formats import musicxml_elements as elements
from musiclib.io.formats.musicxml_elements import BarLine, Extras, WrittenNote, number
from musiclib.io.formats.page import Direction, Mark, Note, SlurEnd, Symbol
from musiclib.music import harmony
from musiclib.music.bars import EPSILON
from musiclib.music.errors import MAX_NOTES, InputError, check_limit
from musiclib.music.notation import Clef, Dynamic, KeyChange, Syllable, Tempo


@dataclass(slots=True)
class Measure:
    """One part's share of a bar."""

    metre: str | None = None
    length: float = 0.0
    is_bar_rest: bool = False
    notes: list[Note] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # the file's <voice> for each note
    marks: list[Mark] = field(default_factory=list)
    bar_lines: list[BarLine] = field(default_factory=list)

    def add_unseen(self, unseen: list[tuple[Note, str]]) -> None:
        """Add invisible notes, less those that only play a printed one, as for a trill."""
        starts = sorted((note.offset, note.offset + note.duration) for note in self.notes)
        sounds_until = list(accumulate((end for _, end in starts), max, initial=0.0))
        for note, line in unseen:
            started = bisect_left(starts, (note.offset + note.duration - EPSILON,))
            if sounds_until[started] < note.offset + EPSILON:
                self.notes.append(note)
                self.lines.append(line)


@dataclass(slots=True)
class _Staff:
    voice: int
    semitones: int = 0
    steps: int = 0
    clef: str = ""
    kind: str = ""  # such as "ossia"
    slashes: bool = False
    repeats: int = 0  # how many measures back a repeat-bar sign looks
    silent: bool = False


class PartReader:
    """One instrument's running state while its measures are read."""

    def __init__(self, first_voice: int, drums: bool, notes: Mapping[str, WrittenNote]) -> None:
        self.first_voice, self.drums, self.written_notes = first_voice, drums, notes
        self.staves = [_Staff(first_voice, silent=drums)]
        self.measures: list[Measure] = []
        self.divisions = 1.0
        self.metre: str | None = None
        self.keys: list[tuple[int, KeyChange]] = []  # with the position of each one's measure
        self.transposes = False
        self.tablature: set[int] = set()  # voices
        self.shares_lines = False  # the staves use the same <voice> numbers
        self.copied = 0
        self.time = self.onset = 0.0  # in the measure: now, and where the latest note began
        self.reached: dict[str, float] = {}  # how far each <voice> has come in the measure
        self.unseen: list[tuple[Note, str]] = []
        self.is_printed = False  # some note of it is

    def _staff(self, index: int) -> _Staff:
        while len(self.staves) <= index:
            first = self.staves[0]
            voice = self.first_voice + len(self.staves)
            self.staves.append(_Staff(voice, first.semitones, first.steps, silent=self.drums))
        return self.staves[index]

    def _staves_of(self, element: Element) -> list[_Staff]:
        """The staff that an element names, or else all."""
        named = element.get("number")
        return [self._staff(elements.staff_number(named))] if named else self.staves

    def read(self, element: Element) -> None:
        """Add a measure."""
        measure = Measure()
        self.time = self.onset = 0.0
        self.reached, self.unseen = {}, []
        for child in element:
            tag = child.tag
            if tag == "note":
                self._notes(child.text or "", measure)
            elif tag == "backup":
                self.time = max(self.time - self._quarters(child, "duration"), 0.0)
            elif tag == "forward":
                self.time = max(self.time + self._quarters(child, "duration"), 0.0)
            elif tag != "print":
                self._other(child, measure, self.time)
            if self.time > measure.length:
                measure.length = self.time
        measure.metre = self.metre
        self.is_printed |= bool(measure.notes)
        if self.unseen:
            measure.add_unseen(self.unseen)
        for staff in self.staves:
            if staff.repeats:
                self._repeat_measure(measure, staff)
        self.measures.append(measure)

    def _notes(self, keys: str, measure: Measure) -> None:
        """Add a run of notes."""
        time, onset, staves = self.time, self.onset, self.staves
        for written in filter(None, map(self.written_notes.get, keys.split())):
            duration, in_chord, index, line, head, extras, is_bar_rest, is_unseen = written
            duration /= self.divisions
            staff = staves[index] if index < len(staves) else self._staff(index)
            if not in_chord:
                onset, time = time, time + duration
                if len(staves) > 1:
                    self.shares_lines |= onset < self.reached.get(line, 0.0) - EPSILON
                    self.reached[line] = time
            if head and not staff.silent:
                pitch, morphetic, tied, held = head
                pitch, morphetic = pitch + staff.semitones, morphetic + staff.steps
                note = Note(onset, duration, pitch, staff.voice, morphetic, tied, held)
                if is_unseen:
                    self.unseen.append((note, line))
                else:
                    measure.notes.append(note)
                    measure.lines.append(line)
            elif is_bar_rest:
                measure.is_bar_rest = True
            if extras and not staff.silent:
                self._extras(extras, measure, onset, staff.voice)
        self.time, self.onset = time, onset

    def _quarters(self, element: Element, tag: str) -> float:
        return number(element.findtext(tag), tag, 0) / self.divisions

    def _extras(self, extras: Extras, measure: Measure, time: float, voice: int) -> None:
        for name, opens in extras.slurs:
            measure.marks.append(SlurEnd(time, voice, (self.first_voice, name), opens))
        for verse, text in extras.syllables:
            measure.marks.append(Syllable(time, voice, verse, text))
        for mark in extras.dynamics:
            measure.marks.append(Dynamic(time, voice, mark))

    def _other(self, element: Element, measure: Measure, time: float) -> None:
        tag = element.tag
        if tag == "attributes":
            self._attributes(element, measure, time)
        elif tag == "barline":
            measure.bar_lines.append(elements.bar_line(element, time))
        elif tag == "harmony" and (symbol := elements.symbol(element)):
            staff = self.staves[0]
            symbol = harmony.transpose_symbol(symbol, staff.semitones, staff.steps)
            measure.marks.append(Symbol(time + self._quarters(element, "offset"), symbol))
        elif tag in ("direction", "sound"):
            self._direction(element, measure, time)

    def _direction(self, element: Element, measure: Measure, time: float) -> None:
        marks = measure.marks
        marks += [Direction(time, self.first_voice, sign) for sign in elements.signs(element)]
        if speed := elements.tempo(element):
            marks.append(Tempo(time, speed))
        if dynamics := elements.dynamics(element):
            staff = min(elements.staff_number(element.findtext("staff")), len(self.staves) - 1)
            marks += [Dynamic(time, self.first_voice + staff, mark) for mark in dynamics]
        if any(sound.get("forward-repeat") == "yes" for sound in element.iter("sound")):
            measure.bar_lines.append(BarLine(time, opens=True))

    def _attributes(self, element: Element, measure: Measure, time: float) -> None:
        self.divisions = number(element.findtext("divisions"), "divisions", self.divisions)
        if self.divisions < 1e-6:
            raise InputError(f"a quarter note cannot have {self.divisions:g} divisions")
        self._staff(elements.staff_number(element.findtext("staves")))
        if (signature := element.find("time")) is not None:
            self.metre = elements.metre(signature)
        for clef in element.findall("clef"):
            staff = self._staff(elements.staff_number(clef.get("number")))
            staff.clef = elements.clef(clef)
            if staff.clef == "TAB":
                self.tablature.add(staff.voice)
            elif staff.clef[1:2].isdigit():
                measure.marks.append(Clef(time, staff.voice, staff.clef))
        for transpose in element.findall("transpose"):
            self._transpose(
                transpose, number(element.findtext("clef/clef-octave-change"), "octave", 0)
            )
        for details in element.findall("staff-details"):
            staff = self._staff(elements.staff_number(details.get("number")))
            staff.kind = details.findtext("staff-type", staff.kind).strip()
        for style in element.findall("measure-style"):
            self._style(style)
        for staff in self.staves:
            is_double = staff.kind == "alternate" and len(self.staves) > 1
            is_aside = is_double or staff.kind in ("ossia", "cue")
            staff.silent = self.drums or staff.slashes or staff.clef == "percussion" or is_aside
        written = element.find("key")
        if written is not None and self.staves[-1].clef != "percussion":
            self._key(elements.key(written), time)

    def _key(self, written: str | None, time: float) -> None:
        if written:
            staff = self.staves[0]
            self.transposes |= bool(staff.semitones % 12)
            key = harmony.transpose_key(written, staff.semitones, staff.steps)
            self.keys.append((len(self.measures), KeyChange(time, key)))

    def _transpose(self, element: Element, clef_octave: float) -> None:
        octaves = int(number(element.findtext("octave-change"), "octave change", 0))
        if octaves == clef_octave:
            octaves = 0  # Sibelius states a tenor clef's octave twice, over sounding pitches
        semitones = int(number(element.findtext("chromatic"), "transposition", 0))
        steps = number(element.findtext("diatonic"), "transposition", 0)
        if abs(7 * semitones - 12 * steps) > 12:  # the steps are missing, or do not fit
            steps = harmony.plainest_steps(semitones)
        if abs(semitones + 12 * octaves) > 127:
            raise InputError("a part is transposed out of all range")
        for staff in self._staves_of(element):
            staff.semitones, staff.steps = semitones + 12 * octaves, int(steps) + 7 * octaves

    def _style(self, element: Element) -> None:
        for staff in self._staves_of(element):
            if (slash := element.find("slash")) is not None:
                staff.slashes = slash.get("type") == "start" and slash.find("except-voice") is None
            if (sign := element.find("measure-repeat")) is not None:
                back = max(int(number(sign.text, "measure repeat", 1)), 1)
                staff.repeats = back if sign.get("type") == "start" else 0

    def _repeat_measure(self, measure: Measure, staff: _Staff) -> None:
        """Fill a staff that shows a repeat-bar sign, if the file leaves it empty."""
        if staff.repeats > len(self.measures) or any(n.voice == staff.voice for n in measure.notes):
            return
        model = self.measures[-staff.repeats]
        self.copied += len(model.notes)
        check_limit(self.copied, MAX_NOTES, "notes in a piece")
        for note, line in zip(model.notes, model.lines):
            if note.voice == staff.voice:
                measure.notes.append(replace(note))
                measure.lines.append(line)
        measure.length = max(measure.length, model.length)

    def gather_lines(self) -> None:
        """Move notes that a line of music prints on another staff back to the line's own.

        Some programs number their lines afresh in each measure. So a line that spends a whole
        measure on another staff is moved only if its own is empty there.
        """
        if len(self.staves) == 1 or self.shares_lines:
            return
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for measure in self.measures:
            for note, line in zip(measure.notes, measure.lines):
                counts[line][note.voice] += 1
        homes = {line: own.most_common(1)[0][0] for line, own in counts.items() if line}
        for measure in self.measures:
            places = {(line, note.voice) for note, line in zip(measure.notes, measure.lines)}
            used = {voice for _, voice in places}
            for note, line in zip(measure.notes, measure.lines):
                home = homes.get(line, note.voice)
                if (line, home) in places or home not in used:
                    note.voice = home
