"""Music on which no speed was tuned, from music21's corpus, in any amount."""

import tempfile
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import musiclib as ml
from musiclib.datasets import synthetic
from musiclib.datasets.named import bundled_folder
from musiclib.io.formats import abc

TUNES, NOTES, FILES = (30, 1000, 10_000), (100, 1000, 10_000), (1, 10, 100)
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@cache
def _airs() -> list[ml.Piece]:
    airs = ml.read(bundled_folder("airdsAirs"))
    kinds = {"6/8": "compound", "9/8": "compound", "2/4": "short"}
    return [replace(air, label=kinds.get(air.metre or "", "long")) for air in airs]


@cache
def tunes(count: int) -> ml.Corpus:
    """Aird's Airs in three classes by metre; past his 1,180, variants of them."""
    airs, rng = _airs(), np.random.default_rng(0)
    more = [
        replace(synthetic.variant(air, rng, change=0.3, id=str(number)), label=air.label)
        for number, air in enumerate(islice(cycle(airs), max(count - len(airs), 0)))
    ]
    return ml.Corpus(airs[:count] + more)


@cache
def last_air() -> ml.Piece:
    """One tune of the usual length, which the smaller collections lack."""
    return next(air for air in _airs()[::-1] if 120 < len(air.line) < 160)


def families(count: int) -> ml.Corpus:
    """Ten variants of each of some airs, with marked motifs."""
    return synthetic.tune_families(_airs()[: count // 10], 10)


@cache
def quartets(count: int) -> ml.Piece:
    """The first notes of Beethoven's quartets, played one after another."""
    arrays, time = [], 0.0
    for path in sorted(bundled_folder("beethoven").glob("*/*.mxl")):
        if sum(map(len, arrays)) < count:
            piece = ml.read(path)[0]
            arrays.append(piece.array.copy())
            arrays[-1]["onset"] += time
            time += np.ceil(piece.end / 12) * 12
    return ml.Piece(np.concatenate(arrays)[:count], id="quartets", metre="3/4")


@cache
def chorales(count: int) -> ml.Corpus:
    """Bach's chorales, in two classes by metre."""
    pieces = ml.read(sorted(bundled_folder("bach").glob("*.mxl"))[:count])
    return ml.Corpus(replace(piece, label=str(piece.metre == "4/4")) for piece in pieces)


def files(kind: str, count: int) -> list[Path]:
    """Aird's Airs as ABC, Palestrina as kern, and Bach as MusicXML, MIDI or note tables."""
    if kind == "krn":
        return sorted(bundled_folder("palestrina").glob("*.krn"))[::13][:count]
    scores = sorted(bundled_folder("bach").glob("*.mxl"))[::4][:count]
    if kind == "mxl":
        return scores
    paths = [SCRATCH / f"{number}.{kind}" for number in range(count)]
    book = abc.split(bundled_folder("airdsAirs/book2.abc").read_text("utf-8"))
    for path, score, (_, lines) in zip(paths, scores, book):
        if kind == "abc":
            path.write_text("\n".join(lines), "utf-8")
        elif kind == "mid":
            ml.read(score)[0].write(path)
        else:
            ml.write_table(ml.read(score)[0].notes, path)
    return paths
