"""The stages' wiring, kept runs, the report, and parallel work."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from stage_modules import ROOT, cells, files_used

import musiclib as ml
from musiclib import parallel
from musiclib.metrics.splits import folds, predict_fold
from musiclib.pipeline import parameters
from musiclib.pipeline.results import Results
from musiclib.pipeline.runs import run_and_keep

PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())
STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
    if name not in ("parameters", "files")
}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_passes_only_known_parameters_and_lists_its_modules(name):
    words, deps = shlex.split(STAGES[name]["cmd"]), STAGES[name]["deps"]
    notebook = next(word for word in words if word.startswith("notebooks/"))
    (cell,) = cells(notebook, "parameters")
    known = {statement.targets[0].id for statement in ast.parse(cell).body}
    per_corpus = {"corpus": parameters.CORPUS_SETTINGS, "classes": ["classes"]}
    for flag, value in pairwise(words):
        if flag == "-r":
            assert value in known
        elif flag == "-f":
            section = re.split("[/.]", value)[2]
            assert set((PARAMS | per_corpus)[section]) <= known and value in deps
    for file in {notebook, *files_used(notebook)}:
        assert any(file == dep or file.startswith(f"{dep}/") for dep in deps), file


def test_imports_run_one_way():
    allowed = {
        "": set(),
        "io": {"io"},
        "datasets": {"io", "datasets"},
        "encoding": {"encoding"},
        "metrics": {"metrics"},
        "display": {"display"},
        "models": {"encoding", "metrics", "models"},
    }
    for package, may_use in allowed.items():
        for path in (ROOT / "musiclib" / package).glob("**/*.py" if package else "*.py"):
            used = re.findall(r"(?m)^from musiclib\.(\w+)\.", path.read_text("utf-8"))
            assert set(used) <= may_use, path


def test_classifying_loads_neither_tensorflow_nor_music21():
    script = """
import sys, musiclib as ml
assert "numpy" not in sys.modules
tunes = ml.read("tests/cases/tunebook.abc")
ml.ComposerClassifier().fit(tunes, ["a", "b"]).predict(tunes)
assert not {"tensorflow", "music21"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)


def fit_or_stop(index, pieces, log):
    with open(log, "a") as file:
        file.write(f"{len(pieces)}")
    if len(pieces) == 2 and not os.path.exists(f"{log}.go"):
        raise KeyboardInterrupt
    return index.fit(pieces)


def test_finished_runs_are_kept_across_an_interruption(tmp_path, dances):
    log = tmp_path / "log"
    jobs = [(ml.TuneIndex(), list(dances[:count]), str(log)) for count in (1, 2, 3)]
    with joblib.parallel_config(n_jobs=1):
        with pytest.raises(KeyboardInterrupt):
            run_and_keep(fit_or_stop, jobs, tmp_path, "runs")
        (tmp_path / "log.go").touch()
        finished = run_and_keep(fit_or_stop, jobs, tmp_path, "runs")
        jobs[0][0].candidates = 5
        run_and_keep(fit_or_stop, jobs, tmp_path, "runs")
    assert [len(index.ids_) for index in finished] == [1, 2, 3]
    assert log.read_text() == "12" + "23" + "1"


def test_a_stages_earlier_results_stay_until_it_finishes(tmp_path):
    def files():
        return sorted(path.name for path in tmp_path.rglob("*.*"))

    first = Results(tmp_path, "stage")
    for name in ("again", "dropped"):
        first.table(pd.DataFrame({"a": [1]}), name)
    first.metrics(score=1)
    first.finish()
    second = Results(tmp_path, "stage")
    second.table(pd.DataFrame({"a": [2]}), "again")
    assert files() == ["again.csv", "dropped.csv", "stage.json"]
    assert "score" in (tmp_path / "metrics/stage.json").read_text()
    second.finish()
    assert files() == ["again.csv", "stage.json"]
    outputs = [out for stage in STAGES.values() for out in stage["outs"] + stage.get("metrics", [])]
    assert all(settings["persist"] for out in outputs for settings in out.values())


