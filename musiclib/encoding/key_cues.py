"""What speaks for a tonic: how the twelve pitch classes share out each kind of note."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from musiclib.encoding.kernels import columns, for_size, kernel
from musiclib.music import bars
from musiclib.music.melody import TOGETHER

CUES = (
    *("notes", "length", "long", "lengthening", "returned to", "trough", "peak", "low", "high"),
    *("first", "opening", "first phrase", "last", "long last", "close", "last phrase"),
    *("repeated", "up a semitone", "up a tone", "down a tone", "up a third", "down a third"),
    *("up a fourth", "down a fourth", "up a fifth", "down a fifth"),
    *("bass", "bass by a fourth", "opening bass", "closing bass", "last bass"),
    *("beat", "last beat", "downbeat", "first downbeat", "odd downbeat", "phrase downbeat"),
    *("first of four", "second of four", "third of four", "fourth of eight"),
    *("eighth downbeat", "eighth later beats"),
)
CUE = columns(CUES)
_STEPS_A_BAR = 5  # bars are halved or doubled until they have from this many steps to twice as many
_NO_MOVE = 1000
_LONGEST = 16  # quarter notes in a step


class Notes(NamedTuple):
    """The notes of some pieces, by piece and then by onset, with times in quarter notes."""

    onset: np.ndarray
    duration: np.ndarray
    pitch: np.ndarray
    owner: np.ndarray
    grids: Sequence[bars.Grid] = ()  # one a piece, or none


@kernel
def _add_tune(sums: np.ndarray, top: np.ndarray, length: np.ndarray, clock: np.ndarray) -> None:
    """The cues of the top notes. `sums` has a row a pitch class, and `clock` each note's end."""
    lowest, highest, last = min(top), max(top), len(top) - 1
    for at, pitch in enumerate(top):
        cue, own = sums[pitch % 12], length[at]
        gone, left = clock[at] - own, clock[-1] - clock[at]
        into = pitch - top[at - 1] if at else _NO_MOVE
        cue[CUE.length] += own
        cue[CUE.long] += max(own - 1, 0)
        cue[CUE.lengthening] += np.log2(min(max(own / length[max(at - 1, 0)], 1), 4))
        cue[CUE.returned_to] += at > 1 and pitch == top[at - 2]
        cue[CUE.trough] += 0 < at < last and into < 0 and top[at + 1] > pitch
        cue[CUE.peak] += 0 < at < last and into > 0 and top[at + 1] < pitch
        cue[CUE.low] += own / (1 + pitch - lowest) ** 2
        cue[CUE.high] += own / (1 + highest - pitch) ** 2
        cue[CUE.first] += at == 0
        cue[CUE.opening] += own / (1 + gone / 6) ** 3
        cue[CUE.first_phrase] += own / (1 + gone / 48) ** 3
        cue[CUE.last] += at == last
        cue[CUE.long_last] += at == last and own >= 2
        cue[CUE.close] += own / (1 + left / 6) ** 3
        cue[CUE.last_phrase] += own / (1 + left / 32) ** 3
        cue[CUE.repeated] += into == 0
        cue[CUE.up_a_semitone] += into == 1
        cue[CUE.up_a_tone] += into == 2
        cue[CUE.down_a_tone] += into == -2
        cue[CUE.up_a_third] += 3 <= into <= 4
        cue[CUE.down_a_third] += 3 <= -into <= 4
        cue[CUE.up_a_fourth] += into == 5
        cue[CUE.down_a_fourth] += into == -5
        cue[CUE.up_a_fifth] += into == 7
        cue[CUE.down_a_fifth] += into == -7


@kernel
def _add_bass(sums: np.ndarray, bottom: np.ndarray, length: np.ndarray, clock: np.ndarray) -> None:
    """The cues of the bottom notes, which count the less the higher they lie."""
    lowest = min(bottom)
    for at, pitch in enumerate(bottom):
        cue, weight = sums[pitch % 12], length[at] / (1 + ((pitch - lowest) / 16) ** 4)
        gone, left = clock[at] - length[at], clock[-1] - clock[at]
        cue[CUE.bass] += weight
        cue[CUE.bass_by_a_fourth] += weight * (at > 0 and (pitch - bottom[at - 1]) % 12 == 5)
        cue[CUE.opening_bass] += weight / (1 + gone / 8) ** 3
        cue[CUE.closing_bass] += weight / (1 + left / 8) ** 3
        cue[CUE.last_bass] += at == len(bottom) - 1


