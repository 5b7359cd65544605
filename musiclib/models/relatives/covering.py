"""How much of one passage another accounts for, wherever in it the notes lie.

The passage is aligned note by note with the other, as in `alignment`, but the alignment may jump
to any place in the other, and may pass over notes that have no counterpart. Long and accented notes
weigh more. Passages are spans (start, stop) of one array of notes.
"""

from typing import Any

import numpy as np

from musiclib.encoding.kernels import columns, kernel
from musiclib.models.relatives.alignment import LENGTH, PITCH, STRENGTH, TIMED, aligned_zeros

WEIGHT = 4  # the column that follows those of `alignment`
JUMP, PASS = np.float32(7), np.float32(0.2)  # the cost of a jump, and of each note passed over
SEED, QUOTE = 3, 7  # intervals in a figure that hints at the key, and in one that is a quotation
ECHO = columns(["shift", "stretch", "place", "quoted"])
_LANES = 32  # alignments that are worked out side by side
_SLOTS = 1 << 14
_FAR = np.float32(1e6)


def gain(pitch: Any, strength: Any, length: Any, timed: Any) -> Any:
    """What notes gain from their differences; `timed` is 1 if both have a metre."""
    one, steps = np.float32(1), np.abs(pitch)
    miss = np.minimum(steps, one) * np.float32(0.6)
    miss += np.minimum(steps, np.float32(4)) * np.float32(0.2)
    miss += timed * np.minimum(np.abs(strength), np.float32(2)) * np.float32(0.15)
    return one - miss - np.minimum(np.abs(length), np.float32(1.5)) * np.float32(0.55)


_gain = kernel(gain, inline="always", fastmath=True)


@kernel(fastmath=True)
def _fill(own: np.ndarray, other: np.ndarray, sizes: np.ndarray, edge: np.ndarray) -> np.ndarray:
    """The best totals of passages (notes, columns, lanes) side by side."""
    width = own.shape[2]
    best, totals = aligned_zeros(len(other) + 1, width), aligned_zeros(1, width)[0]
    # As rows of one array, these would keep the loop over lanes from being vectorized.
    free, top = aligned_zeros(1, width)[0], aligned_zeros(1, width)[0]
    corner, left = aligned_zeros(1, width)[0], aligned_zeros(1, width)[0]
    for lane in range(width):
        free[lane] = -edge[lane]
        for column in range(len(other)):
            best[column + 1, lane] = best[column, lane] - other[column, WEIGHT, lane]
    for row in range(len(own)):
        for lane in range(width):
            corner[lane], top[lane] = best[0, lane], -_FAR
            left[lane] = best[0, lane] = best[0, lane] - own[row, WEIGHT, lane]
        for column in range(len(other)):
            for lane in range(width):
                weight, theirs = own[row, WEIGHT, lane], other[column, WEIGHT, lane]
                paired = max(corner[lane], free[lane]) + min(weight, theirs) * _gain(
                    own[row, PITCH, lane] - other[column, PITCH, lane],
                    own[row, STRENGTH, lane] - other[column, STRENGTH, lane],
                    own[row, LENGTH, lane] - other[column, LENGTH, lane],
                    own[row, TIMED, lane] * other[column, TIMED, lane],
                )
                corner[lane] = up = best[column + 1, lane]
                total = max(paired, max(up - weight, left[lane] - theirs))
                left[lane] = best[column + 1, lane] = total
                top[lane] = max(top[lane], total)
        for lane in range(width):
            free[lane] = max(free[lane] - PASS, top[lane] - JUMP)
            # What it would total if the rest of the passage were passed over.
            rest = (sizes[0, lane] - row - 1) * PASS
            if rest >= 0 and (row == 0 or top[lane] - edge[lane] - rest > totals[lane]):
                totals[lane] = top[lane] - edge[lane] - rest
            if rest == 0:
                totals[lane] = max(totals[lane], best[sizes[1, lane], lane])
    return totals


