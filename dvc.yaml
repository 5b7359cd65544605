# One stage a notebook. Settings are in params.yaml, and reach papermill as the files that the
# first stage writes; musiclib/pipeline/parameters.py says why. Nothing goes into DVC's cache.
# Outputs persist, or DVC would delete the last results before a run that may be interrupted.
stages:
  parameters:
    cmd: python -c "from musiclib.pipeline.parameters import write; write()"
    params:
      - params.yaml:
    deps:
      - musiclib/pipeline/parameters.py
    outs:
      - data/parameters: {cache: false}

  files:
    foreach: ${corpora}
    do:
      cmd: >-
        python -c "from musiclib.pipeline.parameters import look;
        look('${key}', 'reports/notebooks/${key}/files.txt')"
      deps:
        - data/parameters/corpus/${key}.yaml
        - data/parameters/looked/${key}.yaml
        - musiclib/pipeline/parameters.py
      outs:
        - reports/notebooks/${key}/files.txt: {cache: false}

  corpus:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/01_corpus.ipynb "reports/notebooks/${key}/01_corpus.ipynb"
        -f "data/parameters/corpus/${key}.yaml"
        -r corpus_path "data/corpora/${key}/corpus.parquet"
        -r name "${key}" -r reports reports
      deps:
        - notebooks/01_corpus.ipynb
        - data/parameters/corpus/${key}.yaml
        - reports/notebooks/${key}/files.txt
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/plots.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - data/corpora/${key}/corpus.parquet: {cache: false, persist: true}
        - reports/notebooks/${key}/01_corpus.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/corpus: {cache: false, persist: true}
        - reports/figures/${key}/corpus: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/corpus.json: {cache: false, persist: true}

  classify:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/02_classify.ipynb "reports/notebooks/${key}/02_classify.ipynb"
        -f data/parameters/classify.yaml
        -f "data/parameters/classes/${key}.yaml"
        -r source "data/corpora/${key}/corpus.parquet"
        -r model_folder "data/corpora/${key}/model"
        -r name "${key}" -r reports reports
      params: [classify]
      deps:
        - notebooks/02_classify.ipynb
        - data/parameters/classify.yaml
        - data/parameters/classes/${key}.yaml
        - data/corpora/${key}/corpus.parquet
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/plots.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/encoding/timing.py
        - musiclib/encoding/viewpoints.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/metrics/intervals.py
        - musiclib/metrics/splits.py
        - musiclib/models/accompaniment.py
        - musiclib/models/baselines.py
        - musiclib/models/calibration.py
        - musiclib/models/classifier.py
        - musiclib/models/composer.py
        - musiclib/models/habits.py
        - musiclib/models/hashing.py
        - musiclib/models/ngrams.py
        - musiclib/models/pitches.py
        - musiclib/models/songwriting.py
        - musiclib/models/viewpoint_composer.py
        - musiclib/models/voting.py
        - musiclib/motifs.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - data/corpora/${key}/model: {cache: false, persist: true}
        - reports/notebooks/${key}/02_classify.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/classify: {cache: false, persist: true}
        - reports/figures/${key}/classify: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/classify.json: {cache: false, persist: true}

  compose:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/03_compose.ipynb "reports/notebooks/${key}/03_compose.ipynb"
        -f data/parameters/compose.yaml
        -f "data/parameters/classes/${key}.yaml"
        -r source "data/corpora/${key}/corpus.parquet"
        -r name "${key}" -r reports reports
      params: [compose]
      deps:
        - notebooks/03_compose.ipynb
        - data/parameters/compose.yaml
        - data/parameters/classes/${key}.yaml
        - data/corpora/${key}/corpus.parquet
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/encoding/timing.py
        - musiclib/encoding/viewpoints.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/metrics/intervals.py
        - musiclib/metrics/splits.py
        - musiclib/metrics/tunes.py
        - musiclib/models/accompaniment.py
        - musiclib/models/baselines.py
        - musiclib/models/calibration.py
        - musiclib/models/classifier.py
        - musiclib/models/composer.py
        - musiclib/models/habits.py
        - musiclib/models/hashing.py
        - musiclib/models/ngrams.py
        - musiclib/models/pitches.py
        - musiclib/models/songwriting.py
        - musiclib/models/viewpoint_composer.py
        - musiclib/models/voting.py
        - musiclib/motifs.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - reports/notebooks/${key}/03_compose.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/compose: {cache: false, persist: true}
        - reports/figures/${key}/compose: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/compose.json: {cache: false, persist: true}

  duarte:
    cmd: >-
      papermill --log-level ERROR notebooks/04_duarte.ipynb "reports/notebooks/04_duarte.ipynb"
      -f data/parameters/duarte.yaml
      -r runs data/runs/duarte
      -r tunes_path data/duarte/tunes.parquet
      -r reports reports
    params: [duarte]
    deps:
      - notebooks/04_duarte.ipynb
      - data/parameters/duarte.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/matrix.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/splits.py
      - musiclib/models/accompaniment.py
      - musiclib/models/calibration.py
      - musiclib/models/classifier.py
      - musiclib/models/composer.py
      - musiclib/models/habits.py
      - musiclib/models/hashing.py
      - musiclib/models/lstm_composer.py
      - musiclib/models/network.py
      - musiclib/models/ngrams.py
      - musiclib/models/pitches.py
      - musiclib/models/recurrence.py
      - musiclib/models/songwriting.py
      - musiclib/models/viewpoint_composer.py
      - musiclib/models/voting.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
      - musiclib/pipeline/runs.py
    outs:
      - data/duarte/tunes.parquet: {cache: false, persist: true}
      - reports/tables/duarte_pairs.csv: {cache: false, persist: true}
      - reports/notebooks/04_duarte.ipynb: {cache: false, persist: true}
      - reports/tables/duarte: {cache: false, persist: true}
      - reports/figures/duarte: {cache: false, persist: true}
    metrics:
      - reports/metrics/duarte.json: {cache: false, persist: true}

  duarte_tuning:
    cmd: >-
      papermill --log-level ERROR notebooks/05_duarte_tuning.ipynb "reports/notebooks/05_duarte_tuning.ipynb"
      -f data/parameters/duarte_tuning.yaml
      -r runs data/runs/duarte_tuning
      -r source data/duarte/tunes.parquet
      -r reports reports
    params: [duarte_tuning]
    deps:
      - notebooks/05_duarte_tuning.ipynb
      - data/duarte/tunes.parquet
      - data/parameters/duarte_tuning.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/matrix.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/splits.py
      - musiclib/models/composer.py
      - musiclib/models/lstm_composer.py
      - musiclib/models/network.py
      - musiclib/models/recurrence.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
      - musiclib/pipeline/runs.py
    outs:
      - reports/notebooks/05_duarte_tuning.ipynb: {cache: false, persist: true}
      - reports/tables/duarte_tuning: {cache: false, persist: true}
      - reports/figures/duarte_tuning: {cache: false, persist: true}
    metrics:
      - reports/metrics/duarte_tuning.json: {cache: false, persist: true}

  note_composer:
    cmd: >-
      papermill --log-level ERROR notebooks/06_note_composer.ipynb "reports/notebooks/06_note_composer.ipynb"
      -f data/parameters/note_composer.yaml
      -r runs data/runs/note_composer
      -r reports reports
    params: [note_composer]
    deps:
      - notebooks/06_note_composer.ipynb
      - data/parameters/note_composer.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/recall.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/splits.py
      - musiclib/models/accompaniment.py
      - musiclib/models/calibration.py
      - musiclib/models/classifier.py
      - musiclib/models/composer.py
      - musiclib/models/habits.py
      - musiclib/models/hashing.py
      - musiclib/models/mixed_composer.py
      - musiclib/models/network.py
      - musiclib/models/ngrams.py
      - musiclib/models/note_composer.py
      - musiclib/models/pitches.py
      - musiclib/models/songwriting.py
      - musiclib/models/viewpoint_composer.py
      - musiclib/models/voting.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
      - musiclib/pipeline/runs.py
    outs:
      - reports/notebooks/06_note_composer.ipynb: {cache: false, persist: true}
      - reports/tables/note_composer: {cache: false, persist: true}
      - reports/figures/note_composer: {cache: false, persist: true}
    metrics:
      - reports/metrics/note_composer.json: {cache: false, persist: true}

  scerri:
    cmd: >-
      papermill --log-level ERROR notebooks/07_scerri.ipynb "reports/notebooks/07_scerri.ipynb"
      -f data/parameters/scerri.yaml
      -r runs data/runs/scerri
      -r taggers_path data/scerri/taggers.musiclib
      -r reports reports
    params: [scerri]
    deps:
      - notebooks/07_scerri.ipynb
      - data/parameters/scerri.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/slots.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/splits.py
      - musiclib/metrics/tagging.py
      - musiclib/models/composer.py
      - musiclib/models/network.py
      - musiclib/models/note_tagger.py
      - musiclib/models/recurrence.py
      - musiclib/models/slot_tagger.py
      - musiclib/motifs.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
      - musiclib/pipeline/runs.py
    outs:
      - data/scerri/taggers.musiclib: {cache: false, persist: true}
      - reports/tables/scerri_runs.csv: {cache: false, persist: true}
      - reports/notebooks/07_scerri.ipynb: {cache: false, persist: true}
      - reports/tables/scerri: {cache: false, persist: true}
      - reports/figures/scerri: {cache: false, persist: true}
    metrics:
      - reports/metrics/scerri.json: {cache: false, persist: true}

  motif_finder:
    cmd: >-
      papermill --log-level ERROR notebooks/08_motif_finder.ipynb "reports/notebooks/08_motif_finder.ipynb"
      -f data/parameters/motif_finder.yaml
      -r reports reports
    params: [motif_finder]
    deps:
      - notebooks/08_motif_finder.ipynb
      - data/parameters/motif_finder.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/splits.py
      - musiclib/metrics/tagging.py
      - musiclib/models/alignment.py
      - musiclib/models/baselines.py
      - musiclib/models/calibration.py
      - musiclib/models/composer.py
      - musiclib/models/forest.py
      - musiclib/models/hashing.py
      - musiclib/models/motif_finder.py
      - musiclib/models/motif_transfer.py
      - musiclib/models/ngrams.py
      - musiclib/models/pitches.py
      - musiclib/models/postings.py
      - musiclib/models/tune_index.py
      - musiclib/models/viewpoint_composer.py
      - musiclib/motifs.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
    outs:
      - reports/notebooks/08_motif_finder.ipynb: {cache: false, persist: true}
      - reports/tables/motif_finder: {cache: false, persist: true}
      - reports/figures/motif_finder: {cache: false, persist: true}
    metrics:
      - reports/metrics/motif_finder.json: {cache: false, persist: true}

  motifs:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/09_motifs.ipynb "reports/notebooks/${key}/09_motifs.ipynb"
        -r source "data/corpora/${key}/corpus.parquet"
        -r name "${key}" -r reports reports
      deps:
        - notebooks/09_motifs.ipynb
        - data/corpora/${key}/corpus.parquet
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/encoding/timing.py
        - musiclib/encoding/viewpoints.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/models/alignment.py
        - musiclib/models/calibration.py
        - musiclib/models/composer.py
        - musiclib/models/forest.py
        - musiclib/models/hashing.py
        - musiclib/models/motif_finder.py
        - musiclib/models/motif_transfer.py
        - musiclib/models/ngrams.py
        - musiclib/models/pitches.py
        - musiclib/models/postings.py
        - musiclib/models/tune_index.py
        - musiclib/models/viewpoint_composer.py
        - musiclib/motifs.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - reports/notebooks/${key}/09_motifs.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/motifs: {cache: false, persist: true}
        - reports/figures/${key}/motifs: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/motifs.json: {cache: false, persist: true}

  ranker:
    cmd: >-
      papermill --log-level ERROR notebooks/10_ranker.ipynb "reports/notebooks/10_ranker.ipynb"
      -f data/parameters/ranker.yaml
      -r weights_path musiclib/models/discovery/ranker.musiclib
      -r folds_path data/ranker/folds.musiclib
    params: [ranker]
    deps:
      - notebooks/10_ranker.ipynb
      - data/parameters/ranker.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/streams.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/patterns.py
      - musiclib/models/composer.py
      - musiclib/models/discovery/cues.py
      - musiclib/models/discovery/event_cues.py
      - musiclib/models/discovery/ranker.py
      - musiclib/models/discovery/repeats.py
      - musiclib/models/discovery/shortlist.py
      - musiclib/models/discovery/variants.py
      - musiclib/models/forest.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
    outs:
      - data/ranker/folds.musiclib: {cache: false, persist: true}
      - musiclib/models/discovery/ranker.musiclib: {cache: false, persist: true}
      - reports/notebooks/10_ranker.ipynb: {cache: false, persist: true}

  discover:
    cmd: >-
      papermill --log-level ERROR notebooks/11_discover.ipynb "reports/notebooks/11_discover.ipynb"
      -f data/parameters/discover.yaml
      -r reports reports
    params: [discover]
    deps:
      - notebooks/11_discover.ipynb
      - musiclib/models/discovery/ranker.musiclib
      - data/parameters/discover.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/streams.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/patterns.py
      - musiclib/models/composer.py
      - musiclib/models/discovery/cues.py
      - musiclib/models/discovery/event_cues.py
      - musiclib/models/discovery/methods.py
      - musiclib/models/discovery/motives_extractor.py
      - musiclib/models/discovery/ranker.py
      - musiclib/models/discovery/repeats.py
      - musiclib/models/discovery/shortlist.py
      - musiclib/models/discovery/sia.py
      - musiclib/models/discovery/symchm.py
      - musiclib/models/discovery/variants.py
      - musiclib/models/forest.py
      - musiclib/models/hashing.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
    outs:
      - reports/notebooks/11_discover.ipynb: {cache: false, persist: true}
      - reports/tables/discover: {cache: false, persist: true}
      - reports/figures/discover: {cache: false, persist: true}
    metrics:
      - reports/metrics/discover.json: {cache: false, persist: true}

  distinctive:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/12_distinctive.ipynb "reports/notebooks/${key}/12_distinctive.ipynb"
        -f data/parameters/distinctive.yaml
        -f "data/parameters/classes/${key}.yaml"
        -r source "data/corpora/${key}/corpus.parquet"
        -r name "${key}" -r reports reports
      params: [distinctive]
      deps:
        - notebooks/12_distinctive.ipynb
        - data/parameters/distinctive.yaml
        - data/parameters/classes/${key}.yaml
        - data/corpora/${key}/corpus.parquet
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/encoding/events.py
        - musiclib/encoding/timing.py
        - musiclib/encoding/viewpoints.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/models/discovery/distinctive.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - reports/notebooks/${key}/12_distinctive.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/distinctive: {cache: false, persist: true}
        - reports/figures/${key}/distinctive: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/distinctive.json: {cache: false, persist: true}

  discovery_scores:
    cmd: >-
      papermill --log-level ERROR notebooks/13_discovery_scores.ipynb "reports/notebooks/13_discovery_scores.ipynb"
      -f data/parameters/discovery_scores.yaml
      -r runs data/runs/discovery
      -r folds_path data/ranker/folds.musiclib
      -r taggers_path data/scerri/taggers.musiclib
      -r reports reports
    params: [discovery_scores]
    deps:
      - notebooks/13_discovery_scores.ipynb
      - data/ranker/folds.musiclib
      - data/scerri/taggers.musiclib
      - data/parameters/discovery_scores.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/slots.py
      - musiclib/encoding/streams.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/patterns.py
      - musiclib/models/alignment.py
      - musiclib/models/calibration.py
      - musiclib/models/composer.py
      - musiclib/models/discovery/cues.py
      - musiclib/models/discovery/event_cues.py
      - musiclib/models/discovery/methods.py
      - musiclib/models/discovery/motives_extractor.py
      - musiclib/models/discovery/ranker.py
      - musiclib/models/discovery/repeats.py
      - musiclib/models/discovery/shortlist.py
      - musiclib/models/discovery/sia.py
      - musiclib/models/discovery/symchm.py
      - musiclib/models/discovery/variants.py
      - musiclib/models/forest.py
      - musiclib/models/hashing.py
      - musiclib/models/motif_finder.py
      - musiclib/models/motif_transfer.py
      - musiclib/models/network.py
      - musiclib/models/ngrams.py
      - musiclib/models/note_tagger.py
      - musiclib/models/pitches.py
      - musiclib/models/postings.py
      - musiclib/models/recurrence.py
      - musiclib/models/tune_index.py
      - musiclib/models/viewpoint_composer.py
      - musiclib/motifs.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
      - musiclib/pipeline/runs.py
    outs:
      - reports/notebooks/13_discovery_scores.ipynb: {cache: false, persist: true}
      - reports/tables/discovery_scores: {cache: false, persist: true}
      - reports/figures/discovery_scores: {cache: false, persist: true}
    metrics:
      - reports/metrics/discovery_scores.json: {cache: false, persist: true}

  relatives:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/14_relatives.ipynb "reports/notebooks/${key}/14_relatives.ipynb"
        -f data/parameters/relatives.yaml
        -f "data/parameters/classes/${key}.yaml"
        -r source "data/corpora/${key}/corpus.parquet"
        -r name "${key}" -r reports reports
      params: [relatives]
      deps:
        - notebooks/14_relatives.ipynb
        - data/parameters/relatives.yaml
        - data/parameters/classes/${key}.yaml
        - data/corpora/${key}/corpus.parquet
        - musiclib/bars.py
        - musiclib/corpus.py
        - musiclib/datasets
        - musiclib/display/notation.py
        - musiclib/display/plots.py
        - musiclib/display/sound.py
        - musiclib/display/style.py
        - musiclib/duplicates.py
        - musiclib/encoding/timing.py
        - musiclib/encoding/viewpoints.py
        - musiclib/errors.py
        - musiclib/harmony.py
        - musiclib/io
        - musiclib/melody.py
        - musiclib/models/alignment.py
        - musiclib/models/calibration.py
        - musiclib/models/composer.py
        - musiclib/models/hashing.py
        - musiclib/models/ngrams.py
        - musiclib/models/pitches.py
        - musiclib/models/postings.py
        - musiclib/models/tune_index.py
        - musiclib/models/viewpoint_composer.py
        - musiclib/parallel.py
        - musiclib/pattern.py
        - musiclib/piece.py
        - musiclib/pipeline/results.py
      outs:
        - reports/notebooks/${key}/14_relatives.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/relatives: {cache: false, persist: true}
        - reports/figures/${key}/relatives: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/relatives.json: {cache: false, persist: true}

  search_scores:
    cmd: >-
      papermill --log-level ERROR notebooks/15_search_scores.ipynb "reports/notebooks/15_search_scores.ipynb"
      -f data/parameters/search_scores.yaml
      -r reports reports
    params: [search_scores]
    deps:
      - notebooks/15_search_scores.ipynb
      - data/parameters/search_scores.yaml
      - musiclib/bars.py
      - musiclib/corpus.py
      - musiclib/datasets
      - musiclib/display/notation.py
      - musiclib/display/plots.py
      - musiclib/display/sound.py
      - musiclib/display/style.py
      - musiclib/duplicates.py
      - musiclib/encoding/timing.py
      - musiclib/encoding/viewpoints.py
      - musiclib/errors.py
      - musiclib/harmony.py
      - musiclib/io
      - musiclib/melody.py
      - musiclib/metrics/intervals.py
      - musiclib/metrics/retrieval.py
      - musiclib/models/alignment.py
      - musiclib/models/baselines.py
      - musiclib/models/calibration.py
      - musiclib/models/composer.py
      - musiclib/models/hashing.py
      - musiclib/models/ngrams.py
      - musiclib/models/pitches.py
      - musiclib/models/postings.py
      - musiclib/models/tune_index.py
      - musiclib/models/viewpoint_composer.py
      - musiclib/motifs.py
      - musiclib/parallel.py
      - musiclib/pattern.py
      - musiclib/piece.py
      - musiclib/pipeline/results.py
    outs:
      - reports/notebooks/15_search_scores.ipynb: {cache: false, persist: true}
      - reports/tables/search_scores: {cache: false, persist: true}
      - reports/figures/search_scores: {cache: false, persist: true}
    metrics:
      - reports/metrics/search_scores.json: {cache: false, persist: true}

  report:
    foreach: ${corpora}
    do:
      cmd: >-
        papermill --log-level ERROR notebooks/20_report.ipynb "data/corpora/${key}/report.ipynb"
        -f data/parameters/report.yaml
        -r folder "reports/notebooks/${key}"
        -r page_path "reports/html/${key}.html"
        -r name "${key}"
      params: [report]
      deps:
        - notebooks/20_report.ipynb
        - reports/notebooks/${key}/01_corpus.ipynb
        - reports/notebooks/${key}/02_classify.ipynb
        - reports/notebooks/${key}/03_compose.ipynb
        - reports/notebooks/${key}/09_motifs.ipynb
        - reports/notebooks/${key}/12_distinctive.ipynb
        - reports/notebooks/${key}/14_relatives.ipynb
        - data/parameters/report.yaml
        - musiclib/errors.py
        - musiclib/io
        - musiclib/pipeline/report.py
      outs:
        - reports/html/${key}.html: {cache: false, persist: true}

plots:
  - reports/tables/ryans/classify/learning_curve.csv: {x: tunes, y: accuracy}
  - reports/figures/ryans/classify/confusion.png
  - reports/figures/duarte/pairs.png
  - reports/figures/scerri/runs.png
  - reports/figures/discovery_scores/scores.png
