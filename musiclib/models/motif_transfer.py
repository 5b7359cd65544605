"""Carrying marked motifs from related songs into a new one, as candidates with evidence."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from musiclib.models.alignment import LENGTH, STRENGTH, align, likeness, note_gain

EVIDENCE = (
    "exact votes",
    "overlapping votes",
    "votes by overlap",
    "votes for the start",
    "votes for the end",
    "votes for other motifs here",
    "relatives with the motif",
    "its occurrences in a relative",
    "best likeness",
    "mean likeness",
    "likeness of the first note",
    "likeness of the last note",
    "likeness of the note before",
    "likeness of the note after",
    "difference in notes",
    "difference in time",
    "difference in place",
    "difference in first strength",
    "best voter's similarity",
    "best similarity",
    "notes",
    "last note's length",
    "length of the note before",
    "likeness less the best rival's",
    "votes less the best rival's",
)
_ECHO = 0.6  # the mean gain at which a passage is proposed wherever it lies
_ECHOES = 4  # the most such passages for each marked occurrence
_SOFTNESS = 0.12  # a relative this much less similar has 1/e of the vote


@njit(cache=True, nogil=True)
def _propose(query: np.ndarray, other: np.ndarray, partner: np.ndarray, marks: np.ndarray) -> tuple:
    """Where each mark (motif, start, end) lands, or -1; and all spans worth considering."""
    landed = np.full((len(marks), 2), -1)
    spans = [(0, 0, 0)][:0]
    for at in range(len(marks)):
        motif, start, end = marks[at]
        paired = np.flatnonzero(partner[start : end + 1] >= 0) + start
        if 2 * len(paired) >= end - start + 1:
            first, last = partner[paired[0]], partner[paired[-1]]
            landed[at] = first, last
            spans.append((motif, first, last))
            before = partner[start - 1] + 1 if start and partner[start - 1] >= 0 else first
            after = partner[end + 1] - 1 if end + 1 < len(other) and partner[end + 1] >= 0 else last
            spans += [(motif, before, last), (motif, first, after)]
        fits = np.zeros(max(len(query) - end + start, 0))
        for first in range(len(fits)):
            for note in range(end - start + 1):
                fits[first] += note_gain(query, first + note, other, start + note)
        for first in np.argsort(-fits, kind="mergesort")[: _ECHOES + len(query) // 50]:
            if fits[first] >= _ECHO * (end - start + 1):
                spans.append((motif, first, first + end - start))
    return landed, np.array([[motif, a, b] for motif, a, b in spans], np.int64).reshape(-1, 3)


@njit(cache=True, inline="always")
def _iou(start: int, end: int, first: int, last: int) -> float:
    return max(min(end, last) - max(start, first) + 1, 0) / (max(end, last) - min(start, first) + 1)


@njit(cache=True, nogil=True)
def _weigh(
    query: np.ndarray,
    spans: np.ndarray,
    notes: np.ndarray,
    bounds: np.ndarray,
    marks: np.ndarray,
    similarity: np.ndarray,
) -> np.ndarray:
    """`EVIDENCE` for each span. Marks are: relative, motif, start, end, landing start and end."""
    vote = np.exp((similarity - similarity[0]) / _SOFTNESS)
    vote /= vote.sum()
    found = np.zeros((len(spans), len(EVIDENCE)))
    for at in range(len(spans)):
        (motif, start, end), row, counted = spans[at], found[at], -1
        row[8], row[16], row[18] = -2, 1, -1
        for mark in marks:
            song, weight = mark[0], vote[mark[0]]
            overlap = _iou(start, end, mark[4], mark[5]) if mark[4] >= 0 else 0.0
            if mark[1] != motif:
                row[5] += weight * overlap
                continue
            other, first, last = notes[bounds[song] : bounds[song + 1]], mark[2], mark[3]
            row[0] += weight * (overlap == 1)
            row[1] += weight * (overlap >= 0.5)
            row[2] += weight * overlap
            row[3] += weight * (mark[4] == start)
            row[4] += weight * (mark[5] == end)
            row[6] += weight * (song != counted)
            row[7] += weight
            counted = song
            alike = likeness(query[start : end + 1], other[first : last + 1])
            row[8] = max(row[8], alike)
            row[9] += weight * alike
            row[10] += weight * note_gain(query, start, other, first)
            row[11] += weight * note_gain(query, end, other, last)
            if start and first:
                row[12] += weight * note_gain(query, start - 1, other, first - 1)
            if end + 1 < len(query) and last + 1 < len(other):
                row[13] += weight * note_gain(query, end + 1, other, last + 1)
            row[14] += weight * (end - start - last + first)
            own, theirs = query[start : end + 1, LENGTH], other[first : last + 1, LENGTH]
            row[15] += weight * abs(np.log2(np.exp2(own).sum() / np.exp2(theirs).sum()))
            row[16] = min(row[16], abs(start / len(query) - first / len(other)))
            row[17] += weight * abs(query[start, STRENGTH] - other[first, STRENGTH])
            row[18] = max(row[18], similarity[song] if overlap >= 0.5 else -1)
        row[9:16] /= row[7]
        row[17] /= row[7]
        row[7] /= row[6]
        row[19], row[20], row[21] = similarity[0], end - start + 1, query[end, LENGTH]
        row[22] = query[start - 1, LENGTH] if start else 2
    for at in range(len(spans)):
        alike, votes = -2.0, 0.0
        for rival in range(len(spans)):
            if rival != at and _iou(spans[at, 1], spans[at, 2], spans[rival, 1], spans[rival, 2]) > 0:
                alike, votes = max(alike, found[rival, 9]), max(votes, found[rival, 2])
        found[at, 23], found[at, 24] = found[at, 9] - alike, found[at, 2] - votes
    return found


def candidates(
    query: np.ndarray, relatives: Sequence[np.ndarray], marks: Sequence[np.ndarray], similarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Spans (motif, start, end) and their `EVIDENCE`, from relatives in the query's key."""
    landings, proposed = zip(
        *(_propose(query, other, align(query, other), own) for other, own in zip(relatives, marks))
    )
    spans = np.array(sorted({*map(tuple, np.concatenate(proposed).tolist())}), np.int64).reshape(-1, 3)
    song = np.repeat(np.arange(len(marks)), [len(own) for own in marks])
    table = np.column_stack([song, np.concatenate(marks), np.concatenate(landings)])
    bounds = np.cumsum([0, *map(len, relatives)])
    return spans, _weigh(query, spans, np.concatenate(relatives), bounds, table, similarity)
