"""Carrying marked motifs from related songs into a new one, as candidates with evidence."""

from collections.abc import Sequence

import numpy as np

from musiclib.encoding.kernels import columns, kernel
from musiclib.models.relatives.alignment import LENGTH, PITCH, STRENGTH, align, likeness, note_gain
from musiclib.music import motifs

# How a candidate compares with one marked occurrence of its motif in one relative.
_COMPARISONS = (
    "same span",  # these five: against where the alignment carries the occurrence
    "half overlap",
    "overlap",
    "same start",
    "same end",
    "likeness",
    "first note",
    "last note",
    "note before",
    "note after",
    "extra notes",
    "time apart",
    "place apart",
    "strength apart",
    "extra time",
    "same outline",  # the same pitches, with repeated ones counted once
    "same way in",
    "same way out",
    "fit",  # likeness, with the bounds' agreement
)
# Each is summed by the relatives' votes, and averaged over the occurrences that fit best.
_SUMMARIES = tuple(f"{how}: {what}" for how in ("vote", "best") for what in _COMPARISONS)
_CONTEXT = (
    "relatives with the motif",
    "its occurrences in a relative",
    "votes for other motifs here",
    "best voter's similarity",
    "best similarity",
    "lead of the nearest relative",
    "notes",
    "last note's length",
    "length of the note before",
    "first note's strength",
    "next note's strength",
    "first note's length",
    "repeats the note before",
    "first note is repeated",
)
EVIDENCE = (*_SUMMARIES, *_CONTEXT, *(f"against its rivals, {name}" for name in _SUMMARIES))
_KINDS, _AT = len(_COMPARISONS), columns(_COMPARISONS)
_MARK = columns(["song", "motif", "start", "end", "lands from", "lands to"])
_ECHO = 0.6  # the mean gain at which a passage is proposed wherever it lies
_ECHOES = 4  # the most such passages for each marked occurrence
_SOFTNESS = 0.08  # a relative this much less similar has 1/e of the vote
_iou = kernel(motifs.overlap)


@kernel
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
    return landed, spans


@kernel
def _repeats(melody: np.ndarray, note: int) -> bool:
    return 0 < note < len(melody) and melody[note, PITCH] == melody[note - 1, PITCH]


@kernel
def _outline(melody: np.ndarray) -> np.ndarray:
    return np.array([melody[n, PITCH] for n in range(len(melody)) if not _repeats(melody, n)])


@kernel
def _landed_overlap(start: int, end: int, mark: np.ndarray) -> float:
    landed = mark[_MARK.lands_from] >= 0
    return _iou(start, end, mark[_MARK.lands_from], mark[_MARK.lands_to]) if landed else 0.0


@kernel
def _compare(
    query: np.ndarray, span: np.ndarray, other: np.ndarray, mark: np.ndarray
) -> np.ndarray:
    """`_COMPARISONS` of a span with a mark, whose columns are `_MARK`."""
    (_, start, end), first, last = span, mark[_MARK.start], mark[_MARK.end]
    own, theirs, found = query[start : end + 1], other[first : last + 1], np.zeros(_KINDS)
    found[_AT.overlap] = overlap = _landed_overlap(start, end, mark)
    found[_AT.same_span], found[_AT.half_overlap] = overlap == 1, overlap >= 0.5
    found[_AT.same_start] = mark[_MARK.lands_from] == start
    found[_AT.same_end] = mark[_MARK.lands_to] == end
    found[_AT.likeness] = likeness(own, theirs)
    found[_AT.first_note] = note_gain(query, start, other, first)
    found[_AT.last_note] = note_gain(query, end, other, last)
    if start and first:
        found[_AT.note_before] = note_gain(query, start - 1, other, first - 1)
    else:
        found[_AT.note_before] = start == first
    goes_on, theirs_goes_on = end + 1 < len(query), last + 1 < len(other)
    if goes_on and theirs_goes_on:
        found[_AT.note_after] = note_gain(query, end + 1, other, last + 1)
    else:
        found[_AT.note_after] = goes_on == theirs_goes_on
    found[_AT.extra_notes] = len(own) - len(theirs)
    slower = np.log2(np.exp2(own[:, LENGTH]).sum() / np.exp2(theirs[:, LENGTH]).sum())
    found[_AT.time_apart], found[_AT.extra_time] = abs(slower), slower
    found[_AT.place_apart] = abs(start / len(query) - first / len(other))
    found[_AT.strength_apart] = abs(own[0, STRENGTH] - theirs[0, STRENGTH])
    outline, their_outline = _outline(own), _outline(theirs)
    if len(outline) == len(their_outline):
        found[_AT.same_outline] = (outline == their_outline).all()
    found[_AT.same_way_in] = _repeats(query, start) == _repeats(other, first)
    found[_AT.same_way_out] = _repeats(query, end + 1) == _repeats(other, last + 1)
    fit = found[_AT.likeness] + 0.15 * found[_AT.first_note : _AT.note_after + 1].sum()
    found[_AT.fit] = fit - 0.5 * found[_AT.time_apart] - 0.1 * found[_AT.strength_apart]
    return found


