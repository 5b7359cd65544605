"""The tune index."""

import numpy as np
import pytest
from conftest import melody_of
from sklearn.metrics import adjusted_rand_score

import musiclib as ml


@pytest.fixture(scope="module")
def index(families, dances):
    return ml.TuneIndex(candidates=30).fit([*families, *dances])


def test_relatives_come_first_in_any_key_and_note_values(index, families):
    piece = families[8].without_metre()
    found = index.search(piece, 8)
    assert set(found.id) == set(families[8:16].table.id) and found.score.is_monotonic_decreasing
    assert (found.id[0], found.score[0]) == (piece.id, pytest.approx(1))
    halved = ml.Piece.from_notes(piece.transpose(5).notes * [0.5, 0.5, 1, 1, 1])
    assert index.search(halved, 8).equals(found)


def test_order_and_saving_change_no_answer(index, families, dances, tmp_path):
    ml.save(ml.TuneIndex(candidates=30).fit([*dances, *families][::-1]), tmp_path / "index")
    for piece in (families[0], dances[3]):
        ours, theirs = index.search(piece), ml.load(tmp_path / "index").search(piece)
        assert ours.id.equals(theirs.id) and np.allclose(ours.score, theirs.score, atol=1e-5)


def test_fragments():
    tunes = {
        "same": "C2 d2 e^f g4",
        "even": "CC GABc",
        "wrong": "G2 A_B c4",
        "cut": "CGA",
        "on": "BcC",
    }
    pieces = [
        ml.Piece.from_notes(ml.Piece.from_abc(text).notes, id=name) for name, text in tunes.items()
    ]
    index = ml.TuneIndex().fit(pieces)
    found = index.containing("G2 AB c4")
    assert found[["id", "start", "end"]].values.tolist() == [["same", 1, 4], ["even", 2, 5]]
    assert found.score[0] == 1
    assert index.containing("C GA_B c", wrong_notes=1).id.tolist() == ["even"]
    assert index.containing("C c' C").empty
    with pytest.raises(ml.InputError, match="at least 3 notes"):
        index.containing("GA")


def test_families_and_duplicates(families):
    copy = families[0].transpose(3)
    copy.id = "copy"
    found = ml.TuneIndex().fit([*families, copy]).families()
    assert adjusted_rand_score([*families.labels, copy.label], found.family) > 0.95
    assert found.duplicates[0] == found.duplicates.iloc[-1] != found.duplicates[8]
    assert found.nearest[0] == "copy"


def test_style(index, dances):
    strathspeys = dances.with_labels(["strathspey"])
    found = index.in_style(strathspeys[:4], 15)
    assert found.id.isin(strathspeys[4:].table.id).mean() > 0.7  # a sixth of the index


def test_the_smallest_index():
    one = melody_of([60])
    index = ml.TuneIndex().fit([one])
    assert index.search(one).id.tolist() == index.families().id.tolist() == [one.id]
    with pytest.raises(ml.InputError):
        ml.TuneIndex().fit([])
