"""The tune index."""

import numpy as np
import pandas as pd
import pytest
from conftest import STORED, melody_of
from sklearn.metrics import adjusted_rand_score

import musiclib as ml
from musiclib.models.relatives.families import propose_families
from musiclib.models.relatives.whole_songs import usual_pull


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
    with pytest.warns(UserWarning, match="no K: line"):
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
    assert (found.duplicates == ml.duplicate_groups([*families, copy])).all()


def test_unrelated_tunes_are_in_no_family_however_many_copies_there_are(families):
    found = ml.TuneIndex().fit([*families[::8], *[families[0]] * 50]).families()
    assert found.family.tolist() == [*range(10), *[0] * 50]
    assert found.nearest[1:10].isna().all()


def test_a_large_family_does_not_take_in_what_is_like_a_few_of_it():
    def family_of_the_last(size):
        pairs = [(a, b, 0.6) for a in range(size) for b in range(a)]
        pairs += [(size, b, 0.3) for b in range(3)]
        links = pd.DataFrame(pairs, columns=["query", "row", "score"])
        every = np.arange(size + 1)
        return propose_families(list(map(str, every)), links, every, 0.25).family.iloc[-1]

    assert (family_of_the_last(12), family_of_the_last(80)) == (0, 1)


def test_a_concordance_lists_shared_tunes_and_no_others(families, dances):
    index = ml.TuneIndex().fit([*families[:40:8], *dances[:45]])
    found = index.concordance([*families[1::8], *dances[45:][::5]])
    assert found.id.tolist() == families[1:40:8].table.id.tolist()
    assert found.match.tolist() == families[:40:8].table.id.tolist()
    assert found.confidence.between(0.9, 1).all()
    assert index.concordance([]).columns.tolist() == ["id", "match", "score", "confidence"]


def test_a_concordance_of_the_index_with_itself(families):
    found = ml.TuneIndex().fit(families[7:10]).concordance()
    assert found.id.tolist() == found.match.tolist()[::-1] == families[8:10].table.id.tolist()


def test_suggestions_name_a_known_family_or_none(families):
    known = families[::4]
    index = ml.TuneIndex().fit(known, [*known.labels[:10], *[None, np.nan, "", None, None] * 2])
    found = index.suggest(families[1::8])
    assert found.label.tolist() == [*families.labels[:40:8], *[None] * 5]
    assert found.confidence[:5].min() > 0.9 and found.confidence[5:].max() < 0.3
    assert index.suggest([]).empty
    torn = ml.TuneIndex().fit([families[0]] * 2, [1, 2]).suggest([families[0]])
    assert torn.confidence[0] == pytest.approx(0.5, abs=0.01)
    with pytest.raises(ml.InputError, match="no indexed tune has a family"):
        ml.TuneIndex().fit(known).suggest(known)
    with pytest.raises(ml.InputError, match="20 pieces but 1 families"):
        ml.TuneIndex().fit(known, ["a"])


def test_a_family_lies_together_on_the_map(families):
    places = ml.TuneIndex().fit(families).map()[["x", "y"]].to_numpy()
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort()[:, 1]
    assert (families.labels[nearest] == families.labels).mean() > 0.95


def test_an_index_of_version_1_gives_its_old_answers_until_it_is_fitted_again(tmp_path):
    stored = ml.load(STORED / "version-1-index.musiclib")
    ml.save(stored["index"], tmp_path / "again")
    for index in (stored["index"], ml.load(tmp_path / "again")):
        found = index.search(stored["query"])
        assert found.id.tolist() == stored["ids"]
        np.testing.assert_allclose(found.score, stored["scores"], atol=1e-5)
        assert index.families().family.tolist() == stored["families"]
    pull = usual_pull(index.tunes_, index.postings_)  # as a `MotifFinder` still measures it
    np.testing.assert_allclose(pull, index.pull_, atol=1e-5)
    assert index.fit([stored["query"]]).search(melody_of([60, 72, 48, 61])).score[0] == 0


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
