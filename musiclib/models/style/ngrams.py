"""Interpolated n-gram models of one viewpoint, for every class at once.

Each n-gram counts once a tune, so repeats carry no extra weight. With ``n`` the tunes of a class
that have the n-gram, ``total`` and ``kinds`` the sum and the number of such counts in its
context, and ``guess`` an estimate from the next shorter context::

    p = (n + ESCAPE * (kinds + 1) * guess) / (total + ESCAPE * (kinds + 1))

The classes pooled are modelled in the same way. A class's guess moves halfway (in logarithms)
with the pool's change from the shorter context, so small classes borrow from large ones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from musiclib.encoding.hashing import MULTIPLIER, find, slot_for, slots_of
from musiclib.encoding.kernels import kernel

ESCAPE = 2.0
UNSEEN = 1 / 30  # the guess below the shortest context
LINK, STYLE, TOTAL, KINDS = 0, 1, 2, 3  # columns of a tally; a node's own row pools the classes


@kernel(inline="always")
def _mix(key: int, value: int) -> int:
    mixed = (key ^ (value + 0x2545F4914F6CDD1D)) * MULTIPLIER
    return mixed ^ (mixed >> 29)


@kernel
def keys(given: np.ndarray, symbol: np.ndarray, index: np.ndarray, orders: int) -> np.ndarray:
    """Hashes of each note's contexts and n-grams, shape (notes, orders, 2)."""
    found = np.empty((len(symbol), orders, 2), np.int64)
    for note in range(len(symbol)):
        context = _mix(1, given[note])
        for order in range(orders):
            if order:
                context = _mix(context, symbol[note - order] if index[note] >= order else 1 << 60)
            found[note, order, 0] = context
            found[note, order, 1] = _mix(~context, symbol[note])
    return found


