"""Names of pitches, keys and chords. Pitch classes count semitones above C."""

import re
from collections.abc import Iterable
from functools import cache

from musiclib.music.errors import InputError

NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
LETTERS = "CDEFGAB"
NATURALS = (0, 2, 4, 5, 7, 9, 11)
MODES = {"maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "min": -3, "aeo": -3, "phr": -4}
MODES |= {"loc": -5, "m": -3, "": 0}  # sharps, relative to the major key on the same tonic
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "dim": (0, 3, 6),
    "aug": (0, 4, 8),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "dim7": (0, 3, 6, 9),
    "m7b5": (0, 3, 6, 10),
    "9": (0, 2, 4, 7, 10),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "5": (0, 7),
}
_SPELLINGS = {"min": "m", "-": "m", "maj": "", "M": "", "M7": "maj7", "min7": "m7", "-7": "m7"}
_SPELLINGS |= {"o": "dim", "°": "dim", "o7": "dim7", "+": "aug", "sus": "sus4", "ø": "m7b5"}
_ROOT = r"([A-G])([#b♯♭]?)"
_SYMBOL = re.compile(rf"\(?{_ROOT}((?:maj|min|dim|aug|sus|add|[mMo°ø+#b()\d-])*?)(?:/\w[#b]?)?\)?")
_ALTER = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


def pitch_name(pitch: int) -> str:
    """``"C4"`` for MIDI pitch 60."""
    return f"{NAMES[pitch % 12]}{pitch // 12 - 1}"


@cache
def parse_key(key: str) -> tuple[int, int]:
    """The tonic's pitch class and the number of sharps of a key such as ``"F#m"`` or ``"Dmix"``."""
    match = re.fullmatch(rf"{_ROOT}\s*([A-Za-z]*)", key[:1].upper() + key[1:])
    if not match or match[3][:3].lower() not in MODES:
        raise InputError(f"the key {key!r} is not of the form 'G', 'Bb', 'F#m' or 'D dorian'")
    alter = _ALTER[match[2]]
    mode = 0 if match[3] == "M" else MODES[match[3][:3].lower()]
    tonic = NATURALS[LETTERS.index(match[1])] + alter
    return tonic % 12, "FCGDAEB".index(match[1]) - 1 + 7 * alter + mode


def key_name(sharps: int, mode: str = "") -> str:
    """The key with this signature and mode (a key of `MODES`)."""
    alter, letter = divmod(max(-8, min(12, sharps - MODES[mode])) + 1, 7)
    return "FCGDAEB"[letter] + {0: "", 1: "#", -1: "b"}[alter] + mode


def major_sharps(tonic: int) -> int:
    """The sharps, from five flats up, of the major key on a pitch class."""
    return (tonic * 7 + 5) % 12 - 5


def signature(sharps: int) -> list[int]:
    """The alteration of each of C, D, E, F, G, A and B under a key signature."""
    return [(sharps + 6 - "FCGDAEB".index(letter)) // 7 for letter in LETTERS]


def natural_pitch(morphetic: int) -> int:
    """The MIDI pitch of an unaltered staff position; middle C is 60 on both scales."""
    octave, letter = divmod(morphetic - 60, 7)
    return 60 + 12 * octave + NATURALS[letter]


def spell(pitch: int, sharps: int) -> int:
    """The staff position that a pitch most plausibly has under a key signature."""
    lowest = sharps - 3
    fifths = (pitch * 7 - lowest) % 12 + lowest
    alter, letter = (fifths + 1) // 7, (fifths * 4) % 7
    return 60 + 7 * ((pitch - alter) // 12 - 5) + letter


@cache
def parse_chord(symbol: str) -> tuple[int, str] | None:
    """The root and quality of a chord symbol, or None for other text.

    A quality outside `QUALITIES` is reduced to the longest one that it starts with.
    """
    match = _SYMBOL.fullmatch(symbol.strip())
    if not match:
        return None
    suffix = max((s for s in [*QUALITIES, *_SPELLINGS] if match[3].startswith(s)), key=len)
    root = NATURALS[LETTERS.index(match[1])] + _ALTER[match[2]]
    return root % 12, _SPELLINGS.get(suffix, suffix)


def chord_tones(symbol: str) -> tuple[int, ...]:
    """The pitch classes of a chord symbol, root first; none for other text."""
    chord = parse_chord(symbol)
    return tuple((chord[0] + step) % 12 for step in QUALITIES[chord[1]]) if chord else ()


def progression(chords: Iterable[tuple[int, ...]]) -> list[tuple[int, str]]:
    """The root and quality of each set of pitch classes that has a name."""
    return [chord for tones in chords if (chord := parse_chord(name_chord(tones) or ""))]


@cache
def name_chord(tones: tuple[int, ...]) -> str | None:
    """The symbol for a set of pitch classes, trying the roots in the order given."""
    for quality, steps in QUALITIES.items():
        for root in tones:
            if {(tone - root) % 12 for tone in tones} == set(steps):
                return NAMES[root] + quality
    return None
