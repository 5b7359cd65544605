"""Writing ABC (standard 2.1): a tune's fields and lines. `abc_music` writes the notes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

from musiclib.io.writers import abc_music
from musiclib.io.writers.abc_music import Bar, escape
from musiclib.io.writers.layout.page import Score, Staff
from musiclib.io.writers.layout.score import lay_out
from musiclib.io.writers.layout.timing import QUARTER
from musiclib.music.errors import InputError
from musiclib.music.notation import WrittenBar
from musiclib.music.piece import Piece

_BARS_A_LINE = 4
_WIDEST_LINE = 110  # characters


def _unit(score: Score) -> int:
    """The note length that needs no number: a quaver, unless most notes are far from that."""
    cells = (cell for staff in score.staves for cell in staff.cells)
    notes = Counter(
        event.value.written for cell in cells for event in cell.layers[0] if event.heads
    )
    quicker = sum(number for length, number in notes.items() if length < QUARTER // 2)
    slower = sum(number for length, number in notes.items() if length >= QUARTER)
    if quicker - notes[QUARTER * 3 // 4] > notes.total() / 2:  # a dotted pair is two quavers
        return QUARTER // 4
    return QUARTER if slower > notes.total() * 3 / 4 else QUARTER // 2


def _bar_line(bar: WrittenBar, following: WrittenBar | None) -> str:
    if bar.plays > 1:
        return ":|"
    if following is None or "movement" in following.signs:
        return "|]"
    leaves_ending = bar.endings and not following.endings
    return "||" if leaves_ending or "section" in following.signs else "|"


def _phrases(bars: list[WrittenBar]) -> Iterator[range]:
    """Runs of four bars, with any pickup or endings, up to the end of a section."""
    first = full = 0
    for at, (bar, following) in enumerate(pairwise(bars)):
        full += not bar.lead
        starts_ending = bool(following.endings) and following.endings != bar.endings
        is_closed = _bar_line(bar, following) != "|" or following.opens
        if full and not starts_ending and (is_closed or full >= _BARS_A_LINE):
            yield range(first, at + 1)
            first, full = at + 1, 0
    yield range(first, len(bars))


def _lines(phrase: range, widths: list[int]) -> list[range]:
    """A phrase, halved until it fits."""
    if len(phrase) == 1 or sum(widths[phrase.start : phrase.stop]) <= _WIDEST_LINE:
        return [phrase]
    half = (len(phrase) + 1) // 2
    return _lines(phrase[:half], widths) + _lines(phrase[half:], widths)


def _music_line(bars: list[WrittenBar], own: list[Bar], line: range) -> str:
    words: list[str] = []
    for at in line:
        bar = bars[at]
        if bar.opens and words and words[-1] != ":|":
            words[-1] = "|:"
        elif bar.opens:
            words.append("|:")
        if bar.endings and bar.endings != bars[at - 1].endings:
            numbers = ",".join(map(str, bar.endings))
            words.append(words.pop() + numbers if words[-1:] in (["|"], [":|"]) else "[" + numbers)
        words += [own[at].music, _bar_line(bar, bars[at + 1] if at + 1 < len(bars) else None)]
    return " ".join(words)


def _syllable(text: str) -> str:
    word = text.removesuffix("-") if len(text) > 1 else text
    escaped = escape(word, also="*_|~").replace("-", r"\-").replace(" ", "~")
    return (escaped or "*") + ("-" if word != text else " ")


def _verses(own: list[Bar]) -> list[int]:
    """A voice's verses. A missing early one is kept, so that the others keep their numbers."""
    sung = {verse for bar in own for note in bar.lyrics for verse in note}
    return sorted(sung | set(range(1, min(max(sung, default=0), 10))))


def _lyric_lines(own: list[Bar], verses: list[int]) -> Iterator[str]:
    """A ``w:`` line for each verse up to the last that has words here."""
    last = max((verse for bar in own for note in bar.lyrics for verse in note), default=0)
    for verse in verses:
        if verse > last:
            break
        notes = (note for bar in own for note in bar.lyrics)
        words = "".join(_syllable(note[verse]) if verse in note else "* " for note in notes)
        yield "w:" + (words.rstrip("* ") or "*")


def _voice_fields(number: int, staff: Staff, clef: str) -> Iterator[str]:
    name = f' name="{escape(staff.name, also=abc_music.IN_QUOTES)}"' if staff.name else ""
    yield f"V:{number}{name}{clef}"
    yield from _instrument(staff)


