"""Standard MIDI files. Each channel of each track is a voice, and drums are left out."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from musiclib.io.formats import midi_notes, midi_timing, midi_words
from musiclib.io.formats.midi_events import Events, Meta, read_events
from musiclib.io.formats.midi_notes import Notes
from musiclib.io.writers import midi as codes
from musiclib.music import bars, harmony
from musiclib.music.errors import MAX_QUARTERS, check_limit
from musiclib.music.notation import KeyChange, Notation, Part, Tempo
from musiclib.music.piece import Piece, note_array

_EXACT = re.compile(re.escape(codes.EXACT_MARK) + rb"(\d{1,10})")
_Setting = TypeVar("_Setting")


def _changes(settings: Iterable[tuple[float, _Setting]]) -> list[tuple[float, _Setting]]:
    """The last setting at each time, in order of time, less those that change nothing."""
    changes: list[tuple[float, _Setting]] = []
    for time, setting in sorted(dict(settings).items()):
        if not changes or changes[-1][1] != setting:
            changes.append((time, setting))
    return changes


def _marked(metas: list[Meta], mark: bytes) -> list[tuple[int, str]]:
    """The ticks and texts of the events that start with one of the writer's marks."""
    marked = [meta for meta in metas if meta.data.startswith(mark)]
    return sorted((meta.time, midi_words.text(meta.data[len(mark) :])) for meta in marked)


def _tempi(events: Events) -> tuple[Tempo, ...]:
    """Every change of tempo."""
    speeds = [
        (time / events.ticks, round(6e7 / int.from_bytes(data), 3))
        for _, time, data in events.of(codes.TEMPO)
        if len(data) == 3 and any(data)
    ]
    return tuple(Tempo(*change) for change in _changes(speeds))


def _keys(events: Events, *, is_exact: bool) -> list[tuple[float, str]]:
    """The keys of the first track that has any; later ones may be a transposing part's."""
    signs = [meta for meta in events.of(codes.KEY_SIGNATURE) if len(meta.data) == 2]
    keys = [
        (time, harmony.key_name(sharps, "m" if data[1] else ""))
        for track, time, data in signs
        if track == signs[0].track and abs(sharps := int.from_bytes(data[:1], signed=True)) <= 7
    ]
    for time, key in _marked(events.of(codes.TEXT), codes.KEY_MARK) if is_exact else []:
        harmony.parse_key(key)
        keys.append((time, key))
    return _changes((time / events.ticks, key) for time, key in keys)


def _metres(events: Events, *, is_exact: bool) -> dict[float, str]:
    """A later track overrides an earlier one: the first often holds a sequencer's default 4/4."""
    signs = [
        (time, f"{data[0]}/{2 ** data[1]}")
        for _, time, data in events.of(codes.TIME_SIGNATURE)
        if len(data) > 1 and 0 < data[0] < 100 and data[1] < 7
    ]
    if not is_exact:
        return {round(time / events.ticks * 24) / 24: metre for time, metre in signs}
    for time, metre in _marked(events.of(codes.TEXT), codes.METRE_MARK):
        bars.parse_metre(metre)
        signs.append((time, metre))
    return {time / events.ticks: metre for time, metre in signs}


