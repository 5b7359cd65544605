# Each section feeds a notebook's parameter cell. musiclib/pipeline/settings.py says what each may hold.

# The general notebooks run once for each entry. To add your own folder
# (`make report CORPUS=folder` needs no entry):
#
#   mine:
#     path: /home/me/tunes      # a folder, a zip or a file
#     labels: folder            # optional: folder, rhythm, or the path of a table
#     motifs: marked.csv        # optional: a table of marked motifs
#
# docs/your-corpus.md lists the other settings.
corpora:
  ryans:
    dataset: ryans
    classes: [reel, hornpipe, jig, strathspey, clog]
  nottingham:
    dataset: nottingham
    classes: [reels, jigs, hpps, waltzes]
  essen:
    dataset: essen
    classes: [han, lux, lot, kinder, altdeu, irl]
  choral:
    dataset: choral

classify:
  n_folds: 5
  curve_sizes: [5, 20, 80]
  seed: 0

compose:
  tunes_per_class: 4
  bars: 32
  temperature: 1.0
  seed: 0

duarte:
  source: nottingham
  pairs:
    - [hpps, waltzes]
    - [jigs, waltzes]
    - [reels, waltzes]
    - [jigs, hpps]
    - [reels, hpps]
    - [reels, jigs]
  draws: 5
  # Five composers a class cost five times as much, so they vote on the first draw only.
  n_composers: 5
  voting_draws: 1
  batch_sizes: [4, 8, 16]
  lstm: &thesis
    layers: 2
    units: 250
    alpha: 0.5
    learning_rate: 0.005
    rho: 0.8
    keep_input: 0.9
    keep_hidden: 0.5
    window: 128
  seed: 0

duarte_tuning:
  lstm: *thesis
  # Tunes that each run learns from and is tested on. null restores the thesis: all of them.
  main_tunes: null
  sweep_tunes: 36
  search_tunes: 36
  test_tunes: 150
  alphas: [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0]
  # Her six parameters. The second step combines those that mattered most; 6 restores the thesis.
  grid:
    layers: [1, 2, 3]
    units: [50, 100, 250]
    keep_hidden: [0.3, 0.5, 0.8]
    learning_rate: [0.001, 0.005, 0.02]
    rho: [0.6, 0.8, 0.95]
    window: [32, 64, 128]
  combined: 3
  seed: 0

note_composer:
  source: essen
  group: kinder
  n_folds: 10
  unseen: oneills
  unseen_tunes: 150
  network: {} # the default settings
  pretraining: {units: 64, epochs: 5, dropout: 0.1, batch_size: 32}
  pretraining_tunes: null
  tasks:
    ryans: [reel, hornpipe, jig, strathspey, clog]
    nottingham: [reels, jigs, hpps, waltzes]
  task_tunes: 400
  task_folds: 3 # for the tasks, and for the unseen tunes
  seed: 0

scerri:
  source: mtc-ann
  test_ids: null # all 64
  # The runs with nothing cut: his best of each stage and kind of label, and stage 0's best with
  # intervals and with Adam. in_full: null and folds_run: null restore the thesis, in some days.
  in_full: [s0t005a, s0t012a, s0t012b, s1t002a, s1t003d, s2t002a, s2t003c, s3t003a, s3t003d]
  folds_run: 1
  thesis: {}
  # The other runs. The faster SGD stands in for the steps that the cap cuts.
  cap: {max_steps: 20}
  sgd: {learning_rate: 0.1, momentum: 0.9}
  slots_per_quarter: [1, 1, 12, 12]
  files: 100
  improved: {units: 64, epochs: 60}
  improved_seeds: 2
  seed: 0

motif_rule:
  source: mtc-ann
  seeds: [0, 1, 2]
  examples_per_family: [1, 2, 5, 10]

motif_finder:
  source: mtc-ann
  n_folds: 5
  seeds: [0, 1, 2]
  examples_per_family: [1, 3, 5]

ranker:
  sources: {sections: jkupdd, motifs: bps-motif}
  n_folds: 5

melody:
  sources: [pop909, chorales, nottingham, quartets, josquin-larue]
  shares: [4, 1, 1, 2, 1]
  unseen: accompanied
  chorales: chorales
  voice_steps: 1200
  note_steps: 8000
  n_folds: 5
  seed: 0

bar_lines:
  sources: [ryans, oneills, essen]
  collections: [airds, mtc-ann]
  most: 3000
  shown: 0.75

tonic:
  sources: [ryans, oneills, airds, essen, chorales, quartets]
  shares: [1, 1, 1, 0.4, 1, 0.5]
  collections: [nottingham, mtc-ann]
  most: 3000
  steps: 2500
  n_folds: 3
  seed: 0

relatives_training:
  source: mtc-ann
  collections: [essen, ryans]
  pairs: 10000
  archive_sizes: [100, 500, 2500]
  draws: 4
  seed: 0

textures:
  sources: [pianist8, emopia, quartets, josquin-larue, ryans, nottingham, essen]
  unseen: [oneills]
  classes:
    ryans: [reel, hornpipe, jig, strathspey, clog]
    nottingham: [reels, jigs, hpps, waltzes]
    essen: [han, lux, lot, kinder, altdeu, irl]
    oneills: [reel, hornpipe, jig, slipjig]
  most: null
  n_folds: 5
  source: quartets
  pair: [Haydn, Mozart]
  peer_pieces: {quartets: 9, josquin-larue: 8, emopia: 12, pianist8: 16}
  seed: 0

robustness:
  source: ryans
  songs: [essen]
  sources: [choral]
  most: 400
  strangers: 200
  shuffles: 10
  n_folds: 5
  seed: 0

composed_tunes:
  tasks:
    ryans: [reel, hornpipe, jig, strathspey, clog]
    nottingham: [reels, jigs, hpps, waltzes]
    essen: [han, lux, lot, kinder, altdeu, irl]
    oneills: [reel, hornpipe, jig, slipjig]
  tunes_per_class: 30
  seed: 0

discover:
  path: mozart/k545/movement1_exposition.mxl
  method: learned
  patterns_shown: 4

distinctive:
  viewpoints: [interval, rhythm]
  chord_viewpoints: [root_movement, chord_quality]
  min_support: 0.2
  min_distinctiveness: 3.0
  significance: 0.01

discovery_scores:
  sources: [jkupdd, bps-motif]
  methods: [learned, salience, sia, siatec, cosiatec, siatec_compress, motives_extractor, symchm]
  songs: mtc-ann

relatives:
  map_tunes: 1000
  seed: 0

search_scores:
  source: mtc-ann
  collections: [ryans, oneills, essen]
  sources: [airds, nottingham, ryans, oneills]
  queries: 50
  fragment: GAB c2 A
  seed: 0

report:
  sections: [corpus, catalogue, classify, relatives, distinctive, motifs, compose]
