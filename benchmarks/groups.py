"""The jobs. Those on Nottingham, MTC-ANN, JKUPDD and BPS-Motif need the downloads."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

import musiclib as ml
from benchmarks.timing import Row, peak, timed
from musiclib.datasets import synthetic
from musiclib.datasets.downloads import fetch
from musiclib.datasets.named import bundled_folder
from musiclib.datasets.patterns import load_patterns
from musiclib.metrics.patterns import mirex_scores
from musiclib.metrics.splits import draw, folds
from musiclib.pattern import as_points

ESSEN_GROUPS = ["han", "lux", "lot", "kinder", "altdeu", "irl"]


def reading() -> Iterator[Row]:
    """Files to melodies, with repeats played out."""
    from music21 import converter, exceptions21

    def theirs(paths: list[Path]) -> None:
        for path in paths:
            score = converter.parse(path, forceSource=True, storePickle=False)
            with suppress(exceptions21.Music21Exception):
                score = score.expandRepeats() if path.suffix != ".mid" else score
            list(score.flatten().notes)

    def ours(paths: list[Path]) -> None:
        for piece in ml.read(paths):
            _ = piece.line

    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(fetch("nottingham") / "Nottingham.zip") as archive:
            archive.extractall(folder)
        sets = {
            "ABC tunes (Ryan's)": sorted(bundled_folder("ryansMammoth").glob("*.abc"))[::20],
            "MIDI files (Nottingham)": sorted(Path(folder).rglob("*.mid"))[::20],
            "kern scores (Palestrina)": sorted(bundled_folder("palestrina").glob("*.krn"))[::100],
            "MusicXML scores (Bach)": sorted(bundled_folder("bach").glob("*.mxl"))[::15],
        }
        for name, paths in sets.items():
            times = timed(partial(ours, paths)), timed(partial(theirs, paths), 1)
            yield Row(f"Read {len(paths)} {name}", times[0], "music21", times[1])


def classifying() -> Iterator[Row]:
    """One fold of Essen, one tune, and a cold start."""
    from musiclib.models.baselines import tfidf_svm

    corpus = ml.load_dataset("essen").with_labels(ESSEN_GROUPS)
    training, test = (corpus[rows] for rows in folds(corpus.labels, ml.duplicate_groups(corpus))[0])
    models = [ml.ComposerClassifier(), tfidf_svm()]
    ours, theirs = (
        timed(lambda m=m: m.fit(training, training.labels).predict(test)) for m in models
    )
    yield Row("Fit and predict, one fold of six Essen groups", ours, "tf-idf SVM", theirs)
    ours, theirs = (timed(partial(model.predict, test[:1]), 20) for model in models)
    yield Row("Predict one tune", ours, "tf-idf SVM", theirs)
    yield Row("Compose 16 bars", timed(partial(models[0].compose, "han", random_state=0)))
    with tempfile.TemporaryDirectory() as folder:
        ml.save(models[0], f"{folder}/model")
        test[0].write(f"{folder}/tune.mid")
        cold = "import musiclib as ml; ml.load('model').predict(ml.read('tune.mid'))"
        for name, code in [
            ("`import musiclib`", "import musiclib"),
            ("Load and classify a file", cold),
        ]:
            run = partial(subprocess.run, [sys.executable, "-c", code], cwd=folder, check=True)
            yield Row(f"{name}, in a new process", timed(run))


def networks() -> Iterator[Row]:
    """Training on one of Duarte's pairs, with each network's tracing included."""
    corpus = ml.load_dataset("nottingham").with_labels(["reels", "hpps"])
    groups = ml.duplicate_groups(corpus)
    parts = [draw(np.flatnonzero(corpus.labels == c), groups, [45]) for c in ("reels", "hpps")]
    training, test = (corpus[np.concatenate(rows)] for rows in zip(*parts))
    ml.NoteComposer(units=2, epochs=1).fit(training[:2])  # loads TensorFlow and the kernels
    models = [ml.ComposerClassifier(kind) for kind in (ml.NoteComposer(), ml.LSTMComposer())]
    times = [timed(partial(model.fit, training, training.labels), 1, cpu=True) for model in models]
    note = "CPU; accuracy {:.2f} against {:.2f}".format(
        *(m.score(test, test.labels) for m in models)
    )
    yield Row("Train the note composer, 90 tunes", times[0], "Duarte's LSTM", times[1], note)


def motifs() -> Iterator[Row]:
    """The motif finder's cross-validation."""
    songs = synthetic.in_random_keys(ml.load_dataset("mtc-ann"))
    splits = [(songs[a], songs[b]) for a, b in folds(songs.labels, ml.duplicate_groups(songs))]

    def run() -> None:
        for training, test in splits:
            ml.MotifFinder().fit(training, training.motifs).predict(test)

    ml.MotifFinder().fit(songs, songs.motifs[:30]).predict(songs[:9])
    yield Row("Find motifs, five folds of MTC-ANN", timed(run, 1, cpu=True), note=f"CPU; {peak()}")