def _instruments(events: Events, lines: list[int], entries: np.ndarray) -> list[int | None]:
    """The program with which each line enters: its own track's, or else its channel's."""
    rows = (events.kind == codes.PROGRAM).nonzero()[0]
    rows = rows[events.time[rows].argsort(kind="stable")]
    columns = events.track, events.channel, events.time, events.number
    by_line: dict[int, list[tuple[int, int]]] = {}
    by_channel: dict[int, list[tuple[int, int]]] = {}
    for track, channel, time, program in zip(*(column[rows].tolist() for column in columns)):
        by_line.setdefault(track * 16 + channel, []).append((time, program))
        by_channel.setdefault(channel, []).append((time, program))
    instruments = []
    for line, entry in zip(lines, entries.tolist()):
        changes = by_line.get(line) or by_channel.get(line % 16, [])
        made = bisect_right(changes, entry + events.ticks // 8, key=lambda change: change[0])
        instruments.append(changes[made - 1][1] if made else None)
    return instruments


def _accented_bars(notes: np.ndarray, metres: dict[float, str]) -> bars.Grid:
    """The bars of abc2midi, which made most folk MIDI files: each bar's first note is at 105."""
    lead = notes["voice"] == 0
    velocity = notes["velocity"][lead]
    if not {80, 105} <= set(velocity.tolist()) <= {80, 95, 105}:
        return []
    times = sorted(metres)
    lines = np.unique(notes["onset"][lead][velocity == 105])
    current = np.maximum(np.searchsorted(times, lines[:-1], side="right") - 1, 0)
    names = [metres[times[index]] for index in current.tolist()]
    written = list(zip(lines.tolist(), np.diff(lines).tolist(), names))
    if sum(abs(size - bars.bar_length(name)) < 0.01 for _, size, name in written) < 2:
        return []
    return bars.grid_from_bars(written)


def _signed_bars(metres: dict[float, str], end: float) -> bars.Grid:
    """The bars of several time signatures, each of which stands on a bar line."""
    times = sorted(metres)
    first, second = metres[times[0]], metres[times[1]]
    length = bars.bar_length(first)
    later = [(time, bars.bar_length(metres[time]), metres[time]) for time in times[1:]]
    lasting = dict.fromkeys(metres.values(), 0.0)
    for time, stop in zip(times, [*times[1:], max(end, times[-1])]):
        lasting[metres[time]] += stop - time
    if times[1] <= length < bars.bar_length(second) and lasting[first] < lasting[second]:
        return bars.grid_from_bars(later)  # notation programs give a pickup a metre of its own
    return bars.grid_from_bars([(times[1] % length, length, first), *later])


def _grid(notes: np.ndarray, metres: dict[float, str], offset: float) -> bars.Grid:
    """Where the bars fall, from the best evidence that the file has."""
    if not metres:
        return []
    if grid := _accented_bars(notes, metres):
        return grid
    if len(metres) > 1:
        return _signed_bars(metres, float((notes["onset"] + notes["duration"]).max()))
    [(time, metre)] = metres.items()
    if offset:
        return [(bars.estimate_downbeat(notes, metre, offset), metre)]
    if notes["onset"][0] > 0.1 or time > 0:  # a leading rest puts the notes in their places
        return [(time % bars.bar_length(metre), metre)]
    return [(bars.estimate_pickup(notes, metre), metre)]


def _piece(
    events: Events,
    notes: np.ndarray,
    grid: bars.Grid,
    keys: list[tuple[float, str]],
    notation: Notation,
    **details: Any,
) -> Piece:
    chords = _marked(events.of(codes.MARKER), codes.CHORD_MARK)
    later = tuple(KeyChange(*key) for key in keys[1:])
    return Piece(
        notes,
        key=(keys[0][1] or None) if keys else None,
        symbols=tuple((time / events.ticks, symbol) for time, symbol in chords),
        notation=replace(notation, key_changes=later),
        **bars.grid_details(grid),
        **details,
    )


def _as_written(events: Events, played: Notes, downbeat: int) -> Piece:
    """A file from `Piece.write`, in which nothing has to be guessed."""
    onset, length = played.start / events.ticks, (played.end - played.start) / events.ticks
    voice = played.line // 16 - 1
    notes = note_array(onset, bars.exact(length), played.pitch, played.velocity, voice)
    signs = sorted(_metres(events, is_exact=True).items())
    grid = [(downbeat / events.ticks, metre) for _, metre in signs[:1]]
    grid += [sign for sign in signs[1:] if sign != grid[0]]
    keys = _changes([(0.0, ""), *_keys(events, is_exact=True)])
    tracks, names = range(1, len(events.track_ends)), midi_words.track_names(events)
    rows = (events.kind == codes.PROGRAM).nonzero()[0][::-1]
    programs = dict(zip(events.track[rows].tolist(), events.number[rows].tolist()))
    parts = tuple(Part(programs.get(track)) for track in tracks)
    notation = Notation(parts, tempi=_tempi(events), lyrics=midi_words.written_lyrics(events))
    voices = tuple(names.get(track, "") for track in tracks)
    return _piece(events, notes, grid, keys, notation, title=names.get(0, ""), voices=voices)


def _as_played(events: Events, played: Notes) -> Piece:
    """Any other file, whose written notes and bars are worked out from what it plays."""
    voice, lines = midi_notes.voices(played)
    metres, tempi = _metres(events, is_exact=False), _tempi(events)
    is_default = set(metres.values()) <= {"4/4"} and all(speed == 120 for _, speed in tempi)
    onset, end = played.start / events.ticks, played.end / events.ticks
    offset = midi_timing.beat_offset(np.unique(onset), events.ticks, is_default=is_default)
    if offset is not None:
        onset, end = midi_timing.written_times(onset, end, voice, events.ticks)
    notes = note_array(onset, bars.exact(end - onset), played.pitch, played.velocity, voice)
    grid = [] if offset is None else _grid(notes, metres, offset)
    entries = np.full(len(lines), played.start.max())
    np.minimum.at(entries, voice, played.start)
    parts = tuple(map(Part, _instruments(events, lines, entries)))
    tracks, names = [line // 16 for line in lines], midi_words.track_names(events)
    notation = Notation(parts, tempi=tempi, lyrics=midi_words.lyrics(events, notes, tracks))
    title = midi_words.title(events, names, set(tracks))
    voices = tuple(names.get(track, "") for track in tracks)
    keys = _keys(events, is_exact=False)
    return _piece(events, notes, grid, keys, notation, title=title, voices=voices)


def read(data: bytes) -> Piece:
    """One piece."""
    events = read_events(data)
    played = midi_notes.pitched_notes(events)
    check_limit(played.end.max() / events.ticks, MAX_QUARTERS, "quarter notes in a piece")
    marks = (_EXACT.fullmatch(meta.data) for meta in events.of(codes.TEXT) if not meta.track)
    mark = next(filter(None, marks), None)
    # A program that merges the tracks may leave the mark in a file that it no longer describes.
    if mark and played.line[0] >= 16:
        return _as_written(events, played, int(mark[1]))
    return _as_played(events, midi_notes.sounding(played))
