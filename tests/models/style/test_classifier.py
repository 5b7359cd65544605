"""The classifier and its composers."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import melodies, melody_of, needs_downloads
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import musiclib as ml
from musiclib.metrics.splits import folds
from musiclib.models.style.voting import vote

COMPOSERS = {
    "viewpoints": ml.ViewpointComposer(),
    "lstm": ml.LSTMComposer(units=24, layers=1, epochs=12, learning_rate=0.02, window=32),
    "notes": ml.NoteComposer(units=16, epochs=4),
    "mixed": ml.MixedComposer(second=ml.NoteComposer(units=16, epochs=4)),
}


@pytest.fixture(scope="module", params=COMPOSERS)
def any_classifier(request, dances):
    return ml.ComposerClassifier(COMPOSERS[request.param]).fit(dances[::2], dances.labels[::2])


def test_every_composer_classifies_consistently(any_classifier, dances):
    model, test = any_classifier, dances[1::2]
    bits, chances = model.transform(test), model.predict_proba(test)
    assert model.score(test, test.labels) > 0.6
    assert (model.predict(test) == model.classes_[bits.argmin(axis=1)]).all()
    assert (chances.argmax(axis=1) == bits.argmin(axis=1)).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    explained = model.explain(test[0])
    assert explained.shape == (len(test[0].melody), 3) and (explained >= 0).all(axis=None)
    np.testing.assert_allclose(explained.mean(), bits[0], rtol=1e-4)


def test_every_composer_survives_saving_and_composes(any_classifier, dances, tmp_path):
    ml.save(any_classifier, tmp_path / "model")
    back = ml.load(tmp_path / "model")
    np.testing.assert_array_equal(back.predict_proba(dances), any_classifier.predict_proba(dances))
    tunes = [model.compose("jig", 2, random_state=1) for model in (back, any_classifier)]
    assert tunes[0].notes.equals(tunes[1].notes) and tunes[0].end == 6


def test_every_composer_takes_odd_pieces(any_classifier):
    played = melody_of([60, 64, 67, 127, 0] * 4, np.random.default_rng(0).uniform(0.01, 2, 20))
    odd = [melody_of([60]), melody_of([60, 62], 0.0), played, replace(played, metre="7/16")]
    assert np.isfinite(any_classifier.predict_proba(odd)).all()
    assert any_classifier.predict([]).shape == (0,)


@pytest.mark.parametrize("at", [0, 1, 30])
def test_no_composer_sees_the_pitch_that_it_predicts(any_classifier, dances, at):
    notes = dances[1].melody
    piece = ml.Piece.from_notes(notes, metre=dances[1].metre, key="G")
    notes.loc[at:, "pitch"] += np.random.default_rng(at).integers(1, 9, len(notes) - at)
    changed = ml.Piece.from_notes(notes, metre=piece.metre, key="G")
    before, after = any_classifier.composers_[0].expect_pitch([piece, changed], 0)
    np.testing.assert_allclose(before[: at + 1], after[: at + 1], atol=1e-6)
    np.testing.assert_allclose(before.sum(axis=1), 1)
    assert not np.allclose(before, after)


@given(piece=melodies(), shift=st.integers(-20, 20))
def test_the_key_changes_no_answer(classifier, piece, shift):
    np.testing.assert_allclose(*classifier.transform([piece, piece.transpose(shift)]))


def test_order_keys_and_names_of_training_pieces_change_no_answer(classifier, dances):
    training = [
        replace(p.transpose(n % 7), id="x", title="x", label="x") for n, p in enumerate(dances)
    ]
    other = ml.ComposerClassifier().fit(training[::2][::-1], dances.labels[::2][::-1])
    np.testing.assert_allclose(other.transform(dances), classifier.transform(dances), atol=1e-6)


def test_five_tunes_a_class_with_and_without_metre(dances):
    few = np.concatenate(
        [np.flatnonzero(dances.labels == label)[:5] for label in set(dances.labels)]
    )
    rest = dances[np.setdiff1d(np.arange(len(dances)), few)]
    model = ml.ComposerClassifier().fit(dances[few], dances.labels[few])
    assert model.score(rest, rest.labels) > 0.85
    assert model.score([piece.without_metre() for piece in rest], rest.labels) > 0.8


def test_many_classes(families):
    numbers = np.unique(families.labels, return_inverse=True)[1]
    model = ml.ComposerClassifier().fit(families[::2], numbers[::2])
    assert model.score(families[1::2], numbers[1::2]) > 0.95


def test_scikit_learn_conventions(dances):
    search = GridSearchCV(
        ml.ComposerClassifier(ml.ViewpointComposer()), {"composer__max_order": [0, 2]}, cv=2
    )
    assert search.fit(dances, dances.labels).best_score_ > 0.9
    stack = make_pipeline(ml.ComposerClassifier(), StandardScaler(), LogisticRegression(C=100))
    assert cross_val_score(stack, list(dances), dances.labels, cv=2).mean() > 0.85
    with pytest.raises(NotFittedError):
        ml.ComposerClassifier().predict(dances)
    for pieces, labels in [(dances, ["a"]), (dances[:1], [None]), ([], []), (["a.abc"], ["a"])]:
        with pytest.raises(ml.InputError):
            ml.ComposerClassifier().fit(pieces, labels)


@pytest.mark.parametrize(
    ("name", "classes", "least"),
    [
        ("ryans", "reel hornpipe jig strathspey clog", 0.865),
        pytest.param("nottingham", "reels jigs hpps waltzes", 0.99, marks=needs_downloads),
    ],
)
def test_accuracy_and_calibration(name, classes, least):
    corpus = ml.load_dataset(name).with_labels(classes.split())
    splits, model = folds(corpus.labels, ml.duplicate_groups(corpus)), ml.ComposerClassifier()
    chances = cross_val_predict(model, corpus, corpus.labels, cv=splits, method="predict_proba")
    accuracy = (np.unique(corpus.labels)[chances.argmax(axis=1)] == corpus.labels).mean()
    assert accuracy >= least
    assert abs(chances.max(axis=1).mean() - accuracy) < 0.03


def test_the_two_voting_rules(dances):
    bits = np.array([[[1, 2]], [[1, 2]], [[9, 1.5]]])  # one very surprised composer of class 0
    assert (vote(bits, "mean")[0], vote(bits, "majority")[0]) == (1, 0)
    model = ml.ComposerClassifier(
        ml.LSTMComposer(units=4, epochs=1), n_composers=2, voting="majority"
    )
    first, second = model.fit(dances[:9], dances.labels[:9]).composers_
    assert not np.allclose(first.transform(dances[:2]), second.transform(dances[:2]))


def test_the_lstm_masks_padding_and_keeps_its_best_epoch(dances):
    composer = ml.LSTMComposer(units=8, epochs=30, patience=1, learning_rate=0.1, validation=2)
    losses = composer.fit(dances[:5]).history_[0][:, 1]
    assert losses.argmin() == len(losses) - 2 < 28  # it stopped one epoch after its best
    steps = sum(len(composer.rows_.steps(piece)) for piece in dances[3:5])
    nats = sum(bits.sum() for bits in composer.surprise(dances[3:5])) * np.log(2)
    assert nats / steps == pytest.approx(losses.min(), rel=1e-4)
