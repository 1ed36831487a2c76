PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(sort $(shell find core cli diagrams gate release_notes smoke wheels -type f ! -name '*.pyc'))
SHELL_SCRIPTS := .ci/run $(shell find smoke tests examples -name '*.bats' -o -name '*.bash')

# A strict editable install is a tree of links, so it is renewed when the list of files changes.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: smoke test test-quick lint bench docs setup clean

smoke: setup
	$(BIN)/tftool smoke tensorflow-cpu==2.21.0

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

test-quick: setup
	$(BIN)/pytest -n auto --maxprocesses 4 -m 'not slow'

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/shellcheck $(SHELL_SCRIPTS)

bench: setup
	$(BIN)/python benchmarks/run.py

docs: setup
	$(BIN)/python docs/generate.py
	$(BIN)/tftool diagram build

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml | $(BIN)/pip
	rm -rf .venv/installed-* build/__editable__.* tftool.egg-info
	$(BIN)/pip install -qq --upgrade 'pip>=25.1'
	$(BIN)/pip install -qq --group dev --editable . --config-settings editable_mode=strict
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"tftool needs Python 3.11 or newer. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

clean:
	rm -rf .venv build dist tftool.egg-info
