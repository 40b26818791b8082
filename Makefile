PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# A virtual environment holds absolute paths, so a renamed project needs a new one.
INSTALLED := .venv/installed-$(firstword $(shell pwd -P | cksum))
PYTEST := OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile

.PHONY: install repro test test-slow test-all lint ui bench

install: $(INSTALLED)

repro: $(INSTALLED)
	.venv/bin/dvc repro

test: $(INSTALLED)
	$(PYTEST) -m 'not slow'

test-slow: $(INSTALLED)
	$(PYTEST) -m slow

test-all: test test-slow

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy src
	.venv/bin/lint-imports --no-cache

bench: repro
	.venv/bin/python benchmarks/speed.py

# These options take the server from 2.75 GB of memory to 0.5 GB.
ui: $(INSTALLED)
	MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI= MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false \
	.venv/bin/mlflow ui --host 127.0.0.1 --workers 1

$(INSTALLED): pyproject.toml requirements.txt
	test -f $@ || { rm -rf .venv && PATH="$${PATH#*:}" $(PYTHON) -m venv .venv; }
	.venv/bin/python -m pip install --quiet --requirement requirements.txt --editable '.[dev,bench,ray,spacy]'
	echo 'export MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=' >> .venv/bin/activate
	touch $@