def discovery() -> Iterator[Row]:
    """Patterns within pieces and between corpora."""
    import mir_eval

    def mean_time(pieces: list[ml.Piece], method: str) -> float:
        return timed(lambda: [ml.discover(p, method) for p in pieces], 2, cpu=True) / len(pieces)

    sonatas = load_patterns("bps-motif")
    pieces = [piece for piece, _ in sonatas]
    yield Row("Discover, a BPS-Motif piece", mean_time(pieces, "learned"), note="CPU")
    ends = np.cumsum([0, *(np.ceil(piece.end) + 8 for piece in pieces)])
    notes = np.concatenate([p.notes.to_numpy() + np.eye(5)[0] * t for p, t in zip(pieces, ends)])
    long = ml.Piece.from_notes(dict(zip(pieces[0].notes, notes[:50_000].T)))
    yield Row(
        "Discover, 50,000 notes of sonatas", timed(partial(ml.discover, long), 1), note=peak()
    )
    polyphonic = list(ml.load_dataset("jkupdd").with_labels(["polyphonic"]))
    seconds = mean_time(polyphonic, "siatec_compress")
    yield Row("SIATECCompress, a polyphonic JKUPDD piece", seconds, note="CPU")
    both = sonatas[0][1], ml.discover(pieces[0])
    lists = [[[[*map(tuple, each)] for each in as_points(p)] for p in side] for side in both]
    theirs = timed(partial(mir_eval.pattern.evaluate, *lists), 1)
    yield Row("MIREX scores, one piece", timed(partial(mirex_scores, *both)), "mir_eval", theirs)
    essen = ml.load_dataset("essen")
    own = essen.labels == "kinder"
    job = partial(ml.distinctive_patterns, essen[own], essen[~own])
    yield Row("Distinctive patterns, `kinder` against all Essen", timed(job))


def searching() -> Iterator[Row]:
    """One search among the bundled tunes, and indexing many."""
    tunes = [piece for name in ("ryans", "oneills", "essen") for piece in ml.load_dataset(name)]
    indexes = [ml.TuneIndex().fit(tunes), ml.TuneIndex(candidates=None).fit(tunes)]
    queries = list(ml.read(bundled_folder("airdsAirs/book2.abc"))[:10]) + tunes[::400]
    ours, theirs = (timed(lambda i=i: [*map(i.search, queries)], 2) / len(queries) for i in indexes)
    yield Row(f"Search {len(tunes):,} tunes", ours, "exhaustive alignment", theirs)
    rng = np.random.default_rng(0)
    many = [synthetic.variant(tunes[n % len(tunes)], rng, id=str(n)) for n in range(100_000)]
    yield Row("Index 100,000 variants", timed(partial(ml.TuneIndex().fit, many), 1), note=peak())


GROUPS = {
    job.__name__: job for job in (reading, classifying, networks, motifs, discovery, searching)
}
