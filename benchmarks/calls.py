"""Every public call, on a small input, a usual one, and one ten times as large."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import musiclib as ml
from benchmarks import peers
from benchmarks.inputs import (
    FILES,
    NOTES,
    SCRATCH,
    TUNES,
    chorales,
    families,
    files,
    last_air,
    quartets,
    tunes,
)
from benchmarks.timing import Call, Job, Prepare

FORMATS = {"abc": "ABC", "mid": "MIDI", "krn": "kern", "mxl": "MusicXML", "csv": "note tables"}
METHODS = ["learned", "salience", "sia", "siatec", "cosiatec", "siatec_compress"]
METHODS += ["motives_extractor", "symchm"]
_TRAINED, _EPOCHS = (10, 30, 300), 3


def given(make: Callable[[int], Any], call: Callable[[Any], object]) -> Prepare:
    """A call to time, on what `make` gives for a size."""
    return lambda size: partial(call, make(size))


def anew(call: Callable[[ml.Corpus], object], pieces: Iterable[ml.Piece]) -> Call:
    """A call on copies of the pieces, which have kept nothing from an earlier run."""
    return lambda: call(ml.Corpus(map(replace, pieces)))


def fit(model: Any, corpus: ml.Corpus) -> Any:
    """A model fitted to a corpus's labels."""
    return model.fit(corpus, corpus.labels)


def _classifier(count: int = 1000) -> Any:
    return fit(ml.ComposerClassifier(), tunes(count))


def _whole(corpus: ml.Corpus) -> Any:
    return fit(ml.ComposerClassifier(), corpus)


def _saved(save: Callable[..., None], make: Callable[[int], Any]) -> Callable[[int], Any]:
    return lambda size: save(make(size), SCRATCH / "saved") or SCRATCH / "saved"


def _files() -> Iterator[Job]:
    for kind, name in FORMATS.items():
        ours = given(partial(files, kind), lambda paths: [piece.line for piece in ml.read(paths)])
        peer = () if kind == "csv" else ("music21", given(partial(files, kind), peers.music21_read))
        yield Job(f"`read`, {name}", "files", FILES, ours, *peer)
    for path in SCRATCH / "a.mid", SCRATCH / "a.musicxml":
        yield Job(
            f"`piece.write`, {path.suffix}",
            "notes",
            NOTES,
            lambda n, path=path: partial(quartets(n).write, path),
            "music21",
            lambda n, path=path: peers.music21_write(quartets(n), path),
        )
    book = given(tunes, lambda corpus: corpus.write(SCRATCH / "book.abc"))
    yield Job("`corpus.write`, .abc", "tunes", TUNES, book)
    single = given(quartets, lambda piece: piece.write(SCRATCH / "a.abc"))
    yield Job("`piece.write`, .abc", "notes", NOTES, single)
    chosen = given(
        lambda n: (tunes(n), [piece.id for piece in tunes(n)[::3]]), lambda both: both[0][both[1]]
    )
    yield Job("`corpus[ids]`, a third of them", "tunes", TUNES, chosen)
    sheet = given(
        lambda n: ml.catalogue(tunes(n)), lambda table: ml.write_table(table, SCRATCH / "a.xlsx")
    )
    yield Job("`write_table`, a catalogue as .xlsx", "tunes", TUNES, sheet)
    yield Job("`work_groups`", "tunes", TUNES, given(tunes, lambda corpus: ml.work_groups(corpus)))
    yield Job("`catalogue`", "tunes", TUNES, lambda n: anew(ml.catalogue, tunes(n)))
    views = given(
        quartets, lambda p: [getattr(replace(p), n) for n in ("notes", "melody", "harmony")]
    )
    yield Job("`piece.notes`, `.melody` and `.harmony`", "notes", NOTES, views)
    made = given(lambda n: quartets(n).notes, lambda notes: ml.Piece.from_notes(notes).transpose(2))
    yield Job("`Piece.from_notes` and `.transpose`", "notes", NOTES, made)
    yield Job("A piece's notation and sound", "notes", NOTES, given(quartets, ml.Piece._repr_html_))
    yield Job("`corpus.table`", "tunes", TUNES, given(tunes, lambda corpus: corpus.table))
    yield Job("`duplicate_groups`", "tunes", TUNES, given(tunes, lambda c: ml.duplicate_groups(c)))
    yield Job(
        "`save_corpus`", "tunes", TUNES, given(tunes, lambda c: ml.save_corpus(c, SCRATCH / "a"))
    )
    stored = _saved(lambda *each: ml.save_corpus(*each), tunes)
    yield Job("`load_corpus`", "tunes", TUNES, given(stored, lambda path: ml.load_corpus(path)))
    yield Job("`write_motifs` and `read_motifs`", "tunes", TUNES, given(families, _motif_table))


