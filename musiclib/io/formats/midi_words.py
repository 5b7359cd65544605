"""The words in a MIDI file: its title, its tracks' names and what is sung."""

import re
from collections.abc import Sequence

import numpy as np

from musiclib.io.formats.midi_events import Events, Meta
from musiclib.io.text import decode
from musiclib.io.writers.midi import LYRIC, TEXT, TRACK_NAME, VERSE_MARK
from musiclib.music.errors import check_limit
from musiclib.music.notation import Syllable

_NO_TITLE = re.compile(
    r"((tempo|conductor|control|master|meta|midi|system) ?(track|map)?|track|untitled|unnamed"
    r"|seq(uence)?|staff|soft karaoke|words|lyrics)?[ _-]*\d{0,2}|(©|\(c\)|copyright\b).*",
    re.I,
)
_BREAKS = " \t\r\n/\\"  # karaoke files start a line with / and a verse with \
_VERSE = re.compile(rb"%b(\d{1,4}) (.*)" % VERSE_MARK, re.S)
_MAX_SUNG_TRACKS = 128
_REACH = 0.2  # quarter notes between a syllable and its note


def text(data: bytes) -> str:
    """A name, less the blanks and zeros that pad it."""
    return decode(data).strip("\0 \t\r\n")


def _texts(pieces: Sequence[bytes]) -> list[str]:
    """Many short texts, decoded as one: that is faster, and finds one encoding for all."""
    joined = b" " + b"".join([b"\0" + piece.replace(b"\0", b"") for piece in pieces])
    return decode(joined).split("\0")[1:] if pieces else []


def track_names(events: Events) -> dict[int, str]:
    """The first name of each track that has one."""
    names: dict[int, str] = {}
    for track, _, data in events.of(TRACK_NAME):
        names[track] = names.get(track) or text(data)
    return names


def title(events: Events, names: dict[int, str], playing: set[int]) -> str:
    """A karaoke file's first ``@T``, or the first track's name unless that is only a part's."""
    for meta in events.of(TEXT):
        if meta.data.startswith(b"@T") and (found := text(meta.data[2:])):
            return found
    name = names.get(0, "")
    is_part = 0 in playing and any(names.get(track, name) not in (name, "") for track in playing)
    return "" if is_part or _NO_TITLE.fullmatch(name) else name


def _sung(events: Events) -> list[Meta]:
    """Lyric events, or else the plain texts of a karaoke file's track of words."""
    if any(meta.data.strip() for meta in events.of(LYRIC)):
        return events.of(LYRIC)
    texts = events.of(TEXT)
    if not any(meta.data.startswith((b"@K", b"@T", b"@L")) for meta in texts):
        return []
    words = [meta for meta in texts if not meta.data.startswith((b"@", b"%"))]
    track = np.bincount([meta.track for meta in words], minlength=1).argmax()
    return [meta for meta in words if meta.track == track]


def _syllables(metas: Sequence[Meta]) -> list[tuple[int, str]]:
    """Each tick and its syllable. Where blanks part the words, a hyphen is put inside them."""
    texts = _texts([meta.data for meta in metas])
    spaced = any(each.strip() and each != each.strip(" ") for each in texts)
    found = []
    for meta, own, following in zip(metas, texts, [*texts[1:], " "]):
        if syllable := own.strip(_BREAKS):
            goes_on = spaced and own[-1] not in _BREAKS + "-" and following[:1] not in _BREAKS
            found.append((meta.time, syllable + "-" if goes_on else syllable))
    return found


def _distances(marks: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest of some sorted marks to each time, and how far off it is."""
    nearest = marks[((marks[1:] + marks[:-1]) / 2).searchsorted(times)]
    return nearest, np.abs(nearest - times)


def _singer(struck: np.ndarray, times: np.ndarray, own_voices: list[int]) -> int:
    """The voice with a note for each syllable and the fewest to spare; the track's own first."""
    voice, onset = struck["voice"], struck["onset"]
    distance = _distances(times, onset)[1]
    hits = np.bincount(voice, np.maximum(1 - distance / _REACH, 0))
    during = (onset > times[0] - _REACH) & (onset < times[-1] + _REACH)
    fit = hits / (len(times) + np.bincount(voice, during))
    if len(own_voices) == 1 and hits[own_voices[0]] > 0.8 * len(times):
        return own_voices[0]
    return int(fit.argmax())


def lyrics(events: Events, notes: np.ndarray, tracks: list[int]) -> tuple[Syllable, ...]:
    """Syllables, on the notes that they fall on. `tracks` has each voice's track."""
    by_track: dict[int, list[Meta]] = {}
    for meta in _sung(events):
        by_track.setdefault(meta.track, []).append(meta)
    if not by_track:
        return ()
    struck = notes[np.unique(notes["onset"] + 1j * notes["voice"], return_index=True)[1]]
    found: dict[tuple[float, int], str] = {}
    check_limit(len(by_track), _MAX_SUNG_TRACKS, "tracks with lyrics")
    for track, metas in by_track.items():
        if not (syllables := _syllables(metas)):
            continue
        times = np.array([tick for tick, _ in syllables]) / events.ticks
        voice = _singer(struck, times, [at for at, own in enumerate(tracks) if own == track])
        onsets, distance = _distances(struck["onset"][struck["voice"] == voice], times)
        if np.mean(distance <= _REACH) < 0.5:
            continue
        own: dict[tuple[float, int], str] = {}
        for onset, (_, syllable) in zip(onsets.tolist(), syllables):
            before = own.get((onset, voice), "-")
            own[onset, voice] = (before[:-1] if before[-1] == "-" else before + " ") + syllable
        found = own | found
    return tuple(Syllable(time, voice, 1, sung) for (time, voice), sung in sorted(found.items()))


def written_lyrics(events: Events) -> tuple[Syllable, ...]:
    """The syllables of a file from `Piece.write`, where each stands in its voice's track."""
    sung = [(meta, 1, meta.data) for meta in events.of(LYRIC)]
    for meta in events.of(TEXT):
        if match := _VERSE.fullmatch(meta.data):
            sung.append((meta, int(match[1]), match[2]))
    texts = _texts([data for _, _, data in sung])
    return tuple(
        sorted(
            Syllable(meta.time / events.ticks, meta.track - 1, verse, syllable.strip())
            for (meta, verse, _), syllable in zip(sung, texts)
            if meta.track
        )
    )
