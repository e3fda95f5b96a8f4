PYTHON ?= python3
VENV ?= .venv
PORT ?= 8000
BIN := $(VENV)/bin

.PHONY: demo quick test lint docs bench pictures

demo: $(VENV)/.installed
	$(BIN)/python manage.py demo_setup
	@echo "The demo is at http://127.0.0.1:$(PORT)/ (stop it with Ctrl-C)"
	$(BIN)/python manage.py runserver --noreload 127.0.0.1:$(PORT)

quick: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --maxprocesses 4 tests/core tests/recording tests/history/test_cases.py \
		--ignore tests/recording/test_live_equals_replay.py $(ARGS)

test: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-test $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DEMO_DATABASE=:memory: $(BIN)/python manage.py makemigrations --check --dry-run

docs: $(VENV)/.installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/manual

bench: $(VENV)/.installed-test
	$(BIN)/python -m benchmarks $(ARGS)

pictures: $(VENV)/.installed-test
	$(BIN)/python -m tests.pictures

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
