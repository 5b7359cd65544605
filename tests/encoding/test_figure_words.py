"""What the classifier's figures are called."""

import re

from musiclib.encoding.figures import ASPECTS, NOTE_VALUES, describe, kinds_of


def test_every_kind_of_figure_has_plain_words_of_its_own():
    names = [describe(kind) for kind in kinds_of(ASPECTS | NOTE_VALUES)]
    assert len(set(names)) == len(names)
    assert not [name for name in names if re.search(r"[_{}]|\w:\w", name)]
