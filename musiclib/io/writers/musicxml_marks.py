"""Writing what MusicXML puts around the notes: bar lines, clefs, directions and chord symbols."""

import re
from functools import cache
from xml.etree.ElementTree import Element, SubElement

from musiclib.music import harmony
from musiclib.music.notation import WrittenBar
from musiclib.music.repeats import JUMPS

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
    "augmented-seventh": "aug7",
    "major-minor": "mMaj7",
    "dominant-ninth": "9",
    "major-ninth": "maj9",
    "minor-ninth": "m9",
    "dominant-11th": "11",
    "major-11th": "maj11",
    "minor-11th": "m11",
    "dominant-13th": "13",
    "major-13th": "maj13",
    "minor-13th": "m13",
    "suspended-fourth": "sus4",
    "suspended-second": "sus2",
    "power": "5",
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DYNAMICS = re.compile("p{1,6}|f{1,6}|m[pf]|sf|sfp|sfpp|fp|rf|rfz|sfz|sffz|fz|n|pf|sfzp")
_WEDGES = {"<": "crescendo", ">": "diminuendo", "|": "stop"}
_SIGNS = {"fine": ("Fine", "yes"), "tocoda": ("To Coda", "coda")}
_SIGNS |= {"dacapo": ("D.C.", "yes"), "dalsegno": ("D.S.", "segno")}
_OCTAVES = {"-15": -2, "-8": -1, "+8": 1, "+15": 2}


def add(parent: Element, tag: str, text: object = None, /, **attributes: str) -> Element:
    """A new last child, without any character that XML forbids."""
    child = SubElement(parent, tag, attributes)
    if text is not None:
        child.text = _NOT_XML.sub("", text) if isinstance(text, str) else str(text)
    return child


def clef(attributes: Element, name: str, staff: int) -> None:
    """A clef named as in `musiclib.music.notation.Clef`; any other becomes the treble."""
    name = name if re.match("[GFC][1-5]", name) else "G2"
    element = add(attributes, "clef", number=str(staff))
    add(element, "sign", name[0])
    add(element, "line", name[1])
    if name[2:] in _OCTAVES:
        add(element, "clef-octave-change", _OCTAVES[name[2:]])


def _ending(line: Element, bar: WrittenBar, kind: str) -> None:
    numbers = ", ".join(map(str, bar.endings))
    add(line, "ending", f"{numbers}." if kind == "start" else None, number=numbers, type=kind)


def opening_line(measure: Element, bar: WrittenBar, before: WrittenBar | None) -> None:
    """The left bar line, if a repeat or an ending starts here."""
    goes_on = before and before.endings == bar.endings and before.plays == 1
    starts_ending = bar.endings and not goes_on
    if not (bar.opens or starts_ending):
        return
    line = add(measure, "barline", location="left")
    if bar.opens:
        add(line, "bar-style", "heavy-light")
    if starts_ending:
        _ending(line, bar, "start")
    if bar.opens:
        add(line, "repeat", direction="forward")


def closing_line(
    measure: Element, bar: WrittenBar, following: WrittenBar | None, is_real: bool
) -> None:
    """The right bar line, unless it is a plain one. One that the music lacks is dashed."""
    line = Element("barline", location="right")
    if bar.plays > 1 or following is None or "movement" in following.signs:
        add(line, "bar-style", "light-heavy")
    elif "section" in following.signs:
        add(line, "bar-style", "light-light")
    elif not is_real:
        add(line, "bar-style", "dashed")
    if bar.endings and (bar.plays > 1 or following is None or following.endings != bar.endings):
        _ending(line, bar, "stop" if bar.plays > 1 else "discontinue")
    if bar.plays > 1:
        repeat = add(line, "repeat", direction="backward")
        if bar.plays > 2:
            repeat.set("times", str(bar.plays))
        if "again" in bar.signs:
            repeat.set("after-jump", "yes")
    if len(line):
        measure.append(line)


def _direction(measure: Element, placement: str = "above") -> tuple[Element, Element]:
    direction = add(measure, "direction", placement=placement)
    return direction, add(direction, "direction-type")


def opening_signs(measure: Element, bar: WrittenBar) -> None:
    """A section's name, a segno and a coda."""
    if bar.part:
        add(_direction(measure)[1], "rehearsal", bar.part)
    for sign in ("segno", "coda"):
        if sign in bar.signs:
            direction, kind = _direction(measure)
            add(kind, sign)
            add(direction, "sound", **{sign: sign})


