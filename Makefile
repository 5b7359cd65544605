PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# papermill, DVC and the notebooks' kernel must all be the ones in .venv.
IN_VENV := PATH="$(BIN):$$PATH"
STEP := $(IN_VENV) python -c "import sys; from musiclib.pipeline import step; step(sys.argv[1])"
SUPPORTED := Python 3.11 to 3.13, on Linux, on macOS with Apple silicon, or on Windows through WSL

# A user's paths reach Python through the environment, so neither make nor the shell reads them.
# Some systems set NAME to the computer's, so only the command line counts.
given = $(if $(filter command line,$(origin $(1))),$(value $(1)))
export REPORT_CORPUS := $(value CORPUS)
export REPORT_LABELS := $(value LABELS)
export REPORT_MOTIFS := $(value MOTIFS)
export REPORT_TYPED := $(value TYPED)
export REPORT_OTHER := $(value OTHER)
export REPORT_NAME := $(call given,NAME)
unexport CORPUS LABELS MOTIFS TYPED OTHER NAME
MAKEOVERRIDES :=

.PHONY: tour report test repro weights docs lab bench lock

tour: .venv/installed
	@$(STEP) reporting.tour

report: .venv/installed
	@$(STEP) reporting.report

.venv/installed: pyproject.toml requirements.lock
	@echo "musiclib needs $(SUPPORTED)."
	@$(PYTHON) -c "import platform, sys; \
	  system = platform.system() + ' ' + platform.machine(); \
	  fits = system in ('Linux x86_64', 'Linux aarch64', 'Darwin arm64'); \
	  fits = fits and (3, 11) <= sys.version_info[:2] <= (3, 13); \
	  sys.exit(None if fits else 'This is Python %s on %s. To choose another Python: %s' \
	    % (platform.python_version(), system, 'make tour PYTHON=python3.12'))"
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet -c requirements.lock -e ".[neural,notebooks,cluster,test]"
	touch $@

test: .venv/installed
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) DENO_NO_UPDATE_CHECK=1 deno lint --quiet
	$(IN_VENV) DENO_NO_UPDATE_CHECK=1 deno fmt --check --quiet
	$(IN_VENV) TQDM_DISABLE=1 pytest --numprocesses 2 --dist loadscope \
		--doctest-modules --nbval --nbval-current-env tests notebooks musiclib

repro: .venv/installed
	$(IN_VENV) dvc repro

# The package ships these weights. No stage writes into it, so they are copied here.
weights: .venv/installed
	$(IN_VENV) dvc repro ranker melody bar_lines tonic relatives_training motif_rule
	cp data/trained/bar_weights.npz musiclib/music/
	cp data/trained/rule.json musiclib/models/motifs/
	cp data/trained/key_weights.npz musiclib/encoding/
	cp data/trained/relatives/calibration.npz musiclib/models/relatives/
	cp data/trained/melody_weights.npz musiclib/music/
	cp data/trained/ranker/ranker.musiclib musiclib/models/discovery/

docs: .venv/installed
	$(IN_VENV) TQDM_DISABLE=1 python docs/build.py

lab: .venv/installed
	$(IN_VENV) jupyter lab notebooks/00_start_here.ipynb

bench: .venv/installed
	$(IN_VENV) TQDM_DISABLE=1 python -m benchmarks

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.lock
