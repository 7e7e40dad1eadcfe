PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-judge lint docs schema pictures

demo: .venv/.installed
	$(BIN)/adjudicate demo

test: .venv/.installed-test
	$(BIN)/pytest -q -n auto

# Not part of CI: it needs llama-server on PATH, and downloads a 720 MB model once.
test-judge: .venv/.installed-test-judge
	$(BIN)/pytest -s tests/grading/real_judge.py

lint: .venv/.installed-test .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python -m docs.generate

schema: .venv/.installed
	$(BIN)/python -m adjudicate.store.migrations > adjudicate/store/schema.sql

pictures: .venv/.installed-pictures
	$(BIN)/python -m docs.pictures

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
