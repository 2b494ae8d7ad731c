# Each target sets up what it needs in .venv, at the versions in requirements.lock.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

.PHONY: run test lint bench lock compiled mysql differential fuzz crashes

# Flags for the server go in ARGS: make run ARGS="--port 3307"
run: .venv/installed
	@exec $(BIN)/noria serve $(ARGS)

# Each file runs whole in one process, so that its servers start once.
test: .venv/installed-test
	$(BIN)/python -m pytest -n auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder $(ARGS)

# Rewrites the figures in docs/performance.md. For some only: make bench ARGS="pages redis"
bench: .venv/installed-test .venv/installed-baselines
	$(BIN)/python -m bench --write $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

compiled: .venv/installed-mysqlclient

# The MySQL 8.4 that tests compare with. It goes in ~/.cache/noria, or where NORIA_TEST_MYSQL says.
mysql:
	$(PYTHON) -m tests.install_mysql

differential: .venv/installed-test mysql
	$(BIN)/python -m tests.generated --statements 50000 $(ARGS)

fuzz: .venv/installed-test
	$(BIN)/python -m tests.fuzzing --minutes 10 $(ARGS)

crashes: .venv/installed-test
	$(BIN)/python -m tests.crashes --rounds 200 $(ARGS)

# Keeps the pinned versions that still fit. To move them all: make lock ARGS=--upgrade
lock: $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"Noria needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/installed-%: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@ .venv/installed
