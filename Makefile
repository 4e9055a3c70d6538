PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

.PHONY: run test lint bench wheel

run: .venv/.base
	@$(BIN)/watchfloor $(ARGS)

test: .venv/.base
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

wheel: | $(UV)
	$(UV) build --wheel

# The stamps keep uv, and so the network, out of every run after the first.
.venv/.base: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --python $(PYTHON)
	@touch $@

.venv/.bench: .venv/.base
	$(UV) sync --frozen --inexact --group bench --extra mujoco --extra vision
	@touch $@

.venv/.servers: .venv/.base
	$(UV) sync --frozen --inexact --group servers
	@touch $@

.venv/.extras: .venv/.base
	$(UV) sync --frozen --inexact --all-extras --no-extra sentence-transformers
	@touch $@

.tools/bin/uv:
	$(PYTHON) tools/fetch_uv.py .tools
