PYTHON ?= python3
OUT ?= runs/latest
TRIALS ?= 20
ARGS ?=

BIN := .venv/bin
READY := .venv/.installed

.DEFAULT_GOAL := help
.PHONY: help install bench leaderboard paper tune report ui speed test lint pins

help: ## List the targets
	@awk -F':.*## ' '/^[a-z]+:.*## /{printf "  make %-12s %s\n", $$1, $$2}' Makefile
	@echo 'Results go to OUT=$(OUT). ARGS adds flags: make bench ARGS="--seeds 10"'

install: $(READY) ## Set up .venv from the pinned versions; every other target does so when needed

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

bench: $(READY) ## The ten core methods on the two embedded datasets
	$(BIN)/viewbench run bench --out '$(OUT)' $(ARGS)

leaderboard: $(READY) ## Every method on every dataset at hand, with stress tests
	$(BIN)/viewbench run leaderboard --out '$(OUT)' $(ARGS)

paper: $(READY) ## The tables and figures of CARG's and AssoDMVC's papers
	$(BIN)/viewbench run paper --out '$(OUT)' $(ARGS)

tune: $(READY) ## As bench, with TRIALS Optuna trials for each method and split
	$(BIN)/viewbench run bench --tune $(TRIALS) --out '$(OUT)' $(ARGS)

report: $(READY) ## Render the tables and figures of OUT again
	$(BIN)/viewbench report '$(OUT)' $(ARGS)

ui: $(READY) ## Serve OUT in the MLflow UI
	$(BIN)/viewbench ui '$(OUT)' $(ARGS)

speed: $(READY) ## Time viewbench beside a research script
	$(BIN)/python perf/speed.py $(ARGS)

test: $(READY) ## Run the tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: $(READY) ## Run ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# Type checkers cannot follow the folder mapping, so they read a copy laid out as installed.
	@tree=$$(mktemp -d) && trap 'rm -rf $$tree' EXIT && \
	cp -R bench $$tree/viewbench && cp -R datasets methods reports $$tree/viewbench && \
	MYPYPATH=$$tree $(BIN)/mypy -p viewbench && MYPYPATH=$$tree $(BIN)/mypy perf && \
	PYTHONPATH=$$tree $(BIN)/lint-imports --no-cache --no-logo

pins: ## Write the versions in .venv to constraints.txt
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
