"""Folders, zips, labels, marked motifs and Parquet."""

import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of

import musiclib as ml
from musiclib.io.pattern_pair import read_pairs, write_pairs
from musiclib.metrics.splits import draw, folds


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
        (b"file,label\ntr\xe9,jig", "line 2 is not UTF-8"),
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


def test_indexing_keeps_the_right_motifs(families):
    mask = families.labels == families[0].label
    assert len(families[mask]) == len(families[pd.Series(mask)]) == len(families[:8]) == 8
    assert set(families[mask].motifs.piece) == set(families.table.id[mask])
    assert families[families[3].id] is families[3]
    assert len(families[[]]) == 0


def test_parquet_keeps_everything(tmp_path, families, ryans):
    lead_sheet = ml.Piece.from_abc('M:2/4\nK:D\n"D"D4 F4|"A7"E2|D8|')
    pieces = [*families[:3], *ryans[:20], lead_sheet]
    corpus = ml.Corpus(pieces, motifs=families[:3].motifs, skipped=[("a.mid", "cut short")])
    ml.save_corpus(corpus, tmp_path / "a.parquet")
    back = ml.load_corpus(tmp_path / "a.parquet")
    for ours, theirs in zip(corpus, back, strict=True):
        np.testing.assert_equal(ours.__getstate__(), theirs.__getstate__())
    pd.testing.assert_frame_equal(back.motifs, corpus.motifs)
    pd.testing.assert_frame_equal(back.skipped, corpus.skipped)


def test_scerris_file_pair_is_read_back(tmp_path, families):
    write_pairs(families[:10], tmp_path)
    columns = ["motif", "start", "end"]
    assert read_pairs(tmp_path).motifs[columns].equals(families[:10].motifs[columns])


def test_duplicates_stay_on_one_side(dances):
    changed = dances[1].melody
    changed.loc[[2, 40], "pitch"] += 1
    pieces = [*dances, dances[0].transpose(5), ml.Piece.from_notes(changed), melody_of([60])]
    groups = ml.duplicate_groups(pieces)
    assert groups[-3:-1].tolist() == groups[:2].tolist()
    assert len(set(groups)) > 0.9 * len(dances)
    for training, test in folds(np.arange(len(pieces)) % 2, groups):
        assert not set(groups[training]) & set(groups[test])
    parts = draw(np.arange(len(pieces)), groups, [40, 20])
    assert [len(part) for part in parts] == [40, 20, 33]
    assert sum(len(set(groups[part])) for part in parts) == len(set(groups))
