"""What makes a repeat stand out: its size and count, its bounds, its metre and its content."""

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import gammaln

from musiclib.bars import bar_length
from musiclib.encoding.streams import Layer, layers
from musiclib.encoding.viewpoints import link
from musiclib.models.discovery.repeats import Candidates, find, prefix_hashes
from musiclib.piece import Piece

_AT_START = (
    "gap before",
    "rest before",
    "leap before",
    "beat",
    "bar",
    "first gap",
    "first in stream",
    "break before",
    "peak before",
    "first of texture",
)
_AT_END = (
    "last gap",
    "rest after",
    "leap after",
    "last beat",
    "last bar",
    "next bar",
    "last change",
    "break after",
    "peak after",
    "last length",
)
_WITHIN = [
    "on top",
    "chord size",
    "steps",
    "repeated",
    "leaps",
    "rests",
    "changes",
    "turns",
    "height",
]
_WITHIN += [
    "pace",
    "surprise",
    "break",
    "rarity of rhythm",
    "upper voice",
    "alone",
    "together",
    "dotted",
    "pitch spread",
]
_OF_REPEATS = [
    "events",
    "count",
    "time",
    "bars",
    "coverage",
    "first place",
    "spread",
    "back to back",
]
_OF_REPEATS += [
    "spacing",
    "same before",
    "same after",
    "exact",
    "untransposed",
    "same beat",
    "streams",
]
_OF_REPEATS += [
    "longest inner gap",
    "range",
    "period",
    "share of piece",
    "whole bars",
    "tight",
    "inner break",
    "looser count",
    "bars apart",
]
_OF_PIECE = (
    "layer",
    "level",
    "texture",
    "piece size",
    "repeated at once",
    "count rank",
    "cover rank",
    "beyond chance",
    "salience",
)
CUES = (*_AT_START, *_AT_END, *_WITHIN, *_OF_REPEATS, *_OF_PIECE)
Described = list[tuple[Layer, Candidates, np.ndarray]]
_SAMPLE = 24  # occurrences of a candidate that its cues are averaged over


class Pulse:
    """The bar and beat of a piece: as written, or else the periods at which its accents recur."""

    def __init__(self, piece: Piece) -> None:
        notes = piece.array
        self.origin = np.floor(notes["onset"][0] / 12) * 12
        slots = np.round((notes["onset"] - self.origin) * 4).astype(int)
        accents = np.bincount(slots, np.sqrt(np.minimum(notes["duration"], 4)), 128)
        centred = accents - accents.mean()

        def recurrence(bar: float) -> float:
            return sum(
                centred[lag:] @ centred[:-lag] for lag in np.array([4, 8, 16]) * int(bar * 2) // 2
            )

        self.bar = bar_length(piece.metre) if piece.metre else max((4, 3, 4.5), key=recurrence)
        size = max(round(self.bar * 4), 1)
        profile = np.bincount(np.arange(len(accents)) % size, accents)
        self.profile = profile / max(profile.max(), 1e-9)

    def weight(self, onsets: np.ndarray) -> np.ndarray:
        """How accented the piece is at each onset's place in the bar, from 0 to 1."""
        return self.profile[np.round((onsets - self.origin) * 4).astype(int) % len(self.profile)]