def test_one_worker_many_and_a_cluster_agree(dances, monkeypatch):
    from distributed import LocalCluster

    def work():
        models = [
            ml.ComposerClassifier(),
            ml.ComposerClassifier(ml.NoteComposer(units=4, epochs=1)),
        ]
        splits = folds(dances.labels, ml.duplicate_groups(dances), 2)
        jobs = [
            (model, list(dances), dances.labels, *split) for model in models for split in splits
        ]
        patterns = parallel.run(ml.discover, [(piece,) for piece in dances[:4]], "pieces")
        notes = [piece.array for piece in ml.read(ROOT / "tests/cases/tunebook.abc")]
        return parallel.run(predict_fold, jobs, "folds"), [p[0].rows for p in patterns], notes

    with joblib.parallel_config(n_jobs=1):
        alone = work()
    np.testing.assert_equal(work(), alone)
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**settings) as cluster:
        monkeypatch.setenv("MUSICLIB_CLUSTER", cluster.scheduler_address)
        np.testing.assert_equal(work(), alone)
        assert cluster.scheduler.n_tasks > 0


@pytest.mark.parametrize(
    ("corpora", "cause"),
    [
        ({"a b": {"path": "x"}}, "letters"),
        ({"a": {}}, "path"),
        ({"a": {"path": "x", "lables": 1}}, "lables"),
    ],
)
def test_bad_entries_under_corpora(tmp_path, corpora, cause):
    (tmp_path / "params.yaml").write_text(yaml.safe_dump({"corpora": corpora}))
    with pytest.raises(ml.InputError, match=cause):
        parameters.write(tmp_path / "params.yaml", tmp_path)


def test_a_users_folder_gets_its_report_through_dvc(tmp_path, families):
    project, folder = tmp_path / "project", tmp_path / "my $tunes; 'here'"
    for name in ("notebooks", "musiclib"):
        shutil.copytree(ROOT / name, project / name)
    shutil.copy(ROOT / "dvc.yaml", project)
    names = ["<b>x</b>", "=1+1", "$a_b_c$", "../x"]
    rows = [(f"{number}.mid", names[number // 8]) for number in range(25) if number % 8 != 7]
    for number, piece in enumerate(families[:32]):
        ml.Piece.from_notes(piece.notes, metre=piece.metre, title=names[number % 4]).write(
            folder / f"{number}.mid"
        )
    (folder / "broken.mid").write_text("<script>")
    pd.DataFrame([*rows, ("lost", "a")], columns=["File", "Label"]).to_csv(
        tmp_path / "l.csv", sep=";", index=False
    )
    (tmp_path / "m.csv").write_text("piece,motif,first note,last note\n0,<i>up</i>,3,8\n")
    mine = {
        "path": str(folder),
        "labels": str(tmp_path / "l.csv"),
        "motifs": str(tmp_path / "m.csv"),
    }
    settings = {"corpora": {"mine": mine, "bare": {"path": str(folder / "0.mid")}}}
    settings["classify"] = {"n_folds": 2, "curve_sizes": [2], "seed": 0}
    (project / "params.yaml").write_text(yaml.safe_dump(PARAMS | settings))

    def dvc(*words):
        done = subprocess.run(
            ["dvc", *words],
            cwd=project,
            capture_output=True,
            text=True,
            env=os.environ | {"DVC_NO_ANALYTICS": "1"},
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return sorted(re.findall(r"Running stage '(.*)'", done.stdout))

    dvc("init", "--no-scm")
    shutil.copy(ROOT / ".dvc/config", project / ".dvc/config.local")
    shutil.copy(ROOT / ".dvcignore", project)
    dvc("repro", "report")
    page = (project / "reports/html/mine.html").read_text("utf-8")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "Too small to cross-validate" in page
    assert not re.search(r"<b>x|<i>up|<script|import musiclib|(src|href)=\"http", page)
    assert "broken.mid" in page and "lost" in page and "<audio" in page
    tables = project / "reports/tables/mine"
    predictions = pd.read_csv(tables / "classify/each_prediction.csv", index_col="id")
    assert predictions.predicted[[7, 15]].tolist() == ["<b>x</b>", "'=1+1"]
    assert set(pd.read_csv(tables / "motifs/each_found_motif.csv").piece) == set(range(1, 8))
    bare = (project / "reports/html/bare.html").read_text("utf-8")
    assert "needs labels" in bare and "needs a table of marked motifs" in bare

    looking = ["files@bare", "files@mine", "parameters"]
    assert dvc("repro", "report") == looking
    for changed in (tmp_path / "l.csv", folder / "new.abc"):
        with changed.open("a") as file:
            file.write("7.mid;a\n" if changed.suffix == ".csv" else "X:1\nK:C\nCDEF|")
        assert dvc("repro", "corpus") == ["corpus@mine", *looking]
    (project / "params.yaml").write_text(yaml.safe_dump(PARAMS))
    assert dvc("repro", "files@ryans") == ["files@ryans", "parameters"]
    assert dvc("repro", "files@ryans") == []