def _motif_table(corpus: ml.Corpus) -> None:
    ml.write_motifs(corpus.motifs, SCRATCH / "motifs.csv", corpus)
    ml.read_motifs(SCRATCH / "motifs.csv", corpus)


def _python(code: str) -> Call:
    return partial(subprocess.run, [sys.executable, "-c", code], cwd=SCRATCH, check=True)


def _cold_start(count: int, *, compiled: bool = True) -> Call:
    ml.save(_classifier(count), SCRATCH / "model")
    last_air().write(SCRATCH / "tune.mid")
    forget = "import os, tempfile; os.environ['NUMBA_CACHE_DIR'] = tempfile.mkdtemp(dir='.'); "
    code = "import musiclib as ml; ml.load('model').predict(ml.read('tune.mid'))"
    return _python(code if compiled else forget + code)


def _classifying() -> Iterator[Job]:
    def both(name: str, unit: str, sizes: Any, prepare: Callable[[Any, int], Call]) -> Job:
        ours, peer = (
            (lambda n: prepare(ml.ComposerClassifier(), n)),
            (lambda n: prepare(peers.svm(), n)),
        )
        return Job(name, unit, sizes, ours, "tf-idf SVM", peer)

    yield both(
        "`ComposerClassifier.fit`", "tunes", TUNES, lambda m, n: anew(partial(fit, m), tunes(n))
    )
    yield both(
        "`predict`", "tunes", TUNES, lambda m, n: anew(fit(m, tunes(1000)).predict, tunes(n))
    )
    yield both(
        "`predict`, one tune",
        "tunes learned",
        TUNES,
        lambda m, n: anew(fit(m, tunes(n)).predict, [last_air()]),
    )
    for name in "predict_proba", "transform", "suggest":
        yield Job(
            f"`{name}`",
            "tunes",
            TUNES,
            lambda n, name=name: anew(getattr(_classifier(), name), tunes(n)),
        )
    yield Job(
        "`ComposerClassifier.fit`, in parts",
        "pieces",
        (10, 30, 300),
        lambda n: anew(_whole, chorales(n)),
    )
    for name in "explain", "reasons":
        yield Job(
            f"`{name}`",
            "notes",
            NOTES,
            lambda n, name=name: partial(getattr(_classifier(), name), quartets(n)),
        )
    yield Job(
        "`compose`",
        "bars",
        (4, 16, 160),
        lambda n: partial(_classifier().compose, "long", n, random_state=0),
    )
    yield Job(
        "`save` a classifier",
        "tunes learned",
        TUNES,
        given(_classifier, lambda m: ml.save(m, SCRATCH / "a")),
    )
    stored = _saved(lambda *each: ml.save(*each), _classifier)
    yield Job("`load` it", "tunes learned", TUNES, given(stored, lambda path: ml.load(path)))
    yield Job("New process: `import musiclib`", "", [0], lambda _: _python("import musiclib"))
    yield Job("New process: load and classify a file", "tunes learned", TUNES, _cold_start)
    yield Job(
        "The same, compiling the kernels",
        "tunes learned",
        [1000],
        partial(_cold_start, compiled=False),
    )


def _networks() -> Iterator[Job]:
    composers = {
        "LSTMComposer": lambda: ml.LSTMComposer(epochs=_EPOCHS, validation=0),
        "NoteComposer": lambda: ml.NoteComposer(epochs=_EPOCHS, validation=0),
        "MixedComposer": lambda: ml.MixedComposer(second=ml.NoteComposer(epochs=_EPOCHS)),
    }
    plain = given(tunes, partial(peers.keras_composer, epochs=_EPOCHS))
    for name, make in composers.items():
        ours = given(tunes, lambda corpus, make=make: fit(make(), corpus))
        yield Job(
            f"`{name}.fit`, {_EPOCHS} epochs",
            "tunes",
            _TRAINED,
            ours,
            "Keras `fit`, Duarte's network",
            plain,
            least_runs=2,
        )
        yield Job(
            f"`{name}.transform`",
            "tunes",
            _TRAINED,
            lambda n, make=make: partial(fit(make(), tunes(10)).transform, tunes(n)),
        )
    plain = given(families, partial(peers.keras_tagger, epochs=_EPOCHS))
    for name in "SlotTagger", "NoteTagger":

        def train(corpus: ml.Corpus, name: str = name) -> Any:
            return getattr(ml, name)(epochs=_EPOCHS).fit(corpus, corpus.motifs)

        yield Job(
            f"`{name}.fit`, {_EPOCHS} epochs",
            "tunes",
            _TRAINED,
            given(families, train),
            "Keras `fit`, Scerri's network",
            plain,
            least_runs=2,
        )
        yield Job(
            f"`{name}.predict`",
            "tunes",
            _TRAINED,
            lambda n, train=train: partial(train(families(10)).predict, families(n)),
        )


