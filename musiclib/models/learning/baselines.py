"""Plain methods that ours are measured against."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mode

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


def exact_lookup(
    examples: Sequence[Piece], motifs: pd.DataFrame, pieces: Iterable[Piece]
) -> pd.DataFrame:
    """Every place with the very intervals of a marked occurrence, under their commonest motif.

    Intervals count only if the examples have them marked in at least half of their places.
    """
    seen: dict[bytes, list[str]] = defaultdict(list)
    for piece, spans in zip(examples, spans_by_piece(examples, motifs)):
        for motif, start, end in spans:
            seen[interval_codes(piece)[start:end].tobytes()].append(motif)
    heard = b"\0".join(interval_codes(piece).tobytes() for piece in examples)
    known = {run: mode(names) for run, names in seen.items() if 2 * len(names) >= heard.count(run)}
    sizes, found = sorted({len(run) for run in known}, reverse=True), []
    for piece in pieces:
        steps, start = interval_codes(piece).tobytes(), 0
        while start < len(steps):
            fits = (steps[start : start + size] for size in sizes)
            if run := next((run for run in fits if run in known), b""):
                found.append((piece.id, known[run], start, start + len(run)))
            start += len(run) + 1
    return pd.DataFrame(found, columns=MOTIF_COLUMNS)
