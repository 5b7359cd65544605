"""Plain methods that ours are measured against."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from musiclib.encoding.duplicates import interval_codes
from musiclib.encoding.hashing import link
from musiclib.encoding.viewpoints import NEEDS_METRE, Melodies
from musiclib.music.corpus import MOTIF_COLUMNS
from musiclib.music.motifs import spans_by_piece
from musiclib.music.piece import Piece

_VIEWPOINTS = ("length", "interval", "contour", "above_final", "interval length")
_VIEWPOINTS_IN_BARS = ("position length", "position contour")


def _streams(pieces: Iterable[Piece]) -> list[list[tuple[int, list[int]]]]:
    melodies = Melodies(list(pieces))
    streams: list[list[tuple[int, list[int]]]] = [[] for _ in melodies.lengths]
    for number, viewpoint in enumerate(_VIEWPOINTS + _VIEWPOINTS_IN_BARS):
        symbols = melodies.split(link(*map(melodies.view, viewpoint.split())))
        for own, values, has_metre in zip(streams, symbols, melodies.has_metre):
            if has_metre or NEEDS_METRE.isdisjoint(viewpoint.split()):
                own.append((number, values.tolist()))
    return streams


def _grams(streams: list[tuple[int, list[int]]]) -> list[int]:
    return [
        hash((number, gram))
        for number, values in streams
        for size in range(1, 5)
        for gram in zip(*(values[start:] for start in range(size)))
    ]


def tfidf() -> Pipeline:
    """Pieces to sublinear tf-idf of the 1- to 4-grams of seven viewpoints."""
    vectorizer = TfidfVectorizer(analyzer=_grams, sublinear_tf=True)
    return make_pipeline(FunctionTransformer(_streams), vectorizer)


def tfidf_svm() -> Pipeline:
    """A linear support vector machine on `tfidf`."""
    return make_pipeline(tfidf(), LinearSVC(random_state=0))


def _metres(pieces: Iterable[Piece]) -> list[list[str]]:
    return [[piece.metre or "none"] for piece in pieces]


def metre_only() -> Pipeline:
    """The commonest class among training pieces in the same metre."""
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(
        FunctionTransformer(_metres), encoder, DecisionTreeClassifier(random_state=0)
    )


def music21_features(paths: Iterable[Path]) -> np.ndarray:
    """music21's jSymbolic features of some files, as music21 reads them: (files, features)."""
    from music21 import converter
    from music21.features import DataSet, jSymbolic

    data = DataSet(classLabel="class", featureExtractors=jSymbolic.featureExtractors)
    data.runParallel = False
    for path in paths:
        data.addData(converter.parse(path, forceSource=True))
    data.process()
    rows = [np.concatenate([feature.vector for feature in row]) for row in data.features]
    return np.nan_to_num(np.array(rows, float))


def scaled_regression() -> Pipeline:
    """A logistic regression on standardized features."""
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


class _Hit(NamedTuple):
    motif: str
    share: float
    start: int
    end: int


def _spelling(piece: Piece, rhythm: bool) -> Callable[[int, int], bytes]:
    """The intervals, and perhaps the note values, from any first note to any last."""
    steps = interval_codes(piece).tobytes()
    values = piece.line["duration"].round(3).astype(np.float32).tobytes() if rhythm else b""
    return lambda start, end: steps[start:end] + values[4 * start : 4 * end + 4]


def _one_family(hits: list[_Hit], families: Iterable[set[str]]) -> list[_Hit]:
    """The hits of the set of motifs that gathers the most."""
    gathered: dict[str, float] = defaultdict(float)
    for hit in hits:
        gathered[hit.motif] += hit.share
    best = max(families, key=lambda own: math.fsum(gathered[motif] for motif in own), default=())
    return [hit for hit in hits if hit.motif in best]


def exact_lookup(
    examples: Sequence[Piece],
    motifs: pd.DataFrame,
    pieces: Iterable[Piece],
    *,
    rhythm: bool = True,
    one_family: bool = True,
    least_share: float = 0.0,
) -> pd.DataFrame:
    """Places with the very intervals of a marked occurrence, under their commonest motif.

    A run's *share* is how many of its places in the examples are marked as that motif. Of places
    that overlap, the one with the greatest share is kept, and then the longest.

    Parameters
    ----------
    rhythm : the note values must be the same too.
    one_family : give a piece only one motif and those that are marked in an example beside it.
    least_share : leave out the runs with a smaller share.

    >>> marked, other = Piece.from_abc("CDE C"), Piece.from_abc("cGAB")
    >>> marks = pd.DataFrame({"piece": [marked.id], "motif": "rise", "start": 0, "end": 2})
    >>> exact_lookup([marked], marks, [other]).iloc[:, 1:]
      motif  start  end
    0  rise      1    3
    """
    marked: dict[bytes, Counter[str]] = defaultdict(Counter)
    beside: dict[str, set[str]] = defaultdict(set)
    reaches = set()
    for piece, spans in zip(examples, spans_by_piece(examples, motifs)):
        spell = _spelling(piece, rhythm)
        for motif, start, end in spans:
            marked[spell(start, end)][motif] += 1
            beside[motif].update(other for other, _, _ in spans)
            reaches.add(end - start)

    def places(piece: Piece) -> list[tuple[bytes, int, int]]:
        spell, size = _spelling(piece, rhythm), len(piece.line)
        spans = ((start, start + reach) for reach in reaches for start in range(size - reach))
        return [(run, *span) for span in spans if (run := spell(*span)) in marked]

    heard = Counter(run for piece in examples for run, _, _ in places(piece))
    commonest = {run: names.most_common(1)[0] for run, names in marked.items()}
    known = {run: (motif, count / heard[run]) for run, (motif, count) in commonest.items()}
    found = []
    for piece in pieces:
        hits = [_Hit(*known[run], start, end) for run, start, end in places(piece)]
        hits = [hit for hit in hits if hit.share >= least_share]
        hits = _one_family(hits, beside.values()) if one_family else hits
        taken = np.zeros(len(piece.line), bool)
        for motif, _, start, end in sorted(hits, key=lambda hit: (-hit.share, hit.start - hit.end)):
            if not taken[start : end + 1].any():
                taken[start : end + 1] = True
                found.append((piece.id, motif, start, end))
    return pd.DataFrame(found, columns=MOTIF_COLUMNS)