@kernel
def _weigh(
    query: np.ndarray,
    spans: np.ndarray,
    notes: np.ndarray,
    bounds: np.ndarray,
    marks: np.ndarray,
    similarity: np.ndarray,
) -> np.ndarray:
    """`EVIDENCE` for each span."""
    vote = np.exp((similarity - similarity[0]) / _SOFTNESS)
    vote /= vote.sum()
    found, summaries = np.zeros((len(spans), len(EVIDENCE))), 2 * _KINDS
    for at in range(len(spans)):
        (motif, start, end), row, counted = spans[at], found[at], -1
        having, occurrences, others, voter, fitting = 0.0, 0.0, 0.0, -1.0, 0.0
        for mark in marks:
            song = mark[_MARK.song]
            if mark[_MARK.motif] != motif:
                others += vote[song] * _landed_overlap(start, end, mark)
                continue
            compared = _compare(query, spans[at], notes[bounds[song] : bounds[song + 1]], mark)
            weight = np.exp(6 * compared[_AT.fit] + 3 * similarity[song])
            for kind in range(_KINDS):
                row[kind] += vote[song] * compared[kind]
                row[_KINDS + kind] += weight * compared[kind]
            having += vote[song] * (song != counted)
            occurrences, fitting, counted = occurrences + vote[song], fitting + weight, song
            voter = max(voter, similarity[song] if compared[_AT.half_overlap] else -1.0)
        row[_AT.likeness : _KINDS] /= occurrences
        row[_KINDS:summaries] /= fitting
        row[summaries : summaries + len(_CONTEXT)] = (
            having,
            occurrences / having,
            others,
            voter,
            similarity[0],
            similarity[0] - similarity[min(4, len(similarity) - 1)],
            end - start + 1.0,
            np.float64(query[end, LENGTH]),
            np.float64(query[start - 1, LENGTH] if start else 2),
            np.float64(query[start, STRENGTH]),
            np.float64(query[end + 1, STRENGTH] if end + 1 < len(query) else 6),
            np.float64(query[start, LENGTH]),
            np.float64(_repeats(query, start)),
            np.float64(_repeats(query, start + 1)),
        )
    merit = found[:, _AT.overlap] + found[:, _KINDS + _AT.fit]
    for at in range(len(spans)):
        (_, start, end), rival = spans[at], at
        for other in range(len(spans)):
            _, first, last = spans[other]
            meets = other != at and first <= end and start <= last
            if meets and (rival == at or merit[other] > merit[rival]):
                rival = other
        found[at, -summaries:] = found[at, :summaries] - found[rival, :summaries]
    return found


def candidates(
    query: np.ndarray,
    relatives: Sequence[np.ndarray],
    marks: Sequence[np.ndarray],
    similarity: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Spans (motif, start, end) and their `EVIDENCE`, from relatives in the query's key."""
    landings, proposed = zip(
        *(_propose(query, other, align(query, other), own) for other, own in zip(relatives, marks))
    )
    spans = np.array(sorted({span for own in proposed for span in own}), np.int64).reshape(-1, 3)
    song = np.repeat(np.arange(len(marks)), [len(own) for own in marks])
    table = np.column_stack([song, np.concatenate(marks), np.concatenate(landings)])
    bounds = np.cumsum([0, *map(len, relatives)])
    return spans, _weigh(query, spans, np.concatenate(relatives), bounds, table, similarity)
