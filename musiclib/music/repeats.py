"""The order in which written bars are played: the one unfolding that every format shares.

Whatever the signs say, every written bar is played at least once. Only an order of named parts
can leave bars out, by not naming them.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from musiclib.music.errors import MAX_PLAYED_BARS, check_limit
from musiclib.music.notation import WrittenBar

JUMPS = frozenset({"dacapo", "dalsegno"})
MAX_ENDINGS = 100


class _Ending(NamedTuple):
    bars: range
    turns: frozenset[int]
    repeats: bool  # it closes with a repeat sign


def _ending_at(bars: Sequence[WrittenBar], first: int, stop: int) -> _Ending:
    """The ending that starts at a bar. It lasts to its repeat sign, even if its bracket stops."""
    turns, last = bars[first].endings, first
    while bars[last].plays == 1 and last + 1 < stop:
        if bars[last + 1].endings != turns or bars[last + 1].opens:
            break
        last += 1
    closing = last
    while bars[closing].plays == 1 and closing + 1 < stop:
        if bars[closing + 1].endings or bars[closing + 1].opens:
            break
        closing += 1
    following = bars[closing + 1].endings if closing + 1 < stop else ()
    if bars[closing].plays > 1 and (1 in turns or max(turns) + 1 in following):
        last = closing
    return _Ending(range(first, last + 1), frozenset(turns), bars[last].plays > 1)


def _endings_from(bars: Sequence[WrittenBar], first: int, stop: int) -> list[_Ending]:
    """The endings of one repeat. One that is numbered twice counts as the next."""
    endings: list[_Ending] = []
    taken: set[int] = set()
    while first < stop and bars[first].endings:
        ending = _ending_at(bars, first, stop)
        turns = ending.turns - taken
        if not turns and not endings[-1].repeats:
            break
        endings.append(ending._replace(turns=turns or frozenset({max(taken) + 1})))
        taken |= endings[-1].turns
        check_limit(len(taken), MAX_ENDINGS, "numbered endings")
        first = ending.bars.stop
    return endings


class _Player:
    """Plays a stretch of bars, following repeats and endings but no jumps."""

    def __init__(self, bars: Sequence[WrittenBar], order: list[int], after_jump: bool) -> None:
        self.bars, self.order, self.after_jump = bars, order, after_jump
        self.opened: list[int] = []  # where in `order` the repeats that are still open began
        self.section = len(order)  # where a repeat with no opening sign goes back to

    def play(self, index: int, stop: int) -> None:
        while index < stop:
            bar = self.bars[index]
            if bar.opens or bar.signs:
                self._enter(bar)
            if 1 in bar.endings:
                index = self._play_endings(_endings_from(self.bars, index, stop), stop)
                continue
            self.order.append(index)
            if bar.plays > 1:
                body = self._close()
                for _ in range(bar.plays - 1 if self._is_taken(index) else 0):
                    self._add(body)
                self.section = len(self.order)
            index += 1

    def _enter(self, bar: WrittenBar) -> None:
        is_section = "section" in bar.signs and not bar.endings
        if "movement" in bar.signs or (is_section and bar.opens):
            self.opened.clear()
        if is_section or "movement" in bar.signs:
            self.section = len(self.order)
        if bar.opens and not (bar.endings and self.opened):
            self.opened.append(len(self.order))

    def _close(self) -> list[int]:
        """What has been played of the repeat that closes here."""
        return self.order[self.opened.pop() if self.opened else self.section :]

    def _is_taken(self, closing: int) -> bool:
        return not self.after_jump or "again" in self.bars[closing].signs

    def _add(self, played: Sequence[int]) -> None:
        check_limit(len(self.order) + len(played), MAX_PLAYED_BARS, "bars with repeats played out")
        self.order += played

    def _play_endings(self, endings: list[_Ending], stop: int) -> int:
        """Play each turn of a repeat with its ending. Returns the bar to go on from."""
        body = self._close()
        turns = {turn: ending.bars for ending in endings for turn in ending.turns}
        last = endings[-1]
        if len(endings) == 1 and last.repeats and not (self.after_jump and last.bars.stop == stop):
            turns[max(turns) + 1] = range(0)  # the last time through goes straight on
        played = [turns[turn] for turn in sorted(turns)]
        if not self._is_taken(endings[0].bars[-1]):
            played = played[-1:]
        self._add(played[0])
        for ending in played[1:]:
            self._add([*body, *ending])
        self.section = len(self.order)
        if len(endings) > 1 and not last.repeats and self.bars[last.bars.start].opens:
            self.opened.append(len(self.order) - len(last.bars))
        return last.bars.stop


def _return(bars: Sequence[WrittenBar], signs: dict[str, list[int]], jump: int) -> range:
    """The bars that a da capo or dal segno plays again; none unless a sign says where to stop."""

    def latest(sign: str, limit: int) -> int:
        return max((index for index in signs.get(sign, ()) if index <= limit), default=-1)

    fine, leave = latest("fine", jump), latest("tocoda", jump)
    next_jump = min((index for index in signs["jump"] if index > jump), default=len(bars))
    has_coda = latest("coda", next_jump) > jump
    goes_on = jump + 1 < len(bars) and "movement" not in bars[jump + 1].signs
    is_unused = leave > latest("jump", jump - 1)
    last = leave if leave >= 0 and (has_coda or (fine < 0 and goes_on and is_unused)) else fine
    if "dacapo" in bars[jump].signs:
        first = max(latest("movement", last), latest("jump", last - 1) + 1)
    else:
        first = latest("segno", last)
    return range(first, last + 1) if first >= 0 else range(0)


def _with_jumps(bars: Sequence[WrittenBar]) -> list[int]:
    signs: dict[str, list[int]] = {"jump": []}
    for index, bar in enumerate(bars):
        for sign in bar.signs:
            signs.setdefault("jump" if sign in JUMPS else sign, []).append(index)
    check_limit(len(signs["jump"]), 100, "da capo and dal segno signs")
    order: list[int] = []
    start = 0
    for jump in dict.fromkeys(signs["jump"]):
        if again := _return(bars, signs, jump):
            _Player(bars, order, after_jump=False).play(start, jump + 1)
            _Player(bars, order, after_jump=True).play(again.start, again.stop)
            start = jump + 1
    _Player(bars, order, after_jump=False).play(start, len(bars))
    return order


def _by_parts(bars: Sequence[WrittenBar], parts: Sequence[str]) -> list[int]:
    """The named parts in the order given. A part's endings may count its turns in that order."""
    starts = [index for index, bar in enumerate(bars) if bar.part]
    spans: dict[str | None, range] = {}
    for start, stop in zip(starts, [*starts[1:], len(bars)]):
        before = spans.get(bars[start].part)  # a part may be named again as it goes on
        spans[bars[start].part] = range(
            before.start if before and before.stop == start else start, stop
        )
    order: list[int] = []
    _Player(bars, order, after_jump=False).play(0, starts[0])
    in_all = Counter(parts)
    so_far: Counter[str] = Counter()
    for part, run in groupby(parts):
        span, times = spans[part], len(list(run))
        own = bars[span.start : span.stop]
        endings = max(max(bar.endings, default=0) for bar in own)
        has_repeat = any(bar.plays > 1 for bar in own)
        if has_repeat and endings == times and (times > 2 or not any(bar.opens for bar in own)):
            times = 1
        for _ in range(times):
            so_far[part] += 1
            if not has_repeat and 1 < endings == in_all[part]:
                order += [at for at in span if so_far[part] in (bars[at].endings or [so_far[part]])]
            else:
                _Player(bars, order, after_jump=False).play(span.start, span.stop)
            check_limit(len(order), MAX_PLAYED_BARS, "bars with repeats played out")
    return order


def playing_order(bars: Sequence[WrittenBar], parts: Sequence[str] = ()) -> list[int]:
    """The positions of the bars as they are played.

    `parts` is an order of named parts, such as "ABA"; it is followed if all of them exist.
    Repeats may be nested. One with no opening sign goes back to the last repeat or "section". A
    da capo or dal segno is followed if a fine or a coda says where it ends; after it, repeats
    are played once, with their last endings.

    >>> first, second = WrittenBar(2, 4, plays=2, endings=(1,)), WrittenBar(3, 4, endings=(2,))
    >>> playing_order([WrittenBar(1, 4), first, second])
    [0, 1, 0, 2]
    """
    named = parts and set(parts) <= {bar.part for bar in bars if bar.part}
    order = _by_parts(bars, parts) if named else _with_jumps(bars)
    check_limit(len(order), MAX_PLAYED_BARS, "bars with repeats played out")
    return order
