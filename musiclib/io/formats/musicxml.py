"""Reading MusicXML, plain or compressed. Each staff is a voice, at sounding pitch.

The parser resolves no external entity, so a file cannot make it read another.
"""

import io
import re
import zipfile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from musiclib.io.formats.assembly import Bar, assemble
from musiclib.io.store.files import check_matches
from musiclib.io.writers.musicxml import KINDS
from musiclib.music import harmony
from musiclib.music.bars import EPSILON, bar_length, parse_metre
from musiclib.music.errors import (
    MAX_FILE_BYTES,
    MAX_NOTES,
    MAX_PLAYED_BARS,
    InputError,
    check_limit,
)
from musiclib.music.piece import Piece

_JUMPS = frozenset({"segno", "coda", "fine", "tocoda", "dacapo", "dalsegno"})


def unpack(data: bytes) -> bytes:
    """The score inside a compressed ``.mxl`` file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(sum(item.file_size for item in archive.infolist()), MAX_FILE_BYTES, "bytes")
        root = ElementTree.fromstring(archive.read("META-INF/container.xml")).find(".//{*}rootfile")
        if root is None:
            raise InputError("the compressed file names no score")
        return archive.read(root.attrib["full-path"])


def _symbol(element: Element) -> str:
    kind, step = element.findtext("kind", "").strip(), element.findtext("root/root-step")
    if kind == "none" or not step:
        return "N.C."
    alter = {1: "#", -1: "b"}.get(round(float(element.findtext("root/root-alter", "0"))), "")
    return step + alter + KINDS.get(kind, KINDS.get(kind.split("-")[0], ""))


class _Part:
    """One instrument's running state while its measures are added to the shared bars."""

    def __init__(self, first_voice: int, drums: bool) -> None:
        self.first_voice, self.staves, self.drums = first_voice, 1, drums
        self.divisions = 1.0
        self.shift = self.steps = 0
        self.metre: str | None = None
        self.key: str | None = None
        self.endings: frozenset[int] = frozenset()

    def measure(self, measure: Element, bar: Bar, following: Bar) -> tuple[float, bool]:
        """Add a measure to its bar. Returns its length, and whether it has notes."""
        time = onset = length = 0.0
        bar.endings = bar.endings or self.endings
        first_note = len(bar.notes)
        for element in measure:
            tag = element.tag
            if tag in ("note", "backup", "forward"):
                if element.find("grace") is not None:
                    continue
                duration = float(element.findtext("duration", "0")) / self.divisions
                if element.find("chord") is None:
                    onset = time
                    time = max(time + (-duration if tag == "backup" else duration), 0.0)
                    length = max(length, time)
                self._note(element, bar, onset, duration)
            elif tag == "attributes":
                self._attributes(element)
            elif tag == "harmony":
                offset = float(element.findtext("offset", "0")) / self.divisions
                bar.symbols.append((time + offset, _symbol(element)))
            elif tag == "barline":
                self._bar_line(element, bar, following)
            elif tag in ("direction", "sound"):
                for sound in element.iter("sound"):
                    bar.signs |= {name for name in _JUMPS if sound.get(name, "no") != "no"}
        bar.notes[first_note:] = sorted(bar.notes[first_note:], key=lambda note: note[0])
        bar.metre = bar.metre or self.metre
        return length, len(bar.notes) > first_note

    def _note(self, element: Element, bar: Bar, onset: float, duration: float) -> None:
        written = element.find("pitch")
        if written is None or not duration or self.drums or element.find("cue") is not None:
            return
        letter = harmony.LETTERS.index(written.findtext("step", "?").strip())
        morphetic = 60 + 7 * (int(written.findtext("octave", "?")) - 4) + letter
        pitch = harmony.natural_pitch(morphetic) + round(float(written.findtext("alter") or 0))
        staff = int(element.findtext("staff", "1"))
        if not 1 <= staff <= 16:
            raise InputError(f"a note is on staff {staff}")
        self.staves = max(self.staves, staff)
        ties = [*element.iter("tie"), *element.iter("tied")]
        tied = any(tie.get("type") in ("start", "continue") for tie in ties)
        voice = self.first_voice + staff - 1
        bar.notes.append([onset, duration, pitch + self.shift, voice, morphetic + self.steps, tied])

    def _attributes(self, element: Element) -> None:
        self.divisions = float(element.findtext("divisions") or self.divisions)
        if beats := element.findtext("time/beats"):
            unit = int(element.findtext("time/beat-type", "4"))
            self.metre = f"{sum(map(int, beats.split('+')))}/{unit}"
            parse_metre(self.metre)
        if (transpose := element.find("transpose")) is not None:
            octaves = int(transpose.findtext("octave-change", "0"))
            # Sibelius states a tenor clef's octave twice, over pitches that sound as they stand.
            octaves *= octaves != int(element.findtext("clef/clef-octave-change", "0"))
            self.shift = int(float(transpose.findtext("chromatic", "0"))) + 12 * octaves
            self.steps = int(transpose.findtext("diatonic", "0")) + 7 * octaves
        if self.key is None and not self.shift % 12 and (fifths := element.findtext("key/fifths")):
            mode = element.findtext("key/mode", "")[:3]
            self.key = harmony.key_name(int(fifths), mode if mode in harmony.MODES else "")
        if clef := element.findtext("clef/sign"):
            self.drums = self.drums or clef == "percussion"

    def _bar_line(self, element: Element, bar: Bar, following: Bar) -> None:
        if (repeat := element.find("repeat")) is not None:
            if repeat.get("direction") == "backward":
                bar.plays = max(int(repeat.get("times", "2")), 2)
            else:
                (following if element.get("location") == "right" else bar).opens = True
        for ending in element.iter("ending"):
            if ending.get("type") == "start":
                self.endings = frozenset(map(int, re.findall(r"\d+", ending.get("number", ""))))
                bar.endings = self.endings
            else:
                self.endings = frozenset()


