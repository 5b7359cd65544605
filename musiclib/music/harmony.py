"""Names of pitches, keys and chords. Pitch classes count semitones above C.

A spelled note is a place on the line of *fifths*: F is -1, C 0, G 1 and F# 6. An interval is a
number of semitones and a number of staff *steps*: a major second up is (2, 1).
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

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
    "9": (0, 4, 7, 10, 2),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
    "5": (0, 7),
}
_FIFTHS = "FCGDAEB"
_SPELLINGS = {"min": "m", "-": "m", "maj": "", "M": "", "M7": "maj7", "min7": "m7", "-7": "m7"}
_SPELLINGS |= {"o": "dim", "°": "dim", "o7": "dim7", "+": "aug", "sus": "sus4", "ø": "m7b5"}
_SIGN = r"(?:##|bb|[#b♯♭])?"
_ROOT = rf"([A-G])({_SIGN})"
_SYMBOL = re.compile(rf"(?P<root>[A-G]{_SIGN})(?P<suffix>.*?)(?:/(?P<bass>[A-Ga-g]{_SIGN}))?")
_ALTERNATIVE = re.compile(r"\s*\([A-G].*\)$")  # as in "G(Em)"
_WORDS = {
    "major": r"[Mm]aj(?:or)?|MAJ|[Mm]a(?=\d)|M(?![Ii])|[Δ∆△^](?=\d)",
    "major_seventh": r"[Δ∆△]",
    "minor": r"[Mm]in(?:or)?|MIN|[Mm]i|m|^[-−–]",
    "half_diminished": r"[øØ]7?",
    "diminished": r"[Dd]im|[°º]|o(?!mit)",
    "changed": r"(?:add)?(?:[#♯b♭-]|(?<!^)\+(?!7)|^\+(?=5))(?:13|11|[24569])",
    "augmented": r"[Aa]ug|\+",
    "suspended": r"sus[24]?",
    "added": r"add(?:13|11|[2-79])",
    "omitted": r"(?:no|omit)[135]",
    "altered": r"alt",
    "six_nine": r"6/?9",
    "number": r"13|11|[245679]",
    "filler": r"dom|[() ]|[,/](?= ?[\d#bMma])",
}
_WORD = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _WORDS.items()))
_LONGEST_SYMBOL = 40


def pitch_name(pitch: int) -> str:
    """``"C4"`` for MIDI pitch 60."""
    return f"{NAMES[pitch % 12]}{pitch // 12 - 1}"


def alteration(signs: str) -> int:
    """The semitones by which some sharps and flats move a note."""
    return sum(map(signs.count, "#♯")) - sum(map(signs.count, "b♭"))


def fifths_of(name: str) -> int:
    """The place of a note such as ``"Bb"`` on the line of fifths."""
    return _FIFTHS.index(name[0].upper()) - 1 + 7 * alteration(name[1:])


def note_name(fifths: int) -> str:
    """The note at a place on the line of fifths.

    >>> note_name(6), note_name(-2)
    ('F#', 'Bb')
    """
    alter, letter = divmod(fifths + 1, 7)
    return _FIFTHS[letter] + ("#" * alter if alter > 0 else "b" * -alter)


def pitch_class(name: str) -> int:
    """The pitch class of a note such as ``"Bb"``."""
    return fifths_of(name) * 7 % 12


@cache
def parse_key(key: str) -> tuple[int, int]:
    """The tonic's pitch class and the number of sharps of a key such as ``"F#m"`` or ``"Dmix"``."""
    match = re.fullmatch(rf"{_ROOT}\s*([A-Za-z]*)", key[:1].upper() + key[1:])
    if not match or match[3][:3].lower() not in MODES:
        raise InputError(f"the key {key!r} is not of the form 'G', 'Bb', 'F#m' or 'D dorian'")
    tonic = fifths_of(match[1] + match[2])
    mode = 0 if match[3] == "M" else MODES[match[3][:3].lower()]
    return tonic * 7 % 12, tonic + mode


def mode_of(key: str) -> str:
    """A key's mode in three letters.

    >>> mode_of("Bb"), mode_of("F#m"), mode_of("D dorian")
    ('maj', 'min', 'dor')
    """
    mode = re.sub(rf"^[A-Ga-g]{_SIGN}\s*", "", key)[:3]
    return {"": "maj", "M": "maj", "m": "min"}.get(mode, mode.lower())


def key_name(sharps: int, mode: str = "") -> str:
    """The key with this signature and mode (a key of `MODES`)."""
    return note_name(max(-8, min(12, sharps - MODES[mode]))) + mode


def major_sharps(tonic: int) -> int:
    """The sharps, from five flats up, of the major key on a pitch class."""
    return (tonic * 7 + 5) % 12 - 5


