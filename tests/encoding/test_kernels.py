"""Compiled kernels against their own source."""

import numpy as np

import musiclib as ml
from musiclib.encoding import key_cues
from musiclib.encoding.kernels import uncompiled
from musiclib.encoding.keys import notes_of


def test_a_small_first_job_gets_the_compiled_kernels_answer(dances, monkeypatch):
    notes = notes_of([*dances[:5], ml.Piece.from_abc("M:3/4\n[CEG]2 [B,DG]2 [CEc]2")])
    found = []
    for choose in (lambda kernel, _: kernel, lambda kernel, _: uncompiled(kernel)):
        monkeypatch.setattr(key_cues, "for_size", choose)
        found.append(key_cues.key_cues(notes))
    np.testing.assert_allclose(*found, rtol=1e-12)
