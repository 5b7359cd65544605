"""Reading ABC."""

import numpy as np
import pytest

import musiclib as ml


def read_text(folder, text, name="tune.abc", **options):
    (folder / name).write_text(text, "utf-8")
    return ml.read(folder / name, **options)


@pytest.mark.parametrize(
    ("written", "played"),
    [
        ("C D :| E F |]", "CDCDEF"),
        ("C |: D :: E :|", "CDDEE"),
        ("C || D :|", "CDD"),
        ("|: C || D :|", "CDCD"),
        ("C :| D :|", "CCDD"),
        ("|: C |1 D :|2 E || F :|", "CDCEFF"),
        ("|: C |[1 D :|\n[2 E | F | G :|", "CDCEFGFG"),
        ("|: C |1,3 D :|2 E :|4 F |]", "CDCECDCF"),
        ("|: C |1 D :|2 E :: F :|", "CDCEFF"),
        ("|: C ::|", "CCC"),
        ("C !fine!D || E !D.C.!F |]", "CDEFCD"),
        ("C | !segno!D !fine!E | F !D.S.!|", "CDEFDE"),
        ("P:ABA\nK:C\nP:A\nC :|\nP:B\nD |", "CCDCC"),
        ("C D |\nthese words are not notes\nE |", "CDE"),
        ('"Fade"C !trill!D {ABc}E % F', "CDE"),
        ("C ^F- | F F |", "C^F=F"),
        ("K:D exp _e\nE F", "_E=F"),
        ("K:Amix=c\nC F G", "C^FG"),
        ("K:Dm=b^c\nB c", "=B^c"),
        ("K:D m=d\nF B", "^F=B"),
        ('C | D "^Fine"|| E "_D.C. al Fine"|]', "CDECD"),
        ('C | D |]"Fine"\nE ||"Da Capo"\n', "CDECD"),
        ('C | D || E "D.C."|]', "CDE"),
        ("C | D !fine!|| E +D.C. al fine+|]", "CDECD"),
        ('C |S D | E O| F "D.S. al Coda"||O G |]', "CDEFDEG"),
        ("C | D !dacoda!| E !D.C.alcoda!|| !coda!F |]", "CDECDF"),
        ("U:W=!fine!\nU:J=!D.C.!\nK:C\nWC | JD |", "CDC"),
        ("U:S=!trill!\nK:C\nC | SD !fine!| E !D.S.!|", "CDE"),
        ("C D ! E F ! G", "CDEFG"),
        ("C |\n%%begintext\nA fade\n\nB\n%%endtext\nD |", "CD"),
        ("P:A2B\nK:C\nP:A\nC |1 D :|2 E ||\nP:B\nF |", "CDCEF"),
        ("P:ABA\nK:C\nP:A\nC |1 D :|2 E ||\nP:B\nF |", "CDCEFCDCE"),
        ("P:ABA\nK:C\nP:A\nC [1 D || [2 E ||\nP:B\nF |", "CDFCE"),
        ("C | 4 D | E |", "CDE"),
        ("C !style=rhythm!B D [K:clef=perc] E [K:clef=treble] F", "CDF"),
        ("K:C clef=treble-8 transpose=-12\nc", "C"),
        ("K:C bass octave=-1 transpose=2\nc", "D"),
        ("M:2/4\nL:1/4\nK:C\n^F G\nF G", "^FG=FG"),
    ],
)
def test_abc_pitches_in_playing_order(written, played):
    assert list(ml.Piece.from_abc(written).melody.pitch) == list(
        ml.Piece.from_abc(played).melody.pitch
    )


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("C/ D// E3/2 F/4", [0.25, 0.125, 0.75, 0.125]),
        ("C>>D [CE]<[DF]", [0.875, 0.125, 0.25, 0.75]),
        ("(3:2:2C2D (2EF", [2 / 3, 1 / 3, 0.75, 0.75]),
        ("[CE]2- [CE] +G2B2+", [1.5, 1]),
        ("M:2/4\nK:C\nC [L:1/4] D", [0.25, 1]),
        ("(10:8:2 C D E", [0.4, 0.4, 0.5]),
    ],
)
def test_abc_lengths(text, lengths):
    np.testing.assert_allclose(ml.Piece.from_abc(text).melody.duration, lengths)


def test_abc_voices_chords_and_written_order(tmp_path):
    text = 'X:1\nM:2/4\nL:1/4\nV:1 name="Fife"\nV:2\nK:G\n[V:1] "G"g a|"D7"f d:|\n[V:2] G, B,|D2|\n'
    piece = read_text(tmp_path, text)[0]
    assert list(piece.melody.pitch) == [79, 81, 78, 74] * 2
    assert list(piece.harmony.chord) == ["G", "D7"] * 2
    assert piece.harmony.pitch_classes[1] == (2, 6, 9, 0)
    assert list(read_text(tmp_path, text, voice=1, repeats=False)[0].melody.pitch) == [55, 59, 62]
    assert len(read_text(tmp_path, text, voice="fife")[0].melody) == 8
    with pytest.raises(ml.InputError, match=r"no voice 'oboe'.*0 Fife"):
        read_text(tmp_path, text, voice="oboe")


