"""Joining tied notes into one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from musiclib.io.formats.page import Note
from musiclib.music.notation import Part

_STEPS = 96  # a quarter note's; coarse durations leave a tie's two ends a little apart


def _meeting(
    starts: list[tuple[int, object]], arrivals: list[tuple[int, object]], earlier: dict[int, int]
) -> None:
    """Add to `earlier` the pairs of rows, not yet paired, that have the same meeting place."""
    used = set(earlier.values())
    waiting = defaultdict(list)
    for row, place in starts:
        if row not in used:
            waiting[place].append(row)
    for row, place in arrivals:
        if row not in earlier and waiting.get(place) and waiting[place][-1] != row:
            earlier[row] = waiting[place].pop()


def _across_gaps(
    notes: Sequence[Note],
    rows: np.ndarray,
    onset: np.ndarray,
    reach: np.ndarray,
    parts: Sequence[Part],
    earlier: dict[int, int],
) -> None:
    """Pair a tie's stated end with the player's last note of that pitch, if that one is tied."""
    players = list(accumulate(not part.joined for part in parts))
    used = set(earlier.values())
    latest: dict[tuple[int, int], int] = {}
    for row in rows[np.argsort(onset[rows], kind="stable")].tolist():
        note = notes[row]
        place = players[note.voice], note.pitch
        before = latest.get(place)
        if note.held and row not in earlier and before is not None and before not in used:
            has_ended = onset[before] + notes[before].duration < onset[row]
            if notes[before].tied and has_ended and onset[before] >= reach[row]:
                earlier[row] = before
        latest[place] = row


def merge_ties(
    notes: Sequence[Note],
    onset: np.ndarray,
    duration: np.ndarray,
    pitch: np.ndarray,
    reach: np.ndarray,
    parts: Sequence[Part],
) -> np.ndarray:
    """Lengthen each `duration` over its ties, and return which notes are struck.

    A tie joins a note to one of its pitch that follows at once in its voice. Where the file
    marks the tie's end too, that may be in another voice; or, as from a broken chord, after a
    gap, if the tie starts no sooner than the later note's `reach`.
    """
    begins = np.rint(onset * _STEPS).astype(int) * 128 + pitch
    ends = np.rint((onset + duration) * _STEPS).astype(int) * 128 + pitch
    tied = [row for row, note in enumerate(notes) if note.tied]
    held = [row for row, note in enumerate(notes) if note.held]
    starts = list(zip(tied, ends[tied].tolist()))
    wanted = np.append(np.sort(ends[tied]), -1)
    arriving = np.flatnonzero(wanted[np.searchsorted(wanted[:-1], begins)] == begins)
    arrivals = list(zip(arriving.tolist(), begins[arriving].tolist()))
    arrivals.sort(key=lambda arrival: not notes[arrival[0]].held)
    earlier: dict[int, int] = {}
    _meeting(
        [(row, (place, notes[row].voice)) for row, place in starts],
        [(row, (place, notes[row].voice)) for row, place in arrivals],
        earlier,
    )
    if not earlier.keys() >= set(held):
        _meeting([*starts], [(row, place) for row, place in arrivals if notes[row].held], earlier)
    if loose := [row for row in held if row not in earlier]:
        rows = np.flatnonzero(np.isin(pitch, pitch[loose]))
        _across_gaps(notes, rows, onset, reach, parts, earlier)
    joined = np.array(list(earlier), int)
    for row in joined[np.argsort(-onset[joined])].tolist():
        duration[earlier[row]] = onset[row] + duration[row] - onset[earlier[row]]
    struck = np.ones(len(notes), bool)
    struck[joined] = False
    return struck