def written_fifths(notes: np.ndarray) -> np.ndarray:
    """Each note's place on the line of fifths; NaN if it is unspelled, or past a double sign."""
    fifths = 7 * (notes["pitch"] - 60) - 12 * (notes["morphetic"] - 60)
    return np.where((fifths >= -15) & (fifths <= 19) & (notes["morphetic"] >= 0), fifths, np.nan)


def likely_sharps(notes: np.ndarray) -> int:
    """The key signature under which fewest notes need an accidental."""
    counts = np.bincount(notes["pitch"] % 12, minlength=12)
    signatures = np.array(sorted(range(-5, 7), key=abs))
    scales = (7 * signatures[:, None] + NATURALS) % 12
    sharps = int(signatures[counts[scales].sum(axis=1).argmax()])
    fifths = written_fifths(notes)
    if np.isnan(fifths).all():
        return sharps
    return sharps + 12 * round((np.nanmean(fifths) - 2 - sharps) / 12)  # Gb, say, and not F#


def signature(sharps: int) -> list[int]:
    """The alteration of each of C, D, E, F, G, A and B under a key signature."""
    return [(sharps + 6 - _FIFTHS.index(letter)) // 7 for letter in LETTERS]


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


def plainest_steps(semitones: int, sharps: int = 0) -> int:
    """The staff steps by which `semitones` lead from a key signature to the plainest one.

    >>> plainest_steps(1, sharps=0), plainest_steps(1, sharps=-3)  # C to Db, but Eb to E
    (1, 0)
    """
    fifths = major_sharps(7 * sharps + semitones) - sharps if semitones % 12 else 0
    return (7 * semitones - fifths) // 12


def transpose_key(key: str, semitones: int, steps: int) -> str:
    """A key, moved by an interval. One past seven sharps or flats is respelled.

    >>> transpose_key("F#m", -2, -1), transpose_key("Ddor", 3, 2)
    ('Em', 'Fdor')
    """
    fifths = 7 * semitones - 12 * steps
    sharps = parse_key(key)[1] + fifths
    if fifths and abs(sharps) > 7:
        fifths += major_sharps(7 * sharps) - sharps
    tonic = rf"^[A-Ga-g]{_SIGN}"
    return re.sub(tonic, lambda name: note_name(fifths_of(name[0]) + fifths), key)


class ChordSymbol(NamedTuple):
    """A chord symbol taken apart. ``root + suffix``, with any ``"/" + bass``, writes it again."""

    root: str  # such as "F#"
    suffix: str  # as written, such as "m7b9"
    bass: str | None
    degrees: tuple[tuple[int, int], ...]  # each, and how it differs from the major scale: (7, -1)

    @property
    def steps(self) -> tuple[int, ...]:
        """The semitones above the root, within an octave, in the order of `degrees`."""
        steps = ((NATURALS[(degree - 1) % 7] + alter) % 12 for degree, alter in self.degrees)
        return tuple(dict.fromkeys(steps))

    @property
    def quality(self) -> str:
        """The key of `QUALITIES` that is left when extensions and alterations are set aside."""
        degrees = dict(self.degrees)
        tones = {degree: (NATURALS[(degree - 1) % 7] + degrees[degree]) % 12 for degree in degrees}
        triad = {tones[degree] for degree in tones if degree <= 5} | {0}
        plain = {0, tones.get(3, tones.get(4, tones.get(2, 0))), 7}
        above = {tones.get(7, tones.get(6, 0))}
        for steps in (set(self.steps), triad | above, plain | above, triad, plain):
            for quality, own in QUALITIES.items():
                if steps == set(own):
                    return quality
        return ""

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """Every tone, from the root. A bass from outside the chord comes last."""
        root = pitch_class(self.root)
        tones = [(root + step) % 12 for step in self.steps]
        return tuple(dict.fromkeys([*tones, pitch_class(self.bass)] if self.bass else tones))


def _stack(degrees: dict[int, int], top: int, seventh: int) -> None:
    """Add what a number such as the 9 of ``"m9"`` stands for."""
    if top in (2, 4):
        degrees.pop(3, None)
        degrees[top] = 0
    elif top == 5:
        degrees.pop(3, None)
    elif top == 6 or 7 in degrees or 6 in degrees:
        degrees[top] = seventh if top == 7 else 0
    else:
        degrees[7] = seventh
        degrees |= dict.fromkeys(range(9, top + 1, 2), 0)
        if top == 13 and degrees.get(3) == 0:
            del degrees[11]  # it would clash with the major third


def _degrees(suffix: str) -> tuple[tuple[int, int], ...] | None:
    """What the words of a symbol's suffix make of a major triad; None if one is unknown."""
    words = list(_WORD.finditer(suffix))
    if sum(len(word[0]) for word in words) < len(suffix):
        return None
    degrees, seventh = {1: 0, 3: 0, 5: 0}, -1
    changed: set[tuple[int, int]] = set()
    for word in words:
        number = int(re.sub(r"\D", "", word[0]) or 0)
        match word.lastgroup:
            case "major":
                seventh = 0
            case "major_seventh":
                degrees[7] = 0
            case "minor":
                degrees[3] = -1
            case "half_diminished":
                degrees |= {3: -1, 5: -1, 7: -1}
            case "diminished":
                degrees |= {3: -1, 5: -1}
                seventh = -2
            case "augmented":
                degrees[5] = 1
            case "changed":
                changed.add((number, 1 if re.search("[#♯+]", word[0]) else -1))
            case "altered":
                degrees[7] = -1
                changed |= {(5, -1), (5, 1), (9, -1), (9, 1)}
            case "suspended":
                _stack(degrees, number or 4, seventh)
            case "added":
                degrees[number] = seventh if number == 7 else 0
            case "omitted":
                degrees.pop(number, None)
            case "six_nine":
                degrees |= {6: 0, 9: 0}
            case "number" if word.start() and suffix[word.start() - 1] == "(" and number != 7:
                degrees[number] = 0
            case "number":
                _stack(degrees, number, seventh)
    replaced = {degree for degree, _ in changed}
    return tuple(sorted(changed | {item for item in degrees.items() if item[0] not in replaced}))


@lru_cache(maxsize=4096)
def parse_symbol(text: str) -> ChordSymbol | None:
    """A chord symbol's parts, or None for other text.

    >>> chord = parse_symbol("C7b9/E")
    >>> chord.root, chord.suffix, chord.quality, chord.bass, chord.pitch_classes
    ('C', '7b9', '7', 'E', (0, 4, 7, 10, 1))
    """
    text = text.strip()
    if len(text) > _LONGEST_SYMBOL:
        return None
    text = text[1:].removesuffix(")") if text.startswith("(") else _ALTERNATIVE.sub("", text)
    match = _SYMBOL.fullmatch(text)
    degrees = _degrees(match["suffix"]) if match else None
    if not match or not degrees:
        return None
    root, bass = (name and note_name(fifths_of(name)) for name in match.group("root", "bass"))
    return ChordSymbol(root, match["suffix"], bass, degrees)


def transpose_symbol(text: str, semitones: int, steps: int) -> str:
    """A chord symbol, moved by an interval, with no double sharp or flat. Other text is kept.

    >>> transpose_symbol("D7b9/F#", -2, -1), transpose_symbol("N.C.", 2, 1)
    ('C7b9/E', 'N.C.')
    """
    chord, fifths = parse_symbol(text), 7 * semitones - 12 * steps
    if chord is None or fifths == 0:
        return text

    def moved(name: re.Match[str]) -> str:
        place = fifths_of(name[0]) + fifths
        return note_name(place if -8 <= place <= 12 else major_sharps(7 * place))

    return re.sub(rf"(?:^|(?<=\())[A-G]{_SIGN}|(?<=/)[A-Ga-g]{_SIGN}(?!\d)", moved, text.strip())


def parse_chord(symbol: str) -> tuple[int, str] | None:
    """The root's pitch class and the quality of a chord symbol, or None for other text."""
    chord = parse_symbol(symbol)
    return (pitch_class(chord.root), chord.quality) if chord else None


def chord_tones(symbol: str) -> tuple[int, ...]:
    """The pitch classes of a chord symbol, root first; none for other text."""
    chord = parse_symbol(symbol)
    return chord.pitch_classes if chord else ()


def opening_tones(symbol: str) -> tuple[int, ...]:
    """The pitch classes of the longest plain quality that a symbol starts with.

    >>> opening_tones("C7b9/D")
    (0, 4, 7, 10)
    """
    chord = parse_symbol(symbol)
    if chord is None:
        return ()
    opening = max(filter(chord.suffix.startswith, [*QUALITIES, *_SPELLINGS]), key=len)
    steps = QUALITIES[_SPELLINGS.get(opening, opening)]
    return tuple((pitch_class(chord.root) + step) % 12 for step in steps)


@cache
def root_and_quality(tones: tuple[int, ...]) -> tuple[int, str] | None:
    """The first of `QUALITIES` that has just these pitch classes, trying the roots in order."""
    for quality, steps in QUALITIES.items():
        for root in tones:
            if {(tone - root) % 12 for tone in tones} == set(steps):
                return root, quality
    return None
