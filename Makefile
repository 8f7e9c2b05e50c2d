PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
SAMPLES ?= ../shared/samples

.PHONY: install demo test bench shipping lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock requirements-dev.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q watchdog
	touch $@

demo: $(INSTALLED)
	$(BIN)/watchdog demo

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The figures in docs/performance.md. Run it on a machine that is doing nothing else.
bench: $(INSTALLED)
	$(BIN)/python benchmarks/daemon.py $(SAMPLES)/calls/retell
	$(BIN)/python benchmarks/capture.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/dashboard.py
	$(BIN)/python benchmarks/audit.py $(SAMPLES)/exports

# Installs the product afresh on each of PYTHONS, which takes too long for `make test`.
shipping:
	$(PYTHON) -m tests.shipping $(PYTHONS)

# Needs uv. Its own uv.lock would record download addresses; these files hold versions and hashes only.
COMPILE := uv pip compile --quiet --universal --generate-hashes --python-version 3.11 --custom-compile-command "make lock"
lock:
	$(COMPILE) pyproject.toml -o requirements.lock
	$(COMPILE) pyproject.toml --extra dev --extra speech --extra postgres --constraint requirements.lock --no-annotate -o requirements-dev.lock
