"""The package as a whole: its imports, its types, and the places where it has to run."""

import json
import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT

import musiclib as ml

MAY_IMPORT = {
    "music": [],
    "encoding": ["music"],
    "metrics": ["music", "encoding"],
    "models": ["music", "encoding", "metrics"],
    "io/store": ["music"],
    "io/writers": ["music", "io.store"],
    "io": ["music"],
    "datasets": ["music", "io"],
    "display": ["music", "io.store", "io.writers"],
}


def run(script, **variables):
    words, env = [sys.executable, "-c", script], os.environ | variables
    done = subprocess.run(words, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    allowed = (*MAY_IMPORT[package], package.replace("/", "."), "parallel")
    for path in (ROOT / "musiclib" / package).rglob("*.py"):
        for module in re.findall(r"(?m)^from musiclib\.([\w.]+)", path.read_text("utf-8")):
            assert module.startswith(allowed), path


def test_only_the_neural_package_touches_tensorflow():
    sources = {path: path.read_text("utf-8") for path in (ROOT / "musiclib").rglob("*.py")}
    touching = [path for path, text in sources.items() if re.search(r"\b(keras|tf)\.\w", text)]
    assert {path.parent.name for path in touching} == {"neural"}


def test_classifying_with_a_saved_model_loads_no_heavy_library(classifier, tmp_path):
    ml.save(classifier, tmp_path / "model")
    run(f"""
import sys, musiclib as ml
assert "numpy" not in sys.modules
ml.load({str(tmp_path / "model")!r}).predict(ml.read("tests/cases/tunebook.abc"))
assert not {{"tensorflow", "music21", "sklearn", "scipy.optimize"}} & set(sys.modules)
""")


def test_public_names_have_their_types(tmp_path):
    (tmp_path / "use.py").write_text("import musiclib as ml; reveal_type(ml.read('a')[0]); ml.raed")
    words = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    report = subprocess.run(words, cwd=ROOT, capture_output=True, text=True).stdout
    assert "musiclib.music.piece.Piece" in report and 'no attribute "raed"' in report


def test_without_tensorflow_a_network_says_what_to_install():
    said = run("""
import sys, musiclib as ml
sys.modules["tensorflow"] = sys.modules["keras"] = None
try:
    ml.NoteComposer().fit([ml.Piece.from_abc("CDEF")])
except ImportError as error:
    print(error)
""")
    assert 'pip install ".[neural]"' in said


def test_networks_load_whatever_backend_keras_prefers(tmp_path):
    (tmp_path / "keras.json").write_text(json.dumps({"backend": "jax"}))
    script = """
from musiclib.models.neural.backend import libraries
print(libraries()[1].backend.backend())
"""
    assert run(script, KERAS_HOME=str(tmp_path)).strip() == "tensorflow"


def test_kernels_run_where_nothing_can_be_cached():
    script = """
import tempfile
def refuse(*_, **__):
    raise PermissionError
tempfile.TemporaryFile = refuse  # how numba tries a folder; modes would not stop root
import numpy as np
from musiclib.encoding.hashing import slots_of
print(slots_of(np.arange(4)).sum(), slots_of.stats.cache_path)
"""
    assert run(script).split() == ["6", "None"]


def test_a_cached_kernel_follows_an_edit_to_one_that_it_calls(tmp_path):
    head = "from musiclib.encoding.kernels import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import one\n@kernel\ndef two(): return 2 * one()"
    )
    script = f"import sys; sys.path.append({str(tmp_path)!r}); import outer; print(outer.two())"
    for value in (1, 21):
        (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef one(): return {value}")
        assert int(run(script)) == 2 * value
