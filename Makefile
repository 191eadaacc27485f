PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: setup servers train lint kernels test check-deploy check-gpu football check-football benchmark proto

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

train: setup
	$(BIN)/demar train grid/pass $(ARGS)

servers:
	@sh deploy/install_servers.sh

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Importing the tests compiles the kernels, which each test process would otherwise do for itself.
kernels: setup
	$(BIN)/pytest --collect-only -qqq

# Three processes keep two cores busy, since the cluster's tests spend much of their time waiting.
test:
	$(MAKE) --jobs 2 servers lint kernels
	$(BIN)/pytest --numprocesses 3 --dist loadfile

# Needs docker-compose, hadolint, kustomize and kubernetes-validate on PATH, but no engine or cluster.
COMPOSE ?= docker-compose
check-deploy:
	$(COMPOSE) -f docker-compose.yml config --quiet
	$(COMPOSE) -f docker-compose.yml -f deploy/compose.gpu.yml config --quiet
	SC2PATH=. $(COMPOSE) -f docker-compose.yml -f deploy/compose.starcraft.yml config --quiet
	hadolint deploy/Dockerfile
	mkdir -p dist
	kustomize build deploy/kubernetes/base --output dist/base.yaml
	kustomize build deploy/kubernetes/gpu --output dist/gpu.yaml
	kubernetes-validate --strict --quiet dist/base.yaml dist/gpu.yaml deploy/kubernetes/reader.yaml

# Needs a GPU and a CUDA build of PyTorch.
check-gpu: setup
	$(BIN)/pytest tests/networks tests/learner
	$(BIN)/demar bench device=cuda fused=true

# Google Research Football, in an environment of its own. Boost.Python ties it to the system's Python.
FOOTBALL_PYTHON ?= /usr/bin/python3
football: .venv-football/.installed

.venv-football/.installed: deploy/install_football.sh
	sh deploy/install_football.sh $(FOOTBALL_PYTHON) .venv-football
	touch $@

check-football: setup servers football
	PYTHONPATH=core:envs .venv-football/bin/pytest --noconftest tests/football/check_engine.py
	$(BIN)/pytest tests/football/check_commands.py

benchmark: setup
	$(BIN)/demar bench

STUBS ?= proto
proto: setup
	$(BIN)/python -m grpc_tools.protoc -I proto --python_out=$(STUBS) --pyi_out=$(STUBS) \
		--grpc_python_out=$(STUBS) proto/demar_proto/wire/*.proto
