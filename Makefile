VENV ?= .venv
PYTHON ?= python3
BIN = "$(VENV)/bin"
PYTEST = $(BIN)/python -m pytest --numprocesses 2 --dist worksteal
# What the environment was installed from. Contents count, not dates, so a fresh checkout reinstalls nothing.
STAMP = { pwd; cat pyproject.toml envs/requirements.txt; } | cksum

.PHONY: install demo test test-fast test-long test-pretend-gpu test-slurm test-slurm-24 lint bench rulegraph

install:
	@if [ "$$($(STAMP))" != "$$(cat "$(VENV)/installed" 2>/dev/null)" ]; then \
		set -ex; \
		[ -x $(BIN)/python ] || $(PYTHON) -m venv "$(VENV)"; \
		$(BIN)/python -m pip install --quiet $(PIP_FLAGS) --requirement envs/requirements.txt --editable '.[dev]'; \
		$(STAMP) > "$(VENV)/installed"; \
	fi

demo: install
	$(BIN)/python -m wcst run demo

test: install
	$(PYTEST) -m "not long"

# The unit tests of the numeric code, the readers and the config.
test-fast: install
	$(PYTEST) -m "not long" $(addprefix tests/,balance config data networks results spreadsheet)

test-long: install
	$(PYTEST) -m "long and not slurm"

test-pretend-gpu: install
	PYTHONPATH="$(CURDIR)/tests/pretend_gpu" $(PYTEST) -m gpu

test-slurm: install
	$(BIN)/python -m pytest --slurm tests/engine/cluster $(ONLY)

# The same on Debian 13's SLURM, 24.11. It needs root and debootstrap.
test-slurm-24: install
	tests/on_debian_13.sh $(BIN)/python -m pytest --slurm tests/engine/cluster $(ONLY)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

bench: install
	$(BIN)/python -m benchmarks $(ROWS)

# Needs Graphviz.
rulegraph: install
	$(BIN)/snakemake --rulegraph | tred \
		| dot -Grankdir=LR -Gnodesep=0.08 -Granksep=0.3 -Nheight=0.25 -Tsvg > docs/rulegraph.svg
