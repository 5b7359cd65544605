"""The bytes of a standard MIDI file as a table of events. Times are in ticks.

The MIDI libraries either hide the channels, system messages and order of events on which a right
reading depends, or take longer over a file than all the rest of `read`.
"""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from musiclib.io.writers.midi import END_OF_TRACK, META, PROGRAM
from musiclib.music.errors import InputError, check_limit

SYSTEM_EXCLUSIVE = 0xF0
MAX_BYTES = 16 * 2**20
MAX_STEPS = 500_000

_NUMBER = rb"[\x80-\xff]{0,3}[\x00-\x7f]"
_LENGTH = re.compile(_NUMBER)
_OPENING = re.compile(rb"(%b)([\x80-\xff]?)" % _NUMBER)
# Notes, controllers and bends, which are nearly all of a file: a delay, a status if it is new,
# and two data bytes. Exactly three bytes of each are below 128, so NumPy can cut a run apart.
_RUN = re.compile(rb"(?:%b[\x80-\xbf\xe0-\xef]?+[\x00-\x7f][\x00-\x7f])*+" % _NUMBER)
_SEVEN_BITS = bytes(min(byte, 127) for byte in range(256))


class Meta(NamedTuple):
    """A meta event, or a system exclusive message."""

    track: int
    time: int
    data: bytes


@dataclass
class Events:
    """A row an event, in the file's order; and the meta events again, by kind."""

    ticks: int  # in a quarter note
    track: np.ndarray
    time: np.ndarray
    kind: np.ndarray  # the upper half of the status byte
    channel: np.ndarray
    number: np.ndarray  # of the key, controller or program
    value: np.ndarray
    track_ends: np.ndarray
    metas: dict[int, list[Meta]]

    def of(self, kind: int) -> list[Meta]:
        """The meta events of one kind, track by track."""
        return self.metas.get(kind, [])


class _Rows:
    """Events rewritten to one shape, that of `_RUN`. A meta event leaves a blank in its place."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []
        self.metas: list[tuple[int, bytes]] = []

    def add_track(self, data: bytes, at: int, stop: int) -> tuple[int, bool]:
        """Take a track's events. Gives where they stop, and whether an end of track is there."""
        size = 0  # of the data under the running status
        while opening := _OPENING.match(data, at, stop):
            check_limit(len(self.chunks), MAX_STEPS, "events that are not notes or controllers")
            delay, status = opening.groups()
            if status >= b"\xf0":
                kind, text, after = _message(data, status[0], opening.end(), stop)
                if after > stop:
                    break
                if kind == END_OF_TRACK:
                    self._add_blank(delay, kind, b"")
                    return after, True
                self._add_blank(delay, kind, text)
                at = after
                continue
            if status:
                size = 1 if PROGRAM <= status[0] < 0xE0 else 2
            after = opening.end() + size
            if not size or after > stop:
                break
            values = data[opening.end() : after].translate(_SEVEN_BITS).ljust(2, b"\0")
            run = _RUN.match(data, after, stop) if size == 2 else None
            at = run.end() if run else after
            self.chunks.append(delay + status + values + data[after:at])
        self._add_blank(b"\0", END_OF_TRACK, b"")
        return at, False

    def _add_blank(self, delay: bytes, kind: int, text: bytes) -> None:
        self.chunks.append(delay + b"\xff\0\0")
        self.metas.append((kind, text))


def _message(data: bytes, status: int, at: int, stop: int) -> tuple[int, bytes, int]:
    """The kind, data and end of a message to no channel. If damaged, it ends after `stop`."""
    kind = SYSTEM_EXCLUSIVE
    if status == META and at < stop:
        kind, at = data[at] & 0x7F, at + 1
        if kind == END_OF_TRACK:
            return kind, b"", min(at + 1, stop)
        if at < stop and data[at] < 128:
            after = at + 1 + data[at]
            return kind, data[at + 1 : after], after
    elif status in (0xF8, 0xFA, 0xFB, 0xFC, 0xFE):  # a clock's signals, which recorders leave in
        return kind, b"", at
    length = _LENGTH.match(data, at, stop)
    if not length or status not in (META, SYSTEM_EXCLUSIVE, 0xF7):
        return kind, b"", stop + 1
    size = 0
    for byte in length[0]:
        size = size << 7 | byte & 0x7F
    return kind, data[length.end() : length.end() + size], length.end() + size


def _read_tracks(data: bytes, at: int, count: int) -> _Rows:
    """A track's stated length is believed only if the next track or the file's end is there."""
    rows, number = _Rows(), 0
    while number < count or data.startswith(b"MTrk", at):
        number += 1
        start = data.find(b"MTrk", at) + 8  # past any padding, or chunk of another kind
        if start < 8 or start > len(data):
            raise InputError(f"the file is cut short or damaged before track {number} of {count}")
        stated = start + int.from_bytes(data[start - 4 : start])
        believed = stated == len(data) or data.startswith(b"MTrk", stated)
        following = stated if believed else data.find(b"MTrk", start)
        at, ended = rows.add_track(data, start, following if following > 0 else len(data))
        if not ended and at != stated:
            if stated > len(data):
                raise InputError(f"the file is cut short in track {number} of {count}")
            raise InputError(f"track {number} of {count} is damaged")
        at = stated if believed else at
    return rows


def _table(rows: _Rows, ticks: int) -> Events:
    stream = np.frombuffer(b"\0" + b"".join(rows.chunks), np.uint8)
    last_of_delay, number_at, value_at = (stream < 128).nonzero()[0][1:].reshape(-1, 3).T
    delay = stream[last_of_delay].astype(np.int64)
    longer = np.arange(len(delay))
    for place in (1, 2, 3):
        longer = longer[stream[last_of_delay[longer] - place] > 127]
        delay[longer] += (stream[last_of_delay[longer] - place] - np.int64(128)) << 7 * place
        if not len(longer):
            break
    stated = stream[number_at - 1]
    blanks = (stated == META).nonzero()[0]
    status = stream[
        np.maximum.accumulate(np.where((stated > 127) & (stated < META), number_at, 1)) - 1
    ]
    status[blanks] = META

    lasts = blanks[[kind == END_OF_TRACK for kind, _ in rows.metas]]
    track = lasts.searchsorted(np.arange(len(delay)))
    time = delay.cumsum()
    time -= np.concatenate(([0], time[lasts]))[track]
    metas: dict[int, list[Meta]] = {}
    for (kind, text), owner, tick in zip(rows.metas, track[blanks].tolist(), time[blanks].tolist()):
        metas.setdefault(kind, []).append(Meta(owner, tick, text))
    number, value = stream[number_at], stream[value_at]
    return Events(
        ticks, track, time, status & 0xF0, status & 0x0F, number, value, time[lasts], metas
    )


def read_events(data: bytes) -> Events:
    """The events of a type 0 or type 1 file, which may be wrapped in RIFF or MacBinary."""
    check_limit(len(data), MAX_BYTES, "bytes in a MIDI file")
    start = data.find(b"MThd", 0, 4096)
    if start < 0 or len(data) < start + 14:
        raise InputError("not a MIDI file: it has no MThd header")
    kind, count, ticks = struct.unpack_from(">HHH", data, start + 8)
    if ticks & 0x8000:
        raise InputError("its times are in video frames, not in beats")
    if not ticks:
        raise InputError("its header is damaged: a beat has no ticks")
    if kind == 2 and count > 1:
        raise InputError("a type 2 MIDI file holds several pieces; save each as type 0 or 1")
    return _table(_read_tracks(data, start + 14, max(count, 1)), ticks)
