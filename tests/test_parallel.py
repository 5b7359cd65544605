"""Results do not depend on where jobs run."""

import joblib
import numpy as np
from conftest import ROOT

import musiclib as ml
from musiclib import parallel
from musiclib.metrics.splits import folds, predict_fold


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
