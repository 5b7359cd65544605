"""The named corpora. docs/datasets.md gives their credits and terms."""

import fnmatch
import re
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from musiclib.datasets.downloads import fetch
from musiclib.io.formats.midi_events import read_events
from musiclib.io.reading import read
from musiclib.io.writers.midi import TEMPO
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError


def bundled_folder(name: str = "") -> Path:
    """A folder of music21's corpus, found without the cost of importing music21."""
    spec = find_spec("music21")
    if spec is None or spec.origin is None:
        raise InputError("the bundled corpora come with music21, which is not installed")
    return Path(spec.origin).parent / "corpus" / name


def source_file(source: str) -> Path:
    """The file that a piece of a named data set was read from, given the piece's ``source``.

    >>> source_file("bach/bwv11.6.mxl").is_file()
    True
    """
    bundled = bundled_folder(source)
    return bundled if bundled.exists() else fetch(Path(source).parts[0]).parent / source


def _bundled(folder: str, labels: str | None) -> Corpus:
    return _relative(read(bundled_folder(folder), labels=labels), bundled_folder())


def _relative(corpus: Corpus, root: Path) -> Corpus:
    """Sources that read the same on every machine."""
    for piece in corpus:
        piece.source = Path(piece.source).relative_to(root).as_posix()
    corpus.skipped["source"] = [Path(s).relative_to(root).as_posix() for s in corpus.skipped.source]
    return corpus


def _essen() -> Corpus:
    corpus = _bundled("essenFolksong", None)
    for piece in corpus:
        piece.label = re.sub(r"\d*#.*", "", piece.id)
    return corpus


def _nottingham() -> Corpus:
    folder = fetch("nottingham")
    corpus = _relative(read(folder / "Nottingham.zip"), folder.parent)
    for piece in corpus:
        piece.id = piece.id.rpartition("/")[2]
        piece.label = piece.id.partition("_")[0]
    return Corpus(sorted(corpus, key=lambda piece: piece.id), skipped=corpus.skipped)


def _mtc_ann() -> Corpus:
    folder = fetch("mtc-ann")
    labels = folder / "MTC-ANN-tune-family-labels.csv"
    # The annotators counted the notes as written, so repeats are not played out.
    corpus = _relative(read(folder / "krn", labels=labels, repeats=False), folder.parent)
    marks = pd.read_csv(folder / "MTC-ANN-motifs.csv")
    motifs = {
        "piece": marks["songid"],
        "motif": marks["tunefamily"] + "/" + marks["motifclass"],
        "start": marks["startindex"],
        "end": marks["endindex"],
    }
    return Corpus(corpus, skipped=corpus.skipped, motifs=motifs)


def _jkupdd() -> Corpus:
    folder = fetch("jkupdd")
    corpus = _relative(read(folder / "notes"), folder.parent)
    for piece in corpus:
        piece.label = piece.id.rpartition("-")[2]
    return corpus


def _bps_motif() -> Corpus:
    folder = fetch("bps-motif")
    return _relative(read(folder / "csv_notes"), folder.parent)


def _downloaded(name: str, labels: str | None = "folder") -> Corpus:
    folder = fetch(name)
    return _relative(read(folder, labels=labels), folder.parent)


def _in_works(name: str, work: str) -> Corpus:
    """A set with a folder a label. The pattern `work` finds a piece's work in its file name."""
    corpus = _downloaded(name)
    for piece in corpus:
        piece.group = re.findall(work, Path(piece.source).name)[0]
    return corpus


def _bach_chorales(step: int = 1) -> Corpus:
    """Those with four voices and no instruments, from every `step`-th file."""
    files = sorted(bundled_folder("bach").glob("bwv*.mxl"))[::step]
    corpus = _relative(read(files), bundled_folder())
    return corpus[[len(set(piece.array["voice"])) == 4 for piece in corpus]]


