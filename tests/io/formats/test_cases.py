"""Small files with their right readings, and the same music in every format."""

import json

import numpy as np
import pytest
from conftest import CASES, triples

import musiclib as ml

EXPECTED = json.loads((CASES / "expected.json").read_text())


def read_text(folder, text, name="tune.abc", **options):
    (folder / name).write_text(text, "utf-8")
    return ml.read(folder / name, **options)


def in_order(notes):
    return sorted(np.round(notes, 3).tolist(), key=lambda note: (round(note[0], 2), *note[:0:-1]))


@pytest.mark.parametrize("name", EXPECTED)
def test_cases(name):
    expected = EXPECTED[name]
    if expected.get("pieces") == []:
        with pytest.raises(ml.InputError, match=name):
            ml.read(CASES / name)
        return
    corpus = ml.read(CASES / name, labels="folder" if "labels" in expected else None)
    assert corpus.table.id.is_unique
    first = corpus[0]
    for key, value in expected.items():
        if key in ("pieces", "notes"):
            for piece, notes in zip(corpus, value, strict=True):
                found = triples(piece.melody if key == "pieces" else piece.notes)
                np.testing.assert_allclose(in_order(found), in_order(notes), atol=0.01)
        elif key == "chords":
            assert list(first.harmony.chord) == value
        elif key == "labels":
            assert sorted(corpus.labels) == value
        elif key != "why":
            assert getattr(first, key) == value


def test_one_tune_in_every_format(tmp_path):
    abc = "X:1\nM:3/4\nL:1/8\nK:G\nD2|:G3A (3Bcd|^c2 z2 F2-|F6:|"
    kern = "**kern *M3/4 4d =1!|: 4.g 8a 12b 12cc 12dd =2 4cc# 4r [4f# =3 2.f#] =:|! *-"
    piece = read_text(tmp_path, abc)[0]
    read_text(tmp_path, kern.replace(" ", "\r\n"), "tune.krn")
    piece.write(tmp_path / "tune.mid")
    piece.write(tmp_path / "tune.musicxml")
    piece.notes.assign(morphetic="").to_csv(
        tmp_path / "tune.csv",
        columns=["onset", "pitch", "morphetic", "duration", "voice"],
        header=False,
        index=False,
    )
    corpus = ml.read(tmp_path)
    assert len(corpus) == 5
    for other in corpus:
        np.testing.assert_allclose(triples(other.melody), triples(piece.melody))
        assert (other.metre, other.pickup) == ((None, 0) if "csv" in other.id else ("3/4", 1))
