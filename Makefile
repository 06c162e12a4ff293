# Not 3.15: onnxruntime, pi-heif and scikit-image have no wheels for it.
VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(VERSION)),python$(VERSION),python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint

install: $(VENV)/.installed

demo: install
	$(BIN)/python -m eval.demo

test: install
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/.installed: setup.cfg pyproject.toml .python-version
	@$(PYTHON) -c 'import sys; found = "%d.%d" % sys.version_info[:2]; sys.exit(found != "$(VERSION)" and "make needs Python $(VERSION), and $(PYTHON) is " + found + "; install it, or give its path: make PYTHON=/path/to/python$(VERSION)")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@