def _measures(root: Element) -> dict[str | None, list[Element]]:
    if root.tag == "score-partwise":
        return {part.get("id"): part.findall("measure") for part in root.findall("part")}
    if root.tag != "score-timewise":
        raise InputError(f"this is XML, but not MusicXML: its root element is <{root.tag[:40]}>")
    parts: dict[str | None, list[Element]] = {}
    for part in root.findall("measure/part"):
        parts.setdefault(part.get("id"), []).append(part)
    return parts


def _bar_length(measures: list[tuple[float, bool]], metre: str | None, first: bool) -> float:
    """A bar's length from that of each part's measure, and whether that has notes.

    Programs often give a bar's rest a wrong duration, and leave one part a little over or under.
    """
    sounding = [length for length, has_notes in measures if has_notes]
    longest = max(length for length, _ in measures)
    if not metre:
        return max(sounding, default=longest)
    full, slack = bar_length(metre), 0.03 + EPSILON  # coarse divisions leave tuplets a little off
    if 2 * sum(abs(length - full) < slack for length in sounding) > len(sounding):
        return full
    agreed = len(set(sounding)) == 1 and (first or len(sounding) > 1)
    length = sounding[0] if agreed else max([*sounding, min(longest, full)])
    return full if not length or abs(length - full) < slack else length


def read(data: bytes, *, repeats: bool) -> Piece:
    """One piece, from the bytes of an uncompressed file."""
    check_limit(data.count(b"<pitch>"), MAX_NOTES, "notes in a piece")
    check_matches(rb"<measure[\s/>]", data, MAX_PLAYED_BARS, "measures in all parts")
    root = ElementTree.fromstring(data)
    parts = _measures(root)
    listed = {part.get("id"): part for part in root.iter("score-part")}
    bars = [Bar() for _ in range(max(map(len, parts.values()), default=0) + 1)]
    names: list[str] = []
    key, lengths = None, [list[tuple[float, bool]]() for _ in bars]
    for name, measures in parts.items():
        entry = listed.get(name, Element("score-part"))
        part = _Part(len(names), drums=entry.findtext(".//midi-channel") == "10")
        for measure, bar, following, own in zip(measures, bars, bars[1:], lengths):
            own.append(part.measure(measure, bar, following))
        names += [entry.findtext("part-name", "").strip()] * part.staves
        key = key or part.key
    for bar, own in zip(bars[:-1], lengths):
        bar.length = _bar_length(own, bar.metre, bar is bars[0])
    title = root.findtext("work/work-title") or root.findtext("movement-title") or ""
    return assemble([bars[:-1]], repeats=repeats, title=title.strip(), key=key, voices=tuple(names))
