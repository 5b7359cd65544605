"""Reading MusicXML, plain or compressed: the document, and the bars that its parts share."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from xml.etree.ElementTree import Element

from bs4.dammit import UnicodeDammit

from musiclib.io.formats import musicxml_elements as elements
from musiclib.io.formats import page
from musiclib.io.formats.assembly import as_written, assemble
from musiclib.io.formats.instruments import program_of
from musiclib.io.formats.musicxml_elements import BarLine, WrittenNote
from musiclib.io.formats.musicxml_part import Measure, PartReader
from musiclib.io.formats.page import Bar, Direction
from musiclib.io.store.files import ZIP_ERRORS, check_matches, parsing
from musiclib.music.bars import EPSILON, bar_length
from musiclib.music.errors import (
    MAX_FILE_BYTES,
    MAX_NOTES,
    MAX_PLAYED_BARS,
    InputError,
    check_limit,
)
from musiclib.music.notation import KeyChange, Part
from musiclib.music.piece import Piece
from musiclib.music.repeats import playing_order

_NOTE_START = re.compile(r"<note(\s[^<>]*|)(?<!/)>")
_UNSEEN = re.compile(r"""print-object\s*=\s*["']no""")
_NO_TITLE = re.compile(
    r"|untitled(?: score)?|\[?title\]?|score|music21 fragment|.*\.(?:mxl|xml|musicxml|mid)", re.I
)
_SHORT_MOVEMENT = 64  # bars
_SLACK = 0.03 + EPSILON  # coarse divisions leave tuplets a little off


def _text(data: bytes) -> str:
    """XML in UTF-8, or else in the encoding that its first bytes or its declaration give."""
    return UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""


def unpack(data: bytes) -> bytes:
    """The score inside a compressed ``.mxl`` file."""
    with parsing(*ZIP_ERRORS), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(sum(item.file_size for item in archive.infolist()), MAX_FILE_BYTES, "bytes")
        names = archive.namelist()
        if "META-INF/container.xml" in names:
            container = elements.parse(_text(archive.read("META-INF/container.xml")))
            named = [file.get("full-path") for file in container.findall(".//{*}rootfile")]
            if named and named[0] in names:
                return archive.read(named[0] or "")
        scores = [name for name in names if name.endswith("xml") and "META-INF" not in name]
        if len(scores) != 1:
            raise InputError("the compressed file names no score")
        return archive.read(scores[0])


def _without_comments(text: str) -> str:
    head, *rest = text.split("<!--")
    return "".join([head, *(chunk.partition("-->")[2] for chunk in rest)])


def _document(text: str) -> tuple[Element, dict[str, WrittenNote]]:
    """The tree, with each run of notes as one element that lists keys; and what the keys mean.

    Notes are most of a score and few of them differ, so each is parsed only once.
    """
    text = _without_comments(text)
    if "</note " in text:
        text = re.sub(r"</note\s+>", "</note>", text)
    *chunks, tail = text.split("</note>")
    check_limit(len(chunks), 2 * MAX_NOTES, "notes and rests")
    keys: dict[tuple[str, bool], str] = {}
    outline: list[str] = []
    for chunk in chunks:
        if not (start := _NOTE_START.search(chunk)):
            raise InputError("the file is damaged: in its XML, a note ends that did not start")
        before, attributes = chunk[: start.start()], start[1]
        is_printed = "print-object" not in attributes or not _UNSEEN.search(attributes)
        written = chunk[start.end() :], is_printed
        key = keys.get(written) or keys.setdefault(written, f"{len(keys)} ")
        if outline and not before.strip():
            outline[-1] = key
            outline.append("</note>")
        else:
            outline += before, "<note>", key, "</note>"
    root = elements.parse("".join([*outline, tail]).lstrip())
    return root, {key.strip(): elements.note(*written) for written, key in keys.items()}


def _measures(root: Element) -> list[tuple[str | None, list[Element]]]:
    """Each part's id and measures."""
    if root.tag == "score-partwise":
        return [(part.get("id"), part.findall("measure")) for part in root.findall("part")]
    if root.tag != "score-timewise":
        raise InputError(f"this is XML, but not MusicXML: its root element is <{root.tag[:40]}>")
    parts: dict[str | None, list[Element]] = {}
    for measure in root.findall("measure"):
        for part in measure.findall("part"):
            part.set("number", measure.get("number", ""))
            parts.setdefault(part.get("id"), []).append(part)
    return list(parts.items())


