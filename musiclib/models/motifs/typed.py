"""Finding a typed motif in every voice of many pieces."""

import re
import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from musiclib.encoding.streams import staff_positions
from musiclib.encoding.voice_lines import VoiceLines
from musiclib.music import harmony
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError, check_limit
from musiclib.music.piece import Piece

MOST_NOTES = 1000  # in a motif
_RHYTHM, _ALTERED = 0.3, 0.2  # the cost of another rhythm, and of other sharps or flats
_SIEVE = 12  # intervals that are compared at every note, before the rest are at those left
_FIELD = re.compile(r"(?<!\S)([KLM]): ?(\S+(?: (?i:maj|min|dor|phr|lyd|mix|aeo)[a-z]*)?) ")
_RARE = 10  # with fewer matches, a fragment with no key may have been meant in another


class Runs(NamedTuple):
    """Matches in some lines: where each starts, and its score. All have `size` notes."""

    start: np.ndarray
    score: np.ndarray
    size: int


def _candidates(values: np.ndarray, wanted: np.ndarray, wrong_notes: int) -> np.ndarray:
    """For each start, whether few enough intervals differ; a wrong note spoils two."""
    steps, asked = np.diff(values), np.diff(wanted).tolist()
    count = max(len(values) - len(wanted) + 1, 0)
    misses = np.zeros(count, np.uint8)
    for offset, step in enumerate(asked[:_SIEVE]):
        misses += (steps[offset : offset + count] != step).view(np.uint8)
    if len(asked) <= _SIEVE:
        return misses <= 2 * wrong_notes
    starts = np.flatnonzero(misses <= 2 * wrong_notes)
    missed = misses[starts].astype(int)
    for offset, step in enumerate(asked[_SIEVE:], _SIEVE):
        missed += steps[starts + offset] != step
        starts, missed = starts[missed <= 2 * wrong_notes], missed[missed <= 2 * wrong_notes]
    return np.bincount(starts, minlength=count) > 0


