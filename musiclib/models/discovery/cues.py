"""What makes a repeat stand out: its size and count, its bounds, its metre and its content."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from musiclib.encoding.hashing import link
from musiclib.encoding.kernels import columns, kernel
from musiclib.encoding.streams import Layer, layers
from musiclib.models.discovery.event_cues import (
    AT_END,
    AT_START,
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
_AT = columns(CUES)
_SHARES_OF_PAIRS = tuple(
    CUES.index(name)
    for name in names("""back to back, same before, same after, exact, untransposed, same beat,
        streams, whole bars, tight, inner break""")
)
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


@kernel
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
            row[_AT.back_to_back] += abs(y - x - n) <= 1
            row[_AT.same_before] += x > 0 and tokens[x - 1] == tokens[y - 1]
            row[_AT.same_after] += tokens[x + n - 1] == tokens[y + n - 1]
            row[_AT.exact] += (
                sums[x + n - 1] - sums[y + n - 1] == (sums[x] - sums[y]) * powers[n - 1]
            )
            row[_AT.untransposed] += (pitch[x] - pitch[y]) % 12 == 0
            row[_AT.same_beat] += (apart + 0.02) % bar < 0.04
            row[_AT.streams] += stream[x] != stream[y]
            span = onset[x + n - 1] + gap[x + n - 1] - onset[x]
            row[_AT.whole_bars] += (span + 0.02) % (bar / 2 if bar == 4 else bar) < 0.04
            row[_AT.tight] += apart <= 2.02 * span
            if p < SAMPLE:
                row[_AT.inner_break] += pause[x + n - 1] - pause[x : x + n - 1].max()
            else:
                row[_AT.inner_break] += row[_AT.inner_break] / p
            row[_AT.bars_apart] += apart > 16 * bar
        for share in _SHARES_OF_PAIRS:
            row[share] /= pairs
        row[_AT.events], row[_AT.count] = n, len(own)
        row[_AT.time], row[_AT.bars] = time, time / bar
        row[_AT.coverage] = n * len(own) / len(onset)
        row[_AT.first_place] = (earliest - begin) / whole
        row[_AT.spread] = (latest - earliest) / whole
        row[_AT.spacing], row[_AT.share_of_piece] = spacing / time, time / whole
        row[_AT.longest_inner_gap] = gap[a : a + n - 1].max() / gap[a + n - 1]
        row[_AT.range] = pitch[a : a + n].max() - pitch[a : a + n].min()
        for lag in range(1, min(n // 2 + 1, 9)):  # how far it only repeats a smaller figure
            same = 0
            for note in range(a, a + min(n - 1 - lag, 32)):
                same += tokens[note] == tokens[note + lag]
            row[_AT.period] = max(row[_AT.period], same / max(min(n - 1 - lag, 32), 2))


@kernel
def _kinds(values: np.ndarray) -> int:
    values.sort()
    kinds = 1
    for at in range(1, len(values)):
        kinds += values[at] != values[at - 1]
    return kinds


@kernel
def _of_settings(
    starts: np.ndarray, bounds: np.ndarray, size: np.ndarray, events: tuple, out: np.ndarray
) -> None:
    """How freely each candidate recurs, and how it first enters.

    Occurrences with the same events around them have one setting: they repeat only because a
    longer passage does.
    """
    bars, pitch, phase, tokens, news, (sums, powers) = events
    setting, way_in, way_out, key, place, form = np.empty((6, 4 * SAMPLE), np.int64)
    for at in range(len(size)):
        own, n, row = starts[bounds[at] : bounds[at + 1]], size[at], out[at]
        first, some = own[bars[own].argmin()], min(len(own), 4 * SAMPLE)
        for p, start in enumerate(own[:some]):
            low, high = max(start - _SETTING, 0), min(start + n - 1 + _SETTING, len(tokens))
            setting[p] = sums[high] - sums[low] * powers[high - low]
            way_in[p], way_out[p] = tokens[start - 1], tokens[start + n - 1]
            key[p], place[p] = pitch[start], phase[start]
            form[p] = sums[start + n - 1] - sums[start] * powers[n - 1]
            row[_AT.early_count] += bars[start] < bars[first] + 8
        row[_AT.settings] = settings = _kinds(setting[:some])
        row[_AT.share_of_settings] = settings / some
        row[_AT.ways_in] = _kinds(way_in[:some]) / settings
        row[_AT.ways_out] = _kinds(way_out[:some]) / settings
        row[_AT.transpositions] = _kinds(key[:some]) / settings
        row[_AT.phases] = _kinds(place[:some]) / settings
        row[_AT.forms] = _kinds(form[:some]) / settings
        row[_AT.first_bar] = bars[first]
        row[_AT.new_at_first] = news[first : first + max(n - 3, 1)].mean()
        row[_AT.new_before_first] = news[max(first - 6, 0) : first].sum()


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
    start, end = dict(zip(AT_START, first.T)), dict(zip(AT_END, last.T))
    opens = (start["gap before"] > 0.3) | (start["rest before"] > 0.2) | (start["bar"] > 0.9)
    closes = (end["last gap"] > 0.3) | (end["rest after"] > 0.2) | (end["next bar"] > 0.9)
    own, tokens, column = find(layer, opens, closes), layer.tokens(1), CUES.index
    runs, counts = (own.starts, own.bounds, own.size), np.diff(own.bounds)
    cues = np.zeros((len(own.size), len(CUES)), np.float32)
    cues[:, : len(OF_OCCURRENCE)] = mean_cues(*runs, events)
    pause, exact = end["break after"].copy(), prefix_hashes(layer.tokens(0))
    facts = (layer.onset, layer.gap, layer.pitch, layer.stream, tokens, pause, exact)
    _of_repeats(*runs, facts, float(pulse.bar), cues)
    bars = (layer.onset - piece.array["onset"][0]) / pulse.bar
    phase = np.round(bars * 48).astype(int) % 48
    around = (bars, layer.pitch, phase, tokens, _news(layer), prefix_hashes(tokens))
    _of_settings(*runs, around, cues)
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
