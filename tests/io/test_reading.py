"""Finding files, naming pieces, and telling our faults from the file's."""

import os
import sys
import unicodedata
import zipfile
from pathlib import Path

import joblib
import pytest

import musiclib as ml
from musiclib import parallel
from musiclib.io import reading
from musiclib.io.formats import kern
from musiclib.music.errors import InternalError

TUNE = "X:1\nT:{}\nK:C\nCDEF|"


def write_tunes(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(TUNE.format(Path(name).stem), "utf-8")


def test_workers_follow_the_callers_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_WORKERS_PAY_FROM", 0)
    monkeypatch.setattr(reading, "_BATCH_BYTES", 1)
    for place in "ab":
        (tmp_path / place / "tunes").mkdir(parents=True)
        monkeypatch.chdir(tmp_path / place)
        for name in ("tunes/1.abc", "tunes/2.abc"):
            Path(name).write_text(TUNE.format(place))
        with joblib.parallel_config(n_jobs=2):
            assert ml.read("tunes").table.title.tolist() == [place] * 2
            texts = parallel.run(Path.read_text, [(Path("tunes/1.abc"),)] * 4, "reading")
        assert texts == [TUNE.format(place)] * 4


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_flag(tmp_path, encoding):
    name = "Müller/Bourrée.abc".encode(encoding)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("x" * (len(name) - 4) + ".abc", TUNE)
    content = (tmp_path / "a.zip").read_bytes()
    (tmp_path / "a.zip").write_bytes(content.replace(b"x" * (len(name) - 4) + b".abc", name))
    assert ml.read(tmp_path / "a.zip")[0].id == "Müller/Bourrée"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_composed_or_not(tmp_path, form):
    write_tunes(tmp_path, unicodedata.normalize(form, "Ríl/Éire.abc"), "Rz/b.abc")
    corpus = ml.read(tmp_path, labels="folder")
    assert corpus[unicodedata.normalize(form, "Ríl/Éire")] is corpus[1]
    assert list(corpus.with_labels([unicodedata.normalize(form, "Ríl")])) == [corpus[1]]
    assert corpus.table[["id", "title", "label"]].values.tolist() == [
        ["Rz/b", "b", "Rz"],
        ["Ríl/Éire", "Éire", "Ríl"],
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_in_windows_1252(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.abc")).write_text(TUNE)
    assert ml.read(tmp_path)[0].id == "café"


@pytest.mark.parametrize(
    "expected",
    [
        {"all/jigs/a": "jigs", "all/reels/old/b": "reels", "stray": None},
        {"x/all/jigs/a": "jigs", "x/all/reels/b": "reels", "x/all/c": None, "x/d": None, "e": None},
        {"jigs/a": "jigs", "jigs/old/b": "jigs", "stray": None},
        {"jigs/new/a": "jigs", "jigs/old/b": "jigs", "reels/c": "reels"},
    ],
)
def test_stray_files_do_not_merge_folders(tmp_path, expected):
    write_tunes(tmp_path, *(f"{name}.abc" for name in expected))
    assert {piece.id: piece.label for piece in ml.read(tmp_path, labels="folder")} == expected


@pytest.mark.parametrize("kind", [TypeError, AttributeError, IndexError, ValueError, NameError])
def test_our_fault_is_reported_as_ours_and_costs_one_file(tmp_path, monkeypatch, kind):
    def slip(*_, **__):
        raise kind("a slip")

    monkeypatch.setattr(kern, "read", slip)
    write_tunes(tmp_path, "a.abc", "b.krn")
    with pytest.warns(UserWarning, match="fault in musiclib"):
        corpus = ml.read(tmp_path)
    (cause,) = corpus.skipped.cause
    assert len(corpus) == 1 and "damaged" not in cause
    assert "please report" in cause and kind.__name__ in cause
    with pytest.raises(InternalError, match=r"b\.krn: a fault in musiclib") as caught:
        ml.read(tmp_path / "b.krn")
    assert isinstance(caught.value.__cause__, kind)


@pytest.mark.parametrize("name", ["tune.abc", "tune.musicxml", "tune.parquet"])
def test_a_second_title_is_kept(name, tmp_path):
    piece = ml.Piece.from_abc("X:1\nT:The Kesh\nT:Kincora\nK:G\nGAB\nT:Second part\ncde")
    if name.endswith("parquet"):
        ml.save_corpus(ml.Corpus([piece]), tmp_path / name)
        (again,) = ml.load_corpus(tmp_path / name)
    else:
        piece.write(tmp_path / name)
        (again,) = ml.read(tmp_path / name)
    assert (again.title, again.other_titles) == ("The Kesh", ("Kincora",))
