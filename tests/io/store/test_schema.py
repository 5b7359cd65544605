"""Both stored formats hold all of a piece, open their older versions, and notice damage."""

import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import STORED, melody_of

import musiclib as ml
from musiclib.io.store import schema
from musiclib.music import notation as marks
from musiclib.music.piece import NOTE

FORMATS = {"parquet": (ml.save_corpus, ml.load_corpus), "musiclib": (ml.save, ml.load)}


@pytest.fixture
def piece():
    """No field has its default."""
    written = marks.Notation(
        parts=(marks.Part(40), marks.Part(None, joined=True)),
        bars=(
            marks.WrittenBar(0, 1.0, "3/4", 2.0, True, 2, (1, 2), ("segno", "fine"), "A"),
            marks.WrittenBar(1, 3.0),
        ),
        order=(0, 1, 0),
        tempi=(marks.Tempo(0.0, 72.5),),
        key_changes=(marks.KeyChange(1 / 3, "Bbm"),),
        clefs=(marks.Clef(0.0, 1, "G2-8"),),
        dynamics=(marks.Dynamic(1.0, 0, "pp"),),
        lyrics=(marks.Syllable(0.0, 0, 2, "Grü-"),),
        phrases=(marks.Phrase(0.0, 0, 2.0),),
    )
    return replace(
        melody_of([60, 62, 64], id="Sí", metre="3/4", pickup=1),
        title="Sí Bheag",
        label="air",
        group="op. 1",
        bar_changes=((4.0, "6/8"),),
        key="D",
        voices=("Violin", "Cello"),
        melody_voice=0,
        symbols=((0.0, "G/B"),),
        source="tunes/Sí.abc",
        notation=written,
        melody_is_top_line=True,
        harmony_is_accompaniment=True,
    )


def contents(pieces):
    return [{**piece.__getstate__(), "array": piece.array.tolist()} for piece in pieces]


def test_the_schema_has_every_field():
    assert {each.name for each in fields(ml.Piece)} == {"array", "notation", *schema.DETAILS}
    assert np.dtype(list(schema.NOTES.items())) == NOTE
    assert {each.name for each in fields(marks.Notation)} == {*schema.MARKS, *schema.OTHER_NOTATION}
    for kind, casts in schema.MARKS.values():
        assert kind._fields == tuple(casts)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_piece_comes_back_whole(tmp_path, piece, kind):
    save, load = FORMATS[kind]
    pieces = [piece, melody_of([60])]
    save(ml.Corpus(pieces) if kind == "parquet" else pieces, tmp_path / "file")
    back = load(tmp_path / "file")
    assert contents(back) == contents(pieces)
    assert back[0].notation.bars[0].signs == ("segno", "fine")


def test_groups_go_with_their_pieces(tmp_path, piece):
    ml.save_corpus(ml.Corpus([melody_of([60]), piece]), tmp_path / "file")
    corpus = ml.load_corpus(tmp_path / "file")
    assert corpus[::-1].groups.tolist() == ["op. 1", None]
    assert corpus.with_labels(["air"]).groups.tolist() == ["op. 1"]


def test_equal_corpora_give_equal_files(tmp_path, piece):
    tempi = (marks.Tempo(0, np.float32(72.5)),)
    retyped = replace(piece, pickup=1, notation=replace(piece.notation, tempi=tempi))
    ml.save_corpus(ml.Corpus([piece]), tmp_path / "a")
    ml.save_corpus(ml.Corpus([retyped]), tmp_path / "b")
    ml.save_corpus(ml.load_corpus(tmp_path / "a"), tmp_path / "c")
    assert len({(tmp_path / name).read_bytes() for name in "abc"}) == 1


def test_an_empty_corpus(tmp_path):
    ml.save_corpus(ml.Corpus([]), tmp_path / "file")
    assert len(ml.load_corpus(tmp_path / "file")) == 0


@pytest.mark.parametrize("kind", FORMATS)
def test_pieces_of_version_1_keep_their_details_melodies_and_chords(tmp_path, kind):
    stored = ml.load(STORED / "version-1-parts.musiclib")
    corpus = ml.load_corpus(STORED / "version-1-parts.parquet")
    pieces = corpus if kind == "parquet" else stored["pieces"]
    save, load = FORMATS[kind]
    save(pieces, tmp_path / "again")
    for each in (pieces, load(tmp_path / "again")):
        for piece, old in zip(each, stored["answers"], strict=True):
            details = {name: value for name, value in old["details"].items() if value is not None}
            assert {name: getattr(piece, name) for name in details} == details
            assert piece.array.tolist() == old["notes"].tolist()
            assert piece.melody_rows.tolist() == old["melody_rows"].tolist()
            assert piece.chords == old["chords"]
    assert corpus.skipped.values.tolist() == [["a.mid", "cut short"]]
    assert corpus.unmatched.values.tolist() == [[3, "lost", "jig"]]
    assert corpus.motifs.values.tolist() == [["alto", "fall", 1, 4]]


def damaged(data, rng):
    """The bytes with a flipped bit, a few changed bytes, a blank run, a gap, or no end."""
    data, at = bytearray(data), rng.integers(len(data))
    match rng.integers(5):
        case 0:
            data[at] ^= 1 << rng.integers(8)
        case 1:
            for place in rng.integers(len(data), size=4):
                data[place] = rng.integers(256)
        case 2:
            data[at : at + 64] = bytes(len(data[at : at + 64]))
        case 3:
            del data[at : at + 16]
        case 4:
            del data[at:]
    return bytes(data)


@pytest.mark.parametrize("kind", FORMATS)
def test_no_damaged_file_loads_with_other_contents(tmp_path, piece, kind):
    save, load = FORMATS[kind]
    pieces = [piece, *ml.load_corpus(STORED / "version-1-parts.parquet")[:2]]
    save(ml.Corpus(pieces) if kind == "parquet" else pieces, tmp_path / "file")
    whole, rng, refused = (tmp_path / "file").read_bytes(), np.random.default_rng(0), 0
    for _ in range(500):
        (tmp_path / "file").write_bytes(damaged(whole, rng))
        try:
            assert contents(load(tmp_path / "file")) == contents(pieces)
        except ml.InputError:
            refused += 1
    assert refused > 400


def test_a_corpus_that_another_program_rewrote_is_refused(tmp_path, piece):
    ml.save_corpus(ml.Corpus([piece]), tmp_path / "file")
    pq.write_table(pq.read_table(tmp_path / "file").drop_columns("title"), tmp_path / "file")
    with pytest.raises(ml.InputError, match="checksum"):
        ml.load_corpus(tmp_path / "file")


def test_a_newer_corpus_is_refused_by_its_version(tmp_path, piece, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(schema, "FORMAT_VERSION", 99)
        ml.save_corpus(ml.Corpus([piece]), tmp_path / "file")
    with pytest.raises(ml.InputError, match="version 99 needs a newer musiclib"):
        ml.load_corpus(tmp_path / "file")


def test_loading_imports_only_what_the_file_holds(tmp_path):
    ml.save({"weights": np.arange(3)}, tmp_path / "file")
    script = "import sys, musiclib; musiclib.load(sys.argv[1]); print(*sys.modules)"
    words = [sys.executable, "-c", script, tmp_path / "file"]
    imported = subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyarrow", "pandas", "sklearn", "numba", "scipy"} & set(imported)
