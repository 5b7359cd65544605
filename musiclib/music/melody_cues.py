"""What speaks for a voice or a note being the tune, as named numbers.

Pitches count only as differences, and times only as multiples of the piece's own `pace`, so no
cue changes with the key or with doubled note values. Metre, velocities, names and the order of
the voices are not used.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

STRUCK_TOGETHER = 0.08  # in paces
_REACH = 16  # how many notes before and after a note are searched for its neighbours
_NEVER = 1e6  # a pitch, time or cost beyond any real one


class Cues(NamedTuple):
    """A row an item (a note or a voice). `links` gives the rows of the items related to it."""

    names: tuple[str, ...]  # of the columns of `values`, and then of `links`
    values: np.ndarray
    links: np.ndarray

    @classmethod
    def of(cls, values: dict[str, np.ndarray], links: dict[str, np.ndarray]) -> "Cues":
        """Pack named columns."""
        table = np.array([*values.values()], np.float32).T
        return cls((*values, *links), table, np.stack([*links.values()], axis=1, dtype=np.int32))


def pace(notes: np.ndarray) -> float:
    """The usual time from one onset to the next. Spread chords and long rests count little."""
    gaps = np.diff(notes["onset"])
    gaps = np.sort(gaps[gaps > 1e-9])
    if len(gaps) == 0:
        return float(notes["duration"].max()) or 1.0
    long = gaps[len(gaps) * 9 // 10]
    shares = np.minimum(gaps / long, 1)
    return float(long * np.exp(shares @ np.log(shares) / shares.sum()))


def _in_paces(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    unit = pace(notes)
    onset = (notes["onset"] - notes["onset"][0]) / unit
    return onset, notes["duration"] / unit, notes["pitch"] - notes["pitch"].min()


def _squash(values: np.ndarray, knee: float) -> np.ndarray:
    """Tell small values apart well and large ones roughly, keeping the sign."""
    return np.arcsinh(np.clip(values.astype(np.float32) / knee, -200, 200))


def _kinds(*columns: np.ndarray) -> np.ndarray:
    """A number for each distinct row of some columns of whole numbers."""
    code = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        code = code * 1_000_003 + column.astype(np.int64)
    return np.unique(code, return_inverse=True)[1]


def _local_mean(values: np.ndarray, reach: int) -> np.ndarray:
    rows, sums = np.arange(len(values)), np.r_[0, np.cumsum(values)]
    first, stop = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values))
    return (sums[stop] - sums[first]) / (stop - first)


def _chord_tops(onset: np.ndarray, pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chord of each note, and the row of each chord's highest note."""
    chord = np.cumsum(np.diff(onset, prepend=onset[0]) > STRUCK_TOGETHER)
    order = np.lexsort((pitch, chord))
    return chord, order[np.diff(chord, append=-1) != 0]


def _around(values: np.ndarray, outside: float) -> np.ndarray:
    """For each note, the values of the notes within reach; its own is in the middle."""
    edge = np.full(_REACH, outside)
    return sliding_window_view(np.concatenate([edge, values, edge]), 2 * _REACH + 1)


def _on_the_grid(onset: np.ndarray) -> np.ndarray:
    """The share of the notes around each that lie a usual distance from it, to a hair."""
    apart = np.abs(_around(onset, -_NEVER) - onset[:, None])
    apart = np.round(200 * np.minimum(apart, 20)).astype(np.int64)
    counts = np.bincount(apart.ravel(), minlength=4001)
    counts[[0, -1]] = 0
    return _squash((counts / len(onset))[apart].mean(axis=1), 0.05)