def _choral() -> Corpus:
    masses = sorted(bundled_folder("palestrina").glob("*.krn"))[::26]
    madrigals = sorted(bundled_folder("monteverdi").glob("madrigal.*[0-9].mxl"))
    by_composer = {
        "Bach": _bach_chorales(step=7),
        "Monteverdi": _relative(read(madrigals), bundled_folder()),
        "Palestrina": _relative(read(masses), bundled_folder()),
    }
    for composer, corpus in by_composer.items():
        for piece in corpus:
            piece.label = composer
    for piece in by_composer["Monteverdi"]:
        piece.title = piece.id  # the files' own titles are stray words from a scan
    for piece in by_composer["Palestrina"]:
        text = bundled_folder(piece.source).read_text("latin-1")
        piece.group = next(iter(re.findall(r"!!!OPR: *(.+)", text)), None)  # the mass
    return Corpus(piece for corpus in by_composer.values() for piece in corpus)


def _accompanied() -> Corpus:
    """Music of four kinds whose first voice or staff has the tune, for the most part."""
    kinds = {
        "song": "beach/* handel/*/* johnson_j_r/* schubert/* schumann_robert/dichter* webern/*",
        "piano": "chopin/* cpebach/* joplin/* mozart/k545/* schumann_clara/polonaise* verdi/*",
        "quartet": "schumann_robert/opus41no1/*",
        "duet": "airdsAirs/* miscFolk/*",
    }
    root, pieces = bundled_folder(), []
    for kind, patterns in kinds.items():
        files = sorted(file for pattern in patterns.split() for file in root.glob(pattern))
        scores = [file for file in files if file.suffix != ".mus"]
        for piece in _relative(read(scores), root):
            if len(set(piece.array["voice"])) > 1:
                piece.label = kind
                pieces.append(piece)
    return Corpus(pieces)


DATASETS: dict[str, Callable[[], Corpus]] = {
    "ryans": lambda: _bundled("ryansMammoth", "rhythm"),
    "oneills": lambda: _bundled("oneills1850", "rhythm"),
    "airds": lambda: _bundled("airdsAirs", None),
    "essen": _essen,
    "chorales": _bach_chorales,
    "choral": _choral,
    "accompanied": _accompanied,
    "nottingham": _nottingham,
    "mtc-ann": _mtc_ann,
    "jkupdd": _jkupdd,
    "bps-motif": _bps_motif,
    "pianist8": lambda: _downloaded("pianist8"),
    "emopia": lambda: _in_works("emopia", r"^Q\d_(.{11})"),
    "quartets": lambda: _in_works("quartets", r"^(.*)-"),
    "josquin-larue": lambda: _in_works("josquin-larue", r"^.{7}"),
    "pop909": lambda: _downloaded("pop909", None),
}


def load_dataset(name: str) -> Corpus:
    """A ready-made corpus, by its name.

    These come with music21, and need no download:

    - ``ryans`` and ``oneills``: fiddle tunes, labelled by tune type;
    - ``essen``: folk songs, labelled by source group;
    - ``choral``: a small set, labelled by composer;
    - ``accompanied``: labelled by kind, as song, piano, quartet or duet;
    - ``airds`` and ``chorales``: Scottish tunes and Bach's chorales, with no labels.

    These are downloaded once:

    - ``nottingham``, labelled by category, ``mtc-ann`` by tune family and ``jkupdd`` by texture;
    - ``quartets`` and ``josquin-larue`` by composer, ``pianist8`` by pianist and ``emopia`` by
      emotion;
    - ``bps-motif`` and ``pop909``, with no labels.

    Where pieces are movements of a work or clips of a recording, that is their ``group``.

    >>> sorted(set(load_dataset("choral").labels))
    ['Bach', 'Monteverdi', 'Palestrina']
    """
    if name not in DATASETS:
        raise InputError(f"there is no data set {name!r}; choose from {', '.join(DATASETS)}")
    return DATASETS[name]()


def nottingham_files() -> pd.DataFrame:
    """What Duarte checks in each Nottingham file, by id: its tracks, resolution and tempi."""
    rows = {}
    with zipfile.ZipFile(fetch("nottingham") / "Nottingham.zip") as archive:
        for name in fnmatch.filter(archive.namelist(), "*.mid"):
            events = read_events(archive.read(name))
            tempi = {tempo.data for tempo in events.of(TEMPO)}
            rows[Path(name).stem] = (len(events.track_ends), events.ticks, len(tempi))
    return pd.DataFrame.from_dict(rows, "index", columns=["tracks", "resolution", "tempi"])
