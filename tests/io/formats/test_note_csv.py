"""Numbers in note tables, as spreadsheets write them."""

import pytest

import musiclib as ml


def onsets(folder, *cells):
    rows = "".join(f"{cell};60;1\n" for cell in cells)
    (folder / "a.csv").write_text(f"onset;pitch;duration\n{rows}", "utf-8")
    return ml.read(folder / "a.csv")[0].notes.onset.tolist()


@pytest.mark.parametrize(
    "cell", ["1200.5", "1,200.5", "1.200,5", "1\xa0200,5", "1'200.5", "2401/2"]
)
def test_marks_for_decimals_and_thousands(tmp_path, cell):
    assert onsets(tmp_path, 0, cell) == [0, 1200.5]


def test_three_decimals_are_not_thousands(tmp_path):
    assert onsets(tmp_path, "0,5", "1,125") == [0.5, 1.125]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("1,200", "could be thousands"), ("NaN", "is not a number"), ("1.2.3", "is not a number")],
)
def test_a_doubtful_number_is_refused_by_its_row(tmp_path, cell, cause):
    with pytest.raises(ml.InputError, match=f"row 3: .*{cause}"):
        onsets(tmp_path, "0.5", cell)
