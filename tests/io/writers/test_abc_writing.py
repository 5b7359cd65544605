"""ABC that we write, read back by us and played by abc2midi."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import symusic
from conftest import melody_of
from scores import DA_CAPO, DUET, read_back, signs, sounding

import musiclib as ml
from musiclib.music.notation import Notation, Syllable

REEL = """X:1
T:The Road
M:4/4
L:1/8
Q:1/4=180
K:Dmix
|: FG | "D"A2 FA "G/B"(3Bcd AF | A>B c<A ^G2 =G2 |1 "D"D4- D z :|2 "D"D6 |]
"""


def test_a_tune_is_written_as_it_was_typed(tmp_path):
    typed = REEL.replace("D4- D z", "D4 z2")
    ml.Piece.from_abc(typed).write(tmp_path / "reel.abc")
    assert (tmp_path / "reel.abc").read_text() == "%abc-2.1\n\n" + typed


def test_a_book_keeps_its_tunes(tmp_path, ryans):
    tunes = ryans[::8]
    tunes.write(tmp_path / "book.abc")
    book = ml.read(tmp_path / "book.abc", labels="rhythm")
    assert list(book.labels) == list(tunes.labels) and "hornpipe" in book.labels
    for back, tune in zip(book, tunes, strict=True):
        assert sounding(back) == sounding(tune)
        assert (back.key, back.grid, back.symbols) == (tune.key, tune.grid, tune.symbols)


def test_a_score_keeps_its_marks(tmp_path):
    piece = ml.Piece.from_abc(DUET)
    back = read_back(piece, tmp_path / "duet.abc")
    assert sounding(back) == sounding(piece) and signs(back) == signs(piece)
    assert (back.voices, back.symbols, back.key) == (piece.voices, piece.symbols, "Ador")
    for kind in ("parts", "tempi", "key_changes", "dynamics", "lyrics", "phrases"):
        assert getattr(back.notation, kind) == getattr(piece.notation, kind) != ()
    assert [clef.clef for clef in back.notation.clefs if clef.voice] == ["F4", "C4"]


@pytest.mark.parametrize(
    "text",
    ["a\nK:G\ncdef|", "a\r\n\r\nX:2", "100% \\'e &amp; \\", 'say "A" [K:G]|', "í_b*c~d-e"],
)
def test_text_stays_text(tmp_path, text):
    lyrics = (Syllable(0, 0, 1, text), Syllable(1, 0, 1, "la"))
    details = {"title": text, "voices": (text,), "symbols": ((0, text),), "label": text}
    piece = melody_of([65, 67], metre="2/4", notation=Notation(lyrics=lyrics), **details)
    back = read_back(piece, tmp_path / "tune.abc")
    line = " ".join(text.split())
    assert sounding(back) == sounding(piece)
    assert (back.title, back.voices) == (line, (line,))
    assert [syllable.text for syllable in back.notation.lyrics] == [line, "la"]


def test_free_rhythm_gets_no_bar_lines(tmp_path):
    piece = melody_of([66, 65, 66, 62, 65, 67], [1, 2, 3, 1, 1, 2])
    back = read_back(piece, tmp_path / "chant.abc")
    assert "|" not in (tmp_path / "chant.abc").read_text()
    assert sounding(back) == sounding(piece) and back.metre is None


def test_a_book_is_abc_and_is_written_whole(tmp_path):
    tune = melody_of([60])
    with pytest.raises(ml.InputError, match=r"can be written as \.abc"):
        ml.Corpus([tune]).write(tmp_path / "book.mid")
    with pytest.raises(ml.InputError, match="no pieces"):
        ml.Corpus([]).write(tmp_path / "book.abc")
    with pytest.raises(ml.InputError, match="endless: too large"):
        ml.Corpus([tune, melody_of([60], 1e5, id="endless", metre="1/8")]).write(tmp_path / "b.abc")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abc2midi is not installed")
def test_abc2midi_plays_the_same_notes(tmp_path, ryans):
    typed = [
        DUET,
        DA_CAPO,
        REEL,
        "M:2/4\nL:1/4\nK:C\n|: C ^F- |1 F G :|2 F2 |]",
        "M:2/4\nL:1/4\nK:C clef=treble-8\n|: C D ::| ^c =C |]",
        "M:2/4\nL:1/4\nK:C\n" + "!>(!C !>)!D |" * 12,
    ]
    hornpipes = ryans.with_labels(["hornpipe"])[:6]
    for piece in [*map(ml.Piece.from_abc, typed), *hornpipes, *ryans[::100]]:
        replace(piece, symbols=()).write(tmp_path / "tune.abc")  # it would strum the chords
        command = ["abc2midi", "tune.abc", "-o", "tune.mid"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        tracks = symusic.Score(tmp_path / "tune.mid").to("quarter").tracks
        played = sorted((n.pitch, n.time, n.duration) for track in tracks for n in track.notes)
        written = sorted(piece.array[["pitch", "onset", "duration"]].tolist())
        np.testing.assert_allclose(played, written, atol=0.02, err_msg=piece.title)
