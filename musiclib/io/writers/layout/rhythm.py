"""The lengths in one bar as written values: dots, ties, tuplets and beams. Times are ticks."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from math import gcd
from typing import NamedTuple

from musiclib.io.writers.layout.timing import QUARTER
from musiclib.music import bars
from musiclib.music.places import beat_length

FINEST = QUARTER // 64
BASES = [FINEST << doublings for doublings in range(11)]  # from a 256th note to a long
_DOTTED = {
    2 * base - (base >> dots): (base, dots)
    for base in BASES
    for dots in range(3)
    if base >> dots >= FINEST
}
_LONGEST_TUPLET = 26
_FREE = "1/4"  # how free rhythm is grouped


class Value(NamedTuple):
    """One written note or rest. Several in a row with the same `span` are tied."""

    start: int
    length: int
    span: int  # which of the bar's notes and rests it is part of
    base: int  # the length of its note type
    dots: int
    ratio: tuple[int, int] = (1, 1)  # (3, 2) in a triplet
    opens: int = 0  # how many values are in the tuplet that starts here
    closes: bool = False
    beams: tuple[str, ...] = ()  # from the outermost, in MusicXML's words

    @property
    def written(self) -> int:
        """The length that it would have outside a tuplet."""
        return 2 * self.base - (self.base >> self.dots)


@cache
def _levels(metre: str) -> list[int]:
    """Nested pulses, from the bar down to the finest value."""
    pulses = [round(pulse * QUARTER) for pulse in bars.pulses(metre)]
    levels = [pulse for pulse in pulses if pulse % FINEST == 0] or [QUARTER]
    return levels + [base for base in reversed(BASES) if base < levels[-1]]


def _odd(number: int) -> int:
    return number // (number & -number)


def _lengths(length: int) -> list[int]:
    """Written values that add up to a length, the longest first."""
    parts = []
    while length not in _DOTTED:
        parts.append(max(base for base in BASES if base <= length))
        length -= parts[-1]
    return [*parts, length]


def _tuplet(points: Sequence[int], ratio: tuple[int, int]) -> list[Value]:
    """The lengths between some points under one bracket; nothing if the ratio does not fit."""
    actual, normal = ratio
    values: list[Value] = []
    for start, stop in pairwise(points):
        if (stop - start) * actual % (normal * FINEST):
            return []
        for written in _lengths((stop - start) * actual // normal):
            length, remainder = divmod(written * normal, actual)
            if remainder:
                return []
            values.append(Value(start, length, 0, *_DOTTED[written], ratio))
            start += length
    if actual != normal:
        values[0] = values[0]._replace(opens=len(values))
        values[-1] = values[-1]._replace(closes=True)
    return values


def _reduced(actual: int, normal: int) -> tuple[int, int]:
    common = gcd(actual, normal)
    return actual // common, normal // common


def _ratio(points: Sequence[int]) -> tuple[int, int] | None:
    """The tuplet that some points make, such as 3:2, or 5:3 in a dotted beat."""
    whole = points[-1] - points[0]
    unit = gcd(*(stop - start for start, stop in pairwise(points)))
    if points[0] % FINEST or points[-1] % FINEST:  # a bar line cuts it
        actual, normal = FINEST // gcd(FINEST, unit), 1
    else:
        actual, normal = whole // unit, _odd(whole // FINEST)
    if actual > _LONGEST_TUPLET or normal > 3 or gcd(actual, normal) > 1:
        return None
    while 2 * normal < actual:
        normal *= 2
    return _reduced(actual, normal)


class _Bar:
    """The values of a bar in one metre. Points count from the start of a full bar."""

    def __init__(self, metre: str | None) -> None:
        self.is_free = metre is None
        self.levels = _levels(metre or _FREE)
        beat = round(beat_length(metre) * QUARTER)
        self.beat = QUARTER if beat % FINEST else beat  # no value has the beat of 4/3

    def strongest(self, start: int, stop: int) -> int | None:
        """The most accented point between two others."""
        for level in self.levels:
            first, last = (start // level + 1) * level, (stop - 1) // level * level
            if first < stop:
                return first if start % level else last
        return None

    def is_in_a_beat(self, start: int, stop: int) -> bool:
        return start // self.beat == (stop - 1) // self.beat

    def is_readable(self, start: int, stop: int, is_note: bool) -> bool:
        """Whether one value may stand here without hiding the beat."""
        if stop - start not in _DOTTED:
            return False
        base, dots = _DOTTED[stop - start]
        if not is_note:
            is_beats = (stop - start) % self.beat == 0 and start % (stop - start) == 0
            return is_beats or (self.is_in_a_beat(start, stop) and dots < 2)
        if self.is_free or start % self.beat == 0 or self.is_in_a_beat(start, stop):
            return True
        return self.beat in BASES and dots < 2 and 2 * start % base == 0

    def plain(self, start: int, stop: int, is_note: bool) -> Iterator[Value]:
        ahead = [stop]
        while ahead:
            end = ahead[-1]
            if self.is_readable(start, end, is_note):
                yield Value(start, end - start, 0, *_DOTTED[end - start])
                start = ahead.pop()
            else:
                ahead.append(self.strongest(start, end) or start + FINEST)

    def tuplets(self, points: list[int], is_note: list[bool]) -> Iterator[Value]:
        """The values between two points of the plain grid, when those inside lie off it."""
        start, stop = points[0], points[-1]
        if len(points) == 2 and start % FINEST == stop % FINEST == 0:
            yield from self.plain(start, stop, is_note[0])
            return
        ratio = _ratio(points)
        values = _tuplet(points, ratio) if ratio else []
        is_plain_to_see = len(values) == len(is_note) > 2
        if values and (is_plain_to_see or self.is_in_a_beat(start, stop)):
            yield from values
        elif (cut := self.strongest(start, stop)) is not None:
            at = sum(point < cut for point in points)
            yield from self.tuplets([*points[:at], cut], is_note[:at])
            yield from self.tuplets([cut, *points[at:]], is_note[at - 1 :])
        else:
            for span in pairwise(points):
                yield from _tuplet(span, _reduced(FINEST, span[1] - span[0]))

    def values(self, points: list[int], is_note: Sequence[bool]) -> Iterator[Value]:
        inner = [at for at in range(1, len(points) - 1) if points[at] % FINEST == 0]
        span = 0
        for first, last in pairwise([0, *inner, len(points) - 1]):
            for value in self.tuplets(points[first : last + 1], list(is_note[first:last])):
                span += value.start == points[span + 1]
                yield value._replace(span=span)


def _beam_group(position: int, metre: str) -> int:
    """Which of the metre's groups of short notes a point is in."""
    count, unit = bars.parse_metre(metre)
    if unit < 8:
        return position // (QUARTER if unit > 2 else 2 * QUARTER)
    place = position * unit // (4 * QUARTER)
    if count % 3 == 0:
        return place // 3
    if count == 5:
        return int(place >= 3)
    if count % 2:
        return min(place, count - 3) // 2  # pairs, and then three
    return position // QUARTER


