"""Damaged scores are read, or refused with a cause; they never trip the readers."""

import random
import re

import pytest
from conftest import CASES

import musiclib as ml
from musiclib.io.formats import abc, kern, musicxml

READERS = {
    "abc": lambda text: [abc.read(lines, repeats=True) for _, lines in abc.split(text)],
    "krn": lambda text: [kern.read(text, repeats=True)],
    "musicxml": lambda text: [musicxml.read(text.encode(), repeats=True)],
}
ODD = ["", "0", "-1", "99", "9" * 5000, "nan", "inf", "1e300", "1.5", "²", "x", " ", "/", "%"]


@pytest.mark.parametrize("kind", READERS)
def test_damaged_files_raise_only_input_errors(kind):
    pattern = r"<[^<>]*>|[^<]+" if kind == "musicxml" else r"(?s)\d+|."
    texts = [path.read_text("utf-8", "replace") for path in sorted(CASES.glob(f"*.{kind}"))]
    files = [re.findall(pattern, text) for text in texts]
    pool = [token for tokens in files for token in tokens]
    rng, read, refused = random.Random(0), 0, 0
    for _ in range(1500):
        tokens = list(rng.choice(files))
        free = [at for at, token in enumerate(tokens) if kind != "musicxml" or token[0] != "<"]
        for at in rng.sample(free, 2):
            tokens[at] = rng.choice([rng.choice(ODD), tokens[at] + rng.choice(pool)])
        try:
            for piece in READERS[kind]("".join(tokens)):
                assert set(piece.notation.order) <= set(range(len(piece.notation.bars)))
            read += 1
        except ml.InputError:
            refused += 1
    assert min(read, refused) > 50


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("abc", "K:C\n|:" + "C|:" * 40 + "D:|" * 40, "bars with repeats played out"),
        ("abc", "K:C\nC|Z999999|", "signs in a tune"),
        ("abc", "K:C\nC/0", "divides by zero"),
        ("krn", "**kern\n4%0c\n*-", "line 2: .* not a note value"),
        ("musicxml", "<score-partwise><part><measure>", "cut short"),
        ("musicxml", "<score-partwise><note><duration>x</duration></note></score-partwise>", "'x'"),
    ],
)
def test_refusals_name_the_cause(kind, text, cause):
    with pytest.raises(ml.InputError, match=cause):
        READERS[kind](text)
