"""The catalogue, and the tonic behind it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets import rewriting
from musiclib.encoding import keys
from musiclib.encoding.viewpoints import Melodies
from musiclib.models.analysis import tonic_training
from musiclib.models.analysis.catalogue import catalogue
from musiclib.music import harmony
from musiclib.pipeline.inputs import open_file

PARTS = {
    "A": "G2BG dGBG|c2ec gcec|B2dB gBdB|A2FA DAFA|G2BG dGBG|c2ec gcec|BdBG AcAF|G4 G4",
    "a": "G2BG dGBG|c2ec gcec|B2dB gBdB|A2FA DAFA|G2BG dGBG|EFGE cBAG|FAdf edce|d4 d4",
    "B": "g2fg edBd|e2de gedB|a2ga fdef|gfed e2d2|bagf gfed|edcB A2Bc|dgfe dcBA|B4 G4",
}
DORIAN = "A2eA cAeA | G2dG BGdB | A2ef gedB | c2BG A4 |"


def abc(music, key="G"):
    return ml.Piece.from_abc(f"M:4/4\nL:1/8\nK:{key}\n{music}")


def entry(piece):
    return catalogue([piece]).iloc[0]


@pytest.fixture(scope="module")
def tunes():
    return open_file("miscFolk/northumbrianminstrelsyopus.abc")  # nothing is fitted on these


@pytest.mark.parametrize("parts", ["AABB", "AaBA", "ABA", "AAB", "ABAB", "AB", "AABBAABB"])
def test_form_is_blind_to_values_key_and_bar_lines(parts):
    tune = abc("D2 |" + " | ".join(PARTS[part] for part in parts))
    assert entry(tune).bars == 8 * len(parts)
    others = rewriting.with_values(tune, 2), tune.transpose(4), rewriting.shortened(tune)
    assert set(catalogue([tune, *others]).form) == {parts.replace("a", "A'")}
    assert entry(abc(" | ".join(map(PARTS.get, parts))).without_metre()).form == entry(tune).form


def test_repeat_signs_and_endings_change_nothing():
    opening = PARTS["A"].rpartition("|")[0]
    signs = entry(abc(f"|: {opening} |1 G4 G2D2 :|2 G4 G2Bd |: {PARTS['B']} :|"))
    assert (signs.form, signs.bars) == ("AABB", 32)


@pytest.mark.parametrize(
    ("music", "key", "tonic", "mode"),
    [
        (DORIAN, "G", "A", "dorian"),
        (DORIAN, "C", "A", "minor"),
        (DORIAN, "D", "A", "mixolydian"),
        (DORIAN.replace("f", "e"), "G", "A", "minor hexatonic"),
        ("G2BG dGBG | A2BA GEDE | G2Bd edBG | A2DE G4 |", "G", "G", "major pentatonic"),
        (PARTS["A"], "Gb", "Gb", "major"),
    ],
)
def test_tonic_and_mode_come_from_the_notes(music, key, tonic, mode):
    assert entry(abc(music, key))[["tonic", "mode", "written_key"]].tolist() == [tonic, mode, key]


def test_unspelled_notes_get_the_usual_names():
    bare = [ml.Piece.from_notes(abc(DORIAN, "C").transpose(up).notes) for up in range(12)]
    table = catalogue(bare)
    assert " ".join(table.tonic) == "A Bb B C C# D Eb E F F# G G#"
    assert table.range[1] == "Ab4-Ab5" and table.written_key.isna().all()


def test_tonics_of_unseen_tunes_beat_the_last_note(tunes):
    written = np.array([harmony.parse_key(piece.key)[0] for piece in tunes])
    last = np.array([piece.line["pitch"][-1] % 12 for piece in tunes])
    unkeyed = [replace(piece, key=None) for piece in tunes]
    assert (keys.find_keys(unkeyed).tonic == written).mean() > (last == written).mean() + 0.1


def test_a_dorian_chorale_is_not_given_its_signatures_key():
    assert entry(open_file("bach/bwv277.mxl")[0]).tonic == "D"


def test_the_composers_use_the_same_estimator(tunes):
    melodies = Melodies(tunes)
    bare = [replace(piece.without_metre(), array=piece.line) for piece in tunes]
    assert melodies.tonic[melodies.first].tolist() == keys.find_keys(bare).major.tolist()


def test_incipits_read_back_and_exports_keep_text(tunes, tmp_path):
    pieces = [replace(tunes[0], title="=1+1"), *tunes[1:40], tunes[0].without_metre()]
    table = catalogue(pieces)
    for piece, text in zip(pieces, table.incipit):
        opening = ml.Piece.from_abc(text)
        own = piece.line[: len(opening.array)]
        assert opening.metre == piece.metre and len(own) >= 6
        assert opening.array["pitch"].tolist() == own["pitch"].tolist()
        np.testing.assert_allclose(opening.array["onset"], own["onset"] - own["onset"][0])
    ml.write_table(table, tmp_path / "catalogue.xlsx")
    back = pd.read_excel(tmp_path / "catalogue.xlsx")
    assert back.title[0] == "=1+1" and back.incipit.tolist() == table.incipit.tolist()


def test_weak_evidence_leaves_cells_empty():
    rng = np.random.default_rng(0)
    noise = {"onset": np.arange(500) / 2, "duration": 0.5, "pitch": rng.integers(50, 86, 500)}
    table = catalogue([abc("G"), abc("GGGG GGGG"), ml.Piece.from_notes(pd.DataFrame(noise))])
    assert table[["tonic", "mode", "form"]].isna().all(axis=None)
    played = entry(rewriting.played_live(abc(PARTS["A"]), rng))
    assert played.tonic == "G" and played[["metre", "bars", "form"]].isna().all()
    assert catalogue([]).columns.equals(table.columns)


NOTES = st.tuples(st.integers(0, 64), st.integers(0, 16), st.integers(40, 90))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(NOTES, min_size=1, max_size=30), st.sampled_from([None, "6/8"]), st.integers(1, 11))
def test_any_notes_are_catalogued_and_the_key_moves_with_them(notes, metre, up):
    frame = pd.DataFrame(notes, columns=["onset", "duration", "pitch"]) / [4, 4, 1]
    piece = ml.Piece.from_notes(frame, metre=metre)
    found = keys.find_keys([piece, piece.transpose(up)])
    assert (found.tonic[0] + up) % 12 == found.tonic[1] and found.mode[0] == found.mode[1]
    assert ml.Piece.from_abc(entry(piece).incipit).array["pitch"][0] == piece.line["pitch"][0]


def test_gradients_are_those_of_the_likelihood():
    rng = np.random.default_rng(0)
    seen, evidence = rng.random((3, 12, 5)), rng.random((3, 12))
    weights = keys.Weights(*(rng.normal(size=shape) for shape in [(5, 4), 4, 4]))

    def loss():
        believed = keys.chances(weights.states(seen) @ weights.output)
        return -np.log((believed * evidence).sum(axis=1)).mean()

    for layer, gradient in zip(weights, tonic_training.gradients(weights, seen, evidence)):
        before = loss()
        layer.flat[1] += 1e-6
        assert (loss() - before) / 1e-6 == pytest.approx(gradient.flat[1], abs=1e-4)