@kernel
def _add_bars(
    sums: np.ndarray, top: np.ndarray, length: np.ndarray, clock: np.ndarray, places: np.ndarray
) -> None:
    """The cues of bars. `places` has rows of bars gone, beats a bar, and steps a bar."""
    for at, pitch in enumerate(top):
        bars_gone, beats, steps = places[at, 0], places[at, 1], places[at, 2]
        scale = 2.0 if steps > 1.96 * _STEPS_A_BAR else 1.0 if steps > 0.98 * _STEPS_A_BAR else 0.5
        time = bars_gone * scale + 0.01
        number, is_downbeat = int(np.floor(time)), time % 1 < 0.02
        is_beat = (bars_gone * scale * beats + 0.02) % 1 < 0.04
        cue, weight = sums[pitch % 12], length[at] * (1 + is_beat)
        cue[CUE.beat] += is_beat
        cue[CUE.last_beat] += is_beat / (0.5 + (clock[-1] - clock[at]) / 4) ** 3
        cue[CUE.downbeat] += is_downbeat
        cue[CUE.first_downbeat] += is_downbeat and number == 0
        cue[CUE.odd_downbeat] += is_downbeat and number % 2 == 0
        cue[CUE.phrase_downbeat] += is_downbeat and number % 4 == 0
        cue[CUE.first_of_four] += weight * (number % 4 == 0)
        cue[CUE.second_of_four] += weight * (number % 4 == 1)
        cue[CUE.third_of_four] += weight * (number % 4 == 2)
        cue[CUE.fourth_of_eight] += weight * (number % 8 == 3)
        cue[CUE.eighth_downbeat] += is_downbeat and number % 8 == 7
        cue[CUE.eighth_later_beats] += is_beat and not is_downbeat and number % 8 == 7


@kernel
def _add_pieces(
    sums: np.ndarray, bounds: np.ndarray, outline: tuple, in_parts: np.ndarray, places: np.ndarray
) -> None:
    top, bottom, length = outline
    for piece in range(len(sums)):
        own = slice(bounds[piece], bounds[piece + 1])
        clock = np.cumsum(length[own])
        _add_tune(sums[piece], top[own], length[own], clock)
        if in_parts[piece]:
            _add_bass(sums[piece], bottom[own], length[own], clock)
        if len(places) and places[bounds[piece], 1]:
            _add_bars(sums[piece], top[own], length[own], clock, places[own])


def _lengths(
    onset: np.ndarray, held: np.ndarray, owner: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The time to each next moment in steps, and the step: the piece's median time.

    A last moment is `held`, up to a power of two, so that a sequencer may shorten it.
    """
    last, gap = bounds[1:] - 1, np.append(onset[1:], 0) - onset
    gap[last] = _LONGEST
    ranked = np.sort(np.minimum(gap, _LONGEST) + 2 * _LONGEST * owner)
    step = (ranked[np.maximum((bounds[:-1] + last - 1) // 2, bounds[:-1])] % (2 * _LONGEST))[owner]
    gap[last] = held[last]
    length = (gap / step).round(3).clip(0.1, 8)
    length[last] = 2 ** np.ceil(np.log2(length[last]))
    return length, step


def _places(
    onset: np.ndarray, step: np.ndarray, owner: np.ndarray, grids: Sequence[bars.Grid]
) -> np.ndarray:
    """For each moment: the bars gone, and its bar's beats (0 with no metre) and steps."""
    if not any(grids):
        return np.empty((0, 3))
    is_barred = np.array([*map(bool, grids)])[owner]
    grids = [grid or [(0.0, "4/4")] for grid in grids]
    entry, bar, offset = bars.place_in_bars(onset, grids, owner)
    whole, pulse = np.array([bars.pulses(metre)[:2] for grid in grids for _, metre in grid]).T
    beats = np.rint(whole / pulse)[entry] * is_barred
    return np.stack([bar + offset / whole[entry], beats, whole[entry] / step], axis=1)


def key_cues(notes: Notes) -> np.ndarray:
    """Each pitch class's share of each cue: (pieces, `CUES`, 12). A faint cue sums to under 1.

    >>> cues = key_cues(Notes(np.arange(3), np.ones(3), np.array([67, 62, 60]), np.zeros(3, int)))
    >>> int(cues[0, CUE.last].argmax()), int(cues[0, CUE.down_a_fourth].argmax())
    (0, 2)
    """
    opens = np.ones(len(notes.pitch), bool)
    opens[1:] = (np.diff(notes.onset) > TOGETHER) | (np.diff(notes.owner) > 0)
    starts, pitch = np.flatnonzero(opens), notes.pitch.astype(np.int64)
    onset, owner, count = (
        notes.onset[starts].astype(float),
        notes.owner[starts],
        notes.owner[-1] + 1,
    )
    bounds = np.searchsorted(owner, np.arange(count + 1))
    top, bottom = np.maximum.reduceat(pitch, starts), np.minimum.reduceat(pitch, starts)
    length, step = _lengths(onset, np.maximum.reduceat(notes.duration, starts), owner, bounds)
    in_parts = np.bincount(owner, top > bottom) > 0.1 * np.diff(bounds)

    sums, places = np.zeros((count, 12, len(CUES))), _places(onset, step, owner, notes.grids)
    for_size(_add_pieces, len(top))(sums, bounds, (top, bottom, length), in_parts, places)
    heard = np.sqrt(length)[np.cumsum(opens) - 1]
    sums[..., CUE.notes].flat = np.bincount(12 * notes.owner + pitch % 12, heard, 12 * count)  # type: ignore[misc, assignment]
    return (sums / np.maximum(sums.sum(axis=1, keepdims=True), 1)).transpose(0, 2, 1)
