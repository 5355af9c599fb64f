PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint kafka schemas student rankers

demo: .venv/installed
	$(BIN)/cutline demo

test: lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kafka: .venv/installed
	exec $(BIN)/python -m tests.support.broker

schemas: .venv/installed
	$(BIN)/python -m cutline_schemas schemas

# make student CAPTIONS=captions.txt
student: .venv/installed
	$(BIN)/cutline distil "$(CAPTIONS)" --out models/cutline_models/pixels/claim_encoders/large.safetensors

# make rankers DATA=labelled.jsonl
TRAIN := $(BIN)/cutline train "$(DATA)" $(addprefix --method=,cosine vote paper cutline)
WEIGHTS := models/cutline_models/pixels/ranker/weights
rankers: .venv/installed
	$(TRAIN) --out "$(WEIGHTS)/large/{method}.safetensors"
	$(TRAIN) --out "$(WEIGHTS)/base/{method}.safetensors" --backbone google/siglip2-base-patch16-224

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --compile-bytecode --python $(BIN)/python --editable ".[test]"
	touch $@
