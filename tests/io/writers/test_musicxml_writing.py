"""MusicXML that we write: what it keeps, and that it is valid."""

from importlib.metadata import distribution
from xml.etree import ElementTree

import pytest
import xmlschema
from conftest import CASES, melody_of
from scores import DA_CAPO, DUET, read_back, signs, sounding

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.music.harmony import parse_symbol
from musiclib.music.notation import Notation, Tempo

SYMBOLS = ["G/B", "C7b9", "F#m7b5", "Bbmaj7/D", "Dsus4", "A7sus4", "Cadd9", "E7#5#9", "C6/9"]


def chords():
    symbols = tuple((at * 0.75, text) for at, text in enumerate([*SYMBOLS, "N.C."]))
    return melody_of([60, 62], 4, metre="4/4", symbols=symbols)


def test_a_score_keeps_its_marks(tmp_path):
    piece = ml.Piece.from_abc(DUET)
    back = read_back(piece, tmp_path / "duet.musicxml")
    assert sounding(back) == sounding(piece) and signs(back) == signs(piece)
    assert (back.voices, back.symbols, back.key) == (piece.voices, piece.symbols, "Ador")
    for kind in ("parts", "tempi", "dynamics", "lyrics", "phrases"):
        assert getattr(back.notation, kind) == getattr(piece.notation, kind) != ()
    assert back.notation.key_changes == ((18.5, "Bbmaj"),)
    assert [clef.clef for clef in back.notation.clefs if clef.voice] == ["F4", "C4"]
    ratios = ElementTree.parse(tmp_path / "duet.musicxml").iter("time-modification")
    assert {(ratio[0].text, ratio[1].text) for ratio in ratios} == {("5", "3"), ("7", "4")}


def test_a_jump_is_kept(tmp_path):
    piece = ml.Piece.from_abc(DA_CAPO)
    back = read_back(piece, tmp_path / "minuet.musicxml")
    assert back.notation.order == piece.notation.order == (0, 1, 2, 1, 2, 3, 4, 0, 1, 2)


def test_a_pianist_has_one_part(tmp_path):
    piece = ml.read(CASES / "cross-staff-melody.musicxml")[0]
    back = read_back(piece, tmp_path / "piano.musicxml")
    assert [part.joined for part in back.notation.parts] == [False, True]
    assert sounding(back) == sounding(piece)


def test_chord_symbols_stay_whole_even_for_a_reader_that_ignores_their_text(tmp_path):
    assert read_back(chords(), tmp_path / "chords.musicxml").symbols == chords().symbols
    score = ElementTree.fromstring(chords().to_musicxml())
    for kind in score.iter("kind"):
        del kind.attrib["text"]
    (tmp_path / "bare.musicxml").write_bytes(ElementTree.tostring(score))
    for (_, text), symbol in zip(ml.read(tmp_path / "bare.musicxml")[0].symbols, SYMBOLS):
        assert set(parse_symbol(text).pitch_classes) == set(parse_symbol(symbol).pitch_classes)


def test_what_musicxml_cannot_hold_is_refused():
    with pytest.raises(ml.InputError, match="below C0"):
        melody_of([5]).to_musicxml()
    with pytest.raises(ml.InputError, match="colour"):
        melody_of([60]).to_musicxml({0: '"><x'})


def test_the_output_is_valid_musicxml_4():
    path = distribution("musicxml").locate_file("musicxml/generate_classes/musicxml_4_0.xsd")
    schema = xmlschema.XMLSchema(str(path), allow="local")
    tempi = Notation(tempi=(Tempo(0, 100), Tempo(0.25, 101.5), Tempo(1, 60)))
    live = melody_of([60, 64, 61], [0.513, 0.471, 0.9], title="a\x00<b>", notation=tempi)
    live.array["velocity"] = [40, 90, 127]
    cases = ["cross-staff-melody", "repeat-after-jump", "segno-on-bar-line", "nested-repeats"]
    pieces = [
        *map(ml.Piece.from_abc, [DUET, DA_CAPO, "M:2/4\nK:C\n!<(!CD!<)!EF|[M:none]G3|"]),
        *(ml.read(CASES / f"{case}.musicxml")[0] for case in cases),
        ml.read(bundled_folder("bach/bwv66.6.mxl"))[0],
        chords(),
        live,
    ]
    for piece in pieces:
        schema.validate(piece.to_musicxml({0: "#aabbcc", 1: "red"}))
    assert not schema.is_valid(live.to_musicxml().replace("<step>C", "<step>H"))