def jump_goal(bars: list[WrittenBar]) -> str | None:
    """The words that follow "D.C." or "D.S."; None if no sign says where a jump would stop."""
    goals = {"fine", "tocoda"} & {sign for bar in bars for sign in bar.signs}
    if len(goals) == 1:
        return " al Fine" if "fine" in goals else " al Coda"
    return "" if goals else None


def closing_signs(measure: Element, bar: WrittenBar, goal: str | None) -> None:
    """Jumps, the places at which they stop, and how often a repeat is played if not twice."""
    for sign, (words, target) in _SIGNS.items():
        if sign in bar.signs:
            direction, kind = _direction(measure)
            add(kind, "words", words + goal if goal and sign in JUMPS else words, halign="right")
            if goal is not None:
                add(direction, "sound", **{sign: target})
    if bar.plays > 2 and not bar.endings:
        add(_direction(measure)[1], "words", f"{bar.plays} times", halign="right")


def dynamic(measure: Element, mark: str, offset: int, staff: int) -> None:
    """A loudness, or one end of a hairpin."""
    direction, kind = _direction(measure, "below")
    if mark in _WEDGES:
        add(kind, "wedge", type=_WEDGES[mark], number=str(min(staff, 16)))
    elif _DYNAMICS.fullmatch(mark):
        add(add(kind, "dynamics"), mark)
    else:
        add(add(kind, "dynamics"), "other-dynamics", mark)
    if offset:
        add(direction, "offset", offset, sound="yes")
    add(direction, "staff", staff)


class Tempi:
    """Writes every change of speed, but prints only those that a player would be told of."""

    def __init__(self) -> None:
        self.printed = 0.0
        self.measure: Element | None = None

    def write(self, measure: Element, speed: float, offset: int) -> None:
        """A speed in quarter notes a minute."""
        tempo = f"{speed:.3f}".rstrip("0").rstrip(".")
        if abs(speed - self.printed) < 0.1 * self.printed or measure is self.measure:
            sound = add(measure, "sound", tempo=tempo)
            if offset:
                add(sound, "offset", offset)
            return
        self.printed, self.measure = speed, measure
        direction, kind = _direction(measure)
        metronome = add(kind, "metronome")
        add(metronome, "beat-unit", "quarter")
        add(metronome, "per-minute", round(speed))
        if offset:
            add(direction, "offset", offset, sound="yes")
        add(direction, "sound", tempo=tempo)


@cache
def _kind_degrees(kind: str) -> frozenset[tuple[int, int]]:
    chord = harmony.parse_symbol("C" + KINDS[kind])
    return frozenset(chord.degrees if chord else ())


def _note_name(element: Element, tag: str, name: str) -> None:
    note = add(element, tag)
    add(note, f"{tag}-step", name[0])
    if name[1:]:
        add(note, f"{tag}-alter", harmony.alteration(name[1:]))


def _degree(element: Element, number: int, alter: int, change: str) -> None:
    degree = add(element, "degree", **{"print-object": "no"})
    add(degree, "degree-value", number)
    add(degree, "degree-alter", alter)
    add(degree, "degree-type", change)


def _chord(element: Element, chord: harmony.ChordSymbol, with_degrees: bool) -> None:
    """The nearest kind, shown as it was written, and the degrees in which the chord differs."""
    degrees = frozenset(chord.degrees)
    kind = min(
        KINDS, key=lambda k: len(degrees ^ _kind_degrees(k)) + len(_kind_degrees(k) - degrees)
    )
    _note_name(element, "root", chord.root)
    add(element, "kind", kind, text=chord.suffix)
    if chord.bass:
        _note_name(element, "bass", chord.bass)
    if not with_degrees:
        return
    missing = dict(_kind_degrees(kind) - degrees)
    for number, alter in sorted(degrees - _kind_degrees(kind)):
        if number in missing:
            _degree(element, number, alter - missing.pop(number), "alter")
        else:
            _degree(element, number, alter + (number == 7), "add")  # from a dominant chord
    for number in sorted(missing):
        _degree(element, number, 0, "subtract")


def chord_symbol(measure: Element, text: str, offset: int, *, with_degrees: bool) -> None:
    """A chord symbol; other text, such as "N.C.", stands for no chord.

    The engraver would print the degrees after a text that has them already.
    """
    element = add(measure, "harmony")
    if chord := harmony.parse_symbol(text):
        _chord(element, chord, with_degrees)
    else:
        add(add(element, "root"), "root-step", "C", text="")
        add(element, "kind", "none", text=_NOT_XML.sub("", text))
    if offset:
        add(element, "offset", offset)
