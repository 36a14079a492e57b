# `make run` serves and `make test` tests. Each first makes .venv from the pinned versions.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
# In the order of their names. The default order leaves the longest files, which have few tests, for last.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
# The tests start the program many times, and each start would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint models openapi pins

run: .venv/run.stamp
	@exec $(BIN)/fundusight serve $(ARGS)

test: .venv/test.stamp
	$(PYTEST) -m "not slow" $(ARGS)

test-all: .venv/test.stamp tests/node/node_modules
	$(PYTEST) $(ARGS)

lint: .venv/training.stamp tests/console/checks/node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent --prefix tests/console/checks check

models: .venv/training.stamp
	$(BIN)/python -m training $(ARGS)

openapi: .venv/run.stamp
	$(BIN)/fundusight openapi > openapi/openapi.json

# Keeps the versions that are already pinned; `make pins ARGS=--upgrade` moves them on. Needs uv.
# PyTorch is left out because its dependencies differ from build to build.
pins:
	echo torch | uv pip compile pyproject.toml --all-extras --excludes - --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a minute or two the first time."
	$(INSTALL) .
	@touch $@

.venv/test.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	@touch $@ .venv/run.stamp

.venv/training.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test,training]'
	@touch $@ .venv/test.stamp .venv/run.stamp

%/node_modules: %/package.json
	npm install --prefix $* --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@
