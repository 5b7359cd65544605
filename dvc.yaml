# The stages, in four kinds: loading (the only ones that use the readers), training, scoring and
# reporting. docs/architecture.md says what an edit reruns. Nothing goes into DVC's cache.
# Reports persist, or DVC would delete the last ones before a run that may be interrupted.
stages:
  parameters:
    cmd: >-
      python -c "from musiclib.pipeline import step;
      step('parameters.write')"
    params:
      - params.yaml:
    deps:
      - musiclib/pipeline/parameters.py
      - musiclib/pipeline/settings.py
      - musiclib/pipeline/checking.py
    outs:
      - data/parameters: {cache: false}

  # The packages that many stages share are listed once, in these three. Each writes a digest of
  # their logic, which an edit to a comment leaves as it was.
  core:
    cmd: >-
      python -c "from musiclib.pipeline import step;
      step('code.stamp', 'core')"
    deps:
      - requirements.lock
      - musiclib/music
      - musiclib/encoding
      - musiclib/io/store
      - musiclib/models/learning
      - musiclib/parallel.py
      - musiclib/pipeline/code.py
      - musiclib/pipeline/inputs.py
      - musiclib/pipeline/runs.py
      - musiclib/pipeline/trials.py
    outs:
      - data/code/core.txt: {cache: false}

  reading:
    cmd: >-
      python -c "from musiclib.pipeline import step;
      step('code.stamp', 'reading')"
    deps:
      - musiclib/io
      - musiclib/datasets
      - musiclib/models/motifs/typed.py
      - musiclib/pipeline/loading.py
    outs:
      - data/code/reading.txt: {cache: false}

  showing:
    cmd: >-
      python -c "from musiclib.pipeline import step;
      step('code.stamp', 'showing')"
    deps:
      - musiclib/metrics
      - musiclib/display
      - musiclib/io/writers
      - musiclib/datasets
      - musiclib/pipeline/outputs.py
    outs:
      - data/code/showing.txt: {cache: false}

  # Every entry of corpora:

  files:
    foreach: ${corpora}
    do:
      cmd: >-
        python -c "from musiclib.pipeline import step;
        step('loading.look', 'data/parameters/corpora/${key}', 'data/corpora/${key}/files.txt')"
      deps:
        - data/parameters/corpora/${key}/read.yaml
        - data/parameters/corpora/${key}/again.yaml
      outs:
        - data/corpora/${key}/files.txt: {cache: false}

  read:
    foreach: ${corpora}
    do:
      cmd: >-
        python -c "from musiclib.pipeline import step;
        step('loading.read_corpus', 'data/parameters/corpora/${key}')"
      deps:
        - data/parameters/corpora/${key}/read.yaml
        - data/corpora/${key}/files.txt
        - data/code/core.txt
        - data/code/reading.txt
      outs:
        - data/corpora/${key}/corpus.parquet: {cache: false}
        - data/corpora/${key}/asked: {cache: false}

  corpus:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/10_corpus.ipynb reports/notebooks/${key}/10_corpus.ipynb
        -f data/parameters/corpora/${key}/corpus.yaml
      deps:
        - notebooks/10_corpus.ipynb
        - data/parameters/corpora/${key}/corpus.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
      outs:
        - reports/notebooks/${key}/10_corpus.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/corpus: {cache: false, persist: true}
        - reports/figures/${key}/corpus: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/corpus.json: {cache: false, persist: true}

  catalogue:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/11_catalogue.ipynb reports/notebooks/${key}/11_catalogue.ipynb
        -f data/parameters/corpora/${key}/catalogue.yaml
      deps:
        - notebooks/11_catalogue.ipynb
        - data/parameters/corpora/${key}/catalogue.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/analysis
      outs:
        - reports/notebooks/${key}/11_catalogue.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/catalogue: {cache: false, persist: true}
        - reports/figures/${key}/catalogue: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/catalogue.json: {cache: false, persist: true}

  classify:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/12_classify.ipynb reports/notebooks/${key}/12_classify.ipynb
        -f data/parameters/corpora/${key}/classify.yaml
      params: [classify]
      deps:
        - notebooks/12_classify.ipynb
        - data/parameters/corpora/${key}/classify.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/style
        - musiclib/models/composing
      outs:
        - data/corpora/${key}/model: {cache: false, persist: true}
        - reports/notebooks/${key}/12_classify.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/classify: {cache: false, persist: true}
        - reports/figures/${key}/classify: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/classify.json: {cache: false, persist: true}

  relatives:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/13_relatives.ipynb reports/notebooks/${key}/13_relatives.ipynb
        -f data/parameters/corpora/${key}/relatives.yaml
      params: [relatives]
      deps:
        - notebooks/13_relatives.ipynb
        - data/parameters/corpora/${key}/relatives.yaml
        - data/corpora/${key}/asked
        - musiclib/models/motifs
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/relatives
        - musiclib/models/style
      outs:
        - reports/notebooks/${key}/13_relatives.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/relatives: {cache: false, persist: true}
        - reports/figures/${key}/relatives: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/relatives.json: {cache: false, persist: true}

  distinctive:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/14_distinctive.ipynb reports/notebooks/${key}/14_distinctive.ipynb
        -f data/parameters/corpora/${key}/distinctive.yaml
      params: [distinctive]
      deps:
        - notebooks/14_distinctive.ipynb
        - data/parameters/corpora/${key}/distinctive.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/discovery
      outs:
        - reports/notebooks/${key}/14_distinctive.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/distinctive: {cache: false, persist: true}
        - reports/figures/${key}/distinctive: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/distinctive.json: {cache: false, persist: true}

  motifs:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/15_motifs.ipynb reports/notebooks/${key}/15_motifs.ipynb
        -f data/parameters/corpora/${key}/motifs.yaml
      deps:
        - notebooks/15_motifs.ipynb
        - data/parameters/corpora/${key}/motifs.yaml
        - data/corpora/${key}/asked
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/motifs
        - musiclib/models/relatives
        - musiclib/models/style
      outs:
        - reports/notebooks/${key}/15_motifs.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/motifs: {cache: false, persist: true}
        - reports/figures/${key}/motifs: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/motifs.json: {cache: false, persist: true}

  compose:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/16_compose.ipynb reports/notebooks/${key}/16_compose.ipynb
        -f data/parameters/corpora/${key}/compose.yaml
      params: [compose]
      deps:
        - notebooks/16_compose.ipynb
        - data/parameters/corpora/${key}/compose.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/style
        - musiclib/models/composing
      outs:
        - reports/notebooks/${key}/16_compose.ipynb: {cache: false, persist: true}
        - reports/tables/${key}/compose: {cache: false, persist: true}
        - reports/figures/${key}/compose: {cache: false, persist: true}
      metrics:
        - reports/metrics/${key}/compose.json: {cache: false, persist: true}

  engrave:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/18_engraving.ipynb reports/notebooks/${key}/18_engraving.ipynb
        -f data/parameters/corpora/${key}/engrave.yaml
      deps:
        - notebooks/18_engraving.ipynb
        - data/parameters/corpora/${key}/engrave.yaml
        - data/corpora/${key}/corpus.parquet
        - data/code/core.txt
        - data/code/showing.txt
        - musiclib/models/discovery
        - musiclib/pipeline/findings.py
      outs:
        - reports/notebooks/${key}/18_engraving.ipynb: {cache: false, persist: true}
        - data/corpora/${key}/views.json: {cache: false}

  report:
    foreach: ${corpora}
    do:
      cmd: >-
        mkdir -p reports/notebooks/${key} &&
        papermill --log-level ERROR notebooks/19_report.ipynb reports/notebooks/${key}/19_report.ipynb
        -f data/parameters/corpora/${key}/report.yaml
      params: [report]
      deps:
        - notebooks/19_report.ipynb
        - data/parameters/corpora/${key}/report.yaml
        - data/corpora/${key}/corpus.parquet
        - data/corpora/${key}/views.json
        - data/corpora/${key}/model
        - reports/tables/${key}
        - musiclib/pipeline/findings.py
        - musiclib/models/discovery
        - reports/notebooks/${key}/10_corpus.ipynb
        - reports/notebooks/${key}/11_catalogue.ipynb
        - reports/notebooks/${key}/12_classify.ipynb
        - reports/notebooks/${key}/13_relatives.ipynb
        - reports/notebooks/${key}/14_distinctive.ipynb
        - reports/notebooks/${key}/15_motifs.ipynb
        - reports/notebooks/${key}/16_compose.ipynb
        - data/code/core.txt
        - data/code/showing.txt
      outs:
        - reports/html/${key}.html: {cache: false, persist: true}

  # The experiments

  inputs:
    foreach:
      - discover
      - note_composer
      - motif_rule
      - motif_finder
      - search_scores
      - ranker
      - discovery_scores
      - melody
      - bar_lines
      - tonic
      - relatives_training
      - textures
      - robustness
      - composed_tunes
      - duarte
      - scerri
    do:
      cmd: >-
        python -c "from musiclib.pipeline import step;
        step('loading.read_inputs', 'data/parameters/inputs/${item}', 'data/inputs/${item}')"
      deps:
        - data/parameters/inputs/${item}/read.yaml
        - data/parameters/inputs/${item}/again.yaml
        - data/code/core.txt
        - data/code/reading.txt
      outs:
        - data/inputs/${item}: {cache: false}

  discover:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/17_discover.ipynb reports/notebooks/17_discover.ipynb
      -f data/parameters/discover.yaml
      -r reports reports
    params: [discover]
    deps:
      - notebooks/17_discover.ipynb
      - data/parameters/discover.yaml
      - data/inputs/discover
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/discovery
    outs:
      - reports/notebooks/17_discover.ipynb: {cache: false, persist: true}
      - reports/tables/discover: {cache: false, persist: true}
      - reports/figures/discover: {cache: false, persist: true}
    metrics:
      - reports/metrics/discover.json: {cache: false, persist: true}

  note_composer_training:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/20a_note_composer_training.ipynb reports/notebooks/20a_note_composer_training.ipynb
      -f data/parameters/note_composer.yaml
      -r output data/trained/note_composer
    params: [note_composer]
    deps:
      - notebooks/20a_note_composer_training.ipynb
      - data/parameters/note_composer.yaml
      - data/inputs/note_composer
      - data/code/core.txt
      - musiclib/metrics/splits.py
      - musiclib/models/neural
      - musiclib/models/style
      - musiclib/models/composing
    outs:
      - data/trained/note_composer: {cache: false}
      - reports/notebooks/20a_note_composer_training.ipynb: {cache: false, persist: true}

  note_composer:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/20b_note_composer.ipynb reports/notebooks/20b_note_composer.ipynb
      -r trained data/trained/note_composer
      -r reports reports
    deps:
      - notebooks/20b_note_composer.ipynb
      - data/trained/note_composer
      - data/code/core.txt
      - data/code/showing.txt
    outs:
      - reports/notebooks/20b_note_composer.ipynb: {cache: false, persist: true}
      - reports/tables/note_composer: {cache: false, persist: true}
      - reports/figures/note_composer: {cache: false, persist: true}
    metrics:
      - reports/metrics/note_composer.json: {cache: false, persist: true}

  motif_rule:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/22a_motif_rule.ipynb reports/notebooks/22a_motif_rule.ipynb
      -f data/parameters/motif_rule.yaml
      -r rule_path data/trained/rule.json
      -r reports reports
    params: [motif_rule]
    deps:
      - notebooks/22a_motif_rule.ipynb
      - data/parameters/motif_rule.yaml
      - data/inputs/motif_rule
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/motifs
      - musiclib/models/relatives
      - musiclib/models/style
    outs:
      - data/trained/rule.json: {cache: false}
      - reports/notebooks/22a_motif_rule.ipynb: {cache: false, persist: true}
      - reports/tables/motif_rule: {cache: false, persist: true}
    metrics:
      - reports/metrics/motif_rule.json: {cache: false, persist: true}

  motif_finder:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/22_motif_finder.ipynb reports/notebooks/22_motif_finder.ipynb
      -f data/parameters/motif_finder.yaml
      -r reports reports
    params: [motif_finder]
    deps:
      - notebooks/22_motif_finder.ipynb
      - data/parameters/motif_finder.yaml
      - data/inputs/motif_finder
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/motifs
      - musiclib/models/relatives
      - musiclib/models/style
    outs:
      - reports/notebooks/22_motif_finder.ipynb: {cache: false, persist: true}
      - reports/tables/motif_finder: {cache: false, persist: true}
      - reports/figures/motif_finder: {cache: false, persist: true}
    metrics:
      - reports/metrics/motif_finder.json: {cache: false, persist: true}

  search_scores:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/23b_search_scores.ipynb reports/notebooks/23b_search_scores.ipynb
      -f data/parameters/search_scores.yaml
      -r reports reports
    params: [search_scores]
    deps:
      - notebooks/23b_search_scores.ipynb
      - data/parameters/search_scores.yaml
      - data/inputs/search_scores
      - musiclib/models/motifs
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/relatives
      - musiclib/models/style
    outs:
      - reports/notebooks/23b_search_scores.ipynb: {cache: false, persist: true}
      - reports/tables/search_scores: {cache: false, persist: true}
      - reports/figures/search_scores: {cache: false, persist: true}
    metrics:
      - reports/metrics/search_scores.json: {cache: false, persist: true}

  ranker:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/24_ranker.ipynb reports/notebooks/24_ranker.ipynb
      -f data/parameters/ranker.yaml
      -r output data/trained/ranker
    params: [ranker]
    deps:
      - notebooks/24_ranker.ipynb
      - data/parameters/ranker.yaml
      - data/inputs/ranker
      - data/code/core.txt
      - musiclib/metrics/patterns.py
      - musiclib/models/discovery
    outs:
      - data/trained/ranker: {cache: false}
      - reports/notebooks/24_ranker.ipynb: {cache: false, persist: true}

  melody:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/26_melody.ipynb reports/notebooks/26_melody.ipynb
      -f data/parameters/melody.yaml
      -r weights_path data/trained/melody_weights.npz
      -r reports reports
    params: [melody]
    deps:
      - notebooks/26_melody.ipynb
      - data/parameters/melody.yaml
      - data/inputs/melody
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/analysis
    outs:
      - data/trained/melody_weights.npz: {cache: false}
      - reports/notebooks/26_melody.ipynb: {cache: false, persist: true}
      - reports/tables/melody: {cache: false, persist: true}
      - reports/figures/melody: {cache: false, persist: true}
    metrics:
      - reports/metrics/melody.json: {cache: false, persist: true}

  bar_lines:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/26b_bar_lines.ipynb reports/notebooks/26b_bar_lines.ipynb
      -f data/parameters/bar_lines.yaml
      -r weights_path data/trained/bar_weights.npz
      -r reports reports
    params: [bar_lines]
    deps:
      - notebooks/26b_bar_lines.ipynb
      - data/parameters/bar_lines.yaml
      - data/inputs/bar_lines
      - data/code/core.txt
      - data/code/showing.txt
    outs:
      - data/trained/bar_weights.npz: {cache: false}
      - reports/notebooks/26b_bar_lines.ipynb: {cache: false, persist: true}
      - reports/tables/bar_lines: {cache: false, persist: true}
      - reports/figures/bar_lines: {cache: false, persist: true}
    metrics:
      - reports/metrics/bar_lines.json: {cache: false, persist: true}

  tonic:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/29_tonic.ipynb reports/notebooks/29_tonic.ipynb
      -f data/parameters/tonic.yaml
      -r weights_path data/trained/key_weights.npz
      -r reports reports
    params: [tonic]
    deps:
      - notebooks/29_tonic.ipynb
      - data/parameters/tonic.yaml
      - data/inputs/tonic
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/analysis
    outs:
      - data/trained/key_weights.npz: {cache: false}
      - reports/notebooks/29_tonic.ipynb: {cache: false, persist: true}
      - reports/tables/tonic: {cache: false, persist: true}
      - reports/figures/tonic: {cache: false, persist: true}
    metrics:
      - reports/metrics/tonic.json: {cache: false, persist: true}

  relatives_training:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/23a_relatives_training.ipynb reports/notebooks/23a_relatives_training.ipynb
      -f data/parameters/relatives_training.yaml
      -r output data/trained/relatives
    params: [relatives_training]
    deps:
      - notebooks/23a_relatives_training.ipynb
      - data/parameters/relatives_training.yaml
      - data/inputs/relatives_training
      - musiclib/metrics/uncertainty.py
      - data/code/core.txt
      - musiclib/datasets/synthetic.py
      - musiclib/models/relatives
      - musiclib/models/motifs
      - musiclib/models/style
    outs:
      - data/trained/relatives: {cache: false}
      - reports/notebooks/23a_relatives_training.ipynb: {cache: false, persist: true}

  textures:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/27_textures.ipynb reports/notebooks/27_textures.ipynb
      -f data/parameters/textures.yaml
      -r reports reports
    params: [textures]
    deps:
      - notebooks/27_textures.ipynb
      - data/parameters/textures.yaml
      - data/inputs/textures
      - data/code/reading.txt # it times the reading
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/style
      - musiclib/models/composing
    outs:
      - reports/notebooks/27_textures.ipynb: {cache: false, persist: true}
      - reports/tables/textures: {cache: false, persist: true}
      - reports/figures/textures: {cache: false, persist: true}
    metrics:
      - reports/metrics/textures.json: {cache: false, persist: true}

  robustness:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/28_robustness.ipynb reports/notebooks/28_robustness.ipynb
      -f data/parameters/robustness.yaml
      -r reports reports
    params: [robustness]
    deps:
      - notebooks/28_robustness.ipynb
      - data/parameters/robustness.yaml
      - data/inputs/robustness
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/style
      - musiclib/models/composing
    outs:
      - reports/notebooks/28_robustness.ipynb: {cache: false, persist: true}
      - reports/tables/robustness: {cache: false, persist: true}
      - reports/figures/robustness: {cache: false, persist: true}
    metrics:
      - reports/metrics/robustness.json: {cache: false, persist: true}

  composed_tunes:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/21_composed_tunes.ipynb reports/notebooks/21_composed_tunes.ipynb
      -f data/parameters/composed_tunes.yaml
      -r reports reports
    params: [composed_tunes]
    deps:
      - notebooks/21_composed_tunes.ipynb
      - data/parameters/composed_tunes.yaml
      - data/inputs/composed_tunes
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/style
      - musiclib/models/composing
    outs:
      - reports/notebooks/21_composed_tunes.ipynb: {cache: false, persist: true}
      - reports/tables/composed_tunes: {cache: false, persist: true}
      - reports/figures/composed_tunes: {cache: false, persist: true}
    metrics:
      - reports/metrics/composed_tunes.json: {cache: false, persist: true}

  duarte_training:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/30_duarte_training.ipynb reports/notebooks/30_duarte_training.ipynb
      -f data/parameters/duarte.yaml
      -r output data/trained/duarte
    params: [duarte]
    deps:
      - notebooks/30_duarte_training.ipynb
      - data/parameters/duarte.yaml
      - data/inputs/duarte
      - data/code/core.txt
      - musiclib/metrics/splits.py
      - musiclib/models/neural
      - musiclib/models/style
      - musiclib/models/composing
    outs:
      - data/trained/duarte: {cache: false}
      - reports/notebooks/30_duarte_training.ipynb: {cache: false, persist: true}

  duarte:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/31_duarte.ipynb reports/notebooks/31_duarte.ipynb
      -r trained data/trained/duarte
      -r reports reports
    deps:
      - notebooks/31_duarte.ipynb
      - data/trained/duarte
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models/style/voting.py
    outs:
      - reports/notebooks/31_duarte.ipynb: {cache: false, persist: true}
      - reports/tables/duarte_pairs.csv: {cache: false, persist: true}
      - reports/tables/duarte: {cache: false, persist: true}
      - reports/figures/duarte: {cache: false, persist: true}
    metrics:
      - reports/metrics/duarte.json: {cache: false, persist: true}

  duarte_tuning_training:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/32_duarte_tuning_training.ipynb reports/notebooks/32_duarte_tuning_training.ipynb
      -f data/parameters/duarte_tuning.yaml
      -r source data/trained/duarte/tunes.parquet
      -r chosen data/trained/duarte/chosen.musiclib
      -r output data/trained/duarte_tuning
    params: [duarte_tuning]
    deps:
      - notebooks/32_duarte_tuning_training.ipynb
      - data/parameters/duarte_tuning.yaml
      - data/trained/duarte/tunes.parquet
      - data/trained/duarte/chosen.musiclib
      - data/code/core.txt
      - musiclib/metrics/splits.py
      - musiclib/models/neural
      - musiclib/models/style
    outs:
      - data/trained/duarte_tuning: {cache: false}
      - reports/notebooks/32_duarte_tuning_training.ipynb: {cache: false, persist: true}

  duarte_tuning:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/33_duarte_tuning.ipynb reports/notebooks/33_duarte_tuning.ipynb
      -r trained data/trained/duarte_tuning
      -r reports reports
    deps:
      - notebooks/33_duarte_tuning.ipynb
      - data/trained/duarte_tuning
      - data/code/core.txt
      - data/code/showing.txt
    outs:
      - reports/notebooks/33_duarte_tuning.ipynb: {cache: false, persist: true}
      - reports/tables/duarte_tuning: {cache: false, persist: true}
      - reports/figures/duarte_tuning: {cache: false, persist: true}
    metrics:
      - reports/metrics/duarte_tuning.json: {cache: false, persist: true}

  scerri_data:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/34_scerri_data.ipynb reports/notebooks/34_scerri_data.ipynb
      -f data/parameters/scerri_data.yaml
      -r output data/scerri
    params: [scerri]
    deps:
      - notebooks/34_scerri_data.ipynb
      - data/parameters/scerri_data.yaml
      - data/inputs/scerri
      - data/code/core.txt
      - data/code/reading.txt
      - musiclib/metrics/splits.py
    outs:
      - data/scerri: {cache: false}
      - reports/notebooks/34_scerri_data.ipynb: {cache: false, persist: true}

  scerri_training:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/35_scerri_training.ipynb reports/notebooks/35_scerri_training.ipynb
      -f data/parameters/scerri.yaml
      -r data data/scerri
      -r output data/trained/scerri
    params: [scerri]
    deps:
      - notebooks/35_scerri_training.ipynb
      - data/parameters/scerri.yaml
      - data/scerri
      - data/code/core.txt
      - musiclib/models/neural
      - musiclib/models/motifs
    outs:
      - data/trained/scerri: {cache: false}
      - reports/notebooks/35_scerri_training.ipynb: {cache: false, persist: true}

  scerri:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/36_scerri.ipynb reports/notebooks/36_scerri.ipynb
      -r data data/scerri
      -r trained data/trained/scerri
      -r reports reports
    deps:
      - notebooks/36_scerri.ipynb
      - data/scerri
      - data/trained/scerri
      - data/code/core.txt
      - data/code/showing.txt
    outs:
      - reports/notebooks/36_scerri.ipynb: {cache: false, persist: true}
      - reports/tables/scerri_runs.csv: {cache: false, persist: true}
      - reports/tables/scerri: {cache: false, persist: true}
      - reports/figures/scerri: {cache: false, persist: true}
    metrics:
      - reports/metrics/scerri.json: {cache: false, persist: true}

  discovery_scores:
    cmd: >-
      mkdir -p reports/notebooks &&
      papermill --log-level ERROR notebooks/25_discovery_scores.ipynb reports/notebooks/25_discovery_scores.ipynb
      -f data/parameters/discovery_scores.yaml
      -r folds_path data/trained/ranker/folds.musiclib
      -r taggers_path data/trained/scerri/taggers.musiclib
      -r reports reports
    params: [discovery_scores]
    deps:
      - notebooks/25_discovery_scores.ipynb
      - data/parameters/discovery_scores.yaml
      - data/inputs/discovery_scores
      - data/trained/ranker/folds.musiclib
      - data/trained/scerri/taggers.musiclib
      - data/code/core.txt
      - data/code/showing.txt
      - musiclib/models
    outs:
      - reports/notebooks/25_discovery_scores.ipynb: {cache: false, persist: true}
      - reports/tables/discovery_scores: {cache: false, persist: true}
      - reports/figures/discovery_scores: {cache: false, persist: true}
    metrics:
      - reports/metrics/discovery_scores.json: {cache: false, persist: true}

plots:
  - reports/tables/ryans/classify/learning_curve.csv: {x: tunes, y: accuracy}
  - reports/figures/ryans/classify/confusion.png
  - reports/figures/duarte/pairs.png
  - reports/figures/scerri/runs.png
  - reports/figures/discovery_scores/scores.png
