"""What one MusicXML element means: a note, a chord symbol, a direction, a bar line."""

import re
from functools import lru_cache
from math import lcm
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from musiclib.io.formats import page
from musiclib.io.writers.musicxml_marks import KINDS
from musiclib.music import harmony
from musiclib.music.bars import parse_metre
from musiclib.music.errors import InputError

MAX_STAVES = 16
_LETTERS = {letter: index for index, letter in enumerate(harmony.LETTERS)}
_SOUND_SIGNS = ("segno", "coda", "fine", "tocoda", "dacapo", "dalsegno")
_WEDGES = {"crescendo": "<", "diminuendo": ">", "stop": "|"}
_BEATS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
_USUAL_LINES = {"G": 2, "F": 4, "C": 3}
_BAR_STYLES = {"light-light": {"section"}, "light-heavy": {"section", "movement"}}


def parse(text: str) -> Element:
    """XML as a tree. No external entity is resolved, so a file cannot make this read another."""
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise InputError(f"the file is damaged or cut short: in its XML, {cause}") from None


def number(text: str | None, what: str, default: float | None = None) -> float:
    """The number in an element. A blank one has the `default`, if there is one."""
    if default is not None and (text is None or not text.strip()):
        return default
    try:
        value = float(text or "")
    except ValueError:
        value = float("nan")
    if not abs(value) < 1e12:
        raise InputError(f"the {what} {(text or '').strip()[:20]!r} is not a usable number")
    return value


def staff_number(text: str | None) -> int:
    """A staff's position in its part, from 0."""
    staff = number(text, "staff", 1)
    if not 1 <= staff <= MAX_STAVES:
        raise InputError(f"there is no staff {staff:g}: a part has 1 to {MAX_STAVES}")
    return int(staff) - 1


class Head(NamedTuple):
    """A note that sounds, at written pitch."""

    pitch: int
    morphetic: int
    tied: bool
    held: bool


class Extras(NamedTuple):
    """What is attached to a note."""

    slurs: tuple[tuple[str, bool], ...]  # each one's number, and whether it opens
    syllables: tuple[tuple[int, str], ...]  # the verse and the text
    dynamics: tuple[str, ...]


class WrittenNote(NamedTuple):
    """A ``<note>``. A rest, a slash or a cue has no `head`."""

    duration: float  # in the file's divisions
    in_chord: bool
    staff: int
    line: str  # the file's <voice>
    head: Head | None
    extras: Extras | None
    is_bar_rest: bool
    is_unseen: bool  # it is not printed, and does not help to draw a tie


def _head(note: Element) -> Head | None:
    written = note.find("pitch")
    is_slash = (note.findtext("notehead") or "").strip() == "slash"
    if written is None or is_slash or note.find("cue") is not None:
        return None
    step = written.findtext("step", "").strip()
    if step not in _LETTERS:
        raise InputError(f"the note name {step[:20]!r} is not one of A to G")
    morphetic = 60 + 7 * (int(number(written.findtext("octave"), "octave")) - 4) + _LETTERS[step]
    pitch = harmony.natural_pitch(morphetic) + round(number(written.findtext("alter"), "alter", 0))
    ties = {tie.get("type") for tag in ("tie", "tied") for tie in note.iter(tag)}
    tied, held = bool(ties & {"start", "continue"}), bool(ties & {"stop", "continue"})
    return Head(pitch, morphetic, tied, held)


def _dynamics(element: Element) -> list[str]:
    marks = [mark for group in element.iter("dynamics") for mark in group]
    names = [(mark.text or "").strip() if "other" in mark.tag else mark.tag for mark in marks]
    return [name for name in names if page.is_dynamic(name)]


