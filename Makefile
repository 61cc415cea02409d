PYTHON ?= python3
BIN := .venv/bin
export INSTALL ?= $(BIN)/pip install --quiet --no-compile
# A folder with the public data sets (see studies/datasets.py). Without it they come from OpenML.
DATA_FLAG := $(if $(DATA),--data $(DATA))

# Installing skips bytecode to save time, so it must be kept once a module is first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs lowest-check wheel-check git-check label-studio-check bench

demo: .venv/base
	$(BIN)/sureness measure iris --model lda --target 0.95

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python docs/build_api.py build/api

lowest-check: $(BIN)/python
	.ci/check_lowest tests/contract tests/engine/prefix -n auto --maxprocesses 4 --dist worksteal

wheel-check: $(BIN)/python
	$(BIN)/python .ci/check_install.py wheel

git-check: $(BIN)/python
	$(BIN)/python .ci/check_install.py git

label-studio-check: .venv/base
	$(BIN)/python .ci/check_label_studio.py

bench: .venv/base
	$(BIN)/python -m benchmarks.speed $(DATA_FLAG)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/base