def _finder(corpus: ml.Corpus) -> Any:
    return ml.MotifFinder().fit(corpus, corpus.motifs)


def _patterns() -> Iterator[Job]:
    sizes = (30, 300, 3000)
    yield Job("`MotifFinder.fit`", "tunes", sizes, given(families, _finder))
    yield Job(
        "`MotifFinder.predict`",
        "tunes",
        sizes,
        lambda n: partial(
            _finder(families(300)).predict, [*families(min(n, 300))] * max(n // 300, 1)
        ),
    )
    for method in METHODS:
        found = given(quartets, lambda piece, method=method: ml.discover(piece, method))
        sizes = (50, 500, 5000) if method == "cosiatec" else NOTES
        yield Job(f"`discover`, {method}", "notes", sizes, found)
    yield Job(
        "`discover`, learned, a long piece",
        "notes",
        [50_000],
        given(quartets, lambda piece: ml.discover(piece)),
    )
    yield Job("`SymCHM.fit`", "tunes", TUNES, given(tunes, lambda corpus: ml.SymCHM().fit(corpus)))
    sides = given(
        lambda n: [tunes(n).with_labels(own) for own in (["compound"], ["short", "long"])],
        lambda both: ml.distinctive_patterns(*both),
    )
    yield Job("`distinctive_patterns`", "tunes", TUNES, sides)

    def lists(count: int) -> list[Any]:
        return [ml.discover(quartets(count), method) for method in METHODS[:2]]

    def score(both: list[Any]) -> None:
        from musiclib.metrics.patterns import mirex_scores

        mirex_scores(*both)

    yield Job(
        "`mirex_scores`",
        "notes",
        NOTES,
        given(lists, score),
        "mir_eval",
        lambda n: peers.mir_eval_scores(*lists(n)),
    )


def _searching() -> Iterator[Job]:
    def ask(call: Callable[[Any], object], **settings: Any) -> Prepare:
        return given(lambda n: ml.TuneIndex(**settings).fit(tunes(n)), call)

    def search(index: Any) -> None:
        index.search(last_air())

    yield Job(
        "`TuneIndex.fit`", "tunes", TUNES, given(tunes, lambda corpus: ml.TuneIndex().fit(corpus))
    )

    def plain(count: int) -> Call:
        from benchmarks.exhaustive import exhaustive_alignment

        return exhaustive_alignment(tunes(count), last_air())

    yield Job("`search`", "tunes", TUNES, ask(search), "exhaustive alignment", plain)
    yield Job("`search`, with `candidates=None`", "tunes", TUNES, ask(search, candidates=None))
    yield Job("`containing`", "tunes", TUNES, ask(lambda index: index.containing("G2 AB c2 d")))
    whole = given(tunes, lambda corpus: ml.TuneIndex().fit(corpus).families())  # it keeps its work
    yield Job("`fit` and `families`", "tunes", TUNES, whole)
    shared = ask(lambda index: index.concordance(tunes(1000)))
    yield Job("`concordance` of 1,000 tunes", "tunes indexed", TUNES, shared)
    versions = given(lambda n: ([*families(10)] * 10)[:n], lambda pieces: ml.align_family(pieces))
    typed = given(tunes, lambda corpus: ml.find_motif("G2 AB c2 d", corpus))
    yield Job("`find_motif`", "tunes", TUNES, typed)
    near = given(tunes, lambda c: ml.find_motif("K:G\nG2 AB c2 d", c, diatonic=True, wrong_notes=1))
    yield Job("`find_motif`, by steps and with a wrong note", "tunes", TUNES, near)
    known = given(
        lambda n: ml.TuneIndex().fit(families(n), families(n).labels),
        lambda index: index.suggest(tunes(30)),
    )
    yield Job("`TuneIndex.suggest` for 30 tunes", "tunes indexed", TUNES, known)
    yield Job("`align_family`", "tunes", (3, 10, 100), versions)
    yield Job("`in_style`", "tunes", TUNES, ask(lambda index: index.in_style(tunes(30)[:5])))
    yield Job(
        "`align`",
        "notes",
        NOTES,
        given(quartets, lambda p: ml.TuneIndex().align(p, p.transpose(3))),
    )


JOBS = [*_files(), *_classifying(), *_networks(), *_patterns(), *_searching()]
