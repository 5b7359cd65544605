"""A row of a label table reaches the piece that it means, or none."""

import contextlib
import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import musiclib as ml


@pytest.fixture
def labelled(tmp_path):
    """Read files, given as "path" or "path=title" between spaces, with a table."""

    def read(files, table, below=""):
        for name, _, titles in (file.partition("=") for file in files.split()):
            path = tmp_path / "tunes" / f"{name}.abc"
            path.parent.mkdir(parents=True, exist_ok=True)
            tunes = enumerate(titles.replace("_", " ").split("+"), 1)
            path.write_text("".join(f"X:{x}\nT:{t}\nK:C\nCDEF|\n\n" for x, t in tunes), "utf-8")
        if isinstance(table, str):
            (tmp_path / "labels.csv").write_text(table.replace(" / ", "\n"), "utf-8")
        path = table if isinstance(table, Path) else tmp_path / "labels.csv"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*rows name no piece")
            return ml.read(tmp_path / "tunes" / below, labels=path)

    return read


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("files", "table", "labels"),
    [
        # A file that is gone does not stand for another of its name.
        ("jigs/01 reels/02", "file,label / jigs/01.abc,j / jigs/02.abc,j", "j -"),
        ("jigs/01 reels/02", "file,label / jigs/01,j / airs/02,a", "j -"),
        ("02 jigs/01", "file,label / jigs/01.abc,j / jigs/02.abc,j", "- j"),
        ("reels/01 reels/02", "file,label / 01,r / jigs/02.abc,j", "r -"),
        ("a/x/1 b/x/2", "file,label / a/x/1,j / a/x/2,j", "j -"),
        ("4 a=Reel_2/4", "name,label / Reel 2/4,r", "- r"),
        # The collection has moved.
        ("jigs/02 reels/02", r"file,label / D:\old\jigs\02.abc,j / D:\old\reels\02.abc,r", "j r"),
        ("a b", "file,label / /home/me/old/a.abc,j / ./b.abc,r", "j r"),
        # Row numbers and keys are not files.
        ("1=Kesh a=Mason", "ID,Title,Type / 1,Mason,r / 2,Kesh,j", "j r"),
        ("1=Kesh 2=Mason", "ID,Title,Type / 1,Mason,r / 2,Kesh,j", "j r"),
        ("1=Kesh 2=Mason 3=Air", "ID,Title,Type / 1,Mason,r / 2,Lost,j / 3,Gone,j", "- r -"),
        ("7=Kesh 9=Mason", "ID,Title,Type / 7,Mason,r / 9,Kesh,j", "j r"),
        ("1=Kesh a=Mason", "Piece,File,Type / 1,a.abc,r", "- r"),
        ("1=Kesh 2=Mason", "ID,Title,Type / 1,Kesh,j / 2,The Mason's Apron,r", "j r"),
        ("1=Kesh 2=Mason", "ID,Title,Type / 1,Kesh Jig,j / 2,The Mason's Apron,r", "j r"),
        # Other columns settle what one leaves open.
        ("a=Kesh b=Kesh", "Title,File,Type / Kesh,a,j / Kesh,b,r", "j r"),
        ("book=Kesh+Mason", "File,Title,Type / book.abc,Mason,r / book.abc,Kesh,j", "j r"),
        ("book=Kesh+Mason", "File,Type / book.abc#2,r / Book#1,j", "j r"),
        ("book=Kesh+Mason", "File,Type / book,j", "j j"),
        ("a=Kesh b=Mason", "File,Title,Type / a,Kesh,j / gone,Mason,r", "j -"),
        ("a=b b=a", "Title,Type / a,j / b,r", "r j"),
        ("a=O'Neill's", "Title,Type / O’Neill’s,j", "j"),
        # What spreadsheets do to numbers and failed formulas.
        ("001 010 j/002", "id,label / 1,a / 10.0,b / j/2,c", "a b c"),
        ("001 1", "id,label / 1,a / 001,b", "b a"),
        ("a b c d", "id,label / a,1 / b,1.0 / c,1.1 / d,1.10", "1 1 1.1 1.10"),
        ("a b c d e", "id,label / a,#N/A / b,#REF! / c,#DIV/0! / d,n/a / e,#1", "- - - - #1"),
        ("a b c d", "id,label / a,jig / b,jig. / c,ｊｉｇ / d,jig", "jig jig jig jig"),
        ("1 2 3", "1,1 / 1,1 / 2,1 / 3,2", "1 1 2"),
        ("1 2 3", "1,1 / 1,2 / 2,3", "1 1 2"),
    ],
)
def test_rows_reach_their_pieces(labelled, files, table, labels):
    assert " ".join(label or "-" for label in labelled(files, table).labels) == labels


def test_a_table_of_the_whole_collection_labels_one_folder(labelled):
    table = "file,label / jigs/01.abc,j / jigs/02.abc,j / reels/01.abc,r"
    corpus = labelled("jigs/01 reels/01 reels/02", table, below="reels")
    assert corpus.labels.tolist() == ["r", None]
    assert corpus.unmatched.piece.tolist() == ["jigs/01.abc", "jigs/02.abc"]


