"""Played bars, folded back under repeat signs wherever unfolding them gives the same music."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from musiclib.music.notation import WrittenBar
from musiclib.music.repeats import playing_order

Pitches = frozenset[tuple[int, int]]  # each on its staff
_BAR_LINES = ("section", "movement")
_MOST_MOVED = 2  # bars that may join an ending because they differ from turn to turn


class Played(NamedTuple):
    """One time through a written bar."""

    source: int  # the bar's position on the original page
    bar: WrittenBar
    music: object  # equal where the notes and chord symbols are
    tied_in: Pitches
    tied_out: Pitches
    struck: Pitches  # at its very start


class Page(NamedTuple):
    """Bars to write, and the position among them of each played bar."""

    bars: list[WrittenBar]
    order: list[int]


def as_printed(bars: Sequence[WrittenBar], played: Sequence[Played]) -> Page | None:
    """The original page with all its signs, if that still plays as the piece does."""
    order = [turn.source for turn in played]
    first: dict[int, Played] = {}
    ties: dict[int, Pitches] = {}
    for turn in played:
        if first.setdefault(turn.source, turn).music != turn.music:
            return None
        ties[turn.source] = ties.get(turn.source, frozenset()) | turn.tied_out
    if any((ties[one.source] - one.tied_out) & two.struck for one, two in pairwise(played)):
        return None
    if len(first) != len(bars):
        return None
    for page in (_made_explicit(bars, order), list(bars)):
        if playing_order(page) == order:
            return Page(page, order)
    return None


def _made_explicit(bars: Sequence[WrittenBar], order: list[int]) -> list[WrittenBar]:
    """The bars with each repeat's opening and last ending, which programs guess differently."""
    returns: dict[int, int] = {}
    for here, there in pairwise(order):
        if there <= here and bars[here].plays > 1:
            returns.setdefault(here, there)
    openings = set(returns.values()) - {0}
    page = [bar._replace(opens=bar.opens or at in openings) for at, bar in enumerate(bars)]
    for at, (bar, following) in enumerate(pairwise(bars), 1):
        if bar.endings and bar.plays > 1 and not (following.endings or following.opens):
            page[at] = page[at]._replace(endings=(max(bar.endings) + 1,))
    return page


def _is_same(one: Played, other: Played) -> bool:
    return (one.source, one.music, one.tied_in, one.tied_out) == (
        other.source,
        other.music,
        other.tied_in,
        other.tied_out,
    )


class _Folder:
    """Finds repeats in the order of playing, and writes each in the plainest way."""

    def __init__(self, played: Sequence[Played]) -> None:
        self.played = played
        self.page = Page([], [])
        self.run_ends = [len(played)] * len(played)  # where each bar's forward run stops
        for at in reversed(range(len(played) - 1)):
            goes_back = played[at + 1].source <= played[at].source
            self.run_ends[at] = at + 1 if goes_back else self.run_ends[at + 1]

    def write(self, count: int, endings: tuple[int, ...] = ()) -> None:
        """Put the next played bars on the page."""
        bars, order = self.page
        for turn in self.played[len(order) : len(order) + count]:
            order.append(len(bars))
            bars.append(turn.bar._replace(opens=False, plays=1, endings=endings))

    def fold(self) -> Page:
        played, order = self.played, self.page.order
        while len(order) < len(played):
            start, stop = len(order), self.run_ends[len(order)]
            target = played[stop].source if stop < len(played) else None
            opening = next((at for at in range(start, stop) if played[at].source == target), stop)
            self.write(opening - start)
            if opening < stop and not self.repeat(opening, stop):
                self.write(stop - opening)
        return self.page

    def shared(self, one: int, other: int, most: int) -> int:
        """How many bars are alike from two places on."""
        most = min(most, len(self.played) - other)
        unlike = (
            n for n in range(most) if not _is_same(self.played[one + n], self.played[other + n])
        )
        return next(unlike, most)

    def repeat(self, start: int, stop: int) -> bool:
        """Write the repeat whose first turn lies here, if no tie would have to leap."""
        played, (bars, order) = self.played, self.page
        body = self.shared(start, stop, stop - start)
        if played[stop - 1].tied_out:
            return False
        first = len(bars)
        if body == stop - start:
            self.write(body)
            bars[-1] = bars[-1]._replace(plays=2)
            order += range(first, first + body)
        elif not self.endings(start, stop, body):
            return False
        is_implied = first == 0 and not any(bar.signs for bar in bars[1:])
        bars[first] = bars[first]._replace(opens=played[start].bar.opens or not is_implied)
        return True

    def endings(self, start: int, stop: int, body: int) -> bool:
        played, (bars, order) = self.played, self.page
        while body and played[start + body - 1].tied_out:
            body -= 1
        moved = sum(not turn.bar.endings for turn in played[start + body : stop])
        if not body or moved > _MOST_MOVED or played[stop - 1].bar.plays == 1:
            return False
        if stop + body >= self.run_ends[stop]:
            return False
        first, number = len(bars), 1
        self.write(body)
        while True:
            self.write(stop - len(order), (number,))
            bars[-1] = bars[-1]._replace(plays=2)
            order += range(first, first + body)
            number, stop = number + 1, self.run_ends[stop]
            if not self.goes_round_again(start, stop, body):
                break
        bracket = min(len(order) + moved, stop)
        while bracket < stop and played[bracket].bar.endings and not played[bracket].bar.opens:
            bracket += 1
        self.write(max(bracket - len(order), 1), (number,))
        return True

    def goes_round_again(self, start: int, stop: int, body: int) -> bool:
        """Whether the turn that stops here has an ending that leads back once more."""
        last = self.played[stop - 1]
        leads_back = last.bar.plays > 1 and bool(last.bar.endings) and not last.tied_out
        if not leads_back or self.shared(start, stop, body) < body:
            return False
        return stop + body < self.run_ends[stop]


def with_plain_repeats(played: Sequence[Played]) -> Page:
    """Repeats and endings that every program plays alike. Jumps are written out.

    No repeat is nested, none is played three times without endings, and no tie leaps.
    """
    page = _Folder(played).fold()
    if playing_order(page.bars) == page.order:
        return page
    bars = [
        bar._replace(signs=tuple(sign for sign in bar.signs if sign in _BAR_LINES))
        for bar in page.bars
    ]
    if playing_order(bars) == page.order:
        return Page(bars, page.order)
    bare = [turn.bar._replace(opens=False, plays=1, endings=(), signs=()) for turn in played]
    return Page(bare, list(range(len(bare))))
