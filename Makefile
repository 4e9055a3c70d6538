PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
VENV := .venv
export UV_PROJECT_ENVIRONMENT := $(VENV)
BIN := $(VENV)/bin

.PHONY: run test lint bench wheel parser

run: $(VENV)/.base
	@$(BIN)/watchfloor $(ARGS)

test: $(VENV)/.base
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

wheel: | $(UV)
	$(UV) build --wheel

# It needs Debian's wamerican, wbritish and wbrazilian, and about an hour on two cores. It uses pip, as `.ci` does for torch.
parser:
	$(PYTHON) -m venv .tools/parser
	.tools/parser/bin/pip install --quiet --editable . torch==2.13.0 'sentence-transformers>=5' onnx
	.tools/parser/bin/python -m tools.parser.train $(ARGS)

# The stamps keep uv, and so the network, out of every run after the first.
$(VENV)/.base: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --python $(PYTHON)
	@touch $@

$(VENV)/.bench: $(VENV)/.base
	$(UV) sync --frozen --inexact --group bench --extra api --extra mujoco --extra vision
	@touch $@

$(VENV)/.servers: $(VENV)/.base
	$(UV) sync --frozen --inexact --group servers
	@touch $@

$(VENV)/.extras: $(VENV)/.base
	$(UV) sync --frozen --inexact --all-extras --no-extra sentence-transformers
	@touch $@

.tools/bin/uv:
	$(PYTHON) tools/fetch_uv.py .tools
