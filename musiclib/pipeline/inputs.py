"""Where a notebook's input comes from: an earlier stage's file or, in a trial, made on the spot.

Only a trial imports the readers, so that an edit to one reruns no stage whose notes are the same.
"""

from collections.abc import Sequence
from pathlib import Path

from musiclib.io.store.corpus_file import load_corpus
from musiclib.io.store.model_file import load
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.pattern import Points
from musiclib.music.piece import Piece

_PLANTED = {"planted-short": (150, 16, 2), "planted-long": (400, 7, 6)}  # notes, size, times


def name_of(source: str) -> str:
    """The data set that a source holds."""
    return Path(source).stem


def beside(source: str | Path) -> Path:
    """The file in which a loading stage keeps what a data set has besides its pieces."""
    return Path(source).with_suffix(".musiclib")


def open_corpus(source: str) -> Corpus:
    """An earlier stage's Parquet file, a named data set, or "variants" of a few bundled songs."""
    if source.endswith(".parquet"):
        return load_corpus(source)
    from musiclib.datasets.named import load_dataset
    from musiclib.datasets.synthetic import tune_families

    if source == "variants":
        return tune_families(open_file("essenFolksong/irl.abc")[:8], 8, change=0.25)
    return load_dataset(source)


def open_file(path: str) -> Corpus:
    """An earlier stage's Parquet file, any file of music, or one that is bundled with music21."""
    if path.endswith(".parquet"):
        return load_corpus(path)
    from musiclib.datasets.named import bundled_folder
    from musiclib.io.reading import read

    is_bundled = not Path(path).exists() and bundled_folder(path).exists()
    return read(bundled_folder(path) if is_bundled else path)


def open_fragment(text: str) -> Piece:
    """An earlier stage's Parquet file, or typed ABC."""
    return load_corpus(text)[0] if text.endswith(".parquet") else Piece.from_abc(text)


def open_patterns(source: str) -> list[tuple[Piece, list[Points]]]:
    """Annotated pieces, as for `open_corpus`; or generated ones: "planted-short" or "planted-long".

    There are four of those, or as many as follow a colon: "planted-long:20".
    """
    if source.endswith(".parquet"):
        return list(zip(load_corpus(source), load(beside(source))))
    from musiclib.datasets.patterns import load_patterns
    from musiclib.datasets.synthetic import planted

    name, _, count = source.partition(":")
    if name in _PLANTED:
        return [planted(*_PLANTED[name], random_state=seed) for seed in range(int(count or 4))]
    return load_patterns(source)


def chosen_classes(corpus: Corpus, classes: Sequence[object] | None) -> list[str]:
    """The corpus's labels, sorted; with `classes`, only those, in any letter case."""
    labels = sorted({label for label in corpus.labels if label is not None})
    known = {label.casefold(): label for label in labels}
    wanted = [str(name).strip().casefold() for name in classes or labels]
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"no piece has the label {unknown[0]!r}; the labels are {labels}")
    return sorted({known[name] for name in wanted})
