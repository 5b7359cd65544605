"""What dvc.yaml says of each stage, held against what its notebook does."""

import ast
import json
import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
import yaml
from conftest import ROOT

import musiclib as ml
from musiclib.pipeline import parameters
from musiclib.pipeline.code import files_behind, imported_by
from musiclib.pipeline.outputs import Results
from musiclib.pipeline.settings import PUBLISHED
from musiclib.pipeline.trials import run_code

DECLARED = yaml.safe_load((ROOT / "dvc.yaml").read_text().replace("${key}", "ryans"))["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in DECLARED.items()}
NOTEBOOKS = {
    name: match[1]
    for name, stage in STAGES.items()
    if (match := re.search(r" notebooks/(\w+)\.ipynb", stage["cmd"]))
}
LOADING = {"read", "inputs", "scerri_data", "textures"}  # the last one times the readers


def outputs(name):
    listed = STAGES[name]["outs"] + STAGES[name].get("metrics", [])
    return {path: options for output in listed for path, options in output.items()}


def flags(name, wanted):
    words = shlex.split(STAGES[name]["cmd"])
    return [after for (flag, _), after in pairwise(pairwise([*words, ""])) if flag == wanted]


def code_of(notebook, tag=None):
    cells = json.loads((ROOT / f"notebooks/{notebook}.ipynb").read_bytes())["cells"]
    return "\n".join(
        "".join(cell["source"])
        for cell in cells
        if cell["cell_type"] == "code" and (tag is None or tag in cell["metadata"].get("tags", []))
    )


def dependencies(name):
    """A stage's own, and those of the stages whose digests it depends on."""
    own = STAGES[name]["deps"]
    digests = [Path(dep).stem for dep in own if dep.startswith("data/code/")]
    return [*own, *(dep for stage in digests for dep in STAGES[stage]["deps"])]


def depends_on(name, file):
    return any(Path(file).is_relative_to(dep) for dep in dependencies(name))


@pytest.fixture(scope="module")
def parameter_files(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    parameters.write(ROOT / "params.yaml", root / parameters.FOLDER)
    return root


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_stage_passes_only_parameters_that_its_notebook_has(name, parameter_files):
    cell = ast.parse(code_of(NOTEBOOKS[name], "parameters"))
    passed = {parameter for parameter, _ in flags(name, "-r")}
    for file, _ in flags(name, "-f"):
        assert file in STAGES[name]["deps"]
        passed |= set(yaml.safe_load((parameter_files / file).read_bytes()))
    assert passed and passed <= {statement.targets[0].id for statement in cell.body}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_stage_depends_on_all_that_its_notebook_imports(name):
    code = code_of(NOTEBOOKS[name])
    public = [getattr(ml, used).__module__ for used in re.findall(r"\bml\.(\w+)", code)]
    for file in files_behind([*public, *imported_by(ast.walk(ast.parse(code)))]):
        assert depends_on(name, file.relative_to(ROOT)), file


def test_only_loading_stages_depend_on_the_readers_and_no_training_on_plots_or_scores():
    readers = {name for name in STAGES if depends_on(name, "musiclib/io/formats/abc.py")}
    assert readers == LOADING | {"reading"}
    training = [name for name in STAGES if depends_on(name, "musiclib/models/neural")]
    training = [name for name in training if name.endswith("_training")]
    for file in ("display/plots.py", "display/sound.py", "metrics/uncertainty.py"):
        assert training and not any(depends_on(name, f"musiclib/{file}") for name in training)
    assert not [path for name in STAGES for path in outputs(name) if path.startswith("musiclib")]


@pytest.mark.parametrize("name", [name for name in NOTEBOOKS if len(outputs(name)) > 2])
def test_a_stage_rewrites_or_removes_every_output_that_persists(name, tmp_path, monkeypatch):
    """DVC itself deletes the others. Papermill rewrites the executed notebook."""
    kept = [path for path, options in outputs(name).items() if options.get("persist")]
    kept = [tmp_path / path for path in kept if not path.endswith(".ipynb")]
    for path in kept:
        file = path if path.suffix else path / "old.csv"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("stale")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    places = {"reports": "reports", "name": "ryans", "model_folder": "data/corpora/ryans/model"}
    with joblib.parallel_config(n_jobs=1), plt.rc_context():
        run_code(NOTEBOOKS[name], **places)
    plt.close("all")
    assert all(path.exists() for path in kept)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in files if file.read_bytes() == b"stale"] == []


def test_every_other_output_is_deleted_by_dvc_or_is_a_single_page():
    for name in STAGES:
        persisting = [path for path, options in outputs(name).items() if options.get("persist")]
        assert len(outputs(name)) > 2 or all(p.endswith((".ipynb", ".html")) for p in persisting)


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


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a clone")
def test_git_keeps_the_published_results_and_ignores_a_users():
    def ignored(paths):
        words = ["git", "check-ignore", "--no-index", *paths]
        return subprocess.run(words, cwd=ROOT, capture_output=True, text=True).stdout.split()

    paths = [path if Path(path).suffix else f"{path}/a.csv" for n in STAGES for path in outputs(n)]
    results = [path for path in paths if re.match("reports/(tables|figures|metrics)", path)]
    assert not ignored([path.replace("ryans", name) for path in results for name in PUBLISHED])
    mine = [path.replace("ryans", "mine") for path in paths if "ryans" in path]
    assert ignored(mine) == mine
