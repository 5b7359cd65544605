"""Writing standard MIDI files, and the numbers of the events that the reader shares."""

import heapq
import struct
from collections.abc import Iterable

import numpy as np

from musiclib.music import bars, harmony
from musiclib.music.errors import check_limit
from musiclib.music.piece import Piece

NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM, META = 0x80, 0x90, 0xB0, 0xC0, 0xFF
TEXT, TRACK_NAME, LYRIC, MARKER, PORT, END_OF_TRACK = 0x01, 0x03, 0x05, 0x06, 0x21, 0x2F
TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x51, 0x58, 0x59
DRUM_CHANNEL = 9
# Texts for what MIDI has no event for. The first also says that nothing needs to be guessed.
EXACT_MARK = b"musiclib: exact times, a track a voice, first downbeat at tick "
CHORD_MARK, KEY_MARK, METRE_MARK, VERSE_MARK = b"chord ", b"key ", b"metre ", b"verse "

_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
_RESOLUTIONS = (480, 960, 1920, bars.TICKS)
_LONGEST_DELAY = 2**28 - 1
_MAX_VOICES = 30_000

Event = tuple[float, bytes]  # a time in quarter notes, and a message


def _number(value: int) -> bytes:
    """Seven bits a byte; all but the last byte have their top bit set."""
    digits = [value & 0x7F]
    while value := value >> 7:
        digits.append(value & 0x7F | 0x80)
    return bytes(digits[::-1])


