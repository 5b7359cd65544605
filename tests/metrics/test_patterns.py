"""The MIREX scores against mir_eval's, and their file format."""

import mir_eval
import pytest
from hypothesis import given
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.synthetic import planted
from musiclib.io.mirex import read_patterns, write_patterns
from musiclib.metrics.patterns import mirex_scores

point = st.tuples(st.integers(0, 6), st.integers(60, 63))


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
