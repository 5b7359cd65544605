"""The outline of a new tune: an example's bars, cut to the length and the form that are wanted."""

import re
from collections.abc import Sequence
from itertools import chain, cycle, islice, pairwise

import numpy as np

from musiclib.models.composing.habits import Bar, Note, Sketch
from musiclib.music.errors import InputError

Bars = tuple[Bar, ...]
_ALIKE = 0.75  # the share of notes at which one passage is taken to repeat another


def parts_of(form: str) -> list[str]:
    """The names in a form.

    >>> parts_of("a a' BA")
    ['A', "A'", 'B', 'A']
    """
    bare = re.sub(r"[\s,-]", "", str(form)).upper().replace("′", "'").replace("’", "'")
    if not re.fullmatch("([A-Z]'*)+", bare):
        raise InputError(f'the form {form!r} is not of the kind "AABB" or "AA\'BA"')
    return re.findall("[A-Z]'*", bare)


def _are_alike(first: Bars, second: Bars) -> bool:
    one, other = ({(at, note) for at, bar in enumerate(b) for note in bar} for b in (first, second))
    return len(one & other) >= _ALIKE * max(len(one), len(other), 1)


def _first_like(passage: Bars, passages: Sequence[Bars]) -> int:
    return next(at for at, own in enumerate(passages) if own == passage or _are_alike(own, passage))


def _cut(bars: Bars, size: int) -> list[Bars]:
    """Passages of one size."""
    return [bars[at : at + size] for at in range(0, len(bars), size)]


def _parts(bars: Bars) -> list[Bars]:
    count = len(bars)
    size = next((size for size in (8, 4) if count % size == 0 and count > size), -(-count // 2))
    return _cut(bars, size)


def _distinct(parts: Sequence[Bars]) -> list[Bars]:
    """The parts without the first time through any that is repeated, whose close may be open."""
    pairs = pairwise([*parts, ()])
    return [*dict.fromkeys(part for part, after in pairs if not _are_alike(part, after))]


def _resized(part: Bars, size: int, others: Sequence[Sketch]) -> Bars:
    """Shorter, by leaving out its middle; or longer, after other examples' bars."""
    if size <= len(part):
        return part[: size // 2] + part[len(part) - (size + 1) // 2 :]
    more = (bar for other in others for own in _distinct(_parts(other.bars)) for bar in own)
    return (*islice(cycle(more), size - len(part)), *part)


def _in_form(names: list[str], size: int, sketches: Sequence[Sketch]) -> list[Bars]:
    """A letter takes the next part that is unlike those before. A prime changes the close."""
    supply = [part for sketch in sketches for part in _distinct(_parts(sketch.bars))]
    fresh = (_resized(part, size, sketches[at:] or sketches) for at, part in enumerate(supply, 1))
    made: dict[str, Bars] = {}
    for name in sorted({*names, *(name[0] for name in names)}, key=lambda name: (len(name), name)):
        unlike = (p for p in fresh if not any(_are_alike(p, known) for known in made.values()))
        if not (part := next(unlike, None)):
            raise InputError(f"the class has too few different tunes for the form {''.join(names)}")
        part = (struck(part[0]), *part[1:])
        kept = size - max(size // 4, 1)
        made[name] = made[name[0]][:kept] + part[kept:] if name[1:] else part
    return [made[name] for name in names]


def outline(sketches: Sequence[Sketch], count: int, form: str | None) -> Bars:
    """So many bars after the first of the `sketches`, by default in its own form."""
    model, *others = sketches
    if form:
        names = parts_of(form)
        passages = _in_form(names, count // len(names), sketches)
    elif len(model.bars) == count:
        passages = [model.bars]
    elif len(model.bars) % 4 == count % 4 == 0 and count >= 8:
        quarters = _cut(model.bars, len(model.bars) // 4)
        size, kinds = count // 4, [_first_like(own, quarters) for own in quarters]
        passages = [
            _resized(own, size, others[at:] or sketches) for at, own in zip(kinds, quarters)
        ]
    else:
        passages = [_resized(model.bars, count, others or sketches)]
    return tuple(chain(*passages))


def at_rest(bars: Bars, ticks: int) -> Bars:
    """The bars, closing on the tonic with a note twice as long as their usual one."""
    times = [at * ticks + note.tick for at, bar in enumerate(bars) for note in bar]
    if not times:
        return ((Note(0, 0),), *bars[1:])
    latest = len(bars) * ticks - 2 * np.median(np.diff(times, append=times[-1] + ticks))
    last = times[-1] // ticks
    kept = [note for note in bars[last] if last * ticks + note.tick <= latest] or [Note(0, 0)]
    closed = (*kept[:-1], Note(kept[-1].tick, 12 * round(kept[-1].height / 12)))
    return tuple(closed if bar == bars[last] else bar for bar in bars)


def with_opening(bars: Bars, opening: Bars, free_from: int) -> Bars:
    """The bars with a given opening in place of their own, wherever that comes.

    `free_from` is the tick of the opening's last bar at which the new notes take over; or 0.
    """
    given = list(opening)
    if free_from:
        own = [note for note in bars[len(given) - 1] if note.tick > free_from]
        given[-1] += (Note(free_from, own[0].height if own else 0), *own)
    swaps = {own: new for own, new in zip(bars, given) if own}
    later = [swaps.get(bar, bar) for bar in bars[len(given) :]]
    if later and not free_from:
        later[0] = struck(later[0])
    return (*given, *later[:-1], *bars[len(given) :][-1:]) if len(later) > 1 else (*given, *later)


def struck(bar: Bar) -> Bar:
    """A bar with a note at its very start."""
    return bar if bar and bar[0].tick == 0 else (Note(0, bar[0].height if bar else 0), *bar)
