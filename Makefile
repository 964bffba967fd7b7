PYTHON ?= python3
OUT ?= runs/$@
BIN := .venv/bin
READY := .venv/.installed

.DEFAULT_GOAL := help
.PHONY: help test lint

help: ## List the targets
	@awk -F':.*## ' '/^[a-z]+:.*## /{printf "  make %-12s %s\n", $$1, $$2}' Makefile

lint: ## Run ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# Type checkers cannot follow the folder mapping, so they read a copy laid out as installed.
	@tree=$$(mktemp -d) && trap 'rm -rf $$tree' EXIT && \
	cp -R bench $$tree/viewbench && cp -R datasets methods reports $$tree/viewbench && \
	MYPYPATH=$$tree $(BIN)/mypy -p viewbench && PYTHONPATH=$$tree $(BIN)/lint-imports --no-cache
