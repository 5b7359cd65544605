"""The finder of marked motifs."""

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of, needs_downloads
from sklearn.base import clone

import musiclib as ml
from musiclib.datasets import synthetic
from musiclib.metrics.splits import folds
from musiclib.metrics.tagging import matched, occurrence_f1


def table(*rows):
    return pd.DataFrame(rows, columns=["piece", "motif", "start", "end"])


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


def test_marks_with_little_in_common_give_little_confidence(families):
    rng, examples, best = np.random.default_rng(0), families[[0, 8, 16]], []
    for _ in range(10):
        starts = [rng.integers(len(piece.line) - 6) for piece in examples]
        marks = table(*[(piece.id, "a", at, at + 5) for piece, at in zip(examples, starts)])
        found = ml.MotifFinder().fit(examples, marks).predict(families[:24])
        best.append(max(found.confidence, default=0))
    assert np.median(best) < 0.3 and np.mean(np.array(best) >= 0.9) <= 0.1


def test_confidence_grows_with_marks_that_agree(families):
    one, four = (ml.MotifFinder().fit(own, own.motifs) for own in (families[:1], families[:4]))
    assert one.predict(families[4:8]).confidence.max() < 0.9
    assert four.predict(families[4:8]).confidence.max() > 0.9
