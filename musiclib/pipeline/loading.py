"""The loading stages, the only ones that use the readers: music to Parquet files.

DVC cannot depend on a path that a setting may leave out, and one broken link in a folder would
stop it. So a stage that has looked at a user's files changes ``again.yaml``, an output of the
first stage, and DVC runs both again next time. With named data sets alone, it runs nothing.
"""

import hashlib
import os
from pathlib import Path
from typing import Any

import yaml

import musiclib as ml
from musiclib.datasets.named import DATASETS, nottingham_files
from musiclib.datasets.patterns import load_patterns
from musiclib.io.store.files import write_bytes
from musiclib.models.motifs.typed import read_fragment
from musiclib.pipeline.inputs import beside, open_file


def _asked(folder: str) -> Any:
    return yaml.safe_load(Path(folder, "read.yaml").read_bytes())


def _look_again(folder: str) -> None:
    write_bytes(Path(folder, "again.yaml"), b"again: true\n")


def _fingerprint(paths: list[Path]) -> str:
    files = [path for path in paths if path.is_file()]
    seen: set[str] = set()
    for path in paths:
        for folder, below, names in os.walk(path, followlinks=True):
            below[:] = [
                name for name in below if name[0] != "." and os.path.realpath(folder) not in seen
            ]
            seen.add(os.path.realpath(folder))
            files += [Path(folder, name) for name in names if name[0] != "."]
    facts = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(files) if f.exists()]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def look(folder: str, output: str) -> None:
    """Write a fingerprint of a corpus's own files, which changes when they do."""
    own = [_asked(folder).get(key) for key in ("path", "labels", "motifs", "other")]
    paths = [Path(path).expanduser() for path in own if path not in (None, "folder", "rhythm")]
    write_bytes(output, _fingerprint(paths).encode())
    if paths:
        _look_again(folder)


def store_corpus(
    folder: str,
    dataset: str | None = None,
    path: str = "",
    typed: list[str] | None = None,
    other: str | None = None,
    **options: Any,
) -> None:
    """Read what an entry under ``corpora:`` names: the corpus, and what is asked about it."""
    corpus = ml.load_dataset(dataset) if dataset else ml.read(path, **options)
    ml.save_corpus(corpus, f"{folder}/corpus.parquet")
    # The motifs are searched for as text. This copy reruns that if they come to be read otherwise.
    ml.save_corpus(ml.Corpus(map(read_fragment, typed or [])), f"{folder}/asked/typed.parquet")
    if other:
        is_named = other in DATASETS and not Path(other).exists()
        second = ml.load_dataset(other) if is_named else ml.read(other)
        ml.save_corpus(second, f"{folder}/asked/other.parquet")


def read_corpus(folder: str) -> None:
    """`store_corpus`, with the parameters in a folder."""
    store_corpus(**_asked(folder))


def _store_dataset(name: str, path: Path) -> None:
    corpus = ml.load_dataset(name)
    ml.save_corpus(corpus, path)
    if name in ("jkupdd", "bps-motif"):
        ml.save([patterns for _, patterns in load_patterns(name)], beside(path))
    if name == "nottingham":
        ml.save(nottingham_files().loc[corpus.table["id"]].to_dict("list"), beside(path))


def read_inputs(folder: str, output: str) -> None:
    """Read each data set, file and typed fragment that an experiment needs."""
    for name, wanted in _asked(folder).items():
        path = Path(output, name)
        if "dataset" in wanted:
            _store_dataset(wanted["dataset"], path)
        elif "fragment" in wanted:
            ml.save_corpus(ml.Corpus([ml.Piece.from_abc(wanted["fragment"])]), path)
        else:
            piece = open_file(wanted["path"])[0]
            piece.source = wanted["path"]  # the same on every machine
            ml.save_corpus(ml.Corpus([piece]), path)
            if Path(wanted["path"]).expanduser().exists():
                _look_again(folder)