def _beam_groups(values: list[Value], metre: str) -> list[tuple[int, ...]]:
    """A key for each value; neighbours with the same key share a beam.

    In common and cut time, quavers go in fours and anything quicker by the crotchet.
    """
    groups: list[tuple[int, ...]] = []
    is_duple = metre == "4/4" or bars.parse_metre(metre)[1] < 4
    busy = {v.start // (2 * QUARTER) for v in values if v.written != QUARTER // 2 or v.opens}
    bracket: tuple[int, ...] = ()
    for value in values:
        half = value.start // (2 * QUARTER)
        if value.opens and (value.opens > 3 or value.base >= QUARTER // 2):
            bracket = (value.start, 0, 0)
        if bracket:
            groups.append(bracket)
        elif is_duple:
            groups.append((half, value.start // QUARTER if half in busy else -1))
        else:
            groups.append((_beam_group(value.start, metre),))
        if value.closes:
            bracket = ()
    return groups


def _beams(group: list[Value]) -> Iterator[Value]:
    """Values under one beam, each with its beams."""
    flags = [0, *((QUARTER // value.base).bit_length() - 1 for value in group), 0]
    for before, value, own, after in zip(flags, group, flags[1:], flags[2:]):
        hook = "backward hook" if before else "forward hook"
        words = {(True, True): "continue", (False, True): "begin", (True, False): "end"}
        beams = (words.get((before > level, after > level), hook) for level in range(own))
        yield value._replace(beams=tuple(beams))


@lru_cache(8192)
def write_rhythm(
    points: tuple[int, ...], is_note: tuple[bool, ...], metre: str | None, lead: int
) -> tuple[Value, ...]:
    """The values of the notes and rests between `points`, in a bar that starts `lead` ticks late.

    >>> third = QUARTER // 3
    >>> values = write_rhythm((0, 2 * third, 2 * QUARTER), (True, True), "2/4", 0)
    >>> [(value.span, value.written / QUARTER, value.ratio) for value in values]
    [(0, 1.0, (3, 2)), (1, 0.5, (3, 2)), (1, 1.0, (1, 1))]
    """
    if sum((point + lead) % FINEST > 0 for point in points) > sum(p % FINEST > 0 for p in points):
        lead = 0  # a miscounted bar, whose notes count from its own start
    values = list(_Bar(metre).values([point + lead for point in points], is_note))
    keys = [
        group if is_note[value.span] and value.base < QUARTER else ()
        for value, group in zip(values, _beam_groups(values, metre or _FREE))
    ]
    beamed: list[Value] = []
    for key, run in groupby(zip(keys, values), key=lambda pair: pair[0]):
        group = [value for _, value in run]
        beamed += _beams(group) if key and len(group) > 1 else group
    return tuple(value._replace(start=value.start - lead) for value in beamed)