def _extras(note: Element) -> Extras | None:
    slurs = [
        (slur.get("number", "1"), opens)
        for kind, opens in (("stop", False), ("start", True))
        for slur in note.iter("slur")
        if slur.get("type") == kind
    ]
    syllables = []
    for position, lyric in enumerate(note.findall("lyric"), 1):
        text = " ".join(part.text or "" for part in lyric.findall("text")).strip()
        verse = re.search(r"[1-9][0-9]?$", lyric.get("number", "")[-20:])
        goes_on = lyric.findtext("syllabic") in ("begin", "middle") and not text.endswith("-")
        if text:
            syllables.append(
                (int(verse[0]) if verse else position, text + "-" if goes_on else text)
            )
    extras = Extras(tuple(slurs), tuple(syllables), tuple(_dynamics(note)))
    return extras if any(extras) else None


@lru_cache(8192)
def note(contents: str, is_printed: bool) -> WrittenNote:
    """A note, from the XML inside it. Scores repeat their notes, so the answers are kept."""
    element = parse(f"<note>{contents}</note>")
    is_grace = element.find("grace") is not None
    duration = 0.0 if is_grace else number(element.findtext("duration"), "duration", 0)
    if duration < 0:
        raise InputError(f"a note has the duration {duration:g}")
    head = _head(element) if duration else None
    rest = element.find("rest")
    is_printed &= not element.findtext("notehead") == element.findtext("stem") == "none"
    return WrittenNote(
        duration,
        element.find("chord") is not None,
        staff_number(element.findtext("staff")),
        element.findtext("voice", ""),
        head,
        _extras(element),
        rest is not None and rest.get("measure") == "yes",
        bool(head and not (is_printed or head.tied or head.held)),
    )


def _note_name(element: Element, tag: str) -> str:
    step = element.findtext(f"{tag}/{tag}-step", "").strip()
    alter = round(number(element.findtext(f"{tag}/{tag}-alter"), "alter", 0))
    return step + {2: "##", 1: "#", -1: "b", -2: "bb"}.get(alter, "") if step in _LETTERS else ""


def _degree(element: Element) -> str:
    value = int(number(element.findtext("degree-value"), "degree", 0))
    alter = number(element.findtext("degree-alter"), "alter", 0)
    if element.findtext("degree-type", "").strip() == "subtract":
        return f"no{value}"
    if value == 7:
        return "maj7" if alter > 0 else "add7"
    return f"{'#' if alter > 0 else 'b' if alter < 0 else 'add'}{value}"


def symbol(element: Element) -> str | None:
    """A ``<harmony>`` as a chord symbol, spelled as printed where that says the same."""
    kind = element.find("kind")
    name, printed = ("", "") if kind is None else ((kind.text or "").strip(), kind.get("text", ""))
    root, bass = _note_name(element, "root"), _note_name(element, "bass")
    if name == "none" or not root:
        return "N.C." if name == "none" else None
    suffix = KINDS.get(name, printed if name == "other" else KINDS.get(name.split("-")[0], ""))
    degrees = "".join(map(_degree, element.findall("degree")))
    built = suffix + degrees if suffix or degrees[:1] not in ("#", "b") else f"({degrees})"
    meant = harmony.parse_symbol(root + built)
    if not meant:
        built = suffix if harmony.parse_symbol(root + suffix) else ""
    for text in (printed, printed + degrees) if printed and meant else ():
        chord = harmony.parse_symbol(root + text)
        if chord and meant and (chord.root, chord.degrees) == (meant.root, meant.degrees):
            built = text
            break
    return root + built + (f"/{bass}" if bass else "")


def metre(time: Element) -> str | None:
    """A ``<time>``. Several signatures side by side add up."""
    counts = [element.text or "" for element in time.findall("beats")]
    units = [int(number(element.text, "beat type", 4)) for element in time.findall("beat-type")]
    if not any(map(str.strip, counts)):
        return None
    units = units or [4]
    if min(units) < 1 or len(units) > 16:
        raise InputError("a time signature has no usable beat type")
    common = lcm(*units)
    beats = sum(
        int(number(term, "beat count")) * common // unit
        for count, unit in zip(counts, units)
        for term in count.split("+")
    )
    found = f"{beats}/{common}"
    parse_metre(found)
    return found


