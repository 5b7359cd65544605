"""Whole jobs on the named data sets. MTC-ANN, JKUPDD and BPS-Motif need the downloads."""

from functools import partial
from typing import Any

import musiclib as ml
from benchmarks import peers
from benchmarks.calls import fit, given
from benchmarks.inputs import tunes
from benchmarks.timing import Call, Job
from musiclib.datasets.synthetic import in_random_keys
from musiclib.metrics.splits import folds


def _folds(corpus: ml.Corpus) -> list[tuple[ml.Corpus, ml.Corpus]]:
    return [(corpus[a], corpus[b]) for a, b in folds(corpus.labels, ml.duplicate_groups(corpus))]


def _essen_fold(model: Any) -> Call:
    groups = ["han", "lux", "lot", "kinder", "altdeu", "irl"]
    training, test = _folds(ml.load_dataset("essen").with_labels(groups))[0]
    return lambda: fit(model, training).predict(test)


def _motif_folds(_: int) -> Call:
    splits = _folds(in_random_keys(ml.load_dataset("mtc-ann")))
    return lambda: [ml.MotifFinder().fit(a, a.motifs).predict(b) for a, b in splits]


def _discover(name: str, label: str | None, method: str, _: int) -> Call:
    pieces = [piece for piece in ml.load_dataset(name) if piece.label == label]
    return lambda: [ml.discover(piece, method) for piece in pieces]


def _kinder(_: int) -> Call:
    essen = ml.load_dataset("essen")
    own = essen.labels == "kinder"
    return partial(ml.distinctive_patterns, essen[own], essen[~own])


JOBS = [
    Job("`load_dataset`, Essen", "songs", [8514], lambda _: partial(ml.load_dataset, "essen")),
    Job(
        "Fit and predict one fold of six Essen groups",
        "",
        [0],
        lambda _: _essen_fold(ml.ComposerClassifier()),
        "tf-idf SVM",
        lambda _: _essen_fold(peers.svm()),
    ),
    Job("`MotifFinder`, five folds of MTC-ANN", "songs", [360], _motif_folds),
    Job(
        "`discover`, all of BPS-Motif",
        "pieces",
        [16],
        partial(_discover, "bps-motif", None, "learned"),
    ),
    Job(
        "SIATECCompress, polyphonic JKUPDD",
        "pieces",
        [5],
        partial(_discover, "jkupdd", "polyphonic", "siatec_compress"),
    ),
    Job("`distinctive_patterns`, `kinder` against Essen", "songs", [8514], _kinder),
    Job(
        "`TuneIndex.fit`, a large archive",
        "tunes",
        [100_000],
        given(tunes, lambda c: ml.TuneIndex().fit(c)),
    ),
]
