"""What makes a repeat stand out: its size and count, its bounds, its metre and its content."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import gammaln

from musiclib.encoding.hashing import link
from musiclib.encoding.streams import Layer, layers
from musiclib.models.discovery.event_cues import (
    AT_END,
    OF_OCCURRENCE,
    SAMPLE,
    Events,
    Pulse,
    event_cues,
    mean_cues,
    names,
)
from musiclib.models.discovery.repeats import Candidates, find, prefix_hashes
from musiclib.music.piece import Piece

_OF_REPEATS = names("""events, count, time, bars, coverage, first place, spread, back to back,
    spacing, same before, same after, exact, untransposed, same beat, streams, longest inner gap,
    range, period, share of piece, whole bars, tight, inner break, looser count, bars apart""")
_OF_PIECE = names("""layer, level, texture, piece size, repeated at once, count rank, cover rank,
    beyond chance, salience""")
_OF_SETTINGS = names("""settings, share of settings, ways in, ways out, transpositions, phases,
    forms, first bar, early count, new at first, new before first""")
CUES = (*OF_OCCURRENCE, *_OF_REPEATS, *_OF_PIECE, *_OF_SETTINGS)
_SETTING = 8  # events on each side that make an occurrence's setting


class Repeats(NamedTuple):
    """A layer, its candidates and their `CUES`; and its events' own cues and places in the bar."""

    layer: Layer
    found: Candidates
    cues: np.ndarray
    events: Events
    phase: np.ndarray

    def cue(self, name: str) -> np.ndarray:
        """One cue of every candidate."""
        return self.cues[:, CUES.index(name)]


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
            row[21] += pause[x + n - 1] - pause[x : x + n - 1].max() if p < SAMPLE else row[21] / p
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


@njit(cache=True, nogil=True)
def _kinds(values: np.ndarray) -> int:
    values.sort()
    kinds = 1
    for at in range(1, len(values)):
        kinds += values[at] != values[at - 1]
    return kinds


@njit(cache=True, nogil=True)
def _of_settings(
    starts: np.ndarray, bounds: np.ndarray, size: np.ndarray, events: tuple, out: np.ndarray
) -> None:
    """How freely each candidate recurs, and how it first enters.

    Occurrences with the same events around them have one setting: they repeat only because a
    longer passage does.
    """
    bars, pitch, phase, tokens, news, (sums, powers) = events
    facts = np.empty((6, 4 * SAMPLE), np.int64)
    for at in range(len(size)):
        own, n = starts[bounds[at] : bounds[at + 1]], size[at]
        first = own[bars[own].argmin()]
        some = own[: 4 * SAMPLE]
        for p, start in enumerate(some):
            low, high = max(start - _SETTING, 0), min(start + n - 1 + _SETTING, len(tokens))
            facts[0, p] = sums[high] - sums[low] * powers[high - low]
            facts[1, p], facts[2, p] = tokens[start - 1], tokens[start + n - 1]
            facts[3, p], facts[4, p] = pitch[start], phase[start]
            facts[5, p] = sums[start + n - 1] - sums[start] * powers[n - 1]
            out[at, 8] += bars[start] < bars[first] + 8
        out[at, 0] = settings = _kinds(facts[0, : len(some)])
        out[at, 1] = settings / len(some)
        for fact in range(1, 6):
            out[at, 1 + fact] = _kinds(facts[fact, : len(some)]) / settings
        out[at, 7], out[at, 9] = bars[first], news[first : first + max(n - 3, 1)].mean()
        out[at, 10] = news[max(first - 6, 0) : first].sum()


def _news(layer: Layer) -> np.ndarray:
    """Whether the rhythm and contour of the three moves from each event are heard first there."""
    tokens, order = layer.tokens(2), np.argsort(layer.onset, kind="stable")
    figures = link(tokens, np.roll(tokens, -1), np.roll(tokens, -2))
    news = np.zeros(len(tokens))
    news[order[np.unique(figures[order], return_index=True)[1]]] = 1
    return news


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


def _repeats(layer: Layer, piece: Piece, pulse: Pulse) -> Repeats:
    """A layer's candidates, with the cues that need no other layer."""
    first, last, _ = events = event_cues(layer, piece, pulse)
    opens = (first[:, 0] > 0.3) | (first[:, 1] > 0.2) | (first[:, 4] > 0.9)
    closes = (last[:, 0] > 0.3) | (last[:, 1] > 0.2) | (last[:, 5] > 0.9)
    own, tokens, column = find(layer, opens, closes), layer.tokens(1), CUES.index
    runs, counts = (own.starts, own.bounds, own.size), np.diff(own.bounds)
    cues = np.zeros((len(own.size), len(CUES)), np.float32)
    cues[:, : len(OF_OCCURRENCE)] = mean_cues(*runs, events)
    pause, exact = last[:, AT_END.index("break after")].copy(), prefix_hashes(layer.tokens(0))
    facts = (layer.onset, layer.gap, layer.pitch, layer.stream, tokens, pause, exact)
    _of_repeats(*runs, facts, float(pulse.bar), cues[:, column(_OF_REPEATS[0]) :])
    bars = (layer.onset - piece.array["onset"][0]) / pulse.bar
    phase = np.round(bars * 48).astype(int) % 48
    around = (bars, layer.pitch, phase, tokens, _news(layer), prefix_hashes(tokens))
    _of_settings(*runs, around, cues[:, column(_OF_SETTINGS[0]) :])
    # How often the same first occurrence recurs at the loosest level that has it.
    span = own.starts * 64 + np.repeat(np.minimum(own.size, 63), counts)
    _, same = np.unique(span, return_inverse=True)
    loosest = np.zeros(len(span))
    np.maximum.at(loosest, same, np.repeat(counts, counts))
    cues[:, column("looser count")] = counts / loosest[same[own.bounds[:-1]]]
    cues[:, column("beyond chance")] = _beyond_chance(layer, own)
    cues[:, column("layer")], cues[:, column("level")] = layer.kind, own.level
    alike = np.minimum(own.size, 29) * 8 + own.level
    for name, source, peers in (
        ("count rank", "count", alike),
        ("cover rank", "coverage", own.level),
    ):
        top = np.zeros(30 * 8)
        np.maximum.at(top, peers, cues[:, column(source)].astype(float))
        cues[:, column(name)] = cues[:, column(source)] / top[peers]
    cues[:, column("salience")] = salience(cues)
    return Repeats(layer, own, cues, events, phase)


def describe(piece: Piece) -> list[Repeats]:
    """The candidates of each layer of a piece."""
    pulse = Pulse(piece)
    found = [_repeats(layer, piece, pulse) for layer in layers(piece)]
    at_once = any((r.cue("share of piece")[r.cue("back to back") > 0] > 0.06).any() for r in found)
    most = max(repeats.cue("salience").max(initial=1e-9) for repeats in found)
    for repeats in found:
        repeats.cue("texture")[:] = len(piece.array) > 1.3 * len(np.unique(piece.array["onset"]))
        repeats.cue("piece size")[:] = len(piece.array) > 1200
        repeats.cue("repeated at once")[:] = at_once
        repeats.cue("salience")[:] /= most
    return found
