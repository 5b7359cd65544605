"""Reading MusicXML."""

import re

import pytest

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.io.formats import musicxml

CLOSE = '<barline><repeat direction="backward"/></barline>'
DOUBLE = "<barline><bar-style>light-light</bar-style></barline>"
FINAL = "<barline><bar-style>light-heavy</bar-style></barline>"
CODA = "<direction><direction-type><coda/></direction-type></direction>"


def read_text(folder, text, name):
    (folder / name).write_text(text, "utf-8")
    return ml.read(folder / name)


def note(name, inside="", length=1, attributes=""):
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1:] or 4}</octave></pitch>"
    return f"<note{attributes}>{pitch}<duration>{length}</duration>{inside}</note>"


def words(text):
    return f"<direction><direction-type><words>{text}</words></direction-type></direction>"


def ending(kind, number):
    side = "left" if kind == "start" else "right"
    return f'<barline location="{side}"><ending type="{kind}" number="{number}"/></barline>'


def score(*parts, head=""):
    """Parts as lists of measures' contents, in which a letter in brackets is a note."""
    measures = ["".join(f"<measure>{bar}</measure>" for bar in part) for part in parts]
    body = "".join(f'<part id="{at}">{part}</part>' for at, part in enumerate(measures))
    body = re.sub(r"\[([A-G]\d?)\]", lambda name: note(name[1]), body)
    return musicxml.read(f"<score-partwise>{head}{body}</score-partwise>".encode(), repeats=True)


def letters(piece):
    return "".join("C.D.EF.G.A.B"[pitch % 12] for pitch in piece.notes.pitch)


@pytest.mark.parametrize(
    ("measures", "played"),
    [
        (["[C]" + DOUBLE, "[D]" + CLOSE], "CDCD"),
        (["[C]" + words("Fine") + FINAL, "[D]" + words("Menuetto D.C. al Fine")], "CDC"),
        (["[C]" + FINAL, words("Fine") + "[D]", words("Da Capo") + "[E]", "[F]"], "CDEDF"),
        (["[C]", "[D]" + words("D.C.")], "CD"),
        (["[C]" + words("To Coda"), "[D]" + words("D.C. al Coda"), words("Coda") + "[E]"], "CDCE"),
        (["[C]", CODA + "[D]", "[E]" + words("D.C."), CODA + "[F]"], "CDECF"),
        (
            ["[C]", ending("start", 1) + "[D]" + CLOSE, ending("start", 2) + "[E]", "[F]" + CLOSE],
            "CDCEFF",
        ),
        (["[C]", "[D]" + ending("stop", "") + CLOSE, ending("start", 2) + "[E]"], "CDCE"),
        (["[C]", ending("start", "") + "[D]" + CLOSE, ending("start", "") + "[E]"], "CDCE"),
        (["[C]", ending("start", "1, 2") + "[D]" + CLOSE, ending("start", 3) + "[E]"], "CDCDCE"),
        (
            ['[C]<barline location="middle"><repeat direction="forward"/></barline>[D]' + CLOSE],
            "CDD",
        ),
        (["[C]<!-- <note> -->[D]", note("E").replace("</note>", "</note >")], "CDE"),
        (["[C]", note("D", attributes=' print-object="no"')], "CD"),
    ],
)
def test_pitches_in_playing_order(measures, played):
    assert letters(score(measures)) == played


def test_a_jump_that_parts_print_a_bar_apart_is_taken_once():
    upper = ["[C]" + words("Fine"), "[D]", "[E]" + words("D.C.")]
    assert letters(score(upper, ["", words("D.C."), ""])) == "CDEC"


def test_every_written_bar_of_the_bundled_scores_is_played():
    checked = 0
    for path in [*bundled_folder().rglob("*.xml"), *bundled_folder().rglob("*.mxl")]:
        data = musicxml.unpack(path.read_bytes()) if path.suffix == ".mxl" else path.read_bytes()
        plain = data.decode("utf-16").encode() if b"\0" in data[:8] else data
        if any(sign in plain for sign in [b"<ending", b"dacapo=", b"dalsegno=", b"<segno"]):
            notation = musicxml.read(data, repeats=True).notation
            measures = plain.partition(b"</part>")[0].count(b"</measure>")
            assert set(notation.order) == set(range(len(notation.bars))), path.name
            assert len(notation.bars) >= measures, path.name
            checked += 1
    assert checked >= 25


