"""Reading **kern."""

import pytest
from conftest import needs_downloads, triples

import musiclib as ml
from musiclib.io.formats import kern


def read_text(folder, text, name):
    (folder / name).write_text(text, "utf-8")
    return ml.read(folder / name)


def one_spine(tokens):
    lines = [token.replace("~", " ") for token in ["**kern", *tokens.split(), "*-"]]
    return kern.read("\n".join(lines), repeats=True)


@pytest.mark.parametrize(
    ("written", "played"),
    [
        ("1c =|| 1d =:|! 1e", "cdcde"),
        ("1c == 1d =:|!", "cdd"),
        ("1c !LO:TX:t=Fine =|| 1d !!LO:TX:a:t=D.C.~al~Fine ==", "cdc"),
        ("1c =:|! !!~Fine 1d == !!~Menuetto~da~capo", "ccdc"),
        ("1c = !!LO:SEGNO 1d !Fine = 1e !D.S.~al~Fine ==", "cded"),
        ("*>A 1c = *>1st~ending 1d =:|! *>2nd~ending 1e = 1f", "cdcef"),
        ("*>Part1 1c =:|! *>Part2 1d", "ccd"),
        ("*>[A,B,A,C] *>A 1c =:|! *>B 1d = *>C", "cdc"),
        ("*>[A,A,B] *>A 1c = *>1st~ending 1d =:|! *>B 1e = *>C 1f", "cdcef"),
        ("*>[A,C] *>alt[A,B] *>A 1c = *>B 1d = *>C 1e", "ce"),
        ("*thru *>[A,A] *>A 1c =:|!", "c"),
        ("4cTR 4dR *clefX 4e *clefG2 4f", "cf"),
    ],
)
def test_pitches_in_playing_order(written, played):
    assert list(one_spine(written).notes.pitch) == list(
        ml.Piece.from_abc(played.upper()).notes.pitch
    )


@pytest.mark.parametrize(
    ("written", "metre"), [("3/0", "6/1"), ("2/00", "8/1"), ("3/3%2", "2/1"), ("3+2/8", "5/8")]
)
def test_unusual_metres(written, metre):
    assert one_spine(f"*M{written} 4c").metre == metre


def test_what_a_score_says_besides_its_notes():
    rows = """**kern **dynam **kern **text **silbe
        *Icello * *I"Flauto * *
        *clefF4 * *clefGv2 * *
        *k[] * *k[] * *
        *d: * *d: * *
        *M2/4 * *M2/4 * *
        *MM72 * *MM72 * *
        4D p< {4d Ky- A
        =7 =7 =7 =7 =7
        *k[b-] * *k[b-] * *
        2A [ (4e -ri- |
        . . 4f)} -e men
        *- *- *- *- *-"""
    piece = kern.read("\n".join("\t".join(row.split()) for row in rows.split("\n")), repeats=True)
    notation = piece.notation
    assert piece.parts.to_numpy().tolist() == [["Flauto", 73, "G2-8"], ["", 42, "F4"]]
    assert (piece.key, piece.tempo) == ("Dm", 72)
    assert notation.key_changes == ((0, "Ddor"), (1, "Dm"))
    assert notation.dynamics == ((0, 1, "p"), (0, 1, "<"), (1, 1, "|"))
    assert [s.text for s in notation.lyrics if s.verse == 1] == ["Ky-", "ri-", "e"]
    assert [(s.time, s.voice) for s in notation.lyrics if s.verse == 2] == [(0, 0), (2, 0)]
    assert notation.phrases == ((0, 0, 2), (1, 0, 2))
    assert piece.places.drop_duplicates().to_numpy().tolist() == [[6, 2], [7, 1], [7, 2]]


def test_two_voices_tied_in_unison_stay_two_notes():
    piece = kern.read("**kern\t**kern\n[2c\t[2c\n4c]\t2c]\n4d\t.\n*-\t*-", repeats=True)
    assert piece.notes[["duration", "voice"]].to_numpy().tolist() == [[4, 0], [3, 1], [1, 1]]


@needs_downloads
def test_every_mass_and_motet_is_read():
    corpus = ml.load_dataset("josquin-larue")
    assert (len(corpus), len(corpus.skipped)) == (331, 0)


def test_kern_spines_that_split_and_an_expansion_list(tmp_path):
    rows = ["**kern|**kern|**text", "*>[A,B,A]|*>[A,B,A]|*", "*>A|*>A|*", "2C|4c|la", ".|4d|."]
    rows += ["*>B|*>B|*", "*|*^|*", "2G|2g|4e|la", ".|.|4f|.", "*|*v|*v|*", "*-|*-|*-"]
    piece = read_text(tmp_path, "\n".join(rows).replace("|", "\t"), "a.krn")[0]
    assert triples(piece.melody).tolist() == [
        [0, 1, 60],
        [1, 1, 62],
        [2, 2, 67],
        [4, 1, 60],
        [5, 1, 62],
    ]
    assert len(piece.notes) == 10
