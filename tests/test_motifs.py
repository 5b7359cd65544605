"""Slots, taggers, the motif finder and their scores."""

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of, needs_downloads
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

import musiclib as ml
from musiclib.datasets import synthetic
from musiclib.encoding.slots import REST, pattern_slots, pitch_slots
from musiclib.metrics.splits import folds
from musiclib.metrics.tagging import matched, motif_scores, occurrence_f1
from musiclib.models.forest import Forest
from musiclib.motifs import spans_by_piece


def table(*rows):
    return pd.DataFrame(rows, columns=["piece", "motif", "start", "end"])


def test_slots_line_up_with_their_notes():
    piece, spans = ml.Piece.from_abc("L:1/8\nK:C\nC2 D z G2 E"), [("up", 0, 1), ("down", 2, 3)]
    assert pitch_slots(piece, 2, "raw").tolist() == [60, 60, 62, REST, 67, 67, 64]
    assert pitch_slots(piece, 2, "interval").tolist() == [64, 64, 66, REST, 69, 69, 61]
    assert pattern_slots(piece, spans, 2, "class").tolist() == ["up"] * 3 + ["none"] + ["down"] * 3
    bounds = [label[8] for label in pattern_slots(piece, spans, 2, "bounds")]
    assert "".join(bounds) == "scessce"


def test_scerris_tagger_solves_stage_0(tmp_path):
    training, test = synthetic.stage_0(30)
    tagger = ml.SlotTagger(hidden_size=16, epochs=8, optimizer="adam", learning_rate=0.02)
    ml.save(tagger.fit(training, training.motifs), tmp_path / "model")
    for piece, spans, labels in zip(
        test, spans_by_piece(test, test.motifs), ml.load(tmp_path / "model").predict(test)
    ):
        assert labels.tolist() == pattern_slots(piece, spans, 1, "class").tolist()
    assert tagger.validation_accuracy_[-1] == 1


def test_the_improved_tagger_finds_classes_and_bounds(tmp_path):
    training, test = synthetic.stage_1(30)
    tagger = ml.NoteTagger(units=16, epochs=25, learning_rate=0.02).fit(training, training.motifs)
    found = tagger.predict(test)
    assert motif_scores(test.motifs, found, test)["note_macro_f1"] > 0.95
    ml.save(tagger, tmp_path / "model")
    pd.testing.assert_frame_equal(
        ml.load(tmp_path / "model").predict(synthetic.in_random_keys(test)), found
    )


def test_occurrences_match_one_to_one():
    answers = table(("a", "x", 0, 3), ("a", "y", 10, 13))
    found = table(
        ("a", "x", 0, 1), ("a", "x", 0, 3), ("a", "x", 10, 13), ("a", "y", 12, 15), ("b", "x", 0, 3)
    )
    assert matched(answers, found).sum() == 1
    assert matched(answers, found, overlap=1).tolist() == [False, True, False, False, False]
    assert occurrence_f1(answers, found) == pytest.approx(2 / 7)
    assert occurrence_f1(answers, found[:0]) == 0 and occurrence_f1(answers, answers) == 1


def test_the_forest_is_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(500, 4))
    answers = rows[:, 0] * rows[:, 1] > 0
    theirs = HistGradientBoostingClassifier(max_iter=20, random_state=0).fit(rows, answers)
    ours = Forest.learn(rows, answers, max_iter=20)
    np.testing.assert_allclose(ours.predict(rows + 0.1), theirs.decision_function(rows + 0.1))


@pytest.mark.parametrize("step", [2, 8])
def test_the_finder_marks_relatives_in_any_key_and_order(families, step, tmp_path):
    examples, others = families[::step], families[1::2]
    finder = ml.MotifFinder().fit(examples, examples.motifs)
    found = finder.predict(others)
    assert occurrence_f1(others.motifs, found) > 0.85
    assert found.confidence.between(0, 1).all()
    ml.save(clone(finder).fit(examples[::-1], examples.motifs[::-1]), tmp_path / "model")
    pd.testing.assert_frame_equal(
        ml.load(tmp_path / "model").predict(synthetic.in_random_keys(others)), found
    )


def test_one_song_without_a_metre_marks_its_kin_and_no_strangers(families, dances):
    finder = ml.MotifFinder().fit([families[0].without_metre()], families[:1].motifs)
    assert occurrence_f1(families[1:8].motifs, finder.predict(families[1:8])) > 0.8
    strangers = [*dances[:20], melody_of([60]), melody_of([60, 90, 30] * 20, 0.37, id="odd")]
    assert finder.predict(strangers).empty and finder.predict([]).empty


@pytest.mark.parametrize(
    "row", [("lost", "a", 0, 1), (None, "a", 2, 1), (None, "a", 0, 999), (None, None, 0, 1)]
)
def test_bad_marks_are_refused_by_their_row(families, row):
    marks = table((families[0].id, "a", 0, 1), (row[0] or families[0].id, *row[1:]))
    with pytest.raises(ml.InputError, match="row 1"):
        ml.MotifFinder().fit(families, marks)


@needs_downloads
def test_the_finder_on_a_fold_of_real_songs():
    songs = synthetic.in_random_keys(ml.load_dataset("mtc-ann"))
    training, test = (songs[rows] for rows in folds(songs.labels, ml.duplicate_groups(songs))[0])
    found = ml.MotifFinder().fit(training, training.motifs).predict(test)
    assert occurrence_f1(test.motifs, found) > 0.9
    assert abs(found.confidence.mean() - matched(test.motifs, found).mean()) < 0.05