def test_what_a_score_says_besides_its_notes():
    head = """<part-list><score-part id="0"><part-name>Violin</part-name></score-part>
      <score-part id="1"><part-name>Keys</part-name>
      <midi-instrument><midi-program>7</midi-program></midi-instrument></score-part></part-list>"""
    opening = """<attributes><key><fifths>1</fifths></key><clef><sign>C</sign></clef></attributes>
      <direction><direction-type><dynamics><mf/></dynamics><wedge type="diminuendo"/><metronome>
      <beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 48</per-minute></metronome>
      </direction-type></direction>"""
    sung = '<lyric number="2"><syllabic>{}</syllabic><text>{}</text></lyric>'
    slur = '<notations><slur type="{}"/></notations>'
    violin = [
        opening + note("C", slur.format("start") + sung.format("begin", "A")),
        "<attributes><key><fifths>-1</fifths><mode>minor</mode></key></attributes>"
        '<sound tempo="60"/>' + note("D", slur.format("stop") + sung.format("end", "men")),
    ]
    keys = '<attributes><staves>2</staves><clef number="2"><sign>F</sign></clef></attributes>[C3]'
    piece = score(violin, [keys], head=head)
    notation = piece.notation
    assert piece.voices == ("Violin", "Keys", "Keys")
    assert notation.parts == ((40, False), (6, False), (6, True))
    assert notation.clefs == ((0, 0, "C3"), (0, 2, "F4"))
    assert (piece.key, notation.key_changes) == ("G", ((1, "Dmin"),))
    assert notation.tempi == ((0, 72), (1, 60))
    assert notation.dynamics == ((0, 0, "mf"), (0, 0, ">"))
    assert notation.lyrics == ((0, 0, 2, "A-"), (1, 0, 2, "men"))
    assert notation.phrases == ((0, 0, 1),)


@pytest.mark.parametrize(
    ("kind", "degrees", "symbol"),
    [
        ("<kind>major</kind><bass><bass-step>E</bass-step></bass>", [], "C/E"),
        ("<kind>dominant</kind>", [(9, -1, "add")], "C7b9"),
        ("<kind>major</kind>", [(9, 0, "add"), (3, 0, "subtract")], "Cadd9no3"),
        ("<kind>major</kind>", [(5, -1, "alter")], "C(b5)"),
        ('<kind text="7sus4">suspended-fourth</kind>', [(7, 0, "add")], "C7sus4"),
        ('<kind text="m">minor-11th</kind>', [], "Cm11"),
    ],
)
def test_chord_symbols_are_kept_whole(kind, degrees, symbol):
    degree = "".join(f"<degree-{tag}>{{}}</degree-{tag}>" for tag in ("value", "alter", "type"))
    changes = "".join(f"<degree>{degree.format(*each)}</degree>" for each in degrees)
    chord = f"<harmony><root><root-step>C</root-step></root>{kind}{changes}</harmony>"
    assert score([chord + "[C]"]).symbols == ((0, symbol),)


def test_tablature_counts_only_where_no_staff_has_its_notes():
    tablature = ["<attributes><clef><sign>TAB</sign></clef></attributes>[E3][G3]"]
    assert letters(score(tablature)) == letters(score(["[E3][G3]"], tablature)) == "EG"
    assert len(score(["[C5][D5]"], tablature).notes) == 4


def test_a_part_that_is_only_for_playback_is_left_out():
    assert letters(score(["[C]"], [note("D", attributes=' print-object="no"')])) == "C"


def test_staves_that_use_the_same_voice_number_stay_apart():
    upper, lower = (
        note(name, f"<voice>1</voice><staff>{at}</staff>") for at, name in [(1, "E5"), (2, "C3")]
    )
    measure = (
        "<attributes><staves>2</staves></attributes>{}<backup><duration>1</duration></backup>{}"
    )
    assert list(score([measure.format(upper, lower)]).notes.voice) == [1, 0]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-2", "gb2312"])
def test_the_declared_encoding_is_used(encoding):
    title = "茉莉花" if encoding == "gb2312" else "Dvořák"
    text = f"""<?xml version="1.0" encoding="{encoding}"?><score-partwise><movement-title>{title}
      </movement-title><part><measure>{note("C")}</measure></part></score-partwise>"""
    assert musicxml.read(text.encode(encoding), repeats=True).title == title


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


def test_octaves_stated_by_a_directive_or_twice():
    bass = ml.Piece.from_abc("X:1\n%%MIDI transpose -24\nK:C bass\nd f")
    assert bass.melody.pitch.tolist() == [50, 53]
    kyrie = ml.read(bundled_folder("trecento/PMFC_23_16-Kyrie Apt 16.xml"))[0]
    assert kyrie.notes.pitch.min() == 47
