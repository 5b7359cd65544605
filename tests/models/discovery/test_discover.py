"""Every method of discovery."""

import numpy as np
import pandas as pd
import pytest
from conftest import melody_of

import musiclib as ml
from musiclib.datasets.synthetic import planted
from musiclib.metrics.patterns import mirex_scores
from musiclib.models.discovery.cues import describe
from musiclib.models.discovery.methods import METHODS
from musiclib.models.discovery.motives_extractor import chromagram, self_similarity
from musiclib.models.discovery.variants import Variants


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_a_planted_pattern(method):
    piece, answer = planted(80, 16, 3)
    options = {"pitch": "chromatic", "segments": False} if "sia" in method else {}
    patterns = ml.discover(piece, method, **options)
    assert mirex_scores(answer, patterns)["establishment"][2] > 0.7
    assert method == "sia" or mirex_scores(answer, patterns)["three_layer"][2] > 0.65
    for notes in patterns[0].occurrences:
        pd.testing.assert_frame_equal(notes, piece.notes.join(piece.places).loc[notes.index])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_odd_pieces(method):
    assert (
        ml.discover(melody_of([60]), method)
        == ml.discover(melody_of([60, 66], [1, 3]), method)
        == []
    )
    rng = np.random.default_rng(0)
    notes = {
        "onset": rng.uniform(-2, 20, 60),
        "duration": rng.uniform(0, 2, 60) // 0.3,
        "pitch": rng.integers(0, 128, 60),
    }
    for pattern in ml.discover(ml.Piece.from_notes(pd.DataFrame(notes)), method):
        assert len(pattern.occurrences) > 1


def test_chance_repeats_give_an_empty_list():
    assert not any(ml.discover(planted(size, 1, 1)[0]) for size in (20, 200, 2000))


@pytest.mark.parametrize(
    ("notes", "size", "times"),
    [
        (200, 8, 4),
        (3000, 8, 6),
        (3000, 120, 2),
        (8000, 300, 2),
    ],
)
def test_the_default_ranks_a_planted_pattern_first(notes, size, times):
    piece, answer = planted(notes, size, times)
    patterns = ml.discover(piece)
    assert mirex_scores(answer, patterns[:1])["three_layer"][0] > 0.8 and len(patterns) <= 18
    assert [p.score for p in patterns] == sorted((p.score for p in patterns), reverse=True)


def test_the_default_finds_a_varied_occurrence_over_a_bass_without_staves():
    piece, (occurrences,) = planted(160, 12, 4)
    notes = piece.notes
    notes.loc[notes.onset == occurrences[2][5, 0], "pitch"] += 2
    bass = (
        planted(60, 1, 1, random_state=5)[0].notes
        * [2, 2, 0.5, 1, 1]
        // [0.5, 0.5, 1, 1, 1]
        * [0.5, 0.5, 1, 1, 1]
    )
    patterns = ml.discover(ml.Piece.from_notes(pd.concat([notes, bass])))
    assert mirex_scores([occurrences], patterns)["three_layer"][2] > 0.8


@pytest.mark.parametrize("method", ["learned", "siatec_compress", "motives_extractor", "symchm"])
@pytest.mark.parametrize("shift", [1, 6, -5])
def test_the_key_changes_no_pattern(dances, method, shift):
    plain = dances[4].transpose(0)
    for ours, moved in zip(
        *(ml.discover(p, method) for p in (plain, plain.transpose(shift))), strict=True
    ):
        np.testing.assert_equal(ours.rows, moved.rows)


@pytest.mark.parametrize("method", ["sia", "cosiatec", "motives_extractor"])
def test_quadratic_methods_refuse_a_long_piece_by_name(method):
    with pytest.raises(ml.InputError, match=f"{method} cannot take 'planted.*limit"):
        ml.discover(planted(13_000)[0], method)


def test_the_self_similarity_matrix_against_its_definition():
    chroma = chromagram(planted(20, 4, 2)[0], 0.5)
    matrix = self_similarity(chroma, 3)
    for row, column in [(1, 5), (4, 20), (12, 3)]:
        first, second = chroma[row - 1 : row + 2], chroma[column - 1 : column + 2]
        best = max((first * np.roll(second, shift, axis=1)).sum() / 3 for shift in range(12))
        assert matrix[row, column] == pytest.approx(best, abs=1e-5)


def test_symchm_across_pieces_hallucinates_and_inhibits():
    theme = [60, 64, 62, 69, 67, 65, 72, 71]
    corpus = [melody_of(np.array(theme) + shift) for shift in (0, 3, 7)]
    varied = melody_of(np.array(theme) + 2 + (np.arange(8) == 4))

    def top_layer(**settings):
        found = ml.SymCHM(n_layers=3, **settings).fit(corpus).activations(varied)
        return found[found.layer == 3]

    assert top_layer().magnitude.between(0.8, 0.9).tolist() == [True]
    assert top_layer(hallucination=1).empty
    repeated = melody_of([60, 62] * 20)
    counts = [
        len(ml.SymCHM(inhibition=x).fit([repeated]).activations(repeated)) for x in (0.3, 1.1)
    ]
    assert counts[0] < 0.6 * counts[1]


@pytest.mark.parametrize("seed", range(3))
def test_settings_and_variants_against_their_definitions(dances, seed):
    (repeats,) = describe(dances[seed].transpose(0))
    (steps, rhythm), tokens = repeats.layer.moves, repeats.layer.tokens(1)
    for at in range(0, len(repeats.cues), 23):
        own, size = repeats.found.starts_of(at), repeats.found.size[at]
        around = {tuple(tokens[max(start - 8, 0) : start + size + 7]) for start in own}
        assert repeats.cue("settings")[at] == len(around)

        def miss(first, second, size=size):
            a, b = slice(first, first + size - 1), slice(second, second + size - 1)
            wrong = 0.3 * (steps[a] != steps[b]) + 0.35 * (np.sign(steps[a]) != np.sign(steps[b]))
            return (wrong + 0.7 * (rhythm[a] != rhythm[b])).mean()

        runs = Variants(repeats, at)
        least = [min(miss(s, model) for model in own[:: len(own) // 4 + 1]) for s in runs.starts]
        assert runs.misses[:, 0] == pytest.approx(np.minimum(least, 0.55))
        assert set(own) <= set(runs.starts) and np.diff(runs.starts).min() >= size - 1
