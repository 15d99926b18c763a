PYTHON ?= python3
UV := .tools/uv/bin/uv
BIN := .venv/bin
LOWEST := .tools/lowest
PROTOS ?= $(wildcard protos/seqbits/v1/*.proto)
STUBS ?= sdk
# Each process starts servers of its own, and runs whole files.
PARALLEL ?= --numprocesses logical --maxprocesses 4 --dist loadfile

# Every test starts servers, which would otherwise compile their imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest lint stubs bench reference environment

demo: environment
	$(BIN)/seqbits demo --force

test: environment
	$(BIN)/pytest $(PARALLEL)

# The product's dependencies at the floors of pyproject.toml; the test tools as new as those allow.
test-lowest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip compile --quiet --python $(LOWEST) --resolution lowest-direct \
		pyproject.toml --output-file $(LOWEST)/floors.txt
	$(UV) pip install --quiet --python $(LOWEST) -r $(LOWEST)/floors.txt --editable . --group dev
	$(LOWEST)/bin/pytest $(PARALLEL)

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint

bench: environment
	$(UV) sync --quiet --frozen --inexact --group peers
	$(BIN)/python -m benchmarks $(ONLY)

reference: environment
	$(BIN)/python docs/reference/generate.py

# Stubs refuse a runtime older than their generator, so this is the oldest grpcio that we support.
stubs: $(UV)
	$(UV) run --quiet --no-project --isolated \
		--with grpcio-tools==1.74.0 --with mypy-protobuf==3.7.0 \
		python -m grpc_tools.protoc -I protos --python_out=$(STUBS) --grpc_python_out=$(STUBS) \
		--mypy_out=quiet:$(STUBS) --mypy_grpc_out=quiet:$(STUBS) $(PROTOS)

environment: $(UV)
	$(UV) sync --quiet --frozen --inexact --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
