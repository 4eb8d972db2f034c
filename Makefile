PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
VERSION := $(shell sed -n 's/^appVersion: //p' charts/reminder/Chart.yaml)
REGISTRY ?= localhost
BUILD ?= docker build

export REMINDER_OPERATOR_IMAGE ?= $(REGISTRY)/reminder-operator:$(VERSION)
export REMINDER_RUNTIME_IMAGE ?= $(REGISTRY)/reminder-runtime:$(VERSION)

.PHONY: run install test test-cluster test-faults test-fuzz soak lint bench studies crds reference images image-cuda

run: install
	$(BIN)/reminder run examples/breast-cancer.yaml --out out/breast-cancer

install: .venv/installed

# Tests start many programs, which would each compile the source, and often wait for them.
test: install
	$(BIN)/python -m compileall -q reminder_runtime
	$(BIN)/pytest -q -n $$(($$(nproc) + 1)) --dist worksteal

# Needs helm, kubectl and a disposable cluster in $KUBECONFIG whose nodes have both images.
test-cluster: install
	$(BIN)/pytest -q tests/cluster tests/chart

# Described in docs/limits.md.
test-fuzz: install
	FUZZ_SCALE=20 $(BIN)/pytest -q tests/fuzz
	$(BIN)/python -m tests.fuzz.campaign
	$(BIN)/python -m tests.fuzz.refusals

# Both are described in docs/faults.md.
test-faults: install
	$(BIN)/python -m tests.faults.campaign

soak: install
	$(BIN)/python -m tests.faults.soak

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the peers under $PEERS, by default build/peers.
bench: install
	$(BIN)/python -m benchmarks.speed --plot docs/images/speed.png

studies: install
	$(BIN)/python -m benchmarks.defense
	$(BIN)/python -m benchmarks.privacy
	$(BIN)/python -m benchmarks.profile_speed
	$(BIN)/python -m benchmarks.audit_speed
	$(BIN)/python benchmarks/command_speed.py
	$(BIN)/python -m benchmarks.quality
	$(BIN)/python -m benchmarks.personalization
	$(BIN)/python -m benchmarks.optimization
	$(BIN)/python -m benchmarks.stragglers
	$(BIN)/python -m benchmarks.compression
	$(BIN)/python -m benchmarks.lifecycle
	$(BIN)/python -m benchmarks.contribution
	$(BIN)/python -m benchmarks.examples
	$(BIN)/python -m benchmarks.misconduct
	$(BIN)/python -m benchmarks.many_sites

crds: install
	$(BIN)/python -m reminder_operator.crds

reference: install
	$(BIN)/python -m docs.make_reference

images:
	$(BUILD) --tag $(REMINDER_OPERATOR_IMAGE) .
	$(BUILD) --tag $(REMINDER_RUNTIME_IMAGE) --file images/runtime.Dockerfile .

image-cuda:
	$(BUILD) --tag $(REGISTRY)/reminder-runtime-cuda:$(VERSION) --file images/runtime.Dockerfile \
		--build-arg TORCH_INDEX= .

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[torch,onnx,operator,dev]'
	@# Only to check our rules against; its own dependencies are large and not needed for that.
	$(PIP) --no-deps byzfl==0.0.11
	touch $@
