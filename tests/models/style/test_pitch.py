"""Predicting pitch with a key, with none or under a wrong one; the mixed composer's share."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import melody_of

import musiclib as ml
from musiclib.models.style.open_scale import in_own_scales, over_scales
from musiclib.music import harmony

STORED = Path(__file__).parents[2] / "stored"
NETWORK = ml.NoteComposer(units=16, epochs=4)


@pytest.fixture(scope="module")
def tunes(dances):
    return ml.Corpus(in_own_scales(dances))


@pytest.fixture(scope="module")
def mixed(tunes):
    return ml.MixedComposer(second=NETWORK).fit(tunes[::2])


@pytest.fixture(params=["mixed", "notes", "viewpoints"])
def composer(request, mixed):
    return {"mixed": mixed, "viewpoints": mixed.composers_[0], "notes": mixed.composers_[1]}[
        request.param
    ]


def bits(chances, pieces):
    sung = np.concatenate([piece.line["pitch"] for piece in pieces])
    return -np.log2(np.concatenate(chances)[np.arange(len(sung)), sung]).mean()


@pytest.mark.parametrize("key", [None, "Eb"])
def test_the_mean_over_scales_is_bayess_rule(key):
    rng, piece = np.random.default_rng(0), melody_of([60, 64, 61, 70, 60], key=key)
    tables, odds = rng.dirichlet(np.ones(128), (12, 5)), rng.dirichlet(np.ones(12))

    def expect(pieces):
        return [tables[harmony.parse_key(each.key)[1] % 12] for each in pieces]

    belief = np.roll(odds, -3) if key else np.ones(12)
    for at, found in enumerate(over_scales(expect, [piece], odds)[0]):
        np.testing.assert_allclose(found, belief @ tables[:, at] / belief.sum())
        belief = belief * tables[:, at, piece.line["pitch"][at]]


@pytest.mark.parametrize("at", [0, 1, 8])
def test_without_a_key_no_later_pitch_gives_the_scale_away(composer, tunes, at):
    notes = tunes[1].melody
    piece = ml.Piece.from_notes(notes, metre=tunes[1].metre)
    notes.loc[at:, "pitch"] += 1
    changed = ml.Piece.from_notes(notes, metre=piece.metre)
    assert len({each.key for each in in_own_scales([piece, changed])}) == 2
    before, after = composer.expect_pitch([piece, changed], 0)
    np.testing.assert_allclose(before[: at + 1], after[: at + 1], atol=1e-6)


def test_the_notes_overrule_a_wrong_key(composer, tunes):
    right = tunes[1:8:2]
    wrong = [replace(piece.transpose(1), key=piece.key) for piece in right]
    obeyed = composer.expect_pitch(wrong[:1], 0, last_only=True)[0]
    found = composer.expect_pitch(wrong, 0)
    assert bits(found, wrong) < bits(composer.expect_pitch(right, 0), right) + 0.2
    assert np.abs(obeyed - found[0][-1]).sum() > 0.1


def test_a_last_note_is_predicted_alike_in_any_company(composer):
    keyed, free = melody_of([60, 62, 64], key="C"), melody_of([60, 62, 64, 65])
    first, second = composer.expect_pitch([keyed, free], 0, last_only=True)
    np.testing.assert_allclose(first, composer.expect_pitch([keyed], 0, last_only=True)[0])
    np.testing.assert_allclose(second, composer.expect_pitch([free], 0)[0][-1:])
    assert composer.expect_pitch([], 0) == []


def test_the_mix_holds_the_network_that_would_be_fitted_alone(mixed, tunes):
    alone = ml.NoteComposer(**NETWORK.get_params()).fit(tunes[::2])
    for ours, theirs in zip(mixed.composers_[1].weights_, alone.weights_, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_a_network_gets_the_share_that_it_earns(mixed, tunes):
    idle = ml.NoteComposer(**NETWORK.get_params() | {"learning_rate": 0.0, "epochs": 1})
    assert ml.MixedComposer(second=idle).fit(tunes[::2]).pitch_share_ < mixed.pitch_share_
    assert ml.MixedComposer(second=idle, share=0.9).fit(tunes[:8]).pitch_share_ == 0.9
    with pytest.raises(ml.InputError, match="from 0 to 1"):
        ml.MixedComposer(share=2).fit(tunes[:2])


def test_a_network_of_version_1_still_obeys_the_key(tunes):
    classifier, _ = ml.load(STORED / "version-1-networks.musiclib")["note composer"]
    stored, wrong = classifier.composers_[0], [replace(tunes[0], key="F#")]
    np.testing.assert_array_equal(stored.expect_pitch(wrong, 0), stored.expect_in_key(wrong, 0))
