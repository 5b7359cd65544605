"""What a class of tunes does above the level of notes: metre, rhythms, form, range and key."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from musiclib.encoding.duplicates import interval_codes
from musiclib.encoding.hashing import run_hashes
from musiclib.encoding.keys import MODES, find_keys
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

EXAMPLES = 60  # tunes of a class that a classifier keeps to compose from
BORROWED = 20  # notes running that count as taken from a training tune
Rhythm = tuple[float, ...]  # the onsets in a bar
_MODES = [{"maj": "", "min": "m"}.get(mode, mode) for mode in MODES]  # as keys name them


def examples_of(pieces: Sequence[Piece], typical: np.ndarray) -> list[Piece]:
    """About `EXAMPLES` pieces, with no names or titles: the more `typical` ones of each metre."""
    metres = np.array([piece.metre or "" for piece in pieces])
    share = min(max(0.5, 10 / len(pieces)), EXAMPLES / len(pieces))
    order = np.argsort(-typical, kind="stable")
    chosen = [
        pieces[row]
        for metre in np.unique(metres)
        for row in order[metres[order] == metre][: int(np.ceil(share * (metres == metre).sum()))]
    ]
    return [
        replace(p, id="", title="", source="", label=None, melody_voice=int(p.line["voice"][0]))
        for p in chosen
    ]


def phrase_prints(pieces: Sequence[Piece]) -> np.ndarray:
    """Hashes of every run of `BORROWED` notes, in any key."""
    intervals = np.concatenate([interval_codes(piece) for piece in pieces])
    return run_hashes(intervals, BORROWED - 1).astype(np.uint32)


def borrows(piece: Piece, known: np.ndarray) -> bool:
    """Whether the piece has one of the sorted `known` prints."""
    prints = phrase_prints([piece])
    return bool((np.searchsorted(known, prints) < np.searchsorted(known, prints, "right")).any())


def key_of(piece: Piece, *, finished: bool = True) -> str:
    """The key that the melody suggests; for an unfinished one, the major key of its scale."""
    keys = find_keys([replace(piece, array=piece.line)])
    mode = _MODES[keys.mode[0]] if finished else ""
    return harmony.key_name(harmony.major_sharps(int(keys.major[0])), mode)


def in_bars(piece: Piece, metre: str) -> list[dict[float, int]]:
    """Each bar's notes, as pitch by offset. The first bar holds only the pickup, if any."""
    if piece.metre is None:
        piece = replace(piece, metre=metre, pickup=bars.estimate_pickup(piece.line, metre))
    _, numbers, offsets = bars.place_in_bars(np.round(piece.line["onset"] * 24) / 24, [piece.grid])
    found: list[dict[float, int]] = [{} for _ in range(max(numbers[-1] + 2, 1))]
    for number, offset, pitch in zip(numbers, np.round(offsets * 24) / 24, piece.line["pitch"]):
        if number >= -1 and offset < bars.bar_length(metre):
            found[number + 1][float(offset)] = int(pitch)
    return found


def _form(tune: list[dict[float, int]]) -> tuple[int, ...]:
    """For each quarter of a tune, the first quarter that it repeats."""
    size = len(tune) // 4
    parts = [
        {(number, *note) for number, bar in enumerate(tune[at : at + size]) for note in bar.items()}
        for at in range(0, 4 * size, size)
    ]
    return tuple(
        next(at for at, other in enumerate(parts) if len(part & other) >= 0.75 * len(part))
        for part in parts
    )


class Habits:
    """Statistics of a class's examples in one metre, by default their commonest."""

    def __init__(self, examples: Sequence[Piece], metre: str | None = None) -> None:
        metres = Counter(piece.metre for piece in examples if piece.metre)
        self.metre = metre or max(sorted(metres), key=lambda name: metres[name], default="4/4")
        self.bar = bars.bar_length(self.metre)
        chosen = [piece for piece in examples if piece.metre == self.metre]
        chosen = chosen or [
            piece
            for piece in examples
            if not piece.metre or bars.pulses(piece.metre) == bars.pulses(self.metre)
        ]
        barred = [tune for piece in chosen if len(tune := in_bars(piece, self.metre)) > 2]
        self._lead_ins, self.tunes = [tune[0] for tune in barred], [tune[1:] for tune in barred]
        self._next: dict[object, list[Rhythm]] = defaultdict(list)
        for tune in self.tunes:
            rhythms = [tuple(sorted({0.0, *bar})) for bar in tune]
            for number, (before, rhythm) in enumerate(pairwise([None, *rhythms[:-1]])):
                for context in ((number % 4, before), number % 4, None):
                    self._next[context] += [rhythm] if rhythm else []
        if not self.tunes:
            raise InputError(f"the class has no tune of two or more bars in {self.metre}")
        forms = Counter(_form(t) for t in self.tunes if len(t) % 4 == 0 and len(t) >= 8)
        self.form = forms.most_common(1)[0][0] if forms else (0, 1, 2, 3)
        keys = [key_of(piece) for piece in chosen]
        modes = Counter(key[1:].lstrip("#b") for key in keys)
        self.keys = [key for key in keys if modes[key[1:].lstrip("#b")] >= max(modes.values()) / 3]
        self._ranges = np.array([np.percentile(p.line["pitch"], [0, 100]) for p in chosen])

    def rhythms(self, count: int, rng: np.random.Generator) -> list[Rhythm]:
        """Bars that follow one another as the examples' do."""
        found: list[Rhythm] = []
        for number in range(count):
            contexts = ((number % 4, found[-1] if found else None), number % 4, None)
            choices = next(self._next[c] for c in contexts if self._next[c])
            found.append(choices[rng.integers(len(choices))])
        return found

    def cadence(self, rng: np.random.Generator) -> tuple[Rhythm, dict[float, int]]:
        """An example's last bar, with room for its last note to rest.

        Gives the rhythm, ending with the example's lead-in to a next part, and the cadence
        itself, as semitones above its last note by offset.
        """
        number = rng.integers(len(self.tunes))
        latest = self.bar - bars.pulses(self.metre)[1]
        ending = {at: pitch for at, pitch in self.tunes[number][-1].items() if at <= latest}
        steps = {at: pitch - ending[max(ending)] for at, pitch in ending.items()} or {0.0: 0}
        lead_in = [at for at in self._lead_ins[number] if at > max(steps)]
        return tuple(sorted({0.0, *steps, *lead_in})), steps

    def echoes(self, count: int, rng: np.random.Generator) -> list[int]:
        """For each bar of a part, the first bar that it repeats, as in one of the examples."""
        tune = self.tunes[rng.integers(len(self.tunes))][: min(count, 8)]
        found = [tune.index(bar) if tune.index(bar) < at - 1 else at for at, bar in enumerate(tune)]
        return found + list(range(len(found), count))

    def compass(self) -> tuple[int, int]:
        """The usual lowest and highest pitch, from an octave to an octave and a fifth apart."""
        middle = np.median(self._ranges.mean(axis=1))
        width = np.clip(np.median(np.ptp(self._ranges, axis=1)), 12, 19)
        low = int(np.clip(middle - width / 2, 36, 84))
        return low, low + int(width)
