"""The finder's fitted rule, and the look-up that the finder is measured against."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import STORED

import musiclib as ml
from musiclib.metrics.tagging import occurrence_f1
from musiclib.models.learning.baselines import exact_lookup
from musiclib.models.motifs.rule import Rule, shipped_rule
from musiclib.models.motifs.rule_training import CUES, few_marked, fit_rule, lessons


def test_a_rule_fitted_on_some_families_marks_the_others(families):
    names, groups = np.unique(families.labels), np.arange(len(families))
    heard = families[np.isin(families.labels, names[:7])]
    archives = [few_marked(heard, n, groups[: len(heard)], names[:5]) for n in (1, 2, 4)]
    rule = fit_rule([lesson for archive in archives for lesson in lessons(*archive)])
    assert Rule(**json.loads(rule.dumps())) == rule and tuple(shipped_rule().weights) == CUES
    examples, others = few_marked(families, 2, groups, names[7:])
    finder = ml.MotifFinder().fit(examples, examples.motifs, rule=rule)
    kin = others[np.isin(others.labels, names[7:])]
    assert finder.rule_ == rule._asdict() and occurrence_f1(kin.motifs, finder.predict(kin)) > 0.85
    with pytest.raises(ml.InputError, match="relatives and strangers"):
        fit_rule(lessons(*archives[0]))


def test_the_cut_off_follows_an_archives_own_strangers_as_they_grow_many():
    rule = shipped_rule()._replace(strangers=[-0.1, 0.1], certain=0.5)
    cutoffs = [rule.least_kinship([0.3] * count, 0.75) for count in (0, 10, 990)]
    np.testing.assert_allclose(cutoffs, [0.05, 0.175, 0.2975])
    assert rule.least_kinship([0.9] * 1000, 0.75) == 0.5


def test_a_finder_of_version_1_keeps_its_own_rule():
    rule = Rule(**ml.load(STORED / "version-1.musiclib")["finder"].rule_)
    similarity = np.linspace(0.3, -0.3, 12)
    expected = 0.3 - 0.8 * (similarity[6:].mean() + 0.2)
    assert rule.kinship(similarity, False) == pytest.approx(expected) and rule.base == -3.6


def test_the_look_up_keeps_the_places_that_its_options_ask_for():
    texts = {"a": "CDE cCc CDE", "b": "G2F2C2", "new": "GAB c2d2e2 d2c2G2"}
    *examples, new = (replace(ml.Piece.from_abc(text), id=id) for id, text in texts.items())
    marks = pd.DataFrame({"piece": ["a", "b"], "motif": ["up", "down"], "start": 0, "end": 2})

    def found(**options):
        table = exact_lookup(examples, marks, [new], **options)
        return sorted(zip(table.start, table.motif))

    assert found(one_family=False) == [(0, "up"), (6, "down")]
    assert found(one_family=False, rhythm=False) == [(0, "up"), (3, "up"), (6, "down")]
    assert found(one_family=False, least_share=0.6) == found() == [(6, "down")]
