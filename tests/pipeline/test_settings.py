"""Mistakes in params.yaml stop with their name, and values mean what was typed."""

import pytest
from conftest import ROOT

import musiclib as ml
from musiclib.pipeline import step
from musiclib.pipeline.settings import read_settings

PARAMS = (ROOT / "params.yaml").read_text("utf-8")


def changed(folder, old, new):
    assert old in PARAMS
    (folder / "params.yaml").write_text(PARAMS.replace(old, new, 1), "utf-8")
    return folder / "params.yaml"


def entry(text):
    return "\ncorpora:\n", f"\ncorpora:\n  {text}\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n_folds: 5", "nfolds: 10", "classify.nfolds: did you mean n_folds"),
        ("  n_folds: 5\n", "", "classify.n_folds is missing"),
        ("n_folds: 5", "n_folds: 1", "classify.n_folds cannot be '1'"),
        ("n_folds: 5", "n_folds: 2.5", "classify.n_folds cannot be '2.5'"),
        ("method: learned", "methd: sia", "discover.methd: did you mean method"),
        ("method: learned", "method: cosiatek", "did you mean cosiatec"),
        ("units: 250", "unit: 250", "duarte.lstm.unit: did you mean units"),
        ("\ncompose:", "\ncompse:", "compse: did you mean compose"),
        ("dataset: ryans", "dataset: rians", "did you mean ryans"),
        ("seeds: [0, 1, 2]", "seeds: 3", "seeds must be a list"),
        ("seeds: [0, 1, 2]", "seeds: [0, 1", r"line \d+ is not YAML"),
        ("  bars: 32", "\tbars: 32", r"line \d+ is not YAML"),
        ("  bars: 32", "  bars: 32\n  bars: 8", "duplicate key"),
        (*entry("a: {path: x, repeats: flase}"), "a.repeats cannot be 'flase': did you mean false"),
        (*entry("a: {path: x, lables: folder}"), "did you mean labels"),
        (*entry("a: {dataset: essen, labels: folder}"), "needs a path"),
        (*entry("a b: {path: x}"), "letters, digits"),
        (*entry("a: {}"), "either a path"),
        (*entry("a:"), "corpora.a needs lines"),
        (*entry("Duarte: {path: x}"), "taken"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(ml.InputError, match=f"params.yaml: .*{message}"):
        read_settings(changed(tmp_path, old, new))


def test_values_mean_what_was_typed(tmp_path):
    typed = "no: {path: 2020, classes: [no, se, 01, 1.10, true], repeats: no, voice: 1, labels: }"
    assert read_settings(changed(tmp_path, *entry(typed)))["corpora"]["no"] == {
        "path": "2020",
        "classes": ["no", "se", "01", "1.10", "true"],
        "repeats": False,
        "voice": 1,
        "labels": None,
    }
    settings = read_settings(changed(tmp_path, "learning_rate: 0.005", "learning_rate: 1e-3"))
    assert settings["duarte_tuning"]["lstm"]["learning_rate"] == 0.001


def test_a_stage_ends_on_a_mistake_with_a_sentence(tmp_path):
    with pytest.raises(SystemExit, match=r"^musiclib: .*did you mean n_folds"):
        step("parameters.write", changed(tmp_path, "n_folds", "nfolds"))
