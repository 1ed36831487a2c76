PYTHON ?= python3
BIN := .venv/bin
# Without bytecode, each of the tests' many runs of tftool would compile it again.
unexport PYTHONDONTWRITEBYTECODE

SOURCES := $(sort $(shell find core cli diagrams gate plugins release_notes smoke wheels -type f ! -name '*.pyc'))
SHELL_SCRIPTS := .ci/run tests/windows/wine.sh $(shell find smoke tests examples -name '*.bats' -o -name '*.bash')
ACTIONLINT := $(or $(shell command -v actionlint),build/tools/bin/actionlint)

# A strict editable install is a tree of links, so it is renewed when the list of files changes.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: smoke gate test test-quick test-windows lint lint-workflows bench docs setup clean

smoke: setup
	$(BIN)/tftool smoke tensorflow-cpu==2.21.0

gate: setup
	$(BIN)/tftool gate --strict --report-dir build/report

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup $(PYTEST_FLAGS)

test-quick: setup
	$(BIN)/pytest -n auto --maxprocesses 4 -m 'not slow'

# These need no git, no bash, no compiler and no symbolic link, all of which Wine lacks.
WINDOWS_TESTS ?= tests/windows tests/wheels/compare tests/wheels/source tests/diagrams/test_edits.py \
	$(addprefix tests/core/test_,config.py masking.py tasks.py waivers.py) \
	$(addprefix tests/release_notes/test_,reading.py sentences.py)
test-windows: setup
	tests/windows/wine.sh system
	tests/windows/wine.sh project
	tests/windows/wine.sh run pytest -n 2 -p no:cacheprovider $(WINDOWS_TESTS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir build/mypy-windows --exclude smoke/guest/
	$(BIN)/lint-imports --no-logo
	$(BIN)/shellcheck $(SHELL_SCRIPTS)

lint-workflows: setup $(ACTIONLINT)
	sed 's|$${action}|owner/tftool@main|' gate/templates/workflow.yml.txt > build/workflow.yml
	$(ACTIONLINT) -shellcheck $(BIN)/shellcheck build/workflow.yml examples/ci/github-matrix.yml
	$(BIN)/check-jsonschema --builtin-schema vendor.github-actions action.yml
	$(BIN)/check-jsonschema --builtin-schema vendor.gitlab-ci examples/ci/gitlab-ci.yml

build/tools/bin/actionlint:
	@command -v micromamba >/dev/null || { echo "Install actionlint, or micromamba."; exit 1; }
	micromamba create -q -y -p $(CURDIR)/build/tools -c conda-forge actionlint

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
