"""Each notebook through papermill, as DVC runs it; the time includes starting its kernel."""

import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import yaml

import musiclib as ml
from benchmarks.inputs import NOTES, SCRATCH, families, quartets, tunes
from benchmarks.timing import Call, Job

Settings = Callable[[int], dict[str, object]]  # a notebook's parameters for a size
NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
_TUNES = (30, 300, 3000)
_FEW_TUNES = (30, 100, 1000)
_ESSEN = {62: "irl", 192: "dva", 1781: "erk"}  # groups by their number of songs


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


def _stored(corpus: ml.Corpus) -> Path:
    ml.save_corpus(corpus, path := SCRATCH / "corpus.parquet")
    return path


def _general(notebook: str, count: int) -> Call:
    corpus, settings = tunes(count), {"classes": None}
    if notebook == "09_motifs":  # a tenth of the tunes are marked
        corpus, settings = families(count), {}
        corpus.motifs = corpus.motifs[corpus.motifs["piece"].str.endswith("~0")]
    return _papermill(notebook, source=_stored(corpus), reports=SCRATCH, **settings)


def _discover(count: int) -> Call:
    quartets(count).write(path := SCRATCH / "quartets.mid")
    return _papermill("11_discover", path=path, reports=SCRATCH)


def _experiment(notebook: str, unit: str, sizes: Sequence[int], settings: Settings) -> Job:
    return Job(f"Stage {notebook}", unit, sizes, lambda n: _papermill(notebook, **settings(n)))


def _airs(**settings: object) -> Settings:
    return lambda count: {"source": _stored(tunes(count)), **settings}


def _families(count: int) -> dict[str, object]:
    return {"source": _stored(families(count))}


def _planted(count: int) -> dict[str, object]:
    half = count // 2
    return {"sources": {"sections": f"planted-short:{half}", "motifs": f"planted-long:{half}"}}


def _marked(count: int) -> dict[str, object]:
    return {"sources": [f"planted-short:{count // 10}"], "songs": _stored(families(count))}


def _executed(count: int) -> dict[str, object]:
    _reading(count)()
    _general("02_classify", count)()
    return {"folder": SCRATCH, "page_path": SCRATCH / "report.html"}


JOBS = [
    Job("Stage 01_corpus", "tunes", _TUNES, _reading),
    *(
        Job(f"Stage {name}", "tunes", _TUNES, partial(_general, name))
        for name in ("02_classify", "03_compose", "09_motifs", "12_distinctive", "14_relatives")
    ),
    Job("Stage 11_discover", "notes", NOTES, _discover),
    _experiment("04_duarte", "tunes", _FEW_TUNES, _airs(pairs=[["compound", "short"]])),
    _experiment("05_duarte_tuning", "tunes", _FEW_TUNES, _airs(main_tunes=None, test_tunes=None)),
    _experiment("06_note_composer", "Essen songs", [*_ESSEN], lambda n: {"group": _ESSEN[n]}),
    _experiment("07_scerri", "tunes", _FEW_TUNES, lambda n: _families(n) | {"files": n}),
    _experiment("08_motif_finder", "tunes", _FEW_TUNES, _families),
    _experiment("10_ranker", "generated pieces", (8, 20, 200), _planted),
    _experiment("13_discovery_scores", "tunes", _FEW_TUNES, _marked),
    _experiment("15_search_scores", "tunes", _FEW_TUNES, _families),
    _experiment("20_report", "tunes", _FEW_TUNES, _executed),
]
