"""Folders, zips, and tables of labels and motifs."""

import shutil
import unicodedata

import pandas as pd
import pytest

import musiclib as ml


@pytest.fixture
def folder(tmp_path):
    for name, kind in [("Jigs/one", "Jig"), ("Jigs/old/tré", "JIG "), ("Reels/007", "reel")]:
        path = tmp_path / "tunes" / f"{name}.abc"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"X:1\nT:The {path.stem}\nR:{kind}\nL:1/4\nK:C\nCDEF|GABc|", "utf-8")
    (tmp_path / "tunes/Reels/._007.abc").write_bytes(b"\0\5\26\7")
    (tmp_path / "tunes/notes.txt").write_text("not music")
    return tmp_path / "tunes"


def test_folders_zips_and_lists_agree(folder):
    zipped = shutil.make_archive(folder, "zip", folder.parent, "tunes")
    for source in (folder, zipped, sorted(folder.glob("*/")), sorted(folder.rglob("[!.]*.abc"))):
        corpus = ml.read(source, labels="folder")
        assert list(corpus.labels) == ["Jigs", "Jigs", "Reels"]
        assert corpus.skipped.empty
    assert list(ml.read(folder, labels="rhythm").labels) == ["jig", "jig", "reel"]
    assert list(ml.read(folder).labels) == [None] * 3


@pytest.mark.parametrize(
    "text",
    [
        "file,label\ntré.abc,jig\none.abc,jig\n007.abc,reel\n",
        "\ufeffFile Name;LABEL\r\ntré;jig\r\none;Jig \r\n007;reel\r\n",
        "My tunes, 2020\n\nnotes\tLabel\t Piece \nx, y\tjig\tJigs/old/tré\n"
        "\t\t\n\tJIG\tONE.ABC\n\treel\t007",
        "C:\\tunes\\Jigs\\old\\tré.abc,jig\nJigs\\one.mid,jig\nReels/007,reel",
        'Dance,Which one\njig,"The tré"\njig,The one\nreel,The 007',
        unicodedata.normalize("NFD", "id,class\ntré,jig\none,jig\n007,reel\none,jig"),
    ],
)
def test_label_tables_as_people_save_them(folder, text):
    (folder / "labels.csv").write_text(text, "utf-8", newline="")
    corpus = ml.read(folder, labels=folder / "labels.csv")
    assert list(corpus.labels) == ["jig", "jig", "reel"]
    assert corpus.skipped.empty and corpus.unmatched.empty


def test_a_workbook_with_a_row_that_matches_nothing(folder):
    rows = [["Labels", None], [None, None], ["File", "Type"], ["one", "NA"], ["lost", "jig"]]
    pd.DataFrame(rows).to_excel(folder / "labels.xlsx", header=False, index=False)
    with pytest.warns(UserWarning, match="1 label rows name no piece"):
        corpus = ml.read(folder, labels=folder / "labels.xlsx")
    assert list(corpus.labels) == [None, "NA", None]
    assert corpus.unmatched.values.tolist() == [[5, "lost", "jig"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,label\n007,jig\n007.abc,reel", "rows 2 and 3 .* different labels"),
        (b"file,label\none,jig", "row 2: 'one' could be"),
        (b"a,b,c\n007,jig,reel", "3 columns"),
        (b"file,label\nlost,jig", "no row"),
    ],
)
def test_ambiguous_label_tables_are_refused(folder, content, cause):
    shutil.copy(folder / "Jigs/one.abc", folder / "Reels")
    (folder / "labels.csv").write_bytes(content)
    with pytest.raises(ml.InputError, match=f"labels.csv: .*{cause}"):
        ml.read(folder, labels=folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "piece,motif,start,end\none,rise,1,3",
        "Song;Motif;First note;Last note\none.abc;rise;2;4",
        "Marks\npiece;motif;start time;end time\nJigs/one;rise;1,0;4,0",
    ],
)
def test_motif_tables_go_in_and_come_back_out(folder, text):
    (folder / "marks.csv").write_text(text)
    corpus = ml.read(folder, motifs=folder / "marks.csv")
    assert corpus.motifs.values.tolist() == [["Jigs/one", "rise", 1, 3]]
    hostile = corpus.motifs.assign(motif="=1+1", confidence=0.5)
    ml.write_motifs(hostile, folder / "out.csv", corpus)
    assert "'=1+1" in (folder / "out.csv").read_text()
    assert ml.read_motifs(folder / "out.csv", corpus).values.tolist() == [
        ["Jigs/one", "=1+1", 1, 3]
    ]


@pytest.mark.parametrize(
    "row", ["lost,a,1,2", "one,a,0,2", "one,a,3,9", "one,a,3,2", "one,a,1.5,2", "one,,1,2"]
)
def test_a_bad_mark_is_refused_by_its_row(folder, row):
    (folder / "marks.csv").write_text(f"piece,motif,first_note,last_note\none,a,1,2\n\n{row}")
    with pytest.raises(ml.InputError, match=r"marks\.csv: row 4"):
        ml.read(folder, motifs=folder / "marks.csv")