def clef(element: Element) -> str:
    """A ``<clef>``, named as in `Clef`; or else its sign, such as "TAB" or "percussion"."""
    sign = element.findtext("sign", "").strip()
    if sign not in _USUAL_LINES:
        return sign
    line = min(max(int(number(element.findtext("line"), "clef line", _USUAL_LINES[sign])), 1), 5)
    octave = number(element.findtext("clef-octave-change"), "clef's octave", 0)
    return f"{sign}{line}" + ("+8" if octave > 0 else "-8" if octave < 0 else "")


def key(element: Element) -> str | None:
    """A ``<key>``, as written."""
    if not (fifths := element.findtext("fifths", "").strip()):
        return None
    mode = element.findtext("mode", "").strip()[:3]
    return harmony.key_name(int(number(fifths, "key")), mode if mode in harmony.MODES else "")


def signs(element: Element) -> set[str]:
    """The signs of a ``<direction>`` or ``<sound>``: as played, or else as printed."""
    sounds = list(element.iter("sound"))
    played = {sign for sound in sounds for sign in _SOUND_SIGNS if sound.get(sign, "no") != "no"}
    if played:
        return played
    words = page.sign_in("".join(each.text or "" for each in element.iter("words")))
    printed = {sign for sign in ("segno", "coda") if next(element.iter(sign), None) is not None}
    return {words} if words else printed


def tempo(element: Element) -> float | None:
    """The speed of a ``<direction>`` or ``<sound>`` in quarter notes a minute."""
    speeds = [(sound.get("tempo", ""), 1.0) for sound in element.iter("sound")]
    for mark in element.iter("metronome"):
        beat = _BEATS.get(mark.findtext("beat-unit", ""), 0)
        dots = len(mark.findall("beat-unit-dot"))
        speeds.append((mark.findtext("per-minute", ""), beat * (2 - 0.5**dots)))
    for text, beat in speeds:
        if beat and (match := re.search(r"(?<![0-9.])[1-9][0-9]{0,3}(?:\.[0-9]+)?", text)):
            return float(match[0]) * beat
    return None


def dynamics(direction: Element) -> list[str]:
    """The dynamics and hairpins of a ``<direction>``, named as in `Dynamic`."""
    wedges = [wedge.get("type", "") for wedge in direction.iter("wedge")]
    return _dynamics(direction) + [_WEDGES[wedge] for wedge in wedges if wedge in _WEDGES]


class BarLine(NamedTuple):
    """A ``<barline>`` at a time in its measure; infinity stands for the measure's end."""

    time: float
    opens: bool = False
    plays: int = 1
    before: frozenset[str] = frozenset()  # the signs of the bar that ends here
    after: frozenset[str] = frozenset()  # and of the one that starts
    starts_ending: tuple[int, ...] | None = None  # empty if it has no number
    stops_ending: bool = False


def bar_line(element: Element, time: float) -> BarLine:
    """A ``<barline>`` that is met at some time in its measure."""
    location = element.get("location", "right")
    line = BarLine({"left": 0.0, "middle": time}.get(location, float("inf")))
    after = {s for s in ("segno", "coda") if element.get(s) or element.find(s) is not None}
    if (repeat := element.find("repeat")) is None:
        after |= _BAR_STYLES.get(element.findtext("bar-style", "").strip(), set())
    elif repeat.get("direction") == "backward":
        plays = max(int(number(repeat.get("times"), "number of repeats", 2)), 2)
        again = {"again"} if repeat.get("after-jump") == "yes" else set()
        line = line._replace(plays=plays, before=frozenset(again))
    else:  # with no location, it is taken to be on the side where it is written
        line = line._replace(opens=True, time=line.time if element.get("location") else 0.0)
    for ending in element.findall("ending"):
        if ending.get("type") == "start":
            turns = page.ending_numbers(ending.get("number", "").strip() or ending.text or "")
            line = line._replace(starts_ending=turns)
        else:
            line = line._replace(stops_ending=True)
    return line._replace(after=frozenset(after))