def test_a_tunebook_as_people_type_it(tmp_path):
    text = "M:3/4\nL:1/4\n\nX:1\nT:One\n\nK:C\nCDE|\n\nFGA|\n\n"
    text += "A bad day for a cafe.\n\nT:Two\nK:G\nF|\n"
    with pytest.warns(UserWarning, match="1 could not be read"):
        corpus = read_text(tmp_path, text + "X:3\nK:Q\nC|")
    assert [(p.title, p.metre, len(p.notes)) for p in corpus] == [
        ("One", "3/4", 6),
        ("Two", "3/4", 1),
    ]
    assert "K:Q" in corpus.skipped.cause[0]


def test_abc_spellings_of_accents():
    assert (
        ml.Piece.from_abc("T:R\\'il na C&uacute;ige, 100\\%\nK:C\nC").title == "Ríl na Cúige, 100%"
    )


def test_a_miscounted_bar_moves_the_bar_lines_after_it():
    piece = ml.Piece.from_abc("M:3/4\nL:1/4\nK:C\nC|DEF|GA|BcB|[M:2/4]AG|")
    assert piece.grid == [(1, "3/4"), (6, "3/4"), (9, "2/4")]


def test_an_abc_mode_ignores_letter_case():
    assert ml.Piece.from_abc("K: EM\nGF").melody.pitch.tolist() == [67, 66]


SONG = r"""X:1
T:A song
+:in two
Q:"Slow" 3/8=40
M:6/8
L:1/8
V:S name="Violin" clef=treble
V:B clef=bass
%%MIDI program 42
K:G
[V:S] !p!D|:"G/B"(GA)B !<(!c2 d!<)!|[K:Dm] [Q:1/4=90] B3 A2:|G|F6|]
w: Oh sing_ a me-rry tune | | now~so
w: * One
[V:B] z|:G,6|D,3 D,2:|z|D,6|]
"""


def test_what_a_tune_says_besides_its_notes():
    piece = ml.Piece.from_abc(SONG)
    notation = piece.notation
    assert (piece.title, piece.tempo) == ("A song in two", 60)
    assert piece.parts.to_numpy().tolist() == [["Violin", 40, "G2"], ["B", 42, "F4"]]
    assert [(bar.number, bar.lead) for bar in notation.bars] == [
        (0, 2.5),
        (1, 0),
        (2, 0),
        (2, 2.5),
        (3, 0),
    ]
    assert notation.order == (0, 1, 2, 1, 2, 3, 4)
    assert notation.tempi == ((0, 60), (3.5, 90), (6, 60), (9, 90))
    assert notation.key_changes == ((3.5, "Dm"), (6, "G"), (9, "Dm"))
    assert notation.dynamics[:3] == ((0, 0, "p"), (2, 0, "<"), (3.5, 0, "|"))
    assert notation.phrases == ((0.5, 0, 1), (6, 0, 6.5))
    assert piece.symbols == ((0.5, "G/B"), (6, "G/B"))
    first_time = [(s.time, s.text) for s in notation.lyrics if s.verse == 1 and s.time < 6]
    assert first_time == [
        (0, "Oh"),
        (0.5, "sing"),
        (1.5, "a"),
        (2, "me-"),
        (3, "rry"),
        (3.5, "tune"),
    ]
    assert notation.lyrics[-1] == (12, 0, 1, "now so")
    assert [s.time for s in notation.lyrics if s.verse == 2] == [0.5, 6]


def test_the_written_order_keeps_the_signs(tmp_path):
    notation = read_text(tmp_path, SONG, repeats=False)[0].notation
    assert notation.order == (0, 1, 2, 3, 4)
    assert notation.bars == ml.Piece.from_abc(SONG).notation.bars


def test_a_transposing_voice_moves_its_key_and_chords():
    piece = ml.Piece.from_abc('V:1 transpose=-2\nK:D\n"D/F#"F "A7b9"c')
    assert (piece.key, list(piece.melody.pitch)) == ("C", [64, 71])
    assert [text for _, text in piece.symbols] == ["C/E", "G7b9"]


@pytest.mark.parametrize(
    "body",
    [
        "P:A\nV:1\nc|\nV:2\nC|\nP:B\nV:1\nd|\nV:2\nD|",
        "V:1\nP:A\nc|\nP:B\nd|\nV:2\nC|D|",
        "V:1\nc|d|\nV:2\n[P:A]C|[P:B]D|",
        "P:A\nc & C|\nP:B\nd & D|",
        "P:A\nc|\nP:B\nd && C|D|",
    ],
)
def test_parts_start_in_every_voice(body):
    piece = ml.Piece.from_abc(f"P:BAB\nK:C\n{body}")
    assert list(piece.notes.pitch) == [62, 74, 60, 72, 62, 74]