@kernel
def _side_by_side(notes: np.ndarray, spans: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Passages as (notes, columns, lanes), each moved in pitch and length."""
    longest = 0
    for lane in range(len(spans)):
        longest = max(longest, spans[lane, 1] - spans[lane, 0])
    lanes = aligned_zeros(longest * (WEIGHT + 1), _LANES).reshape(longest, WEIGHT + 1, _LANES)
    for lane in range(len(spans)):
        size = spans[lane, 1] - spans[lane, 0]
        for note in range(size):
            for column in range(WEIGHT + 1):
                lanes[note, column, lane] = notes[spans[lane, 0] + note, column]
            lanes[note, PITCH, lane] += moves[lane, 0]
            lanes[note, LENGTH, lane] += moves[lane, 1]
        for note in range(size, longest):  # no best alignment runs into these
            lanes[note, PITCH, lane] = lanes[note, WEIGHT, lane] = _FAR
    return lanes


def cover(
    notes: np.ndarray, own: np.ndarray, other: np.ndarray, moves: np.ndarray, edge: np.ndarray
) -> np.ndarray:
    """The best total for each span of `own`, against that of `other` moved by (shift, stretch).

    `edge` is the cost of starting anywhere but at the other's start, and of ending likewise.
    """
    sizes = np.array([np.diff(own)[:, 0], np.diff(other)[:, 0]])
    order = np.lexsort((sizes[1], sizes[0] // 12))  # lanes of like sizes waste the least
    lanes = np.resize(order, -(-len(order) // _LANES) * _LANES)
    own, other, moves, sizes = own[lanes], other[lanes], moves[lanes], sizes.T[lanes]
    totals, still = np.empty(len(order)), np.zeros((_LANES, 2))
    for start in range(0, len(lanes), _LANES):
        batch = slice(start, start + _LANES)
        first = _side_by_side(notes, own[batch], still)
        second = _side_by_side(notes, other[batch], moves[batch])
        totals[lanes[batch]] = _fill(first, second, sizes[batch].T.copy(), edge[lanes[batch]])
    return totals


@kernel
def echoes(
    notes: np.ndarray, seeds: np.ndarray, quotes: np.ndarray, own: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """For each pair of spans, what the figures of `own` that are also in `other` say (`ECHO`).

    `seeds` and `quotes` are hashes of the figures that start at each note. The shift and stretch
    bring the other's pitches and lengths to own's; the place is where in own such figures crowd
    most; the last counts own's notes within quotations of the other.
    """
    found, votes = np.zeros((len(own), len(ECHO))), np.zeros((512, 2))
    seed_at, quote_at = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.int64)
    for pair in range(len(own)):
        start, stop = other[pair, 0], other[pair, 1]
        for note in range(start, stop - SEED):
            seed_at[seeds[note] % _SLOTS] = note
        for note in range(start, stop - QUOTE):
            quote_at[quotes[note] % _SLOTS] = note
        votes.fill(0)
        winner, run, reached, crowd, densest = 256, 0, 0, 0.0, -1.0
        for note in range(own[pair, 0], own[pair, 1] - SEED):
            at = quote_at[quotes[note] % _SLOTS]
            inside = start <= at < stop - QUOTE and note < own[pair, 1] - QUOTE
            is_quote = inside and quotes[at] == quotes[note]
            if is_quote:
                found[pair, ECHO.quoted] += note + QUOTE + 1 - max(reached, note)
                reached = note + QUOTE + 1
            else:
                at = seed_at[seeds[note] % _SLOTS]
            run = min(run + 1, 8) if start <= at < stop - SEED and seeds[at] == seeds[note] else 0
            crowd = 0.99 * crowd + run + 16 * is_quote
            if crowd > densest:
                densest, found[pair, ECHO.place] = crowd, note
            if run:
                shift, say = int(notes[note, PITCH] - notes[at, PITCH]) + 256, run + 8 * is_quote
                votes[shift, 0] += say
                votes[shift, 1] += 8 * is_quote * (notes[note, LENGTH] - notes[at, LENGTH])
                winner = shift if votes[shift, 0] > votes[winner, 0] else winner
        found[pair, ECHO.shift] = winner - 256
        found[pair, ECHO.stretch] = 2 * votes[winner, 1] / (votes[winner, 0] + 16)
    return found
