PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint kafka schemas student rankers judge tools

demo: .venv/installed
	$(BIN)/cutline demo

test: .venv/installed
	$(MAKE) --jobs=2 lint tools
	$(BIN)/pytest --numprocesses=3 --dist=loadfile

# Done first, so that the tests' processes do not each compile the source or fetch the same files.
tools: .venv/installed
	$(BIN)/python -m compileall -q cutline schemas models streams tests/support
	$(BIN)/cutline models
	$(BIN)/python -m tests.support.downloads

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

# make judge DATA=folder
judge: .venv/installed
	$(BIN)/cutline rebuild-judge "$(DATA)" --out models/cutline_models/judge/weights/judge.safetensors

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --compile-bytecode --python $(BIN)/python --editable ".[test]"
	touch $@