def _neighbours(
    onset: np.ndarray, length: np.ndarray, pitch: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Cues from the notes that sound with each note, and links to those that may continue it."""
    rows = np.arange(len(onset))
    later = (_around(onset, _NEVER**2) - onset[:, None]).astype(np.float32)
    higher = (_around(pitch, _NEVER) - pitch[:, None]).astype(np.float32)
    ends = later + _around(length, 0).astype(np.float32)
    own_end = length.astype(np.float32)[:, None]
    sounding = (later <= STRUCK_TOGETHER) & (ends > STRUCK_TOGETHER)
    entering = (later > STRUCK_TOGETHER) & (later < own_end - STRUCK_TOGETHER)
    above, below, distance = higher > 0, higher < 0, np.abs(higher)

    def cheapest(costs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        costs = np.where(allowed, costs, _NEVER)
        best = costs.argmin(axis=1)
        return np.where(costs[rows, best] < _NEVER / 100, rows + best - _REACH, rows)

    before, after = later < -STRUCK_TOGETHER, later > STRUCK_TOGETHER
    near = 0.25 * distance + 0.3 * np.abs(later)
    links = {
        "ends as it starts": cheapest(near + np.abs(ends), before),
        "starts as it ends": cheapest(near + np.abs(later - own_end), after),
        "near before": cheapest(near + 0.25 * distance, before),
        "near after": cheapest(near + 0.25 * distance, after),
        "sounding above": cheapest(distance, sounding & above),
        "sounding below": cheapest(distance, sounding & below),
    }
    counted = {
        "notes sounding above": sounding & above,
        "notes sounding below": sounding & below,
        "notes entering above": entering & above,
        "notes entering below": entering & below,
        "unisons": sounding & (higher == 0),
        "octaves above": sounding & (higher == 12),
        "octaves below": sounding & (higher == -12),
        "notes ending with it": sounding & (np.abs(ends - own_end) < STRUCK_TOGETHER),
        "notes nearby that are higher": above & (higher < 128),
        "notes nearby at its pitch": higher == 0,
        "notes nearby a step away": (distance > 0) & (distance <= 2),
    }
    return {name: _squash(found.sum(axis=1), 1) for name, found in counted.items()}, links


def note_cues(notes: np.ndarray, top_line: np.ndarray) -> Cues:
    """The cues of each note of one voice. `top_line` has the rows of its upper line."""
    onset, length, pitch = _in_paces(notes)
    rows, last = np.arange(len(notes)), len(notes) - 1
    chord, tops = _chord_tops(onset, pitch)
    on_top = np.isin(rows, top_line)
    values, links = _neighbours(onset, length, pitch)
    links["top of the chord before"] = tops[np.maximum(chord - 1, 0)]
    links["top of the chord after"] = tops[np.minimum(chord + 1, chord[-1])]
    for name, other in links.items():
        interval = pitch[other] - pitch
        values[f"{name}: interval"] = _squash(interval, 2)
        values[f"{name}: size of interval"] = _squash(np.abs(interval), 2)
        values[f"{name}: time"] = _squash(np.abs(onset[other] - onset), 0.05)
        values[f"{name}: length"] = _squash(length[other], 0.1) - _squash(length, 0.1)

    before, after = links["ends as it starts"], links["starts as it ends"]
    wait, gap = onset - onset[before], onset[after] - onset
    move = _kinds(pitch, pitch[after], np.round(4 * gap))
    figure = _kinds(pitch[before], np.round(4 * wait), move, pitch[after[after]])
    likenesses = {
        "pitch": _kinds(pitch),
        "length": _kinds(np.round(100 * length)),
        "pitch and length": _kinds(pitch, np.round(4 * _squash(length, 0.1))),
        "time since the last": _kinds(np.round(100 * wait)),
        "time to the next": _kinds(np.round(100 * gap)),
        "move": move,
        "figure": figure,
        "phrase": _kinds(figure[before[before]], figure, figure[after[after[after]]]),
        "pitch in the passage": _kinds(pitch, onset // 64),
    }
    for name, kind in likenesses.items():
        count = np.bincount(kind)
        values[f"same {name}: count"] = np.log(count)[kind]
        values[f"same {name}: share on top"] = (np.bincount(kind, on_top) / count)[kind]
    precise = _on_the_grid(onset)
    top_pitch = pitch[tops][chord]
    values |= {
        "on the top line": on_top,
        "length": _squash(length, 0.1),
        "rest before": _squash(wait - length[before], 0.05),
        "rest after": _squash(gap - length, 0.05),
        "notes in its chord": np.log(np.bincount(chord))[chord],
        "below the top of its chord": _squash(top_pitch - pitch, 2),
        "from the top of its chord": _squash(onset - onset[tops][chord], 0.01),
        "above the middle": _squash(pitch - np.median(pitch), 8),
        "above the top line": _squash(pitch - np.median(pitch[top_line]), 8),
        "above the high notes": _squash(pitch - np.percentile(pitch, 90), 8),
        "above the tops nearby": _squash(pitch - _local_mean(top_pitch, 24), 8),
        "above the tops of the passage": _squash(pitch - _local_mean(top_pitch, 100), 8),
        "share on top nearby": _local_mean(on_top, 24),
        "on the grid nearby": _local_mean(precise, 24),
        "on the grid": precise,
        "time from the start": _squash(onset, 1),
        "time to the end": _squash(onset[-1] - onset, 1),
    }
    for name, far in (("a while", 4), ("long", 12)):
        links[f"{name} before"] = tops[np.maximum(chord - far, 0)]
        links[f"{name} after"] = tops[np.minimum(chord + far, chord[-1])]
    links["previous"], links["next"] = np.maximum(rows - 1, 0), np.minimum(rows + 1, last)
    return Cues.of(values, links)


def voice_cues(notes: np.ndarray) -> Cues:
    """The cues of each voice that has notes, in the order of their numbers."""
    onset, length, pitch = _in_paces(notes)
    _, voice, sizes = np.unique(notes["voice"], return_inverse=True, return_counts=True)
    span = max((onset + length).max(), 1.0)
    chord, highest = _chord_tops(onset, pitch)
    depth = pitch[highest][chord] - pitch

    # Lay the voices end to end, and keep the top of each of their chords.
    order = np.argsort(voice, kind="stable")
    tops = order[_chord_tops((onset + 2 * span * voice)[order], pitch[order])[1]]
    onset, length, pitch, voice, depth = (x[tops] for x in (onset, length, pitch, voice, depth))
    counts = np.bincount(voice)
    first = np.cumsum(counts) - counts
    last = first + counts - 1
    rows = np.arange(len(tops))

    def ahead(values: np.ndarray, steps: int) -> np.ndarray:
        return values[np.minimum(rows + steps, last[voice])]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(voice, values) / counts

    def distinct(*columns: np.ndarray) -> np.ndarray:
        kind = _kinds(voice, *columns)
        return counts * mean(1 / np.bincount(kind)[kind])

    leap, gap = np.abs(ahead(pitch, 1) - pitch), ahead(onset, 1) - onset
    height = np.bincount(voice, pitch) / counts
    long_figure = _kinds(voice, *(ahead(pitch, steps) for steps in range(8)))
    time_sounding = counts * mean(np.where(gap > 0, np.minimum(length, gap), length))
    values = {
        "single notes": counts / sizes,
        "overlaps": mean(length > gap + STRUCK_TOGETHER),
        "repeated notes": mean(leap == 0),
        "steps": mean((leap > 0) & (leap <= 2)),
        "thirds": mean((leap > 2) & (leap <= 4)),
        "wide leaps": mean(leap > 7),
        "size of leaps": mean(_squash(leap, 2)),
        "returns after 2": mean(ahead(pitch, 2) == pitch),
        "returns after 3": mean(ahead(pitch, 3) == pitch),
        "returns after 4": mean(ahead(pitch, 4) == pitch),
        "pitches": np.log(distinct(pitch)),
        "figures": np.log(distinct(pitch, ahead(pitch, 1), ahead(pitch, 2))),
        "long figures that recur": mean(np.bincount(long_figure)[long_figure] > 1),
        "range": _squash(np.maximum.reduceat(pitch, first) - np.minimum.reduceat(pitch, first), 12),
        "stretches played in": distinct(16 * onset // span) / 16,
        "middle of its notes": mean(onset) / span,
        "in the opening": mean(onset < span / 12),
        "in the close": mean(onset > span * 11 / 12),
        "even rhythm": mean(np.abs(ahead(gap, 1) - gap) < STRUCK_TOGETHER),
        "rests": mean(gap > length + 1),
        "long rests": mean(np.where(gap > length + 16, gap, 0)) * counts / span,
        "length": mean(_squash(length, 0.1)),
        "time between notes": mean(_squash(gap, 0.1)),
        "time sounding": time_sounding / span,
        "time sounding, against the most": time_sounding / max(time_sounding.max(), 1e-9),
        "notes": np.log(np.minimum(counts, 500)),
        "notes, against the most": np.log(counts / counts.max()),
        "entry": onset[first] / span,
        "exit": onset[last] / span,
        "spread of pitches": np.sqrt(mean((pitch - height[voice]) ** 2)),
        "below the highest voice": _squash(height.max() - height, 2),
        "above the lowest voice": _squash(height - height.min(), 4),
        "is the highest voice": height == height.max(),
        "tops of chords": mean(depth == 0),
        "below the tops of chords": mean(_squash(depth, 2)),
    }
    rising = np.argsort(height, kind="stable")
    place = np.argsort(rising)
    links = {
        "voice above": rising[np.minimum(place + 1, len(place) - 1)],
        "voice below": rising[np.maximum(place - 1, 0)],
        "highest voice": np.full(len(place), rising[-1]),
    }
    return Cues.of(values, links)


def cue_names() -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the cues of a voice, and of those of a note."""
    note = np.zeros(1, [("onset", float), ("duration", float), ("pitch", int), ("voice", int)])
    return voice_cues(note).names, note_cues(note, np.arange(1)).names