def _titles(root: Element) -> list[str]:
    """The work's title, the movement's and the printed one, less any program's stand-in."""
    titles = [root.findtext("work/work-title", ""), root.findtext("movement-title", "")]
    untyped = []
    for credit in root.findall("credit"):
        words, kind = credit.findall("credit-words"), credit.findtext("credit-type")
        if kind == "title":
            titles.append(" ".join(each.text or "" for each in words))
        elif not kind and words and credit.get("page", "1") == "1":
            size = re.match(r"[0-9]{1,3}", words[0].get("font-size", ""))
            if size and "center" in (words[0].get("justify"), words[0].get("halign")):
                untyped.append((int(size[0]), words[0].text or ""))
    titles += [text for size, text in sorted(untyped)[-1:] if size >= 16]
    tidy = (" ".join(title.split()) for title in titles)
    return list(dict.fromkeys(title for title in tidy if not _NO_TITLE.fullmatch(title)))


def _instrument(entry: Element) -> int | None:
    program = entry.findtext("midi-instrument/midi-program", "").strip()
    if re.fullmatch(r"[0-9]{1,3}", program) and 1 <= int(program) <= 128:
        return int(program) - 1
    tags = ["score-instrument/instrument-name", "part-name", "score-instrument/instrument-sound"]
    programs = (program_of(entry.findtext(tag, "")) for tag in tags)
    return next((program for program in programs if program is not None), None)


def _bar_length(measures: Sequence[Measure], metre: str | None, before: Bar | None) -> float:
    """A bar's length from that of each part's measure.

    Programs often give a bar's rest a wrong duration, and leave one part a little over or under.
    """
    sounding = [measure.length for measure in measures if measure.notes]
    if not metre:
        return max(sounding or [measure.length for measure in measures])
    full = bar_length(metre)
    if 2 * sum(abs(length - full) < _SLACK for length in sounding) > len(sounding):
        return full
    rests = [each.length for each in measures if not each.notes and not each.is_bar_rest]
    length = max([*sounding, *(min(rest, full) for rest in rests)], default=0.0)
    if not sounding:
        length = min(max(measure.length for measure in measures), full)
    elif len(set(sounding)) == 1:
        is_pickup = before is None or abs(before.length + sounding[0] - full) < _SLACK
        length = sounding[0] if is_pickup or len(sounding) > 1 else length
    return full if not length or abs(length - full) < _SLACK else length


def _cut(bar: Bar, time: float) -> Bar:
    """End a bar at a time inside it, and return the rest."""
    rest = Bar(bar.metre, length=bar.length - time, number=bar.number)
    late = time - EPSILON
    rest.notes = [replace(n, offset=n.offset - time) for n in bar.notes if n.offset >= late]
    rest.marks = [mark._replace(time=mark.time - time) for mark in bar.marks if mark.time >= late]
    bar.notes = [note for note in bar.notes if note.offset < late]
    bar.marks = [mark for mark in bar.marks if mark.time < late]
    bar.length = time
    return rest


def _add_bar(bars: list[Bar], bar: Bar, lines: list[BarLine]) -> Iterator[tuple[int, BarLine]]:
    """Add a bar, cut at any line inside it. Yields each line with the position of the next bar."""
    first, length = len(bars), bar.length
    cuts = sorted({line.time for line in lines if EPSILON < line.time < length - EPSILON})
    check_limit(len(cuts), 16, "bar lines inside a measure")
    rests = [_cut(bar, time) for time in reversed(cuts)]
    bars += [bar, *reversed(rests)]
    for line in dict.fromkeys(lines):
        if line.time in cuts:
            yield first + 1 + cuts.index(line.time), line
        elif line.time <= EPSILON:
            yield first, line
        elif line.starts_ending is None:
            yield len(bars), line
        else:  # an ending that starts at the right of a measure is that measure's
            yield len(bars) - 1, BarLine(0.0, starts_ending=line.starts_ending)
            yield len(bars), line._replace(starts_ending=None)


def _mark_repeats(bars: list[Bar], lines: list[tuple[int, BarLine]]) -> None:
    """Give the bars their signs. An ending that is never stopped is one bar long."""
    starts: dict[int, tuple[int, ...]] = {}
    for at, line in lines:
        if at > 0:
            bars[at - 1].plays = max(bars[at - 1].plays, line.plays)
            bars[at - 1].signs |= line.before
        if at < len(bars):
            bars[at].opens |= line.opens
            bars[at].signs |= line.after - {"coda"} if at else line.after & {"segno"}
            if "coda" in line.after:
                bars[at].marks.append(Direction(0.0, 0, "coda"))
            if line.starts_ending is not None:
                starts[at] = starts.get(at) or line.starts_ending
    stops = {at for at, line in lines if line.stops_ending}
    edges = sorted({0, *starts, *stops})
    for before, at in pairwise(edges):
        if at in stops and at in starts and before not in starts and bars[at - 1].plays > 1:
            starts[at - 1] = (1,)  # a first ending of which only the stop is in the file
    places = sorted(starts)
    for start, limit in zip(places, [*places[1:], len(bars)]):
        previous = bars[start - 1]
        follows_on = start and previous.plays > 1
        turns = starts[start] or (max(previous.endings, default=1) + 1 if follows_on else 1,)
        stop = next((at for at in range(start + 1, limit + 1) if at in stops), start + 1)
        for bar in bars[start:stop]:
            bar.endings = turns
            if bar.plays > 1:
                break


