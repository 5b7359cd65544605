"""Discovery methods against brute force and planted patterns; scores against mir_eval."""

from itertools import combinations, pairwise, product

import mir_eval
import numpy as np
import pandas as pd
import pytest
from conftest import melody_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import musiclib as ml
from musiclib.datasets.synthetic import planted
from musiclib.io.mirex import read_patterns, write_patterns
from musiclib.metrics.patterns import mirex_scores
from musiclib.models.discovery import sia
from musiclib.models.discovery.cues import describe
from musiclib.models.discovery.methods import METHODS
from musiclib.models.discovery.motives_extractor import chromagram, self_similarity
from musiclib.models.discovery.variants import Variants

point = st.tuples(st.integers(0, 6), st.integers(60, 63))
point_sets = st.sets(point, min_size=1, max_size=14).map(
    lambda points: np.array(sorted(time * 1024 + pitch for time, pitch in points))
)
pattern_lists = st.lists(
    st.lists(st.lists(point, min_size=1, max_size=6), min_size=1, max_size=3), max_size=4
)


@pytest.mark.filterwarnings("ignore:.* patterns are empty")
@given(pattern_lists, pattern_lists)
def test_scores_equal_mir_evals(reference, found):
    theirs = {
        "establishment": mir_eval.pattern.establishment_FPR(reference, found),
        "occurrence_0.5": mir_eval.pattern.occurrence_FPR(reference, found, thres=0.5),
        "occurrence_0.75": mir_eval.pattern.occurrence_FPR(reference, found, thres=0.75),
        "three_layer": mir_eval.pattern.three_layer_FPR(reference, found),
    }
    for name, score in mirex_scores(reference, found).items():
        assert score == pytest.approx(theirs[name], abs=1e-9)


def test_the_mirex_format(tmp_path):
    patterns = ml.discover(planted()[0])
    write_patterns(patterns, tmp_path / "a.txt")
    for back in (
        read_patterns(tmp_path / "a.txt"),
        mir_eval.io.load_patterns(str(tmp_path / "a.txt")),
    ):
        assert mirex_scores(patterns, back)["three_layer"] == (1, 1, 1)
    (tmp_path / "a.txt").write_text("pattern1\n1, 60\n")
    with pytest.raises(ml.InputError, match="line 2"):
        read_patterns(tmp_path / "a.txt")


def copies(tec):
    return frozenset(tuple(tec.pattern + shift) for shift in tec.translators)


@given(point_sets)
def test_sia_and_siatec_against_brute_force(points):
    have = set(points.tolist())
    maximal = {
        b - a: tuple(p for p in points if p + b - a in have) for a, b in combinations(points, 2)
    }
    assert {tec.translators[1]: tuple(tec.pattern) for tec in sia.sia(points)} == maximal
    moved = ([tuple(np.array(p) - p[0] + start) for start in points] for p in maximal.values())
    classes = {frozenset(copy for copy in every if set(copy) <= have) for every in moved}
    found = sia.siatec(points)
    assert set(map(copies, found)) == classes and len(found) == len(classes)
    ratios = [tec.compression for tec in found]
    assert ratios == sorted(ratios, reverse=True)


@given(point_sets)
def test_the_compressors_against_their_definitions(points):
    left = points
    for tec in sia.cosiatec(points):
        assert tec.compression == max(other.compression for other in sia.siatec(left)) > 1
        assert np.isin(tec.covered, left).all()
        left = np.setdiff1d(left, tec.covered)
    assert all(tec.compression <= 1 for tec in sia.siatec(left))
    covered, expected = set(), []
    for tec in sia.siatec(points, conjugates=True):
        sizes = len(tec.pattern), len(tec.translators)
        if min(sizes) > 1 and len(set(tec.covered) - covered) >= sum(sizes) - 1:
            covered |= set(tec.covered)
            expected.append(copies(tec))
    assert [*map(copies, sia.siatec_compress(points))] == expected


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_a_planted_pattern(method):
    piece, answer = planted(80, 16, 3)
    options = {"pitch": "chromatic", "segments": False} if "sia" in method else {}
    patterns = ml.discover(piece, method, **options)
    assert mirex_scores(answer, patterns)["establishment"][2] > 0.7
    assert method == "sia" or mirex_scores(answer, patterns)["three_layer"][2] > 0.65
    for notes in patterns[0].occurrences:
        pd.testing.assert_frame_equal(notes, piece.notes.loc[notes.index])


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


short_tunes = st.lists(
    st.lists(st.tuples(st.integers(60, 62), st.sampled_from([1, 2])), min_size=1, max_size=7),
    min_size=2,
    max_size=5,
)


@given(short_tunes, short_tunes)
def test_distinctive_patterns_against_brute_force(own, others):
    def patterns_in(tune):
        events = [
            (
                f"{pitch - before:+}".replace("+0", "0"),
                ("equal", "longer", "shorter")[length - last],
            )
            for (before, last), (pitch, length) in pairwise(tune)
        ]
        choices = [[(step,), (rhythm,), (step, rhythm)] for step, rhythm in events]
        return {
            p
            for n in (1, 2, 3)
            for at in range(len(events) - n + 1)
            for p in product(*choices[at : at + n])
        }

    def holds(pattern, other):
        parts = (pattern[at : at + len(other)] for at in range(len(pattern) - len(other) + 1))
        return other != pattern and any(
            all(set(a) >= set(b) for a, b in zip(p, other)) for p in parts
        )

    inside, outside = ([*map(patterns_in, tunes)] for tunes in (own, others))
    counts = {
        p: [sum(p in s for s in side) for side in (inside, outside)] for p in set().union(*inside)
    }
    distinct = [p for p, (a, b) in counts.items() if a >= 2 and a * len(others) >= 2 * b * len(own)]
    general = [p for p in distinct if not any(holds(p, other) for other in distinct)]
    expected = {" ".join(f"[{', '.join(event)}]" for event in p): counts[p] for p in general}
    corpora = ([melody_of(*zip(*tune)) for tune in tunes] for tunes in (own, others))
    found = ml.distinctive_patterns(*corpora, min_support=0.1, min_distinctiveness=2, max_length=3)
    assert dict(zip(found.pattern, found[["count", "anti_count"]].values.tolist())) == expected
    for (a, b), p_value in zip(found[["count", "anti_count"]].values, found.p_value):
        test = fisher_exact([[a, len(own) - a], [b, len(others) - b]], alternative="greater")
        assert p_value == pytest.approx(test.pvalue)


def test_planted_distinctive_patterns_in_notes_and_chords():
    own = [ml.Piece.from_abc(f'"C"{a} "Am"CA, "F"{b}F "G"G') for a, b in product("EGc", "DAB")]
    others = [ml.Piece.from_abc(f'"C"{a} "F"CB, "G"{b}F "C"G') for a, b in product("EGc", "DAB")]
    best = ml.distinctive_patterns(own, others, viewpoints=["interval"], min_support=0.9).iloc[0]
    assert (best.pattern, best.support, best.anti_support) == (
        "[-3]",
        1,
        0,
    ) and best.p_adjusted < 0.01
    chords = ml.distinctive_patterns(own, others, viewpoints=["root_movement", "chord_quality"])
    assert {"[minor]", "[root -3]"} <= set(chords.pattern)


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
