import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.datasets.synthetic import tune_families

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

if "PYTEST_XDIST_WORKER" not in os.environ:  # tests train from cold, and share what they train
    RUNS = tempfile.TemporaryDirectory()
    os.environ["MUSICLIB_RUNS"] = RUNS.name

ROOT = Path(__file__).parents[1]
STORED = Path(__file__).with_name("stored")
CASES = Path(__file__).with_name("cases")
needs_downloads = pytest.mark.skipif(
    not os.environ.get("MUSICLIB_DATA"), reason="needs downloads: set MUSICLIB_DATA"
)


def melody_of(pitches, lengths=1.0, **details):
    lengths = np.broadcast_to(np.array(lengths, dtype=float), len(pitches))
    notes = {"onset": np.cumsum(lengths) - lengths, "duration": lengths, "pitch": pitches}
    return ml.Piece.from_notes(pd.DataFrame(notes), **details)


def triples(frame):
    return frame[["onset", "duration", "pitch"]].to_numpy()


@st.composite
def melodies(draw, least=1, most=40, pitches=(55, 80)):
    note = st.tuples(st.integers(*pitches), st.sampled_from([0.25, 1 / 3, 0.5, 1, 1.5, 3]))
    notes = draw(st.lists(note, min_size=least, max_size=most))
    metre = draw(st.sampled_from([None, "3/4", "6/8", "4/4"]))
    pickup = draw(st.sampled_from([0, 0.5, 1])) if metre else 0
    return melody_of(*zip(*notes), metre=metre, pickup=pickup)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("MUSICLIB_BROWSER") or shutil.which("chromium")
    if not program:
        pytest.skip("needs chromium on PATH, or MUSICLIB_BROWSER")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="session")
def ryans():
    return ml.load_dataset("ryans")


@pytest.fixture(scope="session")
def dances(ryans):
    """Thirty tunes each of three kinds."""
    kinds = ["jig", "reel", "strathspey"]
    return ryans[np.sort(np.concatenate([np.flatnonzero(ryans.labels == k)[:30] for k in kinds]))]


@pytest.fixture(scope="session")
def classifier(dances):
    return ml.ComposerClassifier().fit(dances[::2], dances.labels[::2])


@pytest.fixture(scope="session")
def families():
    """Ten songs in eight variants each, with two marked motifs."""
    return tune_families(ml.read(bundled_folder("essenFolksong/irl.abc"))[:10], 8)
