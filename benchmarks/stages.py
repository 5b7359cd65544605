"""Each notebook through papermill, as DVC runs it; the time includes starting its kernel."""

import subprocess
from functools import partial
from pathlib import Path

import yaml

import musiclib as ml
from benchmarks.inputs import NOTES, SCRATCH, families, quartets, tunes
from benchmarks.timing import Call, Job

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
_TUNES = (30, 300, 3000)
_EXPERIMENTS = ["04_duarte", "05_duarte_tuning", "06_note_composer", "07_scerri"]
_EXPERIMENTS += ["08_motif_finder", "10_ranker", "13_discovery_scores", "15_search_scores"]


def _papermill(notebook: str, **parameters: object) -> Call:
    paths = [folder / f"{notebook}.ipynb" for folder in (NOTEBOOKS, SCRATCH)]
    settings = yaml.safe_dump(
        {k: str(v) if isinstance(v, Path) else v for k, v in parameters.items()}
    )
    words = ["papermill", "--log-level", "ERROR", *paths, *(["-y", settings] if parameters else [])]
    return partial(subprocess.run, words, cwd=NOTEBOOKS, check=True, capture_output=True)


def _reading(count: int) -> Call:
    for number, piece in enumerate(tunes(count)):
        piece.write(SCRATCH / str(count) / str(piece.label) / f"{number}.mid")
    folder = SCRATCH / str(count)
    return _papermill(
        "01_corpus", path=folder, dataset=None, labels="folder", classes=None, reports=SCRATCH
    )


def _general(notebook: str, count: int) -> Call:
    corpus, settings = tunes(count), {"classes": None}
    if notebook == "09_motifs":  # a tenth of the tunes are marked
        corpus, settings = families(count), {}
        corpus.motifs = corpus.motifs[corpus.motifs["piece"].str.endswith("~0")]
    ml.save_corpus(corpus, source := SCRATCH / "corpus.parquet")
    return _papermill(notebook, source=source, reports=SCRATCH, **settings)


def _discover(count: int) -> Call:
    quartets(count).write(path := SCRATCH / "quartets.mid")
    return _papermill("11_discover", path=path, reports=SCRATCH)


JOBS = [
    Job("Stage 01_corpus", "tunes", _TUNES, _reading),
    *(
        Job(f"Stage {name}", "tunes", _TUNES, partial(_general, name))
        for name in ("02_classify", "03_compose", "09_motifs", "12_distinctive", "14_relatives")
    ),
    Job("Stage 11_discover", "notes", NOTES, _discover),
    *(
        Job(f"Stage {name}", "its trial", [0], lambda _, name=name: _papermill(name))
        for name in [*_EXPERIMENTS, "20_report"]
    ),
]
