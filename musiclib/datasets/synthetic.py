"""Seeded generators: the data of Scerri's stages 0 to 2, and variants of tunes.

Section 4.2 of Scerri, *An Approach for Automated Pattern Discovery in Symbolic Music with LSTM
Neural Networks*. He gives no pitches or lengths for his patterns; these follow his description.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from musiclib.music.corpus import Corpus
from musiclib.music.piece import Piece, note_array

Pattern = tuple[str, np.ndarray]  # a class, and rows of onset (from 0), duration and pitch


def _quarters(name: str, pitches: Sequence[int]) -> Pattern:
    return name, np.c_[np.arange(len(pitches)), np.ones(len(pitches)), pitches]


def _join(files: Iterable[Sequence[Pattern]], prefix: str) -> Corpus:
    pieces, motifs = [], []
    for number, patterns in enumerate(files):
        name, time, rows = f"{prefix}-{number:03}", 0.0, np.empty((0, 3))
        for motif, notes in patterns:
            motifs.append((name, motif, len(rows), len(rows) + len(notes) - 1))
            rows = np.r_[rows, notes + np.array([time, 0, 0])]
            time = rows[-1, :2].sum()
        pieces.append(Piece(note_array(*rows.T), id=name, title=name))
    return Corpus(pieces, motifs=motifs)


def _sample(pool: Sequence[Pattern], files: int, rng: np.random.Generator) -> list[list[Pattern]]:
    sizes = rng.integers(6, 11, files)
    return [[pool[row] for row in rng.integers(len(pool), size=size)] for size in sizes]


def stage_0(files: int = 100, *, random_state: int = 0) -> tuple[Corpus, Corpus]:
    """Training and test files (four to one) of three classes, each one bar on a single pitch."""
    pool = [_quarters(f"pat{number}", [pitch] * 4) for number, pitch in enumerate((60, 64, 67), 1)]
    made = _sample(pool, files, np.random.default_rng(random_state))
    return _join(made[files // 5 :], "training"), _join(made[: files // 5], "test")


def stage_1(files: int = 100, *, random_state: int = 0) -> tuple[Corpus, Corpus]:
    """A scale (pat1), an alternation (pat2) and random bars (ran).

    As in the thesis, the original files are the test set, and their patterns, reshuffled into
    twice as many files, are the training set.
    """
    rng = np.random.default_rng(random_state)

    def pattern() -> Pattern:
        return [
            _quarters("pat1", [60, 62, 64, 65, 67, 69, 71, 72]),
            _quarters("pat2", [64, 69] * 4),
            _quarters("ran", rng.integers(57, 77, 4 * rng.integers(1, 4)).tolist()),
        ][rng.integers(3)]

    originals = [[pattern() for _ in range(size)] for size in rng.integers(6, 11, files)]
    pool = [each for patterns in originals for each in patterns]
    return _join(_sample(pool, 2 * files, rng), "training"), _join(originals, "test")


def stage_2(
    training: Corpus,
    test: Corpus,
    classes: Sequence[str],
    files: int = 100,
    *,
    random_state: int = 0,
) -> tuple[Corpus, Corpus]:
    """Occurrences of some classes, joined at random into training and test files (four to one).

    Each set draws only on its own songs, so no occurrence is in both.
    """
    rng = np.random.default_rng(random_state)
    joined = []
    for prefix, songs, count in (
        ("training", training, files - files // 5),
        ("test", test, files // 5),
    ):
        pool = []
        for piece, motif, start, end in songs.motifs[songs.motifs.motif.isin(classes)].values:
            notes = songs[piece].line[start : end + 1]
            onsets = notes["onset"] - notes["onset"][0]
            pool.append((motif, np.c_[onsets, notes["duration"], notes["pitch"]]))
        joined.append(_join(_sample(pool, count, rng), prefix))
    return joined[0], joined[1]


def in_random_keys(corpus: Corpus, *, random_state: int = 0) -> Corpus:
    """Every piece transposed by up to half an octave."""
    shifts = np.random.default_rng(random_state).integers(-6, 6, len(corpus))
    return Corpus(map(Piece.transpose, corpus, shifts), motifs=corpus.motifs)


def variant(piece: Piece, rng: np.random.Generator, *, change: float = 0.1, id: str = "") -> Piece:
    """The melody as another singer might have it: that share of its notes moved or left out."""
    line = piece.line.copy()
    moved = np.flatnonzero(rng.random(len(line)) < change)
    line["pitch"][moved] = line["pitch"][
        np.clip(moved + rng.choice([-1, 1], len(moved)), 0, len(line) - 1)
    ]
    kept = rng.random(len(line)) >= change / 2
    kept[0] = True
    onsets = line["onset"][kept]
    durations = np.diff(onsets, append=line["onset"][-1] + line["duration"][-1])
    notes = note_array(
        onsets, durations, np.clip(line["pitch"][kept] + rng.integers(-5, 6), 0, 127)
    )
    return replace(piece, array=notes, id=id or piece.id, key=None, symbols=(), melody_voice=0)


def tune_families(
    tunes: Sequence[Piece], size: int = 6, *, change: float = 0.1, random_state: int = 0
) -> Corpus:
    """`size` variants of each tune, labelled by it, with two stretches of it marked as motifs."""
    rng = np.random.default_rng(random_state)
    pieces, motifs = [], []
    for tune in tunes:
        onsets = tune.line["onset"]
        for number in range(size):
            piece = replace(
                variant(tune, rng, change=change, id=f"{tune.id}~{number}"), label=tune.id
            )
            pieces.append(piece)
            for name, first in (("a", len(onsets) // 8), ("b", len(onsets) // 2)):
                limits = onsets[np.minimum([first, first + 6], len(onsets) - 1)]
                start, stop = np.searchsorted(piece.line["onset"], limits)
                if start < stop:
                    motifs.append((piece.id, f"{tune.id}/{name}", start, stop - 1))
    return Corpus(pieces, motifs=motifs)


def planted(
    notes: int = 200, size: int = 10, times: int = 3, *, random_state: int = 0
) -> tuple[Piece, list[list[np.ndarray]]]:
    """A random melody with one pattern planted in it in several keys; and that pattern's points."""
    rng = np.random.default_rng(random_state)
    pitch, length = rng.integers(50, 86, notes), rng.choice([0.25, 0.5, 0.75, 1, 1.5], notes)
    room = notes // times
    spans = [np.arange(size) + at * room + rng.integers(1, room - size) for at in range(times)]
    for span in spans:
        pitch[span], length[span] = pitch[spans[0]] + rng.integers(-4, 5), length[spans[0]]
    onset = np.cumsum(length) - length
    piece = Piece(note_array(onset, length, pitch), id=f"planted-{notes}-{random_state}")
    return piece, [[np.c_[onset[span], pitch[span]] for span in spans]]


def excerpt(piece: Piece, notes: int, rng: np.random.Generator) -> Piece:
    """So many melody notes from a random place, with no metre, as someone might recall them."""
    start = rng.integers(max(len(piece.line) - notes, 0) + 1)
    part = piece.melody[start : start + notes]
    return Piece.from_notes(part.assign(onset=part["onset"] - part["onset"].min()), id=piece.id)
