"""Standard MIDI files, through symusic. Each instrument of each track is a voice."""

import struct
from dataclasses import dataclass

import numpy as np
import symusic

from musiclib.io.writers.midi import CHORD_MARK
from musiclib.music import bars, harmony
from musiclib.music.errors import MAX_NOTES, InputError, check_limit
from musiclib.music.piece import Piece, note_array


@dataclass
class Part:
    """The notes of one instrument in one track, in ticks."""

    track: int
    name: str
    notes: dict[str, np.ndarray]


def tracks(data: bytes) -> list[symusic.Score]:
    """Each track as a score of its own, since symusic forgets which track an event was in."""
    data = data[max(data.find(b"MThd", 0, 256), 0) :]  # RIFF and MacBinary wrap the real file
    if data[:4] != b"MThd" or len(data) < 14:
        raise InputError("not a MIDI file: it has no MThd header")
    size, kind, count, division = struct.unpack(">IHHH", data[4:14])
    if division & 0x8000 or not division:
        raise InputError("its times are in video frames, not in beats")
    if kind == 2 and count > 1:
        raise InputError("a type 2 MIDI file holds several pieces; save each as type 0 or 1")
    header = b"MThd" + struct.pack(">IHHH", 6, 1, 1, division)
    scores: list[symusic.Score] = []
    start = 8 + size
    while len(scores) < count:
        stop = start + 8 + int.from_bytes(data[start + 4 : start + 8])
        if stop > len(data):
            raise InputError(f"the file is cut short in track {len(scores) + 1} of {count}")
        if data[start : start + 4] == b"MTrk":
            scores.append(symusic.Score.from_midi(header + data[start:stop], sanitize_data=True))
        elif not data[start : start + 4].isalpha():
            raise InputError(f"track {len(scores) + 1} of {count} is damaged")
        start = stop
    return scores


def _parts(scores: list[symusic.Score]) -> list[Part]:
    """The pitched parts. Those of one track that take turns are one part changing its sound."""
    parts: list[Part] = []
    for number, score in enumerate(scores):
        for track in score.tracks:
            if track.is_drum or not track.note_num():
                continue
            notes = track.notes.numpy()
            if parts and parts[-1].track == number and _take_turns(parts[-1].notes, notes):
                parts[-1].notes = {k: np.r_[v, notes[k]] for k, v in parts[-1].notes.items()}
            else:
                parts.append(Part(number, track.name, notes))
    return parts


def _take_turns(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> bool:
    def overlapped(held: dict[str, np.ndarray], starts: np.ndarray) -> bool:
        middles = np.sort(held["time"] + held["duration"] * 0.75)
        begun = np.searchsorted(np.sort(held["time"]), starts, side="right")
        return bool((begun > np.searchsorted(middles, starts, side="right")).any())

    return not overlapped(first, second["time"]) and not overlapped(second, first["time"])


def _snap(times: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Times moved onto written positions where one is within reach, and which those are."""
    usual, rare = np.round(times * 24) / 24, np.round(times * 16) / 16
    nearest = np.where(np.abs(usual - times) <= np.abs(rare - times) + 0.002, usual, rare)
    near = np.abs(nearest - times) <= tolerance
    return np.where(near, nearest, times), near


def _written_times(
    onset: np.ndarray, end: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Undo what sequencers do to written notes: a tick's delay, and an early release.

    A performance, where many notes are off the grid, is left as played.
    """
    snapped, on_grid = _snap(onset, tolerance)
    if on_grid.mean() < 0.85:
        return onset, end
    onset, end = snapped, _snap(end, tolerance)[0]
    early = np.flatnonzero((np.abs(end * 8 - np.round(end * 8)) > 1e-6) & (end > onset))
    early = early[np.abs(end[early] * 12 - np.round(end[early] * 12)) > 1e-6]
    if len(early):
        early = early[~np.isin(end[early], onset)]
        for parts in (2, 4, 3, 8, 6, 12, 16):
            full = np.ceil(end[early] * parts - 1e-6) / parts
            fits = full - end[early] <= 0.26 * (end[early] - onset[early])
            end[early[fits]] = full[fits]
            early = early[~fits]
    return onset, np.maximum(end, onset)


def _grid(notes: np.ndarray, metres: dict[float, str]) -> bars.Grid:
    """Where the bars fall, from the best evidence that the file has."""
    if not metres:
        return []
    times = sorted(metres)
    lead = notes[notes["voice"] == 0]
    if {80, 105} <= set(lead["velocity"].tolist()) <= {80, 95, 105}:
        # abc2midi, which made most folk MIDI files, plays the first note of each bar at 105.
        lines = np.unique(lead["onset"][lead["velocity"] == 105])
        current = np.maximum(np.searchsorted(times, lines[:-1], side="right") - 1, 0)
        names = [metres[times[index]] for index in current.tolist()]
        written = list(zip(lines.tolist(), np.diff(lines).tolist(), names))
        if sum(abs(size - bars.bar_length(name)) < 0.01 for _, size, name in written) > 1:
            return bars.grid_from_bars(written)
    first = metres[times[0]]
    if len(times) == 1:
        padded = notes["onset"][0] > 0.1 or times[0] > 0
        phase = times[0] % bars.bar_length(first) if padded else bars.estimate_pickup(notes, first)
        return [(phase, first)]
    later = [(time, bars.bar_length(metres[time]), metres[time]) for time in times[1:]]
    if times[1] <= bars.bar_length(first) < later[0][1]:
        return bars.grid_from_bars(later)  # notation programs give a pickup a metre of its own
    length = bars.bar_length(first)
    return bars.grid_from_bars([(times[1] % length, length, first), *later])


def read(data: bytes) -> Piece:
    """One piece. Drums are left out."""
    scores = tracks(data)
    parts = _parts(scores)
    if not parts:
        drums = any(track.is_drum for score in scores for track in score.tracks)
        raise InputError("there are no pitched notes" + (", only drums" if drums else ""))
    sizes = [len(part.notes["time"]) for part in parts]
    check_limit(sum(sizes), MAX_NOTES, "notes in a piece")
    time, duration, pitch, velocity = (
        np.concatenate([part.notes[name] for part in parts]).astype(float)
        for name in ("time", "duration", "pitch", "velocity")
    )
    ticks = scores[0].ticks_per_quarter
    tolerance = max(1.01 / ticks, 0.0045)
    onset, end = _written_times(time / ticks, (time + duration) / ticks, tolerance)
    voice = np.repeat(np.arange(len(parts)), sizes)
    notes = note_array(onset, bars.exact(end - onset), pitch, velocity, voice)

    # A later track overrides an earlier one: the first often holds a sequencer's default 4/4.
    metres = {
        round(sign.time / ticks * 24) / 24: f"{sign.numerator}/{sign.denominator}"
        for score in scores
        for sign in score.time_signatures
        if 0 < sign.numerator < 100 and 0 < sign.denominator < 100
    }
    keys = [key for score in scores for key in score.key_signatures]
    marks = [mark for score in scores for mark in score.markers if mark.text[:6] == CHORD_MARK]
    return Piece(
        notes,
        title=parts[0].name.strip() if sum(bool(part.name) for part in parts) == 1 else "",
        key=harmony.key_name(keys[0].key, "m" if keys[0].tonality else "") if keys else None,
        voices=tuple(part.name.strip() for part in parts),
        symbols=tuple(sorted((mark.time / ticks, mark.text[6:]) for mark in marks)),
        **bars.grid_details(_grid(notes, metres)),
    )
