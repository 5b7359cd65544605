"""From the times at which a MIDI file plays its notes to those that a score would write."""

from typing import NamedTuple

import numpy as np

from musiclib.music.errors import MAX_QUARTERS

_APART = 4.0 * MAX_QUARTERS  # from one voice to the next, when all lie on one line of time
_BEAT_PARTS = np.array([1, 2, 3, 4, 6, 8, 12])
_LEAST_SHARE, _LONGEST_CUT = 0.09, 0.49  # past these, a gap is a rest
_WRITTEN_PARTS = (2, 4, 3, 8, 6, 12, 16)  # of a quarter note, the likeliest first


class _Gate(NamedTuple):
    """How a sequencer shortens notes: to a share of their length, or by a fixed time."""

    share: float = 1.0
    cut: float = 0.0

    def undo(self, played: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """The full lengths, and how far out the rounding to ticks can leave each."""
        full = (played + self.cut) / self.share
        return full, tolerance / self.share + 0.004 * full


class _Voice(NamedTuple):
    """One voice's notes, and of those the shortest at each onset that another follows."""

    rows: np.ndarray
    played: np.ndarray
    gap: np.ndarray  # until the next onset
    is_single: bool  # one note or block chord at a time


def _snap(times: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Times moved onto written positions where one is within reach, and which those are."""
    usual, rare = np.rint(times * 24) / 24, np.rint(times * 16) / 16
    nearest = np.where(np.abs(usual - times) <= np.abs(rare - times) + 0.002, usual, rare)
    near = np.abs(nearest - times) <= tolerance
    return np.where(near, nearest, times), near


def _on_grid(times: np.ndarray, parts: int, tolerance: float | np.ndarray) -> np.ndarray:
    return np.abs(times - np.rint(times * parts) / parts) <= tolerance


def _looks_written(lengths: np.ndarray, tolerance: float) -> np.ndarray:
    return _on_grid(lengths, 8, tolerance) | _on_grid(lengths, 6, tolerance)


def beat_offset(onsets: np.ndarray, ticks: int, *, is_default: bool) -> float | None:
    """How far after the file's own beats, or their parts, some distinct onsets fall.

    It is 0 for music that follows the click, even loosely, and None for music that does not.
    Under the header that every recorder writes (`is_default`), a pulse on thirds of the beat or
    off the beat must be a machine's: a player's semiquavers at 90 fall on the thirds of 120.
    """
    if _on_grid(onsets, 4, 0.011).mean() > 0.7:
        return 0.0
    pulls = np.exp(2j * np.pi * _BEAT_PARTS[:, None] * onsets).mean(axis=1)
    strength, offset = np.abs(pulls), np.angle(pulls) / (2 * np.pi * _BEAT_PARTS)
    chance = min(2 / np.sqrt(len(onsets)), 0.9)
    is_clear = strength > np.maximum(np.where(_BEAT_PARTS > 6, 0.8, 0.45), chance)
    on_time = is_clear & (np.abs(offset) < np.minimum(0.07, 0.14 / _BEAT_PARTS))
    if on_time[np.isin(_BEAT_PARTS, (1, 2, 4))].any():
        return 0.0
    if on_time[_BEAT_PARTS == 3] and pulls[0].real > 0.15:  # swing
        return 0.0
    places = np.rint(onsets * ticks).astype(np.int64) * 24 % ticks
    is_strict = np.bincount(places).max() / len(onsets) > min(max(0.4 + 24 / ticks, chance), 0.95)
    if not (is_strict or strength.max() > (0.95 if is_default else max(0.6, chance))):
        return None
    best = int(np.argmax(strength - 0.01 * _BEAT_PARTS))
    return float(offset[best]) if is_clear[best] and not on_time[best] else 0.0


def _short_voices(
    onset: np.ndarray, end: np.ndarray, voice: np.ndarray, tolerance: float
) -> tuple[list[_Voice], bool]:
    """The voices whose notes seldom reach the next, and whether any other voice's do."""
    order = np.lexsort((end, onset, voice))
    place = (voice * _APART + onset)[order]
    step = place[1:] - place[:-1]
    lasts = (step > 0).nonzero()[0]  # of each chord but the final one
    firsts = np.concatenate(([0], lasts + 1))[:-1]
    followed = step[lasts] < _APART / 2
    lasts, firsts = lasts[followed], firsts[followed]
    length = (end - onset)[order]
    played, gap, owner = length[firsts], step[lasts], voice[order[firsts]]
    count = int(voice.max()) + 1
    joined = np.bincount(owner, np.abs(played - gap) <= tolerance, count)
    is_legato = joined > 0.4 * np.bincount(owner, minlength=count)
    bounds = owner.searchsorted(np.arange(count + 1))
    note_bounds = voice[order].searchsorted(np.arange(count + 1))
    voices = []
    for number in (~is_legato).nonzero()[0].tolist():
        own = slice(bounds[number], bounds[number + 1])
        longest = length[lasts[own]]
        is_single = bool((longest <= np.minimum(played[own], gap[own]) + tolerance).all())
        rows = order[note_bounds[number] : note_bounds[number + 1]]
        voices.append(_Voice(rows, played[own], gap[own], is_single))
    return voices, bool(is_legato.any())


def _commonest(values: np.ndarray, width: float) -> list[np.ndarray]:
    """The rows of up to three clusters of values, the largest first."""
    order, clusters = values.argsort(), list[np.ndarray]()
    while len(order) > 0.1 * len(values) and len(clusters) < 3:
        stops = values[order].searchsorted(values[order] + width, "right")
        first = int((stops - np.arange(len(order))).argmax())
        clusters.append(order[first : stops[first]])
        order = np.concatenate((order[:first], order[stops[first] :]))
    return clusters


def _fit(voice: _Voice, gate: _Gate, tolerance: float) -> tuple[float, np.ndarray]:
    """How well undoing a gate joins notes without overlapping them, and which it joins."""
    full, slack = gate.undo(voice.played, tolerance)
    joins = np.abs(full - voice.gap) <= slack
    overlaps = (full > voice.gap + slack) & (voice.played <= voice.gap + tolerance)
    if gate.cut:
        overlaps &= voice.gap > gate.cut + tolerance  # a sequencer leaves something of any note
    cost = 12 if voice.is_single else 1.5
    return (np.count_nonzero(joins) - cost * np.count_nonzero(overlaps)) / max(len(full), 1), joins


def _own_gate(voice: _Voice, tolerance: float) -> tuple[_Gate | None, bool]:
    """The gate that best explains a voice's gaps, and whether notes of several lengths prove it."""
    early = voice.played < voice.gap - tolerance
    played, gap = voice.played[early], voice.gap[early]
    if not len(played):
        return None, False
    shares = _commonest(played / gap, 4 * tolerance)
    cuts = _commonest(gap - played, tolerance)
    gates = [_Gate(share=played[rows].sum() / gap[rows].sum()) for rows in shares]
    gates += [_Gate(cut=(gap - played)[rows].mean()) for rows in cuts]
    gates = [gate for gate in gates if gate.share > _LEAST_SHARE and gate.cut < _LONGEST_CUT]
    if not gates:
        return None, False
    fits = [_fit(voice, gate, tolerance) for gate in gates]
    best = max(range(len(gates)), key=lambda at: fits[at][0])
    fit, joins = fits[best]
    as_it_is = _fit(voice, _Gate(), tolerance)[0]
    if _looks_written(voice.played, tolerance).mean() > 0.9:
        needed = max(0.5, 0.3 + (20 if voice.is_single else 2) * as_it_is)
    else:
        needed = max(0.3, 0.2 + as_it_is)
    if fit < needed:
        return None, False
    lengths = voice.gap[joins]
    others = np.count_nonzero(np.abs(lengths - np.median(lengths)) > 2 * tolerance)
    return gates[best], bool(others > 0.02 * len(lengths))


def _restore(onset: np.ndarray, end: np.ndarray, gate: _Gate, tolerance: float) -> np.ndarray:
    """One voice's ends with a gate undone, or NaN where that gives no written length."""
    full, slack = gate.undo(end - onset, tolerance)
    restored = np.full(len(end), np.nan)
    for parts in _WRITTEN_PARTS[::-1]:
        written = np.rint(full * parts) / parts
        restored = np.where(np.abs(written - full) <= slack, onset + written, restored)
    nearest = onset[((onset[1:] + onset[:-1]) / 2).searchsorted(onset + full)]
    restored = np.where(np.abs(nearest - onset - full) <= slack, nearest, restored)
    following = np.append(onset, np.inf)[onset.searchsorted(onset, "right")]
    restored = np.where(following - onset <= gate.cut + tolerance, following, restored)
    return np.where(restored >= end - tolerance, restored, np.nan)


def _undo_gates(
    onset: np.ndarray, end: np.ndarray, voice: np.ndarray, tolerance: float
) -> np.ndarray:
    """Ends with each voice's even shortening undone.

    Notes of one length with equal gaps may be written so, as an off-beat accompaniment is. Such a
    voice takes the gate that another voice proves; next to an unshortened one it stays as it is.
    """
    voices, any_legato = _short_voices(onset, end, voice, tolerance)
    found = [_own_gate(own, tolerance) for own in voices]
    proven = [gate for gate, is_proven in found if gate and is_proven][:4]
    end = end.copy()
    for own, (gate, is_proven) in zip(voices, found):
        starts, ends = onset[own.rows], end[own.rows]
        looks_written = _looks_written(ends - starts, tolerance)
        choices = [gate] if gate and is_proven else list(proven)
        if gate and not is_proven:
            before_rests = 0.42 < gate.share < 0.49  # half the gap, and a little off that
            if not before_rests and not (looks_written.mean() > 0.9 and (any_legato or proven)):
                choices.append(gate)
        for choice in choices:
            restored = _restore(starts, ends, choice, tolerance)
            plain = _on_grid(restored, 8, 1e-6) | np.isin(restored, starts)
            if choice is gate or (plain.mean() > 0.9 and _fit(own, choice, tolerance)[0] >= 0):
                end[own.rows] = np.where(np.isnan(restored), ends, restored)
                break
    return end


def _round_up(onset: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Ends that are off the grid, moved on to it if they are no more than a fifth early."""
    early = (~_on_grid(end, 8, 1e-6)).nonzero()[0]
    early = early[~_on_grid(end[early], 12, 1e-6)]
    if len(early):
        early = early[~np.isin(end[early], onset)]
        for parts in _WRITTEN_PARTS:
            full = np.ceil(end[early] * parts - 1e-6) / parts
            fits = full - end[early] <= 0.26 * (end[early] - onset[early])
            end[early[fits]] = full[fits]
            early = early[~fits]
    return end


def written_times(
    onset: np.ndarray, end: np.ndarray, voice: np.ndarray, ticks: int
) -> tuple[np.ndarray, np.ndarray]:
    """Undo what sequencers do to written notes: a tick's delay, and an early release.

    A performance, where many notes are off the grid, is left as played.
    """
    tolerance = max(1.01 / ticks, 0.0045)
    snapped, on_grid = _snap(onset, tolerance)
    if on_grid.mean() < 0.85:
        return onset, end
    played = np.where(end > snapped, end, snapped + end - onset)
    end = _snap(_undo_gates(snapped, played, voice, tolerance), tolerance)[0]
    return snapped, _round_up(snapped, np.where(end > snapped, end, played))
