"""The default classifier: what it hears, what it ignores, its reasons and its caution."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import melodies, melody_of
from hypothesis import given, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets import rewriting
from musiclib.display.figures_in_notation import with_figures
from musiclib.encoding import pulse
from musiclib.encoding.hearing import hear
from musiclib.encoding.restatements import first_hearings
from musiclib.metrics.splits import folds_for_any_classes
from musiclib.models.style import experts
from musiclib.models.style.second_opinions import answers, opinions


def duet(seed, below=(3, 4), velocity=80, jitter=0.0):
    """A random tune over a second voice, which keeps one of these intervals below it."""
    rng = np.random.default_rng(seed)
    tune = 72 + rng.integers(-2, 3, 40).cumsum()
    lengths = rng.choice([0.5, 1], 40)
    notes = {
        "onset": np.tile(lengths.cumsum() + 1 + rng.uniform(-jitter, jitter, 40), 2),
        "duration": np.tile(lengths, 2),
        "pitch": np.r_[tune, tune - rng.choice(below, 40)],
        "voice": np.repeat([0, 1], 40),
        "velocity": velocity + rng.integers(-5, 5, 80),
    }
    return ml.Piece.from_notes(notes, id=f"duet-{seed}", metre="4/4", melody_voice=0)


@pytest.fixture(scope="module")
def duets():
    """The classes differ only in the lower voice."""
    kinds = {"thirds": (3, 4), "sixths": (8, 9)}
    labels = [*kinds] * 20
    return ml.Corpus(replace(duet(n, kinds[label]), label=label) for n, label in enumerate(labels))


@pytest.fixture(scope="module")
def in_parts(duets):
    return ml.ComposerClassifier().fit(duets[:20], duets.labels[:20])


@pytest.fixture(scope="module")
def many(families):
    """More classes than get composers of their own."""
    pieces = [*families[::2], *map(duet, range(20))]
    return ml.ComposerClassifier().fit(pieces, [*families.labels[::2], *map(str, range(20))])


def test_a_lower_voice_is_heard_unless_only_the_melody_is_asked_for(duets, in_parts):
    assert in_parts.score(duets[20:], duets.labels[20:]) == 1
    deaf = ml.ComposerClassifier(melody_only=True).fit(duets[:20], duets.labels[:20])
    np.testing.assert_allclose(*deaf.transform([duet(99, (3, 4)), duet(99, (8, 9))]), rtol=1e-5)
    assert not deaf.learnable_ and len(deaf.explain(duets[0])) == len(duets[0].melody)


def test_a_players_dynamics_are_heard():
    pieces = [duet(n, velocity=(50, 100)[n % 2], jitter=0.1) for n in range(30)]
    model = ml.ComposerClassifier().fit(pieces[:20], [0, 1] * 10)
    assert model.score(pieces[20:], [0, 1] * 5) == 1
    assert model.reasons(pieces[20]).index[0] == "dynamics"


def test_chord_symbols_are_heard(dances):
    def harmonized(tune, chords):
        return replace(tune, symbols=tuple((2.0 * n, chords[n % 2]) for n in range(16)))

    chords = [("G", "D"), ("Em7", "Am7")]
    pieces = [harmonized(tune, chords[n % 2]) for n, tune in enumerate(dances[:30])]
    model = ml.ComposerClassifier().fit(pieces[:20], [0, 1] * 10)
    assert model.score(pieces[20:], [0, 1] * 5) == 1


@settings(max_examples=12)
@given(piece=melodies(), factor=st.sampled_from([0.5, 2]), share=st.floats(0.5, 0.95))
def test_note_values_and_shortening_change_no_answer(classifier, piece, factor, share):
    rewritten = rewriting.shortened(rewriting.with_values(piece, factor), share)
    np.testing.assert_allclose(*classifier.predict_proba([piece, rewritten]), atol=1e-4)


def test_note_values_are_heard_when_asked_for(dances):
    pieces = [
        rewriting.with_values(p, 1 + n % 2) for n, p in enumerate(dances.with_labels(["jig"]))
    ]
    blind, written = (
        ml.ComposerClassifier(written_values=asked).fit(pieces, [0, 1] * 15)
        for asked in (False, True)
    )
    assert written.learnable_ and not blind.learnable_


def test_repeats_a_wrong_header_and_a_live_player_change_few_answers(classifier, dances):
    tunes, rng = dances[1::2], np.random.default_rng(0)
    before = classifier.predict(tunes)
    assert (classifier.predict(map(rewriting.without_repeats, tunes)) == before).mean() > 0.95
    assert (classifier.predict(map(rewriting.under_metre, tunes)) == before).mean() > 0.9
    live = [rewriting.played_live(tune, rng) for tune in tunes]
    assert (classifier.predict(live) == before).mean() > 0.85


@given(st.lists(st.integers(0, 2), max_size=60), st.integers(1, 3))
def test_a_restatement_points_to_an_equal_event_that_was_new(events, times):
    events = np.array(events * times, np.int64)
    first = first_hearings(events)
    assert (events[first] == events).all() and (first[first] == first).all()
    assert (first <= np.arange(len(events))).all()


def test_a_live_players_triplets_keep_the_beat():
    meant = np.array([24, 24, 16, 16, 16, 24, 12, 12, 48] * 4)
    onsets = np.r_[0, meant.cumsum()] / 24 + np.random.default_rng(0).normal(0, 0.07, 37)
    assert pulse.as_meant(np.diff(onsets), True, alone=True).tolist() == meant.tolist()


def test_a_changed_piece_is_heard_afresh():
    piece = melody_of([60, 62, 64, 65])
    assert hear(piece) is hear(piece)
    piece.array["pitch"][0] = 59
    assert hear(piece).notes["pitch"][0] == 59


def test_leaving_groups_out_in_closed_form_equals_refitting():
    rng = np.random.default_rng(0)
    points, targets, groups = rng.normal(size=(12, 5)), rng.normal(size=(12, 2)), np.arange(12) // 3
    likeness, slack = points @ points.T, rng.uniform(0.2, 1, 12)
    held_out = experts.ridge(likeness, targets, slack, groups)[1]
    for group in range(4):
        rest = groups != group
        say = np.linalg.solve(likeness[rest][:, rest] + np.diag(slack[rest]), targets[rest])
        np.testing.assert_allclose(held_out[~rest], likeness[~rest][:, rest] @ say, atol=1e-8)


@pytest.mark.parametrize("name", ["classifier", "in_parts", "many"])
def test_notes_aspects_and_reasons_add_up_to_the_answer(name, request, dances, duets):
    model, pieces = request.getfixturevalue(name), [dances[1], duets[30], melody_of([60])]
    said = opinions(model, pieces)
    for piece, bits, row in zip(pieces, model.transform(pieces), said.table.itertuples()):
        own = said.evidence[piece.id]
        explained, reasons = model.explain(piece), model.reasons(piece)
        assert len(explained) == len(own["evidence"]) == len(piece.notes)
        np.testing.assert_allclose(explained.mean(), bits, atol=1e-4)
        assert (reasons.label.iloc[0], reasons.against.iloc[0]) == (row.likeliest, row.runner_up)
        assert own["aspects"] == pytest.approx(reasons.bits.to_dict(), abs=2e-3)
        assert own["evidence"].sum() == pytest.approx(reasons.bits.sum(), abs=1e-3)


def test_the_evidence_lies_on_the_notes_that_differ(in_parts):
    piece, other = duet(50, (3, 4)), duet(50, (8, 9))
    notes = np.concatenate([piece.array[:40], other.array[40:]])
    explained = in_parts.explain(replace(piece, array=notes))
    lead = explained["sixths"] - explained["thirds"]
    assert lead[:40].mean() > 0 > lead[40:].mean()
    found = in_parts.figures(piece, count=1).iloc[0]
    assert found.label == "thirds" and found.aspect in ("harmony", "voice leading", "texture")
    assert found.bars == sorted(set(piece.places.bar[found.rows]))


def test_a_long_piece_shows_the_bars_of_its_first_figure(in_parts, duets):
    piece = melody_of(60 + np.arange(600) % 7, metre="3/4", title="<b>")
    found = in_parts.figures(duets[0], count=1).assign(rows=[[300, 301]], notes="")
    assert "&lt;b&gt;, from bar 101" in with_figures(piece, found).html


def test_strangers_fall_back_to_the_priors(classifier, dances):
    rng = np.random.default_rng(0)
    said = classifier.suggest([rewriting.random_notes(rng) for _ in range(20)])
    assert said.label.isna().mean() >= 0.7 and (said.confidence >= 0.9).mean() <= 0.05
    own = classifier.suggest(dances[1::2])
    assert (own.label == dances.labels[1::2]).mean() > 0.8
    assert classifier.suggest([]).empty


@pytest.mark.parametrize("plain", [False, True])
def test_random_labels_are_not_learnable(dances, plain):
    labels = np.random.default_rng(0).permutation(dances.labels)[::2]
    model = ml.ComposerClassifier(melody_only=plain, written_values=plain).fit(dances[::2], labels)
    said = model.suggest(dances[1::2])
    assert not model.learnable_ and said.label.isna().all() and said.confidence.max() < 0.5


def test_one_example_does_not_rule_its_class_out(dances):
    jigs, reels = (dances.with_labels([label]) for label in ("jig", "reel"))
    model = ml.ComposerClassifier().fit([jigs[0], *reels], ["jig", *reels.labels])
    assert model.predict_proba(jigs[1:])[:, 1].max() < 0.9


def test_parts_of_one_work_do_not_vouch_for_each_other(families):
    works = np.unique(families.labels, return_inverse=True)[1]
    labels = works % 2
    assert ml.ComposerClassifier().fit(families, labels, range(len(works))).learnable_
    assert not ml.ComposerClassifier().fit(families, labels, works).learnable_
    named = [replace(piece, group=str(work)) for piece, work in zip(families, works)]
    assert not ml.ComposerClassifier().fit(named, labels).learnable_


def test_many_classes_are_told_apart_and_saved(many, families, tmp_path):
    assert many.score(families[1::2], families.labels[1::2]) > 0.95
    ml.save(many, tmp_path / "model")
    again = ml.load(tmp_path / "model")
    np.testing.assert_array_equal(again.predict_proba(families), many.predict_proba(families))


def test_only_a_confident_answer_doubts_a_known_label(in_parts, duets):
    labels = {20: duets[21].label, 22: None, 24: "fifths"}
    pieces = [replace(duets[n], label=labels.get(n, duets[n].label)) for n in range(20, 26)]
    table = answers(pieces, opinions(in_parts, pieces[::-1]).table)
    assert table.doubt.tolist() == ["mislabelled", "", "unlabelled", "", "", ""]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=30))
def test_folds_test_each_piece_once_and_keep_groups_whole(rows):
    groups = np.array([group for _, group in rows])
    splits = folds_for_any_classes([dict(map(reversed, rows))[g] for g in groups], groups, 3)
    tested = sorted(row for _, test in splits for row in test)
    assert tested == (list(range(len(rows))) if len(set(groups)) > 1 else [])
    assert not any(set(groups[training]) & set(groups[test]) for training, test in splits)


def test_the_expected_pitch_does_not_depend_on_the_batch(classifier, dances):
    pieces = [dances[1].without_metre(), dances[3]]
    together = classifier.composers_[0].expect_pitch(pieces, 0)
    for piece, expected in zip(pieces, together):
        np.testing.assert_allclose(classifier.composers_[0].expect_pitch([piece], 0)[0], expected)


def test_the_classifiers_seed_reaches_a_mixed_composer():
    for composer in (ml.MixedComposer(), ml.MixedComposer(second=ml.NoteComposer())):
        member = ml.ComposerClassifier(composer, random_state=7)._member(1)
        assert (member.second or member).random_state == 8
