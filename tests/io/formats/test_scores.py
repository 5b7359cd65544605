"""Reading ABC, **kern and MusicXML."""

import numpy as np
import pytest
from conftest import triples

import musiclib as ml
from musiclib.datasets.named import bundled_folder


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


@pytest.mark.parametrize(
    "name",
    [
        "bach/bwv66.6.mxl",
        "corelli/opus3no1/1grave.xml",
        "palestrina/Agnus_01.krn",
        "joplin/maple_leaf_rag.mxl",
    ],
)
def test_scores_agree_with_music21(name):
    from music21 import converter

    score = converter.parse(bundled_folder(name), forceSource=True).stripTies().flatten()
    theirs = {
        (round(float(note.offset), 3), pitch.midi)
        for note in score.notes
        for pitch in note.pitches
        if note.quarterLength
    }
    notes = ml.read(bundled_folder(name), repeats=False)[0].notes
    ours = set(zip(notes.onset.round(3), notes.pitch))
    assert len(ours ^ theirs) <= 0.01 * len(theirs)  # music21 leaves some ties in chords unmerged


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


def test_musicxml_transposition_repeats_and_chord_symbols(tmp_path):
    note = "<note><pitch><step>{}</step><octave>4</octave></pitch><duration>1</duration></note>"
    text = f"""<score-partwise><part id="a"><measure><attributes><divisions>1</divisions>
      <transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>
      <harmony><root><root-step>A</root-step></root><kind>minor</kind></harmony>{note.format("D")}
      </measure><measure><barline><ending number="1" type="start"/></barline>{note.format("E")}
      <barline><ending number="1" type="stop"/><repeat direction="backward"/></barline></measure>
      <measure><barline><ending number="2" type="start"/></barline>{note.format("G")}</measure>
      </part></score-partwise>"""
    piece = read_text(tmp_path, text, "a.xml")[0]
    assert list(piece.melody.pitch) == [60, 62, 60, 65]
    assert list(piece.harmony.chord) == ["Gm", "Gm"]


@pytest.mark.parametrize(
    ("first_bars", "second_bar_at"),
    [
        ([(4, True), (8, False)], 4),  # a bar's rest of twice the bar
        ([(1, True), (4, False)], 1),  # a whole bar's rest beside a pickup
        ([(4, True), (4, True), (5, True)], 4),  # one part too long
        ([(3, True), (4, True)], 4),
        ([(8, False), (0, False)], 4),
    ],
)
def test_musicxml_parts_whose_measures_disagree(tmp_path, first_bars, second_bar_at):
    def note(length, sounds):
        pitch = "<pitch><step>C</step><octave>4</octave></pitch>" if sounds else "<rest/>"
        return f"<note>{pitch}<duration>{length}</duration></note>"

    time = "<attributes><time><beats>4</beats><beat-type>4</beat-type></time></attributes>"
    parts = "".join(
        f"<part id='{at}'><measure>{time}{note(*bar)}</measure>"
        f"<measure>{note(4, 1)}</measure></part>"
        for at, bar in enumerate(first_bars)
    )
    (tmp_path / "a.xml").write_text(f"<score-partwise>{parts}</score-partwise>")
    assert ml.read(tmp_path / "a.xml")[0].notes.onset.max() == second_bar_at


def test_octaves_stated_by_a_directive_or_twice():
    bass = ml.Piece.from_abc("X:1\n%%MIDI transpose -24\nK:C bass\nd f")
    assert bass.melody.pitch.tolist() == [50, 53]
    kyrie = ml.read(bundled_folder("trecento/PMFC_23_16-Kyrie Apt 16.xml"))[0]
    assert kyrie.notes.pitch.min() == 47


def test_an_abc_mode_ignores_letter_case():
    assert ml.Piece.from_abc("K: EM\nGF").melody.pitch.tolist() == [67, 66]