def _median(columns: np.ndarray) -> np.ndarray:
    """Of each column. A few long rows are sorted much faster by swapping them than one by one."""
    size = len(columns)
    if size > _SIEVE:
        return np.median(columns, axis=0)
    rows = list(columns)
    for turn in range(size):
        for at in range(turn % 2, size - 1, 2):
            rows[at : at + 2] = np.minimum(*rows[at : at + 2]), np.maximum(*rows[at : at + 2])
    return (rows[size // 2] + rows[(size - 1) // 2]) / np.float32(2)


def _departures(values: np.ndarray, starts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """How far each note (a row) of each run is from the wanted one, but for a shift of them all."""
    apart = np.empty((len(wanted), len(starts)), np.float32)
    for note, value in enumerate(wanted.astype(np.float32)):
        np.subtract(values[note:].take(starts), value, out=apart[note])
    apart -= _median(apart)
    return np.abs(apart, out=apart)


def match(
    fragment: Piece,
    pitch: np.ndarray,
    length: np.ndarray,
    bounds: np.ndarray,
    wrong_notes: int = 0,
    step: np.ndarray | None = None,
) -> Runs:
    """Every run of notes that has the fragment's intervals, in lines that lie end to end.

    Each note has a `pitch`, and a `length`: log2 of the time to the next. Either may be shifted
    for a whole line. With staff positions as `step`, the same scale steps match too.
    """
    line, size = fragment.line, len(fragment.line)
    if not isinstance(wrong_notes, int | np.integer) or wrong_notes < 0:
        raise InputError("wrong_notes must be a whole number from 0 up")
    if size < 3 + 2 * wrong_notes:
        raise InputError(f"a fragment needs at least {3 + 2 * wrong_notes} notes")
    check_limit(size, MOST_NOTES, "notes in a fragment")
    scales = [(pitch, line["pitch"])]
    if step is not None:
        scales.append((step, staff_positions(fragment)[fragment.melody_rows]))
    found = [_candidates(values, wanted, wrong_notes) for values, wanted in scales]
    starts = np.flatnonzero(found[0] | found[-1])
    starts = starts[
        starts + size <= np.repeat(bounds[1:], np.diff(np.searchsorted(starts, bounds)))
    ]

    differing = [(_departures(values, starts, wanted) > 0).sum(axis=0) for values, wanted in scales]
    wrong = np.minimum(differing[0], differing[-1])
    kept = wrong <= wrong_notes
    starts, wrong, altered = starts[kept], wrong[kept], (differing[0] - wrong)[kept]
    gaps = np.append(np.diff(line["onset"]), line["duration"][-1]).clip(0.01)
    off_beat = (_departures(length, starts, np.log2(gaps))[:-1] >= 0.1).mean(axis=0)
    return Runs(starts, 1 - (wrong + _ALTERED * altered) / size - _RHYTHM * off_beat, size)


def read_fragment(text: str, key: str | None = None) -> Piece:
    """Typed ABC, in `key` unless it names its own. Its fields may share the notes' line.

    >>> read_fragment("K:D FAd").line["pitch"].tolist()
    [66, 69, 74]
    """
    text = text if "\n" in text.strip() else _FIELD.sub(r"[\1:\2] ", text)
    return Piece.from_abc(f"K:{key}\n{text}" if key and "K:" not in text else text)


def _in_other_keys(text: str, plain: Piece) -> dict[str, Piece]:
    """The same letters under each key signature that changes their intervals, plainest first."""
    readings = {tuple(np.diff(plain.line["pitch"])): ("C", plain)}
    for key in map(harmony.key_name, sorted(range(-6, 7), key=lambda sharps: abs(sharps - 0.1))):
        piece = read_fragment(text, key)
        readings.setdefault(tuple(np.diff(piece.line["pitch"])), (key, piece))
    return dict(list(readings.values())[1:])


def search_typed(fragment: str | Piece, search: Callable[[Piece], Runs]) -> Runs:
    """Search for a piece or for typed ABC, and say so where a missing ``K:`` may be to blame."""
    if isinstance(fragment, Piece):
        return search(fragment)
    if not isinstance(fragment, str):
        raise InputError(f"a motif is typed ABC or a piece, not a {type(fragment).__name__}")
    plain = read_fragment(fragment)
    runs = search(plain)
    if len(runs.start) >= _RARE or "K:" in fragment:
        return runs
    has_signs = bool(re.search(r"[_^=][A-Ga-g]", fragment))
    readings = {} if has_signs else _in_other_keys(fragment, plain)
    others = {key: search(piece) for key, piece in readings.items()}
    best = max(others, key=lambda key: len(others[key].start), default=None)
    advice = f"{fragment[:40]!r} has no K: line, and with no key signature it is found "
    if best and len(others[best].start) > len(runs.start):
        if len(runs.start):
            advice += f"less often than with [K:{best}] before it"
        else:
            advice += f"nowhere. These are its matches under other signatures, such as [K:{best}]"
            starts, scores, _ = zip(*others.values())
            runs = Runs(np.concatenate(starts), np.concatenate(scores), runs.size)
        warnings.warn(advice, stacklevel=3)
    elif not len(runs.start):
        warnings.warn(f"{advice}nowhere. Give its key, or try diatonic=True", stacklevel=3)
    return runs


def _melody_spans(
    lines: VoiceLines, pieces: list[Piece], ends: np.ndarray, owner: np.ndarray
) -> np.ndarray:
    """The melody positions of pairs of first and last notes; NaN unless both are in the melody."""
    spans = (ends - lines.first_notes[owner, None]).astype(float)
    in_parts = np.flatnonzero(~lines.is_one_line[owner])
    numbers = np.unique(owner[in_parts])
    if len(numbers):
        melodies = [pieces[number].melody_rows + lines.first_notes[number] for number in numbers]
        melody = np.concatenate(melodies)
        found = np.searchsorted(melody, ends[in_parts])
        is_sung = (melody.take(found, mode="clip") == ends[in_parts]).all(axis=1, keepdims=True)
        opening = np.searchsorted(melody, lines.first_notes[owner[in_parts], None])
        spans[in_parts] = np.where(is_sung, found - opening, np.nan)
    return spans


def _whole(values: np.ndarray) -> pd.arrays.IntegerArray:
    return pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), np.isnan(values))


def _best_of_each(
    score: np.ndarray, owner: np.ndarray, voice: np.ndarray, time: np.ndarray
) -> np.ndarray:
    """Where the score is best at each time of each voice of a piece; of equals, the first."""
    place = owner + 1j * time  # as one key, which is nearly in order already
    order = np.lexsort((place, voice))
    place, voice, score = place[order], voice[order], score[order]
    is_new = np.ones(len(order), bool)
    is_new[1:] = (place[1:] != place[:-1]) | (voice[1:] != voice[:-1])
    group = np.cumsum(is_new) - 1
    best = np.flatnonzero(score == np.maximum.reduceat(score, np.flatnonzero(is_new))[group])
    return np.sort(order[best[np.diff(group[best], prepend=-1) > 0]], kind="stable")


def find_motif(
    motif: str | Piece,
    pieces: Iterable[Piece],
    diatonic: bool = False,
    wrong_notes: int = 0,
    *,
    name: str | None = None,
    each_time: bool = False,
) -> pd.DataFrame:
    """Every occurrence of a motif, in any voice and any key, in the order of the pieces.

    Parameters
    ----------
    motif : a piece, or typed ABC such as ``"G2 AB c4"`` or ``"[K:D] FAd f2"``. With no ``K:`` it
        has no sharps or flats; if that finds nothing, other signatures are tried, with a warning.
    diatonic : match scale steps, so that a major third stands for a minor one.
    wrong_notes : how many notes may have another pitch.
    name : what the column ``motif`` calls it; by default, what was typed.
    each_time : list an occurrence inside a repeat each time that it is played, and not once.

    Returns
    -------
    A row an occurrence: piece, motif, voice, and the written bar and beat of its first note;
    score (1 for the very intervals and rhythm, at any speed); notes (how many); start_time and
    end_time in quarter notes; start and end in ``piece.melody``, if it lies there.

    >>> tune = Piece.from_abc("M:2/4\\nL:1/8\\nK:D\\n|: d2 cB | A2 Bc | d4 :|")
    >>> find_motif("G2 AB c4", [tune])[["voice", "bar", "beat", "score"]]
       voice  bar  beat  score
    0      0    2   1.0    1.0
    """
    pieces = as_pieces(pieces)
    lines = VoiceLines.of(pieces)
    step = lines.step if diatonic else None
    start, score, size = search_typed(
        motif, lambda each: match(each, lines.pitch, lines.length, lines.bounds, wrong_notes, step)
    )
    order = np.argsort(lines.rows[start], kind="stable")
    ends, score = lines.rows[start[order, None] + [0, size - 1]], score[order].round(6)
    first, last = lines.notes.take(ends[:, 0]), lines.notes.take(ends[:, 1])
    owner = lines.owner(ends[:, 0])
    bar, beat, spot = lines.places(owner, first["onset"])
    spans = _melody_spans(lines, pieces, ends, owner)
    merit = score + 1e-7 * ~np.isnan(spans[:, 0])  # of parallel lines, the melody is listed
    kept = _best_of_each(merit, owner, first["voice"], first["onset"] if each_time else spot)

    numbers, inverse = np.unique(owner[kept], return_inverse=True)
    typed = motif.title or motif.id if isinstance(motif, Piece) else " ".join(motif.split())
    columns = {
        "piece": pd.Index([pieces[number].id for number in numbers.tolist()]).array.take(inverse),
        "motif": name or typed,
        "voice": first["voice"][kept].astype(int),
        "bar": _whole(bar[kept]),
        "beat": beat[kept],
        "score": score[kept],
        "notes": size,
        "start_time": first["onset"][kept],
        "end_time": (last["onset"] + last["duration"])[kept],
        "start": _whole(spans[kept, 0]),
        "end": _whole(spans[kept, 1]),
    }
    return pd.DataFrame(columns, copy=False)
