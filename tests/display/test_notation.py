"""Notation and sound."""

import io
import re

import numpy as np
import pytest
import soundfile
from conftest import melody_of

from musiclib.display import notation, sound


def test_a_piece_shows_and_plays_offline():
    piece = melody_of([69, 71, 72], title="<b>x</b> $a_b$")
    html = piece._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert [source[:11] for source in re.findall('src="(.*?)"', html)] == [
        "data:image/",
        "data:audio/",
    ]
    svg = notation.engrave(piece, {1: "#0072B2"})
    assert svg.count('class="note"') == 3 and "#0072B2" in svg
    samples, rate = soundfile.read(io.BytesIO(sound.mp3(melody_of([69], 4))))
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=2)
