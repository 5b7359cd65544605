"""Model files: versioned, whole or absent, and only data."""

import io
import json
import os
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from conftest import STORED, melody_of
from sklearn.svm import LinearSVC

import musiclib as ml


def rewritten(path, **changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    array = changes.pop("array", members["0.npy"])
    members |= {
        "model.json": json.dumps(json.loads(members["model.json"]) | changes),
        "0.npy": array,
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def saved(tmp_path):
    ml.save(ml.TuneIndex().fit([melody_of([60, 62, 64], id="first")]), tmp_path / "model")
    return tmp_path / "model"


def test_a_newer_version_is_refused_by_name(saved):
    with pytest.raises(ml.InputError, match="version 99 needs a newer musiclib"):
        ml.load(rewritten(saved, version=99))


def test_loading_runs_nothing(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pickled = io.BytesIO()
    np.save(pickled, np.array([Trap()]))
    with pytest.raises(ml.InputError):
        ml.load(rewritten(saved, array=pickled.getvalue()))
    with pytest.raises(ml.InputError, match="not a musiclib model"):
        ml.load(rewritten(saved, content={"model": ["os.system", {"dict": []}, {"dict": []}]}))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ml.InputError, match="LinearSVC"):
        ml.save(LinearSVC(), tmp_path / "other")


def test_an_interrupted_save_keeps_the_old_file(saved, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ml.save(ml.TuneIndex().fit([melody_of([60], id="second")]), saved)
    assert ml.load(saved).ids_ == ["first"] and list(saved.parent.iterdir()) == [saved]


def test_files_of_format_version_1_still_give_their_answers():
    tunes = ml.load_corpus(STORED / "version-1.parquet")
    stored = ml.load(STORED / "version-1.musiclib")
    np.testing.assert_allclose(
        stored["classifier"].predict_proba(tunes), stored["chances"], atol=1e-6
    )
    assert stored["finder"].predict(tunes).start.tolist() == stored["starts"]
    assert stored["finder"].index_.search(tunes[0]).id.tolist() == stored["relatives"]


def test_a_process_killed_while_saving_leaves_a_whole_file(tmp_path):
    script = """
import itertools, sys, numpy as np, musiclib as ml
for turn in itertools.count():
    ml.save(np.full(300_000, turn), sys.argv[1])
    print(flush=True)
"""
    for delay in np.random.default_rng(0).uniform(0, 0.03, 6):
        words = [sys.executable, "-c", script, tmp_path / "model"]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
        assert np.unique_counts(ml.load(tmp_path / "model")).counts.tolist() == [300_000]
