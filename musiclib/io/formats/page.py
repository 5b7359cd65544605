"""Bars as they stand on the page: what the ABC, **kern and MusicXML readers all fill in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from musiclib.music.bars import EPSILON, TICKS, bar_length
from musiclib.music.errors import InputError
from musiclib.music.notation import Clef, Dynamic, KeyChange, Syllable, Tempo, WrittenBar
from musiclib.music.repeats import JUMPS, MAX_ENDINGS

_WORDS = {
    "dalsegno": r"(?:ds\b|.*\bd\.\s?s\b|.*\bdal\s*segno).*",
    "dacapo": r"(?:dc\b|.*\bd\.\s?c\b|.*\bda\s*capo).*",
    "fine": r"\W*(?:il\s+)?(?:fine|(?-i:Fin|FIN))\W*",
    "tocoda": r"\W*(?:to|al|alla|da)\s*(?:coda\W*|𝄌)",
    "coda": r"\W*coda\W*|𝄌",
    "segno": r"\W*segno\W*|𝄋",
}
_DIRECTION = re.compile("|".join(f"(?P<{sign}>{words})" for sign, words in _WORDS.items()), re.I)
_LONGEST_DIRECTION = 80  # characters; anything longer is a remark
_DYNAMIC = re.compile(r"p{1,6}|f{1,6}|m[pf]|[sr]f{1,2}z?p{0,2}|f[pz]|pf")


@dataclass(slots=True)
class Note:
    """One note head. Its `offset` is from the start of its bar."""

    offset: float
    duration: float
    pitch: int
    voice: int
    morphetic: int
    tied: bool = False  # to a later note
    held: bool = False  # the file says that a tie ends here


class Symbol(NamedTuple):
    """A chord symbol, at sounding pitch."""

    time: float
    text: str


class SlurEnd(NamedTuple):
    """One end of a slur or phrase mark. Ends pair up if they have the same `name`."""

    time: float
    voice: int
    name: object
    opens: bool


class Direction(NamedTuple):
    """A sign of `WrittenBar.signs`, or words that stand for one, where the file has it."""

    time: float
    voice: int
    sign: str


Mark = Symbol | SlurEnd | Direction | Tempo | KeyChange | Clef | Dynamic | Syllable


@dataclass(slots=True)
class Bar:
    """A `WrittenBar` while it is read, with its contents. Marks are timed from its start."""

    metre: str | None = None
    endings: tuple[int, ...] = ()
    length: float = 0.0
    number: int | None = None
    notes: list[Note] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    opens: bool = False
    plays: int = 1
    signs: frozenset[str] = frozenset()
    part: str | None = None


@lru_cache(1024)
def sign_in(words: str) -> str | None:
    """The sign that some words stand for.

    >>> sign_in("Menuetto D.C. al Fine"), sign_in("To Coda"), sign_in("a fine tune")
    ('dacapo', 'tocoda', None)
    """
    match = len(words) <= _LONGEST_DIRECTION and _DIRECTION.fullmatch(" ".join(words.split()))
    return match.lastgroup if match else None


def is_dynamic(text: str) -> bool:
    """Whether some letters are a mark such as "mf"."""
    return bool(_DYNAMIC.fullmatch(text))


def ending_numbers(text: str) -> tuple[int, ...]:
    """The turns that an ending is for.

    >>> ending_numbers("1-3, 5.")
    (1, 2, 3, 5)
    """
    numbers: set[int] = set()
    for low, high in re.findall(r"([0-9]{1,4})(?:\s*[-–]\s*([0-9]{1,4}))?", text):
        if int(high or low) > MAX_ENDINGS:
            raise InputError(f"an ending is numbered above the limit of {MAX_ENDINGS}")
        numbers.update(range(max(int(low), 1), int(high or low) + 1))
    return tuple(sorted(numbers))


def without_last(bars: list[Bar]) -> list[Bar]:
    """The bars less the empty one after the last bar line, whose directions move back."""
    *kept, empty = bars
    if kept:
        directions = [mark for mark in empty.marks if isinstance(mark, Direction)]
        kept[-1].marks += [mark._replace(time=kept[-1].length) for mark in directions]
    return kept


def shorten_last_endings(bars: Sequence[Bar]) -> None:
    """Make a last ending that nothing closes as long as the one before; drop stray numbers."""
    before = run = 0
    previous = Bar()
    endings_before: tuple[int, ...] = ()
    for bar in bars:
        endings = bar.endings
        is_stray = 1 not in endings and previous.plays == 1 and not previous.endings
        if not endings or (is_stray and not before):
            bar.endings, before, run = (), 0, 0
        elif previous.plays > 1 and endings_before:
            before, run = run, 1
        else:
            run += 1
            if before and run > before and 1 not in endings:
                bar.endings = ()
        previous, endings_before = bar, endings


def open_implied_repeats(bars: Sequence[Bar]) -> None:
    """Supply the opening sign of a repeat that goes back across a double bar, as in a score."""
    start, depth, crosses = 0, 0, False
    for index, bar in enumerate(bars):
        if "movement" in bar.signs:
            start, depth, crosses = index, 0, False
        elif "section" in bar.signs and index > start:
            crosses = True
        depth += bar.opens
        if bar.plays > 1 and crosses and not depth:
            bars[start].opens = True
        if bar.plays > 1 or (bar.endings and 1 not in bar.endings):
            start, crosses = index + 1, False
            depth = max(depth - (bar.plays > 1), 0)


def place_directions(bars: Sequence[Bar], found: Sequence[tuple[int, Direction]]) -> None:
    """Turn directions, each with the position of its bar, into the bars' signs.

    Parts often set the same words a bar apart, so each sign is taken from the first voice that
    has it. A coda sign that comes before its jump marks the place to leave from.
    """
    first_voice: dict[str, int] = {}
    for _, direction in found:
        voice = first_voice.get(direction.sign, direction.voice)
        first_voice[direction.sign] = min(voice, direction.voice)
    kept = {(at, mark.sign): mark for at, mark in found if mark.voice == first_voice[mark.sign]}
    found = [(at, mark) for (at, _), mark in kept.items()]
    last_jump = max((index for index, mark in found if mark.sign in JUMPS), default=-1)
    has_jumped = False
    for index, (time, _, sign) in sorted(found, key=lambda at: (at[0], at[1].sign not in JUMPS)):
        if sign == "coda" and not has_jumped and index < last_jump:
            if "tocoda" in first_voice:
                continue
            sign = "tocoda"
            index -= index > 0 and time < EPSILON
        elif sign in ("segno", "coda"):
            is_jump_bar = sign == "coda" and bool(bars[index].signs & JUMPS)
            index += is_jump_bar or time > bars[index].length - EPSILON
        has_jumped = sign in JUMPS or (has_jumped and sign not in ("coda", "segno"))
        if index < len(bars):
            bars[index].signs |= {sign}


def _is_pickup(bars: Sequence[Bar], index: int, missing: float) -> bool:
    """Whether a short bar leads into a section, and is not the first half of a bar."""
    if index + 1 == len(bars):
        return False
    bar, following = bars[index], bars[index + 1]
    is_completed = abs(following.length - missing) < EPSILON
    if index == 0:
        return not (is_completed and following.endings)
    starts_section = bar.opens or "section" in bar.signs or bars[index - 1].plays > 1
    return starts_section and bar.plays == 1 and not is_completed


def _leads(bars: Sequence[Bar]) -> list[float]:
    """How far into a full bar each starts: a short bar may be a pickup, or the end of a cut one."""
    leads = [0.0] * len(bars)
    before_endings = 0
    for index, bar in enumerate(bars):
        starts_ending = bar.endings and index and bar.endings != bars[index - 1].endings
        if starts_ending and 1 in bar.endings:
            before_endings = index - 1
        missing = bar_length(bar.metre) - bar.length if bar.metre else 0.0
        if missing < EPSILON:
            continue
        previous = before_endings if starts_ending else index - 1
        so_far = leads[previous] + bars[previous].length
        if starts_ending:
            leads[index] = so_far if so_far < missing + EPSILON else 0.0
        elif (index and abs(so_far - missing) < EPSILON) or _is_pickup(bars, index, missing):
            leads[index] = missing
    return leads


def written_bars(bars: Sequence[Bar]) -> tuple[WrittenBar, ...]:
    """The finished bars. Those with no printed number count on from the one before."""
    written: list[WrittenBar] = []
    number = 0
    for bar, lead, following in zip(bars, _leads(bars), [*bars[1:], Bar()]):
        if bar.number is not None:
            number = bar.number
        elif not written and following.number is not None:
            number = max(following.number - 1, 0)
        elif not lead and following.number != number + 1:
            number += 1
        length, lead = round(bar.length * TICKS) / TICKS, lead and round(lead * TICKS) / TICKS
        signs = tuple(sorted(bar.signs)) if bar.signs else ()
        repeat = bar.opens, bar.plays, bar.endings
        written.append(WrittenBar(number, length, bar.metre, lead, *repeat, signs, bar.part))
    return tuple(written)