def _meta(kind: int, data: bytes) -> bytes:
    return bytes([META, kind]) + _number(len(data)) + data


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _chunk(ticks: np.ndarray, messages: list[bytes]) -> bytes:
    """A track. Messages of one tick stay in the order given."""
    order = ticks.argsort(kind="stable")
    delays = np.diff(ticks[order], prepend=0).tolist()
    wait = _number(_LONGEST_DELAY) + _meta(TEXT, b"")
    coded = {
        delay: wait * (delay // _LONGEST_DELAY) + _number(delay % _LONGEST_DELAY)
        for delay in set(delays)
    }
    body = b"".join([coded[delay] + messages[row] for delay, row in zip(delays, order.tolist())])
    body += b"\0" + _meta(END_OF_TRACK, b"")
    return b"MTrk" + struct.pack(">I", len(body)) + body


def _resolution(times: np.ndarray) -> int:
    """The fewest ticks a quarter note that hold every time."""
    for ticks in _RESOLUTIONS:
        if np.abs(times * ticks - np.round(times * ticks)).max() < ticks / bars.TICKS * 0.6:
            break
    return ticks


def _metre(time: float, metre: str) -> Iterable[Event]:
    count, unit = bars.parse_metre(metre)
    power = unit.bit_length() - 1
    yield time, _meta(TIME_SIGNATURE, bytes([count, power, 24, 8]))
    if unit != 2**power:
        yield time, _meta(TEXT, METRE_MARK + metre.encode())


def _key(time: float, key: str) -> Iterable[Event]:
    sharps = harmony.parse_key(key)[1]
    minor = key.endswith(("m", "min", "minor"))
    playable = sharps if abs(sharps) <= 7 else (sharps + 6) % 12 - 6
    yield time, _meta(KEY_SIGNATURE, struct.pack("bB", playable, minor))
    if key != harmony.key_name(playable, "m" if minor else ""):
        yield time, _meta(TEXT, KEY_MARK + _utf8(key))


def _conductor(piece: Piece, start: float) -> Iterable[Event]:
    """What holds for all voices. The metre is stated again on the first downbeat."""
    if piece.title:
        yield start, _meta(TRACK_NAME, _utf8(piece.title))
    if piece.metre:
        metres = {start: piece.metre, start + piece.pickup: piece.metre} | dict(piece.bar_changes)
        for time, metre in metres.items():
            yield from _metre(time, metre)
    if piece.key:
        yield from _key(start, piece.key)
    for time, key in piece.notation.key_changes:
        yield from _key(time, key)
    for time, speed in piece.notation.tempi:
        microseconds = min(max(round(6e7 / max(speed, 1)), 1), 2**24 - 1)
        yield time or start, _meta(TEMPO, microseconds.to_bytes(3))
    for time, symbol in piece.symbols:
        yield time, _meta(MARKER, CHORD_MARK + _utf8(symbol))


def _layers(notes: np.ndarray) -> np.ndarray:
    """A channel sounds a pitch once at a time, so a note over its own pitch goes a layer up."""
    layers = np.zeros(len(notes), int)
    order = notes["pitch"].argsort(kind="stable")
    pitch, onset = notes["pitch"][order], notes["onset"][order]
    end = onset + notes["duration"][order] - 1e-6
    clashes = (pitch[1:] == pitch[:-1]) & (onset[1:] < end[:-1])
    for crowded in np.unique(pitch[1:][clashes]):
        free = [(-np.inf, 0)]  # when each layer falls silent
        for row in np.flatnonzero(pitch == crowded):
            is_full = len(free) == len(_CHANNELS)
            layer = heapq.heappop(free)[1] if free[0][0] <= onset[row] or is_full else len(free)
            heapq.heappush(free, (end[row], layer))
            layers[order[row]] = layer
    return layers


def _first_slots(instruments: list[int | None], widths: list[int]) -> list[int]:
    """Where each voice's channels begin, counted through ports of 15.

    If one port is too few, voices of one instrument share, since many players know only one.
    """
    crowded = sum(widths) > len(_CHANNELS)
    groups = list(zip(instruments if crowded else range(len(widths)), widths))
    slots, taken = {}, 0
    for group, width in dict.fromkeys(groups):
        if taken % len(_CHANNELS) + width > len(_CHANNELS):
            taken += -taken % len(_CHANNELS)
        slots[group, width] = taken
        taken += width
    return [slots[group] for group in groups]


def _presses(notes: np.ndarray, channels: np.ndarray) -> tuple[np.ndarray, list[bytes]]:
    """The times and messages of each note's press and release."""
    velocity = np.clip(notes["velocity"], 1, 127)
    press = NOTE_ON + channels, notes["pitch"], velocity
    release = NOTE_OFF + channels, notes["pitch"], np.full(len(notes), 64)
    messages = np.column_stack([*press, *release]).astype(np.uint8).reshape(-1).view("V3")
    times = np.column_stack([notes["onset"], notes["onset"] + notes["duration"]])
    return times.reshape(-1), messages.tolist()


def _words(piece: Piece) -> dict[int, list[Event]]:
    """Each voice's name and syllables. A blank ends a word; players know only one verse."""
    words = {
        voice: [(-np.inf, _meta(TRACK_NAME, _utf8(name)))]
        for voice, name in enumerate(piece.voices)
        if name
    }
    for time, voice, verse, text in piece.notation.lyrics:
        sung = _utf8(text if text.endswith("-") else text + " ")
        later = VERSE_MARK + b"%d " % verse + sung
        message = _meta(LYRIC, sung) if verse == 1 else _meta(TEXT, later)
        words.setdefault(voice, []).append((time, message))
    return words


def dumps(piece: Piece) -> bytes:
    """A type 1 file: a track for the title, metres, keys, tempi and chords, then a track a voice.

    A piece with negative onsets is moved forward by whole bars.
    """
    notes = piece.array
    count = max(int(notes["voice"].max()) + 1, len(piece.voices))
    check_limit(count, _MAX_VOICES, "voices in a MIDI file")
    bar = bars.bar_length(piece.metre or "4/4")
    start = float(np.floor(min(notes["onset"][0], 0) / bar) * bar)
    conductor = list(_conductor(piece, start))
    ends = notes["onset"] + notes["duration"]
    ticks = _resolution(np.concatenate([notes["onset"], ends, [time for time, _ in conductor]]))

    def track(events: list[Event], times: Iterable[float], messages: list[bytes]) -> bytes:
        moved = np.maximum(np.append([time for time, _ in events], [*times]) - start, 0)
        return _chunk(np.round(moved * ticks).astype(np.int64), [m for _, m in events] + messages)

    conductor.append((start, _meta(TEXT, EXACT_MARK + b"%d" % round(piece.pickup * ticks))))
    chunks = [b"MThd" + struct.pack(">IHHH", 6, 1, count + 1, ticks), track(conductor, [], [])]
    by_voice = notes[notes["voice"].argsort(kind="stable")]
    voices = np.split(by_voice, by_voice["voice"].searchsorted(np.arange(1, count)))
    layers = [_layers(own) for own in voices]
    widths = [int(own.max(initial=0)) + 1 for own in layers]
    instruments = [part.instrument for part in piece.notation.parts[:count]]
    instruments += [None] * (count - len(instruments))
    slots, words = _first_slots(instruments, widths), _words(piece)
    for voice, instrument in enumerate(instruments):
        port, first = divmod(slots[voice], len(_CHANNELS))
        channels = _CHANNELS[first : first + widths[voice]]
        events = [(start, _meta(PORT, bytes([port % 128])))]
        if instrument is not None:
            events += [(start, bytes([PROGRAM + each, instrument % 128])) for each in channels]
        events += words.get(voice, [])
        chunks.append(track(events, *_presses(voices[voice], np.array(channels)[layers[voice]])))
    return b"".join(chunks)