def _event_cues(layer: Layer, piece: Piece, pulse: Pulse) -> list[np.ndarray]:
    """Each event's cues as a first event, as a last one, and as one within."""
    gap = np.log2(layer.gap)
    first, last = (np.diff(layer.stream, **{side: -1}) != 0 for side in ("prepend", "append"))
    rest = np.clip(1 - (layer.end - layer.onset) / layer.gap, 0, 1) + last
    onward = np.diff(layer.step, append=0) * ~last
    inward, before = np.roll(onward, 1), np.where(first, gap + 3, np.roll(gap, 1))
    beat = (np.abs(layer.onset - np.round(layer.onset)) < 0.02) + 0.5 * (layer.onset * 2 % 1 < 0.02)
    bar = pulse.weight(layer.onset)
    notes = piece.array
    tops = notes["pitch"][np.searchsorted(notes["onset"], layer.onset, "right") - 1]
    tokens = layer.tokens(1)
    # How clearly the music breaks after each event, and whether more so than near by.
    local = uniform_filter1d(gap, 7, mode="nearest")
    pause = np.tanh(gap - local) + 1.5 * np.minimum(rest, 1) + 0.1 * np.minimum(np.abs(onward), 6)
    peak = pause - maximum_filter1d(pause, 7, mode="nearest")
    struck = np.searchsorted(notes["onset"], layer.onset + 0.01) - np.searchsorted(
        notes["onset"], layer.onset - 0.01
    )
    between = np.diff(
        np.searchsorted(notes["onset"], np.c_[layer.onset + 0.01, layer.onset + layer.gap - 0.01])
    )[:, 0]
    rhythms = link(layer.tokens(4), np.roll(layer.tokens(4), 1))
    _, rhythm, times = np.unique(rhythms, return_inverse=True, return_counts=True)
    starts = (
        before - gap,
        np.roll(rest, 1),
        np.abs(inward),
        beat,
        bar,
        gap - np.median(gap),
        first,
        np.roll(pause, 1),
        np.roll(peak, 1),
        struck - np.roll(struck, 1),
    )
    ends = (
        gap - before,
        rest,
        np.abs(onward),
        beat,
        bar,
        np.roll(bar, -1),
        gap - np.roll(gap, -1),
        pause,
        peak,
        np.log2((layer.end - layer.onset + 0.01) / layer.gap) + gap - local,
    )
    within = (
        layer.pitch >= tops,
        np.diff(layer.notes.indptr),
        np.abs(onward) == 1,
        onward == 0,
        np.abs(onward) > 2,
        rest > 0.2,
        np.abs(gap - before) > 0.2,
        onward * inward < 0,
        layer.pitch - notes["pitch"].mean(),
        gap - np.median(gap),
        -np.log2(np.bincount(tokens)[tokens] / len(tokens)),
        pause,
        -np.log2(times[rhythm] / len(rhythm)),
        layer.stream == 0,
        between == 0,
        struck,
        np.abs(np.abs(gap - before) - 1.58) < 0.1,
        np.minimum(np.abs(layer.pitch - np.roll(layer.pitch, 2)), 3),
    )
    return [np.clip(np.column_stack(cues), -30, 30) for cues in (starts, ends, within)]


