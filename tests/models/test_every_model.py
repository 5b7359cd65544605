"""What every model owes its user: odd pieces, any key and order, and the same after saving."""

import numpy as np
import pandas as pd
import pytest
import symusic
from conftest import STORED, melodies, melody_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import musiclib as ml
from musiclib.datasets.synthetic import planted
from musiclib.models.discovery.ranker import PatternRanker, lessons
from musiclib.music.bars import bar_length

NOTE = ml.NoteComposer(units=4, epochs=1)
MODELS = {
    "textures": ml.ComposerClassifier(),
    "viewpoints": ml.ComposerClassifier(ml.ViewpointComposer()),
    "note composer": ml.ComposerClassifier(NOTE),
    "mixed": ml.ComposerClassifier(ml.MixedComposer(second=NOTE)),
    "lstm": ml.ComposerClassifier(ml.LSTMComposer(units=4, epochs=1)),
    "finder": ml.MotifFinder(),
    "note tagger": ml.NoteTagger(units=4, epochs=2),
    "slot tagger": ml.SlotTagger(hidden_size=4, epochs=1, n_folds=2, pitch="interval"),
    "index": ml.TuneIndex(),
    "symchm": ml.SymCHM(),
}


def fitted(name, corpus):
    marks = corpus.motifs if name == "finder" or "tagger" in name else corpus.labels
    return clone(MODELS[name]).fit(corpus, marks)


def answers(model, pieces):
    """An array of numbers for each piece."""
    if isinstance(model, ml.TuneIndex):
        return [model.search(piece).score.to_numpy() for piece in pieces]
    if isinstance(model, ml.SymCHM):
        return [model.activations(p)[["layer", "part", "onset"]].to_numpy(float) for p in pieces]
    if isinstance(model, PatternRanker):
        found = [ml.discover(piece, ranker=model) for piece in pieces]
        return [np.array([p.score + p.rows[0][0] for p in patterns]) for patterns in found]
    if isinstance(model, ml.MotifFinder):
        found = model.predict(pieces)
        own = [found[found.piece == piece.id] for piece in pieces]
        return [rows[["start", "end", "confidence"]].to_numpy(float) for rows in own]
    return list(model.predict_proba(pieces))


def assert_same(first, second, tolerance=0.0):
    for ours, theirs in zip(first, second, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def live_played():
    rng = np.random.default_rng(0)
    onset = np.cumsum(rng.uniform(0.01, 0.7, 80)) + 0.123
    notes = {
        "onset": onset,
        "duration": rng.uniform(0, 1.3, 80),
        "pitch": rng.integers(30, 100, 80),
    }
    return ml.Piece.from_notes(pd.DataFrame(notes), id="live", metre="4/4", label="live")


ODD = [
    melody_of([60], id="one", label="one"),
    melody_of([60], 0.0, id="instant", label="one"),
    melody_of([0, 127] * 20, id="extremes", label="live", metre="1/8"),
    ml.Piece.from_notes({"onset": -3, "duration": 1, "pitch": [60, 64]}, id="chord", label="one"),
    live_played(),
]


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name, families):
    return fitted(name, families[:24:2])


def test_odd_pieces_get_finite_answers(model):
    assert [np.isfinite(answer).all() for answer in answers(model, ODD)] == [True] * len(ODD)
    assert answers(model, []) == []


@pytest.mark.parametrize("pieces", [[], ODD[:1], ODD[:2], ODD[-1:], ODD], ids=len)
def test_training_on_odd_pieces_works_or_is_refused(name, pieces, families):
    corpus = ml.Corpus(pieces, motifs=[(piece.id, "a", 0, 0) for piece in pieces])
    try:
        found = answers(fitted(name, corpus), [*ODD, families[0]])
    except ml.InputError:
        assert not pieces or (name == "slot tagger" and len(pieces) == 1)
    else:
        assert pieces and all(np.isfinite(answer).all() for answer in found)


def test_odd_pieces_as_a_class_to_compose_in_and_as_corpora_to_compare():
    classifier = ml.ComposerClassifier().fit(ODD, [piece.label for piece in ODD])
    with pytest.raises(ml.InputError, match="no tune of two or more bars"):
        classifier.compose("one")
    tune = classifier.compose("live", 4, random_state=0)
    assert tune.end == 4 * bar_length(tune.metre) == tune.melody.duration.sum()
    assert ml.distinctive_patterns(ODD[:2], ODD[2:]).empty
    assert len(ml.TuneIndex().fit(ODD).families()) == len(ODD)


def test_a_file_of_drums_alone_is_refused_by_name(tmp_path):
    score = symusic.Score(480)
    score.tracks.append(symusic.Track(is_drum=True, notes=[symusic.Note(0, 240, 36, 80)]))
    score.dump_midi(tmp_path / "kit.mid")
    with pytest.raises(ml.InputError, match="only drums"):
        ml.read(tmp_path / "kit.mid")


@settings(max_examples=8)
@given(
    piece=melodies(),
    row=st.integers(0, 23),
    shift=st.integers(-7, 7),
    order=st.permutations([0, 1, 2]),
)
def test_key_and_order_change_no_answer(name, model, families, piece, row, shift, order):
    pieces = [piece.transpose(0), families[row].transpose(0), families[30].transpose(0)]
    moved = [
        pieces[at].transpose(0 if name == "lstm" else shift) for at in order
    ]  # hers hears keys
    expected = answers(model, pieces)
    assert_same(answers(model, moved), [expected[at] for at in order], 1e-4)


def test_the_order_of_training_pieces_changes_no_answer(name, model, families):
    again = fitted(name, families[:24:2][np.random.default_rng(0).permutation(12)])
    assert_same(answers(again, families[1:24:4]), answers(model, families[1:24:4]), 1e-4)


def test_saving_changes_no_answer(model, families, tmp_path):
    ml.save(model, tmp_path / "model")
    expected = answers(model, families[1:24:4])
    assert sum(map(np.size, expected))
    assert_same(answers(ml.load(tmp_path / "model"), families[1:24:4]), expected)


def test_a_ranker_of_ones_own_is_trained_and_saved(tmp_path):
    sections, motifs = ([lessons(*planted(*shape))] for shape in [(150, 16, 2), (400, 7, 6)])
    ranker, (piece, _) = PatternRanker().fit(sections, motifs), planted(random_state=3)
    ml.save(ranker, tmp_path / "ranker")
    (expected,) = answers(ranker, [piece])
    assert len(expected)
    assert_same(answers(ml.load(tmp_path / "ranker"), [piece]), [expected])
    with pytest.raises(ml.InputError, match="no repeat in 'one'"):
        lessons(ODD[0], planted()[1])


def test_stored_networks_of_format_version_1_still_give_their_answers():
    tunes = ml.load_corpus(STORED / "version-1.parquet")[:2]
    for stored, expected in ml.load(STORED / "version-1-networks.musiclib").values():
        assert_same(answers(stored, tunes), expected, 1e-4)