def _instrument(staff: Staff) -> list[str]:
    return [] if staff.instrument is None else [f"%%MIDI program {staff.instrument}"]


def _braces(score: Score) -> str:
    numbers = count(1)
    parts = [[str(next(numbers)) for _ in part] for part in score.parts]
    return " ".join("{" + " | ".join(part) + "}" if part[1:] else part[0] for part in parts)


def _playback(score: Score) -> Iterator[str]:
    """What keeps abc2midi to the written notes."""
    cells = [cell for staff in score.staves for cell in staff.cells]
    layers = (layer for cell in cells for layer in cell.layers.values())
    if any(len(event.heads) > 1 for layer in layers for event in layer):
        yield "%%MIDI chordattack 0"  # or it spreads each chord a little
    if any(mark[1:] == ("dynamic", ">") for cell in cells for mark in cell.marks):
        yield "%%MIDI deltaloudness 0"  # or each hairpin fades the rest, down to silence


def _header(piece: Piece, score: Score, number: int, unit: int) -> Iterator[str]:
    yield f"X:{number}"
    for title in (piece.title or piece.id, *piece.other_titles):
        yield f"T:{escape(title)}"
    if piece.label:
        # abc2midi swings a "hornpipe" or "Hornpipe", but plays a "HORNPIPE" as it is written.
        yield "R:" + re.sub("^[Hh]ornpipe", "HORNPIPE", escape(str(piece.label)))
    yield f"M:{score.bars[0].metre or 'none'}"
    yield f"L:1/{4 * QUARTER // unit}"
    opening = score.staves[0].cells[0].marks
    for mark in [mark for mark in opening if mark.kind == "tempo" and not mark.offset]:
        opening.remove(mark)
        yield abc_music.tempo_field(mark.value, score.bars[0].metre)
    yield from _playback(score)
    if any(staff.joined for staff in score.staves):
        yield f"%%score {_braces(score)}"


def _tune(piece: Piece, number: int) -> Iterator[str]:
    score = lay_out(piece, plain=True)
    unit = _unit(score)
    yield from _header(piece, score, number, unit)
    voices = [abc_music.Voice(score, staff, unit) for staff in score.staves]
    key = abc_music.key_field(score.keys[0])
    if len(voices) == 1 and not score.staves[0].name:
        yield key + voices[0].clef
        yield from _instrument(score.staves[0])
    else:
        yield key
        for place, (staff, voice) in enumerate(zip(score.staves, voices), 1):
            yield from _voice_fields(place, staff, voice.clef)
    music = [list(voice.bars()) for voice in voices]
    verses = [_verses(own) for own in music]
    is_lone = len(music) == 1 and all(len(cell.layers) == 1 for cell in score.staves[0].cells)
    is_lined = score.is_barred or not is_lone  # voices and overlays need bar lines to keep together
    widths = [max(len(bar.music) for bar in stack) + 3 for stack in zip(*music)]
    for line in (line for phrase in _phrases(score.bars) for line in _lines(phrase, widths)):
        for place, own in enumerate(music):
            voice_field = f"[V:{place + 1}] " if len(music) > 1 else ""
            if is_lined:
                yield voice_field + _music_line(score.bars, own, line)
            else:
                yield " ".join(own[at].music for at in line)
            yield from _lyric_lines(own[line.start : line.stop], verses[place])


def dumps(pieces: Iterable[Piece]) -> bytes:
    """A tunebook in UTF-8, with the tunes numbered from 1.

    >>> tune = Piece.from_abc('T:Air\\nM:3/4\\nL:1/8\\nK:Ador\\nE2 | "Am"A>B cd e2 | B4')
    >>> print(dumps([tune]).decode())
    %abc-2.1
    <BLANKLINE>
    X:1
    T:Air
    M:3/4
    L:1/8
    K:Ador
    E2 | "Am"A>B cd e2 | B4 |]
    <BLANKLINE>
    """
    tunes = []
    for number, piece in enumerate(pieces, 1):
        try:
            tunes.append("\n".join(_tune(piece, number)))
        except InputError as error:
            raise InputError(f"{piece.id}: {error}") from None
    return ("\n\n".join(["%abc-2.1", *tunes]) + "\n").encode(errors="replace")
