PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
NODE_PACKAGES := node_modules/installed
LOWEST_NUMBA := .venv/lowest-numba

.PHONY: setup demo test quick lint test-platforms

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

# The lowest versions that pyproject.toml allows, for tests/runtime/test_every_kernel.py. Python 3.14 has no build of them.
$(LOWEST_NUMBA)/installed: $(INSTALLED)
	rm -rf $(LOWEST_NUMBA)
	mkdir $(LOWEST_NUMBA)
	$(BIN)/pip install --quiet --no-warn-conflicts --target $(LOWEST_NUMBA) \
		"numba==0.61.0; python_version < '3.14'" "llvmlite==0.44.0; python_version < '3.14'"
	touch $@

demo: setup
	$(BIN)/pcgrl train --game zelda_ctrl --frames 500000 --run rl_runs/demo
	$(BIN)/pcgrl evaluate --run rl_runs/demo --bins 5

$(NODE_PACKAGES): package.json package-lock.json
	npm ci --silent
	touch $@

lint: setup $(NODE_PACKAGES)
	npx eslint .
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint $(LOWEST_NUMBA)/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

quick: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"

# It installs Wine and qemu, and keeps all else in .platforms/. See docs/platforms.md.
test-platforms:
	PYTHON=$(PYTHON) scripts/test-platforms.sh