@kernel
def candidate_keys(contexts: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    """`keys` for every candidate symbol (notes, candidates) in its note's contexts."""
    found = np.empty((symbols.size, contexts.shape[1], 2), np.int64)
    for row, symbol in enumerate(symbols.ravel()):
        for order, context in enumerate(contexts[row // symbols.shape[1]]):
            found[row, order, 0] = context
            found[row, order, 1] = _mix(~context, symbol)
    return found


@kernel
def _number(wanted: np.ndarray) -> tuple:
    """The node of each key, from 1 up, and the keys of all nodes."""
    every, count = np.empty(1 + len(wanted), np.int64), 1
    every[0] = 0
    nodes, slots = np.empty(len(wanted), np.int32), slots_of(every[:1])
    for start in range(0, len(wanted), 256):
        if 2 * (count + 256) > len(slots):
            slots = slots_of(every[:count])
        for at in range(start, min(start + 256, len(wanted))):
            slot = slot_for(wanted[at], every, slots)
            if not slots[slot]:
                slots[slot], every[count] = count, wanted[at]
                count += 1
            nodes[at] = slots[slot]
    return nodes, every[:count].copy()


@kernel
def _fresh(nodes: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    """Whether each n-gram is heard for the first time in its tune."""
    heard_in = np.full(count, -1, np.int32)
    fresh = np.empty(nodes.shape[:2], np.bool_)
    for note in range(len(nodes)):
        for order in range(nodes.shape[1]):
            fresh[note, order] = heard_in[nodes[note, order, 1]] != owner[note]
            heard_in[nodes[note, order, 1]] = owner[note]
    return fresh


@kernel(inline="always")
def _add(tallies: np.ndarray, context: int, gram: int, step: int) -> None:
    tallies[context, KINDS] -= tallies[gram, TOTAL] > 0
    tallies[gram, TOTAL] += step
    tallies[context, TOTAL] += step
    tallies[context, KINDS] += tallies[gram, TOTAL] > 0


@kernel
def _count(nodes: np.ndarray, fresh: np.ndarray, style: np.ndarray, count: int) -> tuple:
    """Tallies: a row a node, each linked to a row for every class that has it.

    The notes come class by class. Also gives the class rows that each note added to.
    """
    tallies = np.empty((count + 2 * fresh.sum(), 4), np.int32)
    tallies[:count] = 0
    rows = np.zeros_like(nodes)
    for note in range(len(nodes)):
        for order in range(nodes.shape[1]):
            if not fresh[note, order]:
                continue
            for side in range(2):
                node = nodes[note, order, side]
                row = tallies[node, LINK]
                if not row or tallies[row, STYLE] != style[note]:
                    tallies[count, LINK], tallies[count, STYLE] = row, style[note]
                    tallies[count, TOTAL] = tallies[count, KINDS] = 0
                    row = tallies[node, LINK] = count
                    count += 1
                rows[note, order, side] = row
            _add(tallies, nodes[note, order, 0], nodes[note, order, 1], 1)
            _add(tallies, rows[note, order, 0], rows[note, order, 1], 1)
    return tallies[:count].copy(), rows


@kernel(fastmath=True, error_model="numpy")
def _score(
    tallies: np.ndarray, nodes: np.ndarray, fresh: np.ndarray, cuts: np.ndarray, out: np.ndarray
) -> None:
    """Add to ``out[segment, order]`` each class's log-odds over the pool, then the pool's log p.

    Segments are the notes between `cuts`. An n-gram that is not fresh adds no log-odds.
    """
    orders, classes = nodes.shape[1], out.shape[2] - 1
    chance, product = np.empty(classes), np.ones((orders, classes + 1))
    seen = np.zeros(classes)
    for segment in range(len(cuts) - 1):
        for note in range(cuts[segment], cuts[segment + 1]):
            pool = UNSEEN
            for style in range(classes):
                chance[style] = UNSEEN
            for order in range(orders):
                context, gram = nodes[note, order, 0], nodes[note, order, 1]
                escape, shorter = ESCAPE * (tallies[context, KINDS] + 1), pool
                pool = (tallies[gram, TOTAL] + escape * pool) / (tallies[context, TOTAL] + escape)
                product[order, classes] *= pool
                if not fresh[note, orders - 1]:
                    continue
                shift = np.sqrt(pool / shorter)
                for style in range(classes):
                    chance[style] *= shift
                row = tallies[gram, LINK]
                while row:
                    seen[tallies[row, STYLE]] = tallies[row, TOTAL]
                    row = tallies[row, LINK]
                row = tallies[context, LINK]
                while row:
                    style, escape = tallies[row, STYLE], ESCAPE * (tallies[row, KINDS] + 1)
                    weight = tallies[row, TOTAL] + escape
                    chance[style] = (seen[style] + escape * chance[style]) / weight
                    seen[style] = 0
                    row = tallies[row, LINK]
                if fresh[note, order]:
                    for style in range(classes):
                        product[order, style] *= min(chance[style], 1.0) * (1 / pool)
            if (note - cuts[segment]) % 16 == 15 or note + 1 == cuts[segment + 1]:
                for order in range(orders):
                    for style in range(classes + 1):
                        out[segment, order, style] += np.log2(product[order, style])
                        product[order, style] = 1.0


@kernel
def _leave_out(
    tallies: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
    fresh: np.ndarray,
    spans: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    """`_score` each span of notes with its group (the spans between `groups`) uncounted."""
    for group in range(len(groups) - 1):
        for step in (-1, 1):
            for span in range(groups[group], groups[group + 1]):
                for note in range(spans[span, 0], spans[span, 1]):
                    for order in range(nodes.shape[1]):
                        if fresh[note, order]:
                            _add(tallies, nodes[note, order, 0], nodes[note, order, 1], step)
                            _add(tallies, rows[note, order, 0], rows[note, order, 1], step)
            for span in range(groups[group], groups[group + 1] if step < 0 else 0):
                _score(tallies, nodes, fresh, spans[span], out[span : span + 1])


@kernel
def _nodes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nodes, known = _number(hashes.ravel())
    return nodes.reshape(hashes.shape), known


@kernel
def _look_up(hashes: np.ndarray, owner: np.ndarray, cuts: np.ndarray, model: tuple) -> np.ndarray:
    known, slots, tallies, classes = model
    nodes, distinct = _nodes(hashes)
    fresh = _fresh(nodes, owner, len(distinct))
    flat, theirs = nodes.ravel(), np.empty(len(distinct), np.int32)
    for at, key in enumerate(distinct):
        theirs[at] = find(key, known, slots)
    for at in range(len(flat)):
        flat[at] = theirs[flat[at]]
    out = np.zeros((len(cuts) - 1, hashes.shape[1], classes + 1))
    _score(tallies, nodes, fresh, cuts, out)
    return out


@dataclass
class Counts:
    """The n-grams of one viewpoint: their hashes, and how many tunes of each class have them."""

    known: np.ndarray
    tallies: np.ndarray
    classes: int

    @classmethod
    def learn(
        cls,
        hashes: np.ndarray,
        owner: np.ndarray,
        style: np.ndarray,
        counted: np.ndarray,
        spans: np.ndarray,
        groups: np.ndarray,
    ) -> tuple["Counts", np.ndarray]:
        """Count the `counted` notes, which come class by class, and score `spans` held out."""
        nodes, known = _nodes(hashes)
        fresh = _fresh(nodes, owner, len(known)) & counted[:, None]
        tallies, rows = _count(nodes, fresh, style, len(known))
        counts = cls(known, tallies, int(style[-1]) + 1)
        out = np.zeros((len(spans), hashes.shape[1], counts.classes + 1))
        _leave_out(tallies, nodes, rows, fresh, spans, groups, out)
        return counts, out

    @cached_property
    def _table(self) -> np.ndarray:
        return slots_of(self.known)

    def score(self, hashes: np.ndarray, owner: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """See `_score`: shape (segments, orders, classes + 1). `owner` gives each note's tune."""
        return _look_up(hashes, owner, cuts, (self.known, self._table, self.tallies, self.classes))
