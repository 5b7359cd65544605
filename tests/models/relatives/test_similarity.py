"""The parts of the similarity against their definitions, and what it must not depend on."""

from functools import cache

import numpy as np
import pytest
from conftest import melodies, melody_of
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.datasets.synthetic import excerpt, variant
from musiclib.models.relatives import covering, pulses
from musiclib.models.relatives.alignment import Tunes
from musiclib.models.relatives.figures import KINDS, cosines, figures_of
from musiclib.models.relatives.material import material


def score(first, second):
    return ml.TuneIndex().fit([first]).search(second).score[0]


def joined(*lines):
    gaps = [np.append(np.diff(line["onset"]), line["duration"][-1]) for line in lines]
    return melody_of(np.concatenate([line["pitch"] for line in lines]), np.concatenate(gaps))


@given(melodies(most=12, pitches=(60, 63)), melodies(most=12, pitches=(60, 63)), st.integers(0, 4))
def test_covering_matches_its_definition(first, second, edge):
    tunes = material(Tunes.of([first, second]))
    own, other = tunes[0], tunes[1]

    def paired(row, column):
        gain = covering.gain(*(own[row] - other[column])[:3], own[row, 3] * other[column, 3])
        return gain * min(own[row, 4], other[column, 4])

    @cache
    def best(row, column):
        """Of the alignments that have used so many notes of own, and stand there in the other."""
        if not (row and column):
            return -own[:row, 4].sum() - other[:column, 4].sum()
        arrivals = [best(row - 1, column - 1), -edge - (row - 1) * covering.PASS]
        arrivals += [leaving(at, row - 1) - covering.JUMP for at in range(1, row)]
        gaps = best(row - 1, column) - own[row - 1, 4], best(row, column - 1) - other[column - 1, 4]
        return max(max(arrivals) + paired(row - 1, column - 1), *gaps)

    def leaving(row, until):
        anywhere = max(best(row, column + 1) for column in range(len(other)))
        return anywhere - (until - row) * covering.PASS

    ends = [leaving(row + 1, len(own)) - edge for row in range(len(own))]
    spans, still = tunes.spans(np.arange(2)), np.zeros((1, 2))
    found = covering.cover(tunes.notes, spans[:1], spans[1:], still, np.float32([edge]))
    assert found[0] == pytest.approx(max(best(len(own), len(other)), *ends), abs=1e-3)


@given(melodies(), melodies())
def test_cosines_match_their_definition(first, second):
    figures, rarity = figures_of(Tunes.of([first, second])), np.arange(KINDS).astype(np.uint8)
    own, other = (np.isin(np.arange(KINDS), figures[row]) * rarity**0.5 for row in (0, 1))
    spans = figures.spans(np.arange(2))
    found = cosines(figures.notes, spans[:1], figures.notes, spans[1:], rarity)[0]
    assert found * np.linalg.norm(own) * np.linalg.norm(other) == pytest.approx(own @ other, 1e-3)


def test_pulses_see_through_passing_notes_and_count_jumps():
    bars = ["G3 d3|B3 G3|A3 c3|G6|", "G2A d2c|B2A G2G|A2B c2A|G6|", "A3 c3|G6|G3 d3|B3 G3|"]
    tunes = Tunes.of([ml.Piece.from_abc(f"M:6/8\nL:1/8\nK:G\n{text}") for text in bars])
    plain, ornate, turned = map(pulses.pulses_of(tunes).__getitem__, range(3))
    assert (plain - plain[0]).tolist() == np.repeat([0, 4, 2, 0, 1, 3, 0, 0], 6).tolist()
    assert pulses.agreement(plain, ornate, plain[0] - ornate[0]) == pytest.approx(1 - 10 / 56)
    assert pulses.agreement(plain, turned, 0) == pytest.approx(7 / 8)


@given(st.integers(1, 6), st.integers(1, 6), st.randoms())
def test_agreement_matches_its_definition(rows, columns, random):
    own, other = (np.int16(random.choices(range(2), k=6 * size)) for size in (rows, columns))
    gains = (own.reshape(-1, 1, 6) == other.reshape(-1, 6)) @ [2, 1, 1, 1, 1, 1]

    def best(gains):
        totals = gains[0]
        for row in gains[1:]:
            totals = row + np.maximum(np.r_[-99, totals[:-1]], totals.max(initial=0) - pulses.JUMP)
        return totals.max(initial=0) / (7 * len(gains))

    found = pulses.agreement(own, other + np.int16(3), -3)
    assert found == pytest.approx((best(gains) + best(gains.T)) / 2)


def test_a_setting_in_another_mode_is_found_among_few_candidates(dances):
    bars = "B2A2 G2dc|B2A2 G2g2|e2ed c2e2|d2dc B2d2|c2B2 A2G2|FGAF D2dc|BABG A2F2|G8|"
    major, minor = (ml.Piece.from_abc(f"M:4/4\nL:1/8\nK:{key}\n{bars}") for key in ("G", "Gm"))
    own = pulses.pulses_of(Tunes.of([major, minor.transpose(2)]))
    spans = own.spans(np.arange(2))
    assert pulses.agreements(own.notes, spans[:1], own.notes, spans[1:]) == 1
    found = ml.TuneIndex(candidates=6).fit([*dances, minor]).concordance([major])
    assert found.match.tolist() == [minor.id] and found.score[0] < 1


@given(melodies(), melodies())
def test_a_score_is_symmetric_and_from_0_to_1(first, second):
    assert 0 <= score(first, second) == pytest.approx(score(second, first), abs=2e-3)
    assert score(first, second) <= score(first, first.transpose(4)) == 1


def test_repeats_order_and_further_parts_keep_a_tune_close(dances):
    files, rng = (
        sorted(bundled_folder("ryansMammoth").glob("*.abc"))[::150],
        np.random.default_rng(0),
    )
    for tune, once, other in zip(ml.read(files), ml.read(files, repeats=False), dances[::-1]):
        first, second = np.array_split(tune.line, 2)
        varied = [variant(tune, rng, change=0.4).line for _ in range(4)]
        assert score(tune, once) > 0.9
        assert score(tune, joined(second, first)) > 0.7
        assert score(tune, joined(tune.line, other.line[:60])) > 0.6
        assert score(tune, joined(*varied, tune.line)) > 0.35


def test_all_of_a_long_piece_counts(dances):
    lines = [piece.line for piece in dances[:20]]
    assert score(joined(*lines[:16]), joined(*lines[16:], *lines[4:16])) > 0.65


def test_an_excerpt_finds_its_tune(dances):
    index, rng = ml.TuneIndex().fit(dances), np.random.default_rng(0)
    for tune in dances[::6]:
        assert index.search(excerpt(tune, 16, rng).transpose(2), 1).id[0] == tune.id


def test_a_score_is_the_same_in_any_collection(families, dances):
    found = ml.TuneIndex().fit([*dances, *families[1:]]).search(families[0], 30)
    assert found.score[0] == pytest.approx(score(families[found.id[0]], families[0]), abs=2e-4)
    assert found.score[6] > 0.3 and (found.score[10:] == 0).all()
