"""New tunes."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from conftest import melody_of, triples
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import musiclib as ml
from musiclib.metrics.sceptic import suspicion
from musiclib.metrics.tunes import longest_shared_run
from musiclib.models.composing.outline import parts_of
from musiclib.models.composing.repeat_signs import with_repeat_signs
from musiclib.music import bars, harmony


@given(
    label=st.sampled_from(["jig", "reel", "strathspey"]),
    count=st.integers(1, 18),
    key=st.sampled_from(["D", "Bb", "F#m", "A dorian"]),
    seed=st.integers(0, 99),
)
def test_tunes_fill_their_bars_and_come_to_rest(classifier, label, count, key, seed):
    tune = classifier.compose(label, bars=count, key=key, random_state=seed)
    notes = tune.melody
    assert tune.end == pytest.approx(count * bars.bar_length(tune.metre))
    assert np.ptp(notes.pitch) <= 29
    assert notes.pitch.iloc[-1] % 12 == harmony.parse_key(key)[0]
    assert notes.duration.iloc[-1] >= notes.duration.median()
    assert set((notes.pitch - 7 * harmony.parse_key(key)[1]) % 12) <= set(harmony.NATURALS)


@pytest.mark.parametrize("label", ["jig", "reel"])
def test_dance_tunes_are_aabb_with_their_endings(classifier, label):
    tune = classifier.compose(label, bars=32, random_state=0)
    part, within = np.divmod(tune.melody.onset / (tune.end / 4) + 1e-6, 1)
    middle = within.between(1 / 8, 6 / 8)  # the pickups and the endings may differ
    a, a_again, b, b_again = (list(tune.melody.pitch[middle & (part == at)]) for at in range(4))
    assert a == a_again != b == b_again


@pytest.mark.parametrize(
    ("text", "endings"),
    [
        ("|:CD|EF|GA|G2:|", 0),
        ("|:CD|EF|GA|1G2:|2c2|]", 2),
        ("G|:CD|EF|GA|1GE:|2c|]", 2),
        ("|:G|CD|EF|GA|1G:|2c|]", 2),
        ("CD|EF|GA|G2|CD|EF|GB|c2|]", 0),
    ],
)
def test_repeat_signs_are_found_as_they_were_written(text, endings):
    typed = ml.Piece.from_abc(f"M:2/4\nL:1/4\nK:C\n{text}")
    bare = ml.Piece(typed.array, metre="2/4", pickup=typed.pickup)
    found = with_repeat_signs(bare).notation
    assert found.order == typed.notation.order
    assert [bar.length for bar in found.bars] == [bar.length for bar in typed.notation.bars]
    assert sum(bool(bar.endings) for bar in found.bars) == endings


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
def test_endings_and_chords_are_read_back_as_they_are_played(dances, tmp_path, suffix):
    symbols = tuple((3.0 * bar, ["G", "C", "D7"][bar % 3]) for bar in range(16))
    tunes = [replace(p, symbols=symbols) for p in dances if p.label == "strathspey"][:12]
    new = ml.ComposerClassifier().fit(tunes, ["a"] * 12).compose_many("a", 8, random_state=0)
    assert any(bar.endings for tune in new for bar in tune.notation.bars)
    for tune in new:
        tune.write(path := tmp_path / f"tune{suffix}")
        back = ml.read(path)[0]
        np.testing.assert_allclose(triples(back.melody), triples(tune.melody), atol=1e-6)
        assert [name for _, name in back.symbols] == [name for _, name in tune.symbols]


def test_a_rare_metre_is_used_only_on_request(dances):
    tunes = [p for p in dances if p.metre == "6/8"][:10] + [p for p in dances if p.metre == "4/4"][
        :2
    ]
    classifier = ml.ComposerClassifier().fit(tunes, ["a"] * 12)
    assert {tune.metre for tune in classifier.compose_many("a", 12, bars=2)} == {"6/8"}
    assert classifier.compose("a", 2, metre="4/4").metre == "4/4"


@pytest.mark.parametrize("form", ["AABA", "ABAC", "AABBCC", "AA'BA"])
def test_a_tune_takes_a_form(classifier, form):
    tune = classifier.compose("jig", form=form, random_state=0)
    names = parts_of(form)
    part = (tune.melody.onset + 1e-6) // (8 * bars.bar_length(tune.metre))
    heard = [tune.melody.pitch[part == at].tolist() for at in range(len(names))]
    assert part.max() == len(names) - 1
    for (one, first), (other, second) in combinations(zip(names, heard), 2):
        assert (first == second) == (one == other)
        assert one[0] != other[0] or first[:20] == second[:20]


@pytest.mark.parametrize("suffix", [".abc", ".musicxml"])
def test_a_tune_is_written_with_repeat_signs(classifier, tmp_path, suffix):
    for tune in classifier.compose_many("reel", 4, form="AABB", random_state=0):
        tune.write(path := tmp_path / f"tune{suffix}")
        np.testing.assert_allclose(triples(ml.read(path)[0].notes), triples(tune.notes))
        assert 2 * len(ml.read(path, repeats=False)[0].notes) == len(tune.notes)


def test_a_sceptic_tells_shuffled_tunes_from_real_ones_but_not_real_from_real(dances):
    def auc(first, second):
        odds = suspicion(first, second)
        return roc_auc_score(odds.composed, odds.both)

    rng = np.random.default_rng(0)
    lines = [(piece.line, piece.metre) for piece in dances[1::2]]
    shuffled = [melody_of(rng.permutation(n["pitch"]), n["duration"], metre=m) for n, m in lines]
    assert auc(dances[::2], shuffled) > 0.95 > 0.7 > auc(dances[::2], dances[1::2])


def test_tunes_are_new_and_of_their_class(classifier, dances):
    tunes = [t for c in classifier.classes_ for t in classifier.compose_many(c, 7, random_state=0)]
    judge = ml.ComposerClassifier().fit(dances[1::2], dances.labels[1::2])
    assert judge.score(tunes, [tune.label for tune in tunes]) >= 0.9
    assert longest_shared_run(dances, tunes).max() < 25
    copied = melody_of([30, *dances[0].melody.pitch[10:40] + 2, 30])
    assert longest_shared_run(dances, [copied]).tolist() == [30]


def test_temperature_and_seed(classifier):
    def leaps(temperature):
        tunes = classifier.compose_many("jig", 6, temperature=temperature, random_state=0)
        return np.mean([np.abs(np.diff(tune.melody.pitch)).mean() for tune in tunes])

    assert leaps(0.5) < leaps(3)
    first, same, other = (classifier.compose("jig", random_state=seed).notes for seed in (1, 1, 2))
    assert first.equals(same) and not first.equals(other)


@pytest.mark.parametrize(
    "text", ["M:6/8\nK:D\nA|dfa", "M:6/8\nK:G\nGAB d2", "K:G\nGAB dBG|c3 B3|A"]
)
def test_an_opening_is_continued(classifier, text):
    opening = ml.Piece.from_abc(text)
    tune = classifier.compose("jig", bars=8, opening=opening, random_state=0)
    np.testing.assert_allclose(triples(tune.melody)[: len(opening.notes)], triples(opening.notes))
    assert tune.melody.duration.sum() == pytest.approx(opening.pickup + 24)
    assert tune.key == opening.key


def test_chords_only_where_the_corpus_has_them(classifier, dances):
    jigs = [piece for piece in dances if piece.label == "jig"]
    symbols = tuple((3.0 * bar, ["G", "C", "D7"][bar % 3]) for bar in range(16))
    in_g = [replace(p.transpose((7 - p.line["pitch"][-1]) % 12), symbols=symbols) for p in jigs]
    tune = (
        ml.ComposerClassifier()
        .fit(in_g, ["jig"] * len(jigs))
        .compose("jig", key="D", random_state=0)
    )
    assert tune.harmony.chord.iloc[-1] == "D" and {"G", "A7"} <= set(tune.harmony.chord)
    assert tune.harmony.duration.sum() == tune.end - tune.pickup and set(tune.notes.voice) == {0, 1}
    assert classifier.compose("jig").harmony.empty


@pytest.mark.parametrize(
    "options",
    [
        {"label": "polka"},
        {"bars": 0},
        {"bars": 10**6},
        {"temperature": 0},
        {"key": "H7"},
        {"metre": "7/8"},
        {"metre": "waltz"},
        {"form": "A1"},
        {"form": "ABA", "bars": 16},
    ],
)
def test_bad_requests(classifier, options):
    with pytest.raises(ml.InputError):
        classifier.compose(**{"label": "jig"} | options)
