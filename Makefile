PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MODEL ?= gamma

.PHONY: derive test test-slow lint derivations bench

derive: $(VENV)/.installed
	$(BIN)/symstat derive $(MODEL)

test: $(VENV)/.tools
	$(BIN)/pytest -q -n auto

test-slow: $(VENV)/.tools
	$(BIN)/pytest -q -n auto -m slow

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

derivations: $(VENV)/.installed
	$(BIN)/python derivations/build.py

bench: $(VENV)/.tools
	for name in derivations fits ols interfaces; do $(BIN)/python benchmarks/$$name.py || exit 1; done

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.tools: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[test,lint]"
	touch $@