def _mark_movements(bars: Sequence[Bar]) -> None:
    """Find movements that no final bar line sets apart.

    The bar numbers start again; or, well into a score, a repeat opens in a new metre and key.
    """
    for index, (before, bar) in enumerate(pairwise(bars)):
        restarts = bar.number == 1 and (before.number or 0) > 1 and not bar.endings
        is_new = bar.opens and bar.metre != before.metre and index >= _SHORT_MOVEMENT
        if restarts or (is_new and any(isinstance(mark, KeyChange) for mark in bar.marks)):
            bar.signs |= {"movement"}


def _shared_bars(readers: Sequence[PartReader], numbers: Sequence[str]) -> list[Bar]:
    bars: list[Bar] = []
    lines: list[tuple[int, BarLine]] = []
    for index, printed in enumerate(numbers):
        readers = [reader for reader in readers if index < len(reader.measures)]
        measures = [reader.measures[index] for reader in readers]
        bar, bar_lines = Bar(), []
        for measure in reversed(measures):
            bar.metre = measure.metre or bar.metre
        for measure in measures:
            bar.notes += measure.notes
            bar.marks += measure.marks
            bar_lines += measure.bar_lines
        bar.length = _bar_length(measures, bar.metre, bars[-1] if bars else None)
        if digits := re.match(r"[0-9]{1,6}", printed):
            bar.number = int(digits[0])
        if bar_lines:
            lines += _add_bar(bars, bar, bar_lines)
        else:
            bars.append(bar)
    _mark_repeats(bars, lines)
    _mark_movements(bars)
    page.open_implied_repeats(bars)
    return bars


def _drop_doubled_tablature(bars: Sequence[Bar], tablature: set[int]) -> None:
    """Leave out tablature that shows another staff's notes again."""
    shown: dict[int, set[tuple[int, float, int]]] = {voice: set() for voice in tablature}
    staves: set[tuple[int, float, int]] = set()
    for index, bar in enumerate(bars):
        for note in bar.notes:
            shown.get(note.voice, staves).add((index, round(note.offset, 3), note.pitch % 12))
    doubles = {voice for voice, own in shown.items() if len(own & staves) >= 0.9 * len(own)}
    for bar in bars:
        bar.notes = [note for note in bar.notes if note.voice not in doubles]


def _opening_key(readers: Sequence[PartReader]) -> str | None:
    """Mark the key signatures of one part, at concert pitch if any is; and return the first."""
    keyed = [reader for reader in readers if reader.keys and not reader.drums]
    if not keyed:
        return None
    chosen = min(keyed, key=lambda reader: reader.transposes)
    for index, change in chosen.keys:
        chosen.measures[index].marks.append(change)
    return chosen.keys[0][1].key


def read(data: bytes, *, repeats: bool) -> Piece:
    """One piece, from the bytes of an uncompressed file."""
    check_matches(rb"<pitch>", data, MAX_NOTES, "notes in a piece")
    check_matches(rb"<measure[\s/>]", data, MAX_PLAYED_BARS, "measures in all parts")
    check_matches(rb"<part[\s/>]", data, MAX_PLAYED_BARS, "measures in all parts")
    root, notes = _document(_text(data))
    listed = {part.get("id"): part for part in root.findall("part-list/score-part")}
    readers: list[PartReader] = []
    names: list[str] = []
    parts: list[Part] = []
    numbers: list[str] = []
    for name, measures in _measures(root):
        entry = listed.get(name, Element("score-part"))
        reader = PartReader(len(names), entry.findtext(".//midi-channel") == "10", notes)
        for measure in measures:
            reader.read(measure)
        reader.gather_lines()
        readers.append(reader)
        names += [" ".join(entry.findtext("part-name", "").split())] * len(reader.staves)
        parts += [Part(_instrument(entry), staff > 0) for staff in range(len(reader.staves))]
        numbers += [measure.get("number", "") for measure in measures[len(numbers) :]]
    if any(reader.is_printed for reader in readers):
        for playback in (reader for reader in readers if not reader.is_printed):
            for own in playback.measures:
                own.notes.clear()
    key = _opening_key(readers)
    bars = _shared_bars(readers, numbers)
    if tablature := {voice for reader in readers for voice in reader.tablature}:
        _drop_doubled_tablature(bars, tablature)
    unfold = playing_order if repeats else as_written
    title, *others = _titles(root) or [""]
    details = {"title": title, "other_titles": tuple(others), "voices": tuple(names)}
    return assemble([bars], unfold, parts=parts, key=key, **details)
