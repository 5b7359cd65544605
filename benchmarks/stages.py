"""Each notebook through papermill, as DVC runs it; the time includes starting its kernel."""

import os
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import musiclib as ml
from benchmarks.inputs import NOTES, SCRATCH, families, quartets, tunes
from benchmarks.timing import Call, Job
from musiclib.pipeline.settings import SECTIONS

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

    def from_cold() -> None:
        with TemporaryDirectory() as runs:
            cold = os.environ | {"MUSICLIB_RUNS": runs}
            subprocess.run(words, cwd=NOTEBOOKS, env=cold, check=True, capture_output=True)

    return from_cold


def _report(count: int) -> Call:
    for number, piece in enumerate(tunes(count)):
        piece.write(SCRATCH / str(count) / str(piece.label) / f"{number}.mid")
    words = ["make", "report", f"CORPUS={SCRATCH / str(count)}", "LABELS=folder", "NAME=benchmark"]
    return partial(subprocess.run, words, cwd=NOTEBOOKS.parent, check=True, capture_output=True)


def _stored(corpus: ml.Corpus) -> Path:
    ml.save_corpus(corpus, path := SCRATCH / "corpus.parquet")
    return path


def _general(notebook: str, count: int) -> Call:
    corpus, settings = tunes(count), {"classes": None}
    if notebook == "15_motifs":  # a tenth of the tunes are marked
        corpus, settings = families(count), {}
        corpus.motifs = corpus.motifs[corpus.motifs["piece"].str.endswith("~0")]
    return _papermill(notebook, source=_stored(corpus), reports=SCRATCH, **settings)


def _discover(count: int) -> Call:
    quartets(count).write(path := SCRATCH / "quartets.mid")
    return _papermill("17_discover", path=path, reports=SCRATCH)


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


def _trained(notebook: str, settings: Settings) -> Settings:
    """The parameters of the notebook that scores what another has trained."""

    def parameters(count: int) -> dict[str, object]:
        _papermill(notebook, **settings(count), output=SCRATCH / notebook)()
        return {"trained": SCRATCH / notebook}

    return parameters


def _scerri_data(count: int) -> dict[str, object]:
    _papermill("34_scerri_data", **_families(count), files=count, output=SCRATCH / "scerri")()
    return {"data": SCRATCH / "scerri"}


def _scerri(count: int) -> dict[str, object]:
    return _trained("35_scerri_training", _scerri_data)(count) | {"data": SCRATCH / "scerri"}


def _essen(count: int) -> dict[str, object]:
    return {"group": _ESSEN[count]}


_DUARTE = _airs(pairs=[["compound", "short"]])
_TUNING = _airs(main_tunes=None, test_tunes=None)
_ON_TUNES: dict[str, Settings] = {
    "22_motif_finder": _families,
    "23b_search_scores": _families,
    "25_discovery_scores": _marked,
    "30_duarte_training": _DUARTE,
    "31_duarte": _trained("30_duarte_training", _DUARTE),
    "32_duarte_tuning_training": _TUNING,
    "33_duarte_tuning": _trained("32_duarte_tuning_training", _TUNING),
    "35_scerri_training": _scerri_data,
    "36_scerri": _scerri,
}
_COMPOSERS = "20a_note_composer_training"
JOBS = [
    Job("Stages of `make report`", "tunes", _TUNES, _report),
    *(Job(f"Stage {n}", "tunes", _TUNES, partial(_general, n)) for n, _ in SECTIONS.values()),
    Job("Stage 17_discover", "notes", NOTES, _discover),
    _experiment(_COMPOSERS, "Essen songs", [*_ESSEN], _essen),
    _experiment("20b_note_composer", "Essen songs", [*_ESSEN], _trained(_COMPOSERS, _essen)),
    _experiment("24_ranker", "generated pieces", (8, 20, 200), _planted),
    *(_experiment(name, "tunes", _FEW_TUNES, settings) for name, settings in _ON_TUNES.items()),
]
