"""Kept runs: made once, and again whenever anything that made them changes."""

import shutil
from dataclasses import replace

import joblib
import pytest
from conftest import ROOT

import musiclib as ml
from musiclib.pipeline import code, runs
from musiclib.pipeline.runs import Run, run_and_keep


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """The number of pieces in each fit that really took place."""
    sizes, fit = [], ml.ViewpointComposer.fit

    def counted(self, pieces):
        sizes.append(len(pieces))
        if sizes == [1, 2]:
            raise KeyboardInterrupt
        return fit(self, pieces)

    monkeypatch.setattr(ml.ViewpointComposer, "fit", counted)
    monkeypatch.setenv("MUSICLIB_RUNS", str(tmp_path / "runs"))
    with joblib.parallel_config(n_jobs=1):
        yield sizes


def bits(pieces, asked, **settings):
    run = Run(ml.ViewpointComposer(**settings), (pieces,), {"transform": (asked,)})
    return run_and_keep([run], "runs")[0]["transform"]


def test_finished_runs_are_kept_across_an_interruption(fits, dances):
    jobs = [Run(ml.ViewpointComposer(), (dances[:count],)) for count in (1, 2, 3)]
    with pytest.raises(KeyboardInterrupt):
        run_and_keep(jobs, "runs")
    assert [len(run["model"].held_out_) for run in run_and_keep(jobs, "runs")] == [1, 2, 3]
    assert fits == [1, 2, 2, 3]


def test_other_notes_or_settings_train_again_but_titles_and_questions_do_not(fits, dances):
    first = bits(dances[:3], dances[3:5])
    assert (
        bits([replace(p, title="x", source="y") for p in dances[:3]], dances[3:5]) == first
    ).all()
    assert len(bits(dances[:3], dances[3:9])) == 6 and fits == [3]
    assert (bits(dances[:3], dances[3:5], max_order=0) != first).all()
    assert (bits(dances[5:8], dances[3:5]) != first).all() and fits == [3, 3, 3]


@pytest.mark.parametrize(
    ("module", "edit", "retrains"),
    [
        ("models/style/ngrams.py", "EDITED = 1", True),
        ("encoding/timing.py", "EDITED = 1", True),
        ("music/bars.py", "EDITED = 1", True),
        ("music/bars.py", "# edited", False),
        ("metrics/patterns.py", "EDITED = 1", False),
        ("display/plots.py", "EDITED = 1", False),
        ("io/reading.py", "EDITED = 1", False),
    ],
)
def test_a_model_is_made_again_when_its_code_changes(
    fits, dances, tmp_path, monkeypatch, module, edit, retrains
):
    package = tmp_path / "musiclib"
    shutil.copytree(ROOT / "musiclib", package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "PACKAGE", package)
    monkeypatch.setattr(runs, "_code", runs._code.__wrapped__)
    bits(dances[:3], dances[:1])
    with (package / module).open("a") as file:
        file.write(edit)
    bits(dances[:3], dances[:1])
    assert len(fits) == 1 + retrains


def test_runs_are_kept_outside_the_clone(monkeypatch, tmp_path):
    monkeypatch.delenv("MUSICLIB_RUNS")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert runs.runs_folder().is_relative_to(tmp_path)
