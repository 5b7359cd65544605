"""Scerri's tagger and the improved one."""

import pandas as pd

import musiclib as ml
from musiclib.datasets import synthetic
from musiclib.encoding.slots import pattern_slots
from musiclib.metrics.tagging import motif_scores
from musiclib.music.motifs import spans_by_piece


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
