"""MIDI events to notes: which key presses are pitches, and when each ends. Times are in ticks."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from musiclib.io.formats.midi_events import SYSTEM_EXCLUSIVE, Events
from musiclib.io.writers.midi import CONTROLLER, DRUM_CHANNEL, NOTE_ON, PORT
from musiclib.music.errors import MAX_NOTES, InputError, check_limit

_BANK = 0
_SILENCERS = np.isin(np.arange(128), (120, 123, 124, 125, 126, 127))  # they end every note
_GM2_BANKS = {120: True, 121: False}  # whether a bank holds drum kits
_XG_BANKS = _GM2_BANKS | {126: True, 127: True}
_XG = re.compile(rb"\x43[\x10-\x1f]\x4c")
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07(.)", re.S)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.S)
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)
_UNSAID = -1
_APART = 2**36  # ticks from one line to the next, when all lie on one axis


class Notes(NamedTuple):
    """Notes, sorted by line, pitch and start. A *line* is 16 times a track, plus a channel."""

    line: np.ndarray
    start: np.ndarray
    end: np.ndarray
    pitch: np.ndarray
    velocity: np.ndarray

    def only(self, rows: np.ndarray) -> "Notes":
        """Some of the notes."""
        return Notes(*(column[rows] for column in self))


def _in_force(switches: list[tuple[int, int]], places: np.ndarray) -> np.ndarray:
    """The last setting of each place's own channel, from ``(place, setting)``."""
    at, setting = np.array(sorted([(-1, _UNSAID), *switches], key=lambda each: each[0])).T
    last = at.searchsorted(places, "right") - 1
    return np.where(at[last] // _APART == places // _APART, setting[last], _UNSAID)


def _on_drums(events: Events, rows: np.ndarray) -> np.ndarray:
    """Which events go to a drum kit: on channel 10, or where GS, XG or GM2 messages say."""
    usual = events.channel[rows] == DRUM_CHANNEL
    messages = events.of(SYSTEM_EXCLUSIVE)
    selects = ((events.kind == CONTROLLER) & (events.number == _BANK)).nonzero()[0]
    if not messages and not len(selects):
        return usual
    ports = np.zeros(len(events.track_ends), np.int64)
    for port in events.of(PORT):
        ports[port.track] = int.from_bytes(port.data[:1])
    places = (ports[events.track] * 16 + events.channel) * _APART + events.time
    modes = []
    for track, time, data in messages:
        if match := _GS_RHYTHM_PART.match(data):
            channel = _GS_CHANNELS[match[1][0] % 16]
        elif match := _XG_PART_MODE.match(data):
            channel = match[1][0]
        else:
            continue
        modes.append(((ports[track] * 16 + channel) * _APART + time, int(match[2] != b"\0")))
    kits = _XG_BANKS if any(_XG.match(message.data) for message in messages) else _GM2_BANKS
    banks = [int(kits.get(bank, _UNSAID)) for bank in events.value[selects].tolist()]
    by_bank = _in_force(list(zip(places[selects].tolist(), banks)), places[rows])
    said = np.where(by_bank == _UNSAID, _in_force(modes, places[rows]), by_bank)
    return np.where(said == _UNSAID, usual, said == 1)


def _releases(times: list[int], presses: list[bool]) -> list[int]:
    """When each press of one key is released, or -1 if never.

    A release counts for the latest press, so one that is missing costs only its own note. Among
    the presses that have a release, the first down is the first up.
    """
    held: list[int] = []  # pressed before this tick
    fresh: list[int] = []
    released, ups, strays = [], [], set()
    for row, (time, is_press) in enumerate(zip(times, presses)):
        if fresh and times[fresh[0]] < time:
            held += fresh
            fresh = []
        if is_press:
            fresh.append(row)
        elif held or fresh:
            released.append((held or fresh).pop())
            ups.append(time)
        else:
            strays.add(time)
    ends = dict(zip(sorted(released), ups))
    # Programs that sort releases before presses write an empty note back to front.
    ends |= {row: times[row] for row in held + fresh if times[row] in strays}
    return [ends.get(row, -1) for row, is_press in enumerate(presses) if is_press]


def _pair(key: np.ndarray, time: np.ndarray, is_press: np.ndarray) -> np.ndarray:
    """The release of each press, for events that are sorted by key."""
    opens = np.ones(len(key) + 1, bool)
    opens[1:-1] = key[1:] != key[:-1]
    answered = np.zeros(len(key), bool)
    answered[:-1] = ~is_press[1:] & ~opens[1:-1]
    presses = is_press.nonzero()[0]
    ends = time.take(presses + 1, mode="clip")
    for tangled in set(key[is_press & ~answered].tolist()):
        first, stop = key.searchsorted((tangled, tangled + 1))
        own = slice(*presses.searchsorted((first, stop)))
        ends[own] = _releases(time[first:stop].tolist(), is_press[first:stop].tolist())
    return ends


def _next_after(marks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The time of the first mark after each place on its own line, or `_APART` if none."""
    marks = np.append(np.sort(marks), np.iinfo(np.int64).max)
    following = marks[marks.searchsorted(places, "right")]
    return np.minimum(following - places // _APART * _APART, _APART)


def _end_all(notes: Notes, events: Events) -> Notes:
    """Follow "all notes off". A note that nothing releases lasts until its line's next note."""
    rows = ((events.kind == CONTROLLER) & _SILENCERS[events.number]).nonzero()[0]
    hanging = notes.end < 0
    if not len(rows) and not hanging.any():
        return notes
    places = notes.line * _APART + notes.start
    lines = events.track[rows] * 16 + events.channel[rows]
    silence = _next_after(lines * _APART + events.time[rows], places)
    same_key = (np.diff(notes.line) == 0) & (notes.pitch[1:] == notes.pitch[:-1])
    struck_again = np.append(np.where(same_key, notes.start[1:], _APART), _APART)
    track_end = events.track_ends[notes.line // 16]
    last = np.where(track_end > notes.start, track_end, notes.start + events.ticks)
    guess = np.minimum(_next_after(places, places), last)
    guess = np.where((silence <= struck_again) & (silence < _APART), silence, guess)
    guess = np.where(struck_again == notes.start, notes.start, guess)  # a doubled press
    return notes._replace(end=np.where(hanging, guess, np.minimum(notes.end, silence)))


def pitched_notes(events: Events) -> Notes:
    """Every note that is not a drum's, even those of no length."""
    check_limit(events.track_ends.max(), _APART // 2, "ticks in a track")
    rows = (events.kind <= NOTE_ON).nonzero()[0]
    key = (events.track[rows] * 16 + events.channel[rows]) * 128 + events.number[rows]
    order = key.argsort(kind="stable")
    rows, key = rows[order], key[order]
    is_press = (events.kind[rows] == NOTE_ON) & (events.value[rows] > 0)
    pitched = ~_on_drums(events, rows)
    if not (is_press & pitched).any():
        raise InputError("there are no pitched notes" + (", only drums" if is_press.any() else ""))
    kept = pitched | ~is_press
    rows, key, is_press = rows[kept], key[kept], is_press[kept]
    presses = rows[is_press]
    check_limit(len(presses), MAX_NOTES, "notes in a piece")
    ends = _pair(key, events.time[rows], is_press)
    line, pitch = np.divmod(key[is_press], 128)
    return _end_all(Notes(line, events.time[presses], ends, pitch, events.value[presses]), events)


def sounding(notes: Notes) -> Notes:
    """The notes that have a length."""
    lasting = notes.end > notes.start
    if not lasting.any():
        raise InputError("there are no pitched notes, only ones that end as they start")
    return notes if lasting.all() else notes.only(lasting)


def _take_turns(first: Notes, second: Notes) -> bool:
    def overlapped(held: Notes, starts: np.ndarray) -> bool:
        nearly_over = np.sort(held.start + (held.end - held.start) * 0.75)
        begun = np.sort(held.start).searchsorted(starts, "right")
        return bool((begun > nearly_over.searchsorted(starts, "right")).any())

    return not overlapped(first, second.start) and not overlapped(second, first.start)


def voices(notes: Notes) -> tuple[np.ndarray, list[int]]:
    """Each note's voice, and each voice's first line.

    A line is a voice, but lines of one track that take turns are one part changing its sound.
    """
    firsts = (notes.line[1:] != notes.line[:-1]).nonzero()[0] + 1
    bounds = [0, *firsts.tolist(), len(notes.line)]
    voice = np.empty(len(notes.line), np.int64)
    lines: list[int] = []
    opening = 0
    for first, stop in pairwise(bounds):
        line = int(notes.line[first])
        same_track = bool(lines) and lines[-1] // 16 == line // 16
        if not same_track or not _take_turns(
            notes.only(np.arange(opening, first)), notes.only(np.arange(first, stop))
        ):
            lines.append(line)
            opening = first
        voice[first:stop] = len(lines) - 1
    return voice, lines
