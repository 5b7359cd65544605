PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# papermill, DVC and the notebooks' kernel must all be the ones in .venv.
IN_VENV := PATH="$(BIN):$$PATH"
TOUR := report@ryans report@essen

.PHONY: tour test repro lab bench lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet -c requirements.lock -e ".[notebooks,cluster,test]"
	touch $@

# The discovery stage runs alone, with the shipped weights: rebuilding those needs downloads.
tour: .venv/installed
	$(IN_VENV) dvc repro $(TOUR)
	$(IN_VENV) dvc repro --single-item discover
	@echo "Open reports/html/ryans.html or reports/html/essen.html in a browser."
	@echo "Repeated patterns in one piece: reports/notebooks/11_discover.ipynb"

test: .venv/installed
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) TQDM_DISABLE=1 pytest --doctest-modules --nbval --nbval-current-env musiclib tests notebooks

repro: .venv/installed
	$(IN_VENV) dvc repro

lab: .venv/installed
	$(IN_VENV) jupyter lab notebooks/00_start_here.ipynb

bench: .venv/installed
	$(IN_VENV) TQDM_DISABLE=1 python -m benchmarks

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o requirements.lock
