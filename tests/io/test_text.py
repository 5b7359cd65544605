"""Every encoding gives the same text, however little of it there is."""

import pytest

import musiclib as ml
from musiclib.io.text import decode

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]
WESTERN = (
    "é|Ó|ß|€|Café|Sí Bheag, Sí Mhór|Ríl Mháire|Frère Jacques|Müller|Großvater|Ærø|Ångström|Tromsø"
    "|São João|El Niño|¿Dónde estás?|Šárka|Œuvres|O’Neill’s|“Air” – slow…|Händel|Fauré|Saint-Saëns"
    "|Bartók|Þórður|Bourrée|Più mosso|À la claire fontaine|Ça ira|Säkkijärven polkka|Nº 3|Noël"
    "|Mairi’s Wedding|Fear a’ Bhàta|An Dró|ÉIRE|Polska från Småland|Muiñeira|Albéniz|Józef|Öl"
)
OTHERS = "Dvořák|Janáček|Lutosławski|Ar Lan y Môr ŵ|Чайковский|さくら|B♭ 𝄞"


def saved_as(text, encoding):
    return ("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_names_alone_and_at_the_end_of_a_long_file(encoding):
    names = WESTERN if encoding == "cp1252" else f"{WESTERN}|{OTHERS}"
    for name in names.split("|"):
        for text in (name, f"X:1\rT:{name}\r\x1a", "CDEF|\n" * 40_000 + name):
            assert decode(saved_as(text, encoding)) == text


def test_any_bytes_give_text_in_silence(caplog):
    assert decode(b"") == decode(b"\xef\xbb\xbf") == ""
    assert len(decode(bytes(range(256)))) == 256
    assert not caplog.records


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_text_reader_takes_every_encoding(tmp_path, encoding):
    files = {
        "a.abc": "X:1\nT:Sí Bheag\nK:C\nCDE|",
        "b.hum": "!!!OTL: Bourrée\n**kern\n4c\n*-\n",
        "c.csv": "Träumerei\nonset;pitch;duration\n0;60;1",
        "labels.csv": "title;label\nSí Bheag;mélodie\nBourrée;dança\nc;Stück",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(saved_as(text, encoding))
    corpus = ml.read(tmp_path, labels=tmp_path / "labels.csv")
    assert corpus.table.title.tolist() == ["Sí Bheag", "Bourrée", "c"]
    assert corpus.labels.tolist() == ["mélodie", "dança", "Stück"]
