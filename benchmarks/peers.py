"""The same jobs, as a user of other libraries would do them."""

from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import musiclib as ml
from benchmarks.timing import Call
from musiclib.music.pattern import as_points


def music21_read(paths: list[Path]) -> None:
    """Files to notes, with repeats played out."""
    from music21 import converter, exceptions21

    for path in paths:
        score = converter.parse(path, forceSource=True, storePickle=False)
        with suppress(exceptions21.Music21Exception):
            score = score.expandRepeats() if path.suffix != ".mid" else score
        list(score.flatten().notes)


def music21_write(piece: ml.Piece, path: Path) -> Call:
    """Writing a score that is already in memory."""
    from music21 import converter

    score = converter.parseData(piece.to_musicxml(), format="musicxml")
    return partial(score.write, "midi" if path.suffix == ".mid" else "musicxml", path)


def svm() -> Any:
    """scikit-learn's linear SVM on tf-idf of n-grams."""
    from musiclib.models.learning.baselines import tfidf_svm

    return tfidf_svm()


def mir_eval_scores(*both: list[Any]) -> Call:
    """The MIREX scores."""
    import mir_eval

    lists = [[[[*map(tuple, each)] for each in as_points(p)] for p in side] for side in both]
    return partial(mir_eval.pattern.evaluate, *lists)


@cache
def _network(width: int, sizes: tuple[int, ...], units: int, dropout: tuple[float, float]) -> Any:
    """Two of Keras's LSTM layers, and a softmax head of each of the `sizes`.

    It is kept, so that only its first `fit` pays for tracing, as only our first does.
    """
    import keras

    columns = keras.Input((None, width))
    hidden = keras.layers.Dropout(dropout[0])(columns)
    for _ in range(2):
        hidden = keras.layers.LSTM(units, return_sequences=True)(hidden)
        hidden = keras.layers.Dropout(dropout[1])(hidden)
    model = keras.Model(columns, [keras.layers.Dense(size)(hidden) for size in sizes])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    hers = keras.optimizers.RMSprop(0.005, 0.8, global_clipnorm=5.0)
    model.compile(hers if len(sizes) == 2 else keras.optimizers.SGD(0.01), [loss] * len(sizes))
    return model


def keras_composer(pieces: ml.Corpus, epochs: int) -> None:
    """Duarte's network through Keras's own `fit`, on all cores, with padded windows."""
    import keras

    from musiclib.encoding.step_matrix import Rows

    rows = Rows.covering(pieces)
    for label in set(pieces.labels):
        steps = [rows.steps(piece) for piece in pieces.with_labels([label])]
        cut = [own[at : at + 129] for own in steps for at in range(0, len(own) - 1, 128)]
        windows = keras.utils.pad_sequences(cut, 129, padding="post")
        hot = [np.eye(n, dtype="f4")[windows[:, :-1, at]] for at, n in enumerate(rows.sizes)]
        answers = np.split(windows[:, 1:], 2, axis=-1)
        model = _network(sum(rows.sizes), rows.sizes, 250, (0.1, 0.5))
        model.fit(np.concatenate(hot, -1), answers, batch_size=16, epochs=epochs, verbose=0)


def keras_tagger(pieces: ml.Corpus, epochs: int) -> None:
    """Scerri's network through Keras's own `fit`, on the windows of nine tenths of the pieces."""
    from musiclib.encoding.slots import REST, pattern_slots, pitch_slots
    from musiclib.music.motifs import spans_by_piece

    pieces = pieces[np.arange(len(pieces)) % 10 > 0]
    spans = spans_by_piece(pieces, pieces.motifs)
    slots = np.concatenate([pitch_slots(piece, 1, "raw") for piece in pieces])
    names = np.concatenate([pattern_slots(*each, 1, "class") for each in zip(pieces, spans)])
    classes, labels = np.unique(names, return_inverse=True)
    windows = partial(np.lib.stride_tricks.sliding_window_view, window_shape=8)
    inputs = np.eye(REST + 1, dtype="f4")[windows(slots)]
    model = _network(REST + 1, (len(classes),), 128, (0, 0))
    model.fit(inputs, [windows(labels)], batch_size=32, epochs=epochs, verbose=0)
