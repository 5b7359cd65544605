"""A user's folder to a report, through make and through DVC, in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from conftest import ROOT
from playwright.sync_api import expect

import musiclib as ml

PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())
QUICK = {"classify": {"n_folds": 2, "curve_sizes": [2], "seed": 0}}


@pytest.fixture
def project(tmp_path):
    for name in ("notebooks", "musiclib", ".dvc"):
        shutil.copytree(
            ROOT / name, tmp_path / "project" / name, ignore=shutil.ignore_patterns("tmp")
        )
    for name in [
        "dvc.yaml",
        ".dvcignore",
        ".gitignore",
        "Makefile",
        "pyproject.toml",
        "requirements.lock",
    ]:
        shutil.copy2(ROOT / name, tmp_path / "project")
    (tmp_path / "project/params.yaml").write_text(yaml.safe_dump(PARAMS | QUICK))
    run(tmp_path / "project", "git", "init")
    run(tmp_path / "project", "git", "add", ".")
    return tmp_path / "project"


@pytest.fixture
def mine(tmp_path, families):
    folder = tmp_path / "my $(tunes); 'here'"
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
    return {
        "path": str(folder),
        "labels": str(tmp_path / "l.csv"),
        "motifs": str(tmp_path / "m.csv"),
    }


def run(project, *words, succeeds=True):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"PYTHONPATH": str(project), "PATH": path, "LOKY_MAX_CPU_COUNT": "1"}
    done = subprocess.run(words, cwd=project, capture_output=True, text=True, env=env)
    assert (done.returncode == 0) == succeeds, done.stderr[-3000:]
    return done.stdout + done.stderr


def make(project, *variables, **options):
    return run(project, "make", "--assume-old=.venv/installed", "report", *variables, **options)


def changed_files(project):
    return run(project, "git", "ls-files", "--modified", "--others", "--exclude-standard").split()


def test_make_reports_on_a_folder_and_changes_no_tracked_file(project, mine, browser):
    tables = f"LABELS={mine['labels']}", f"MOTIFS={mine['motifs']}"
    asked = "TYPED=GAB; [K:D] FED", f"OTHER={mine['path']}/1.mid"
    said = make(project, f"CORPUS={mine['path']}", *tables, *asked, "NAME=mine")
    assert "reports/html/mine.html" in said
    expect.set_options(timeout=30_000)
    page = browser.new_page()
    page.goto((project / "reports/html/mine.html").as_uri())
    expect(page.locator("main")).to_contain_text("The motif [K:D] FED is found")
    expect(page.locator("main")).to_contain_text("The other collection has")
    text = ""
    for link in page.locator("nav a").all()[1:]:
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        text += page.locator("main").inner_text()
        assert page.locator("main i, main script").count() == 0
    assert all(words in text for words in ("broken.mid", "lost", "<b>x</b>", "<i>up</i>"))
    assert not re.search(r"\b(NaN|inf|None|null|undefined|tf-idf|Bonferroni|import)\b[^ ]", text)
    tables = project / "reports/tables/mine"
    predictions = pd.read_csv(tables / "classify/each_prediction.csv", index_col="id")
    assert predictions.suggested[[7, 15]].tolist() == ["<b>x</b>", "'=1+1"]
    assert set(pd.read_csv(tables / "motifs/each_found_motif.csv").piece) == set(range(1, 8))
    assert ml.load(project / "data/corpora/mine/model/classifier.musiclib").classes_.size == 4

    make(project, f"CORPUS={mine['path']}/0.mid", "NAME=mine")
    page.reload()
    expect(page.locator("nav a").first).to_have_text("Summary")
    assert not {"Classes", "Motifs", "Hallmarks"} & {*page.locator("nav a").all_inner_texts()}
    assert not [*(project / "data/corpora/mine/model").iterdir(), *(tables / "classify").iterdir()]
    assert changed_files(project) == []


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ([], "say where your music is"),
        (["CORPUS=nowhere"], "nowhere: No such file"),
        (["CORPUS=.", "NAME=ryans"], "ryans is taken"),
        (["CORPUS=.", "NAME=../a"], "letters, digits"),
    ],
)
def test_make_refuses_in_a_sentence(project, variables, message):
    said = make(project, *variables, succeeds=False)
    assert message in said and "Traceback" not in said


def test_dvc_reruns_what_a_change_can_alter(project, mine):
    def ran(target):
        return set(re.findall(r"Running stage '(.*)'", run(project, "dvc", "repro", target)))

    def append(path, text):
        with open(path, "a") as file:
            file.write(text)

    assert "read@ryans" in ran("read@ryans") and ran("read@ryans") == set()
    settings = PARAMS | QUICK | {"corpora": {"mine": mine}}
    (project / "params.yaml").write_text(yaml.safe_dump(settings))
    assert "report@mine" in ran("report@mine")
    assert "has 32 pieces" in (project / "reports/html/mine.html").read_text("utf-8")
    assert sorted(changed_files(project)) == ["dvc.lock", "params.yaml"]

    looking = {"files@mine", "parameters"}
    append(project / "musiclib/io/reading.py", "EDITED = 1\n")
    append(project / "musiclib/music/piece.py", "# edited\n")
    assert ran("report@mine") == {*looking, "core", "reading", "read@mine"}
    append(mine["labels"], "7.mid;a\n")
    assert ran("corpus@mine") == {*looking, "read@mine", "corpus@mine"}
    append(f"{mine['path']}/new.abc", "X:1\nK:C\nCDEF|")
    assert ran("read@mine") == {*looking, "read@mine"}
