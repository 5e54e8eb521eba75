PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: setup demo test quick lint

setup: $(INSTALLED)

# Torch goes first and alone, so that a CPU build on offer is taken in place of gigabytes of CUDA.
# Making a level compiles the kernels that most games need. With a timeout, those of the search come too.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	$(BIN)/pcgrl generate --timeout 60 > /dev/null
	$(BIN)/pcgrl generate --like rooms > /dev/null
	touch $@

demo: setup
	$(BIN)/pcgrl train --game zelda_ctrl --frames 500000 --run rl_runs/demo
	$(BIN)/pcgrl evaluate --run rl_runs/demo --bins 5

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

quick: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"
