PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal --quiet --durations 15

.PHONY: setup demo test test-slow test-slow-sqlite test-slow-postgres test-postgres test-real lint wheel-check bench soak requirements

setup: .venv/.installed

.venv/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: setup
	$(BIN)/contentbot demo

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m "slow and not real"

# With `test`, these two run every test once, and twice if the databases differ for it.
test-slow-sqlite: setup
	$(PYTEST) -m "slow and not real and (sqlite or not database)"

test-slow-postgres: setup
	$(BIN)/python -m tests.postgres $(PYTEST) -m "database and not real and (slow or postgres)"

test-postgres: setup
	$(BIN)/python -m tests.postgres $(PYTEST) -m "database and not real"

# Needs the servers that tests/real/install fetches. By file, because each worker starts those that it uses.
test-real: setup
	$(PYTEST) --dist loadfile -m real tests/real

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m django makemigrations --check --dry-run

wheel-check: setup
	$(BIN)/python -m tests.wheel_check

# For other sizes and measures: make bench ARGS=--help
bench soak: setup
	$(BIN)/python -m tests.load $@ $(ARGS)

# Pins again after a change to pyproject.toml. Needs uv.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
requirements:
	$(COMPILE) --extra dev --output-file requirements-dev.txt
	$(COMPILE) --extra s3 --constraints requirements-dev.txt --output-file requirements.txt