@pytest.mark.parametrize(
    ("files", "table", "cause"),
    [
        ("a=Kesh b=Kesh", "title,label / Kesh,j", "row 2: 'Kesh' could be 'a' or 'b'"),
        ("a=Kesh+Kesh", "name,label / Kesh,j", "could be 'a#1' or 'a#2'"),
        ("01 001", "id,label / 1,j", "could be '001' or '01'"),
        ("a=Kesh,_The kesh", "title,label / Kesh, The,j", "row 2: put 'Kesh, The' in double"),
        ("a b", 'id,label / a,"j / b,r', "row 2 opens a quotation mark"),
        ("a", "id,label,work / a,j,x / a,j,y", "rows 2 and 3 give 'a' different groups"),
    ],
)
def test_what_is_ambiguous_is_refused(labelled, files, table, cause):
    with pytest.raises(ml.InputError, match=cause):
        labelled(files, table)


@pytest.mark.parametrize("heading", ["Group", "Work", "opus", "Recording ID"])
def test_a_column_of_groups(labelled, heading):
    table = f"file,{heading},composer / a,Op. 1,Haydn / b,op.1,Haydn / c,,Mozart / d,Op. 1,"
    corpus = labelled("a b c d", table)
    assert corpus.labels.tolist() == ["Haydn", "Haydn", "Mozart", None]
    assert corpus.groups.tolist() == ["Op. 1", "Op. 1", None, "Op. 1"]


def test_group_alone_is_the_label(labelled):
    corpus = labelled("a", "file,group,notes / a,jig,slow")
    assert (corpus[0].label, corpus[0].group) == ("jig", None)


@pytest.mark.parametrize("header", [[["File", "Type"]], []])
def test_a_table_on_a_later_sheet(labelled, tmp_path, header):
    notes = [["Made by", "me"], ["Year", 2020]]
    rows = [*header, [1, 1.0], [2, "1"], [3, "#N/A"]]
    path = workbook(tmp_path / "labels.xlsx", Empty=[], Notes=notes, Tunes=rows)
    assert labelled("001 002 003", path).labels.tolist() == ["1", "1", None]


def test_sheets_add_to_each_other_but_do_not_overrule(labelled, tmp_path):
    header = ["File", "Type"]
    sheets = {"Jigs": [header, ["a", "j"]], "Reels": [header, ["b", "r"]]}
    path = workbook(tmp_path / "labels.xlsx", **sheets, Old=[header, ["a", "x"], ["c", "x"]])
    with pytest.warns(UserWarning, match="sheet 'Old' was left out"):
        assert labelled("a b c", path).labels.tolist() == ["j", "r", None]


def test_merged_cells_and_hidden_sheets(labelled, tmp_path):
    rows = [["File", "Type"], ["a", "j"], ["b"], ["c"]]
    path = workbook(tmp_path / "labels.xlsx", Old=[rows[0], ["a", "x"]], New=rows)
    book = openpyxl.load_workbook(path)
    book["New"].merge_cells("B2:B3")
    book["Old"].sheet_state = "hidden"
    book.save(path)
    assert labelled("a b c", path).labels.tolist() == ["j", "j", None]


def test_a_workbook_past_the_limit_is_refused(labelled, tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "labels.xlsx")
    with pytest.raises(ml.InputError, match="too large"):
        labelled("a", tmp_path / "labels.xlsx")


def test_motifs_share_the_finder_and_the_sheets(labelled, tmp_path):
    corpus = labelled("1=Kesh 002=Mason", "id,label / 1,j")
    first = [["ID", "Title", "Motif", "First", "Last"], [1, "Mason", 1, 1, 2]]
    second = [["Piece", "Motif", "Start", "End"], [1, "1.0", 1, 2]]
    path = workbook(tmp_path / "marks.xlsx", Notes=[["Mine"]], A=first, B=second)
    assert ml.read_motifs(path, corpus).values.tolist() == [["002", "1", 0, 1], ["1", "1", 1, 2]]
    workbook(path, A=first, B=[second[0], ["gone/1.abc", "a", 1, 9]])
    with pytest.raises(ml.InputError, match="sheet 'B': row 2"):
        ml.read_motifs(path, corpus)


def test_a_written_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["=1+1", "#N/A", "007", "'=a", "-x", "Dvořák"]
    table = pd.DataFrame({"=title": texts, "score": [0.5, np.nan, 1, 2, 3, np.inf], "n": range(6)})
    ml.write_table(table.assign(chord=[(0, 4)] * 6, odd="a\1b", sure=True), tmp_path / "a.XLSX")
    sheet = openpyxl.load_workbook((tmp_path / "a.XLSX").rename(tmp_path / "b.xlsx")).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["=title", *texts]
    ]
    assert [cell.value for cell in sheet[3]] == ["#N/A", None, 1, "(0, 4)", "a b", True]
    with pytest.raises(ml.InputError, match=r"name it \.xlsx"):
        ml.write_table(table, tmp_path / "a.xls")


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv", "labels.xlsx"])
def test_written_tables_are_read_back_and_damage_is_not_our_fault(labelled, tmp_path, name):
    path = tmp_path / name
    ml.write_table(pd.DataFrame({"id": ["é", "b"], "label": ["=ríl", "'@x"]}), path)
    assert labelled("b é", path).labels.tolist() == ["'@x", "=ríl"]
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(60):
        content = bytearray(whole)
        content[rng.integers(len(whole))] = rng.integers(256)
        path.write_bytes(content)
        with contextlib.suppress(ml.InputError):
            assert len(labelled("", path)) == 2