@njit(cache=True, nogil=True)
def _means(
    starts: np.ndarray, bounds: np.ndarray, size: np.ndarray, cues: tuple, out: np.ndarray
) -> None:
    first, last, sums = cues
    for at in range(len(size)):
        own = starts[bounds[at] : bounds[at + 1] : -(-(bounds[at + 1] - bounds[at]) // _SAMPLE)]
        for start in own:
            end = start + size[at] - 1
            for cue in range(first.shape[1]):
                out[at, cue] += first[start, cue] / len(own)
                out[at, first.shape[1] + cue] += last[end, cue] / len(own)
            for cue in range(sums.shape[1]):
                mean = (sums[end, cue] - sums[start, cue]) / (size[at] - 1)
                out[at, 2 * first.shape[1] + cue] += mean / len(own)


@njit(cache=True, nogil=True)
def _of_repeats(
    starts: np.ndarray,
    bounds: np.ndarray,
    size: np.ndarray,
    events: tuple,
    bar: float,
    out: np.ndarray,
) -> None:
    onset, gap, pitch, stream, tokens, pause, (sums, powers) = events
    begin, whole = onset.min(), onset.max() - onset.min() + 1
    for at in range(len(size)):
        own, n, row = starts[bounds[at] : bounds[at + 1]], size[at], out[at]
        a, pairs = own[0], len(own) - 1
        time = onset[a + n - 1] - onset[a] + np.median(gap[a : a + min(n, 9)])
        earliest, latest, spacing = onset[a], onset[a], whole
        for p in range(pairs):
            x, y = own[p], own[p + 1]
            earliest, latest = min(earliest, onset[y]), max(latest, onset[y])
            apart = abs(onset[y] - onset[x])
            spacing = min(spacing, apart)
            row[7] += abs(y - x - n) <= 1
            row[9] += x > 0 and tokens[x - 1] == tokens[y - 1]
            row[10] += tokens[x + n - 1] == tokens[y + n - 1]
            row[11] += sums[x + n - 1] - sums[y + n - 1] == (sums[x] - sums[y]) * powers[n - 1]
            row[12] += (pitch[x] - pitch[y]) % 12 == 0
            row[13] += (apart + 0.02) % bar < 0.04
            row[14] += stream[x] != stream[y]
            span = onset[x + n - 1] + gap[x + n - 1] - onset[x]
            row[19] += (span + 0.02) % (bar / 2 if bar == 4 else bar) < 0.04
            row[20] += apart <= 2.02 * span
            row[21] += pause[x + n - 1] - pause[x : x + n - 1].max() if p < _SAMPLE else row[21] / p
            row[23] += apart > 16 * bar
        row[7:15] /= pairs
        row[19:22] /= pairs
        row[0], row[1], row[2], row[3] = n, len(own), time, time / bar
        row[4], row[5], row[6] = (
            n * len(own) / len(onset),
            (earliest - begin) / whole,
            (latest - earliest) / whole,
        )
        row[8], row[18] = spacing / time, time / whole
        row[15] = gap[a : a + n - 1].max() / gap[a + n - 1]
        row[16] = pitch[a : a + n].max() - pitch[a : a + n].min()
        for lag in range(1, min(n // 2 + 1, 9)):  # how far it only repeats a smaller figure
            same = 0
            for note in range(a, a + min(n - 1 - lag, 32)):
                same += tokens[note] == tokens[note + lag]
            row[17] = max(row[17], same / max(min(n - 1 - lag, 32), 2))


def _beyond_chance(layer: Layer, found: Candidates) -> np.ndarray:
    """Bits by which each repeat beats what the layer's tokens would give in a random order."""
    first, count = found.starts[found.bounds[:-1]], np.diff(found.bounds)
    bits = np.zeros(len(first))
    for level in np.unique(found.level):
        tokens, own = layer.tokens(level), found.level == level
        sums = np.r_[0, np.cumsum(-np.log2(np.bincount(tokens)[tokens] / len(tokens)))]
        bits[own] = sums[first[own] + found.size[own] - 1] - sums[first[own]]
    places = np.maximum(len(layer.onset) - count * (found.size - 2), count)
    ways = gammaln(places + 1) - gammaln(count + 1) - gammaln(places - count + 1)
    return (count - 1) * bits - ways / np.log(2)


def salience(cues: np.ndarray) -> np.ndarray:
    """A score that learns nothing: much of the piece, between clear breaks, and not trivial."""
    cue = dict(zip(CUES, cues.T.astype(float)))
    breaks = (
        np.tanh(cue["gap before"])
        + np.tanh(cue["last gap"])
        + cue["rest before"]
        + cue["rest after"]
    )
    bounds = np.exp(
        0.25 * breaks - 0.4 * (cue["same before"] + cue["same after"]) + 0.3 * cue["back to back"]
    )
    content = (1 - 0.7 * cue["period"]) * (1 - 2 / cue["events"]) * 0.75 ** cue["level"]
    return cue["coverage"] ** 0.3 * bounds * content * (0.3 + cue["on top"])


def describe(piece: Piece) -> Described:
    """Each layer of a piece, its candidates, and their `CUES`."""
    pulse, found = Pulse(piece), []
    for layer in layers(piece):
        first, last, within = _event_cues(layer, piece, pulse)
        opens = (first[:, 0] > 0.3) | (first[:, 1] > 0.2) | (first[:, 4] > 0.9)
        closes = (last[:, 0] > 0.3) | (last[:, 1] > 0.2) | (last[:, 5] > 0.9)
        own = find(layer, opens, closes)
        cues = np.zeros((len(own.size), len(CUES)), np.float32)
        sums = np.cumsum(within, axis=0) - within
        _means(own.starts, own.bounds, own.size, (first, last, sums), cues)
        exact = prefix_hashes(layer.tokens(0))
        events = (
            layer.onset,
            layer.gap,
            layer.pitch,
            layer.stream,
            layer.tokens(1),
            last[:, _AT_END.index("break after")].copy(),
            exact,
        )
        at = CUES.index(_OF_REPEATS[0])
        _of_repeats(own.starts, own.bounds, own.size, events, float(pulse.bar), cues[:, at:])
        # How often the same first occurrence recurs at the loosest level that has it.
        span = own.starts * 64 + np.repeat(np.minimum(own.size, 63), np.diff(own.bounds))
        _, same = np.unique(span, return_inverse=True)
        loosest = np.zeros(len(span))
        np.maximum.at(loosest, same, np.repeat(np.diff(own.bounds), np.diff(own.bounds)))
        cues[:, CUES.index("looser count")] = np.diff(own.bounds) / loosest[same[own.bounds[:-1]]]
        cues[:, CUES.index("beyond chance")] = _beyond_chance(layer, own)
        found.append((layer, own, cues))
    column = CUES.index
    at_once = max(
        (c[:, column("share of piece")] * (c[:, column("back to back")] > 0)).max(initial=0)
        for _, _, c in found
    )
    texture = len(piece.array) / len(np.unique(piece.array["onset"]))
    for layer, own, cues in found:
        cues[:, column("layer")], cues[:, column("level")] = layer.kind, own.level
        cues[:, column("texture") : column("count rank")] = (
            texture > 1.3,
            len(piece.array) > 1200,
            at_once > 0.06,
        )
        for name, source in (("count rank", "count"), ("cover rank", "coverage")):
            values, peers = cues[:, column(source)], np.minimum(own.size, 29) * 8 + own.level
            top = np.zeros(30 * 8)
            np.maximum.at(top, peers if source == "count" else own.level, values)
            cues[:, column(name)] = values / top[peers if source == "count" else own.level]
        cues[:, column("salience")] = salience(cues)
    most = max(cues[:, column("salience")].max(initial=1e-9) for _, _, cues in found)
    for _, _, cues in found:
        cues[:, column("salience")] /= most
    return found
