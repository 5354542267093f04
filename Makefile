PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
PORT ?= 9092
JOBS ?= 3

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
PROJECT := --editable '.[dev,parquet,renderer]'
# Where PYTHONDONTWRITEBYTECODE is set, every start of the command would compile the package again.
COMPILE := $(BIN)/python -m compileall -q issuetracker

.PHONY: help demo test services check format kafka lock

help:
	@echo 'make demo             the whole story on bundled sites, with no key'
	@echo 'make test             all checks and tests; installs what they need'
	@echo 'make check            only ruff, mypy and import-linter'
	@echo 'make format           reformat the code'
	@echo 'make kafka PORT=9092  a Kafka broker on loopback, in the foreground'
	@echo 'make lock             pin the newest versions that pyproject.toml allows'

demo: .venv/compiled
	$(BIN)/issuetracker demo

test: .venv/installed
	$(MAKE) --no-print-directory -j 3 check services .venv/compiled
	$(COMPILE)
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal

# PostgreSQL needs no step here: the product finds or installs it.
services: .venv/installed
	$(BIN)/python -m tests.support.kafka_broker --install
	$(BIN)/python -m tests.support.s3_server
	sh tests/support/install_chromium.sh $(BIN)/python

check: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

kafka: .venv/installed
	$(BIN)/python -m tests.support.kafka_broker --port $(PORT)

# In an empty environment, so that nothing installed by hand is pinned.
lock:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/pip" install --quiet --no-compile hatchling editables $(PROJECT); \
	echo '# Written by `make lock`.' > "$$scratch/pins"; \
	"$$scratch/bin/pip" list --format freeze --exclude-editable --exclude pip --exclude setuptools >> "$$scratch/pins"; \
	cp "$$scratch/pins" requirements.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo 'Python 3.11 or later is needed. Name it with: make PYTHON=/path/to/python' >&2; exit 1; }
	$(PYTHON) -m venv .venv

# The pins go in first and unresolved: as constraints, one that cannot be met sends pip on an endless search.
# The project is then built by the pinned hatchling, where an isolated build would fetch the newest.
.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo 'Installing the pinned packages into .venv; the first time takes a minute or two.'
	$(INSTALL) --no-deps --requirement requirements.lock
	$(INSTALL) --no-build-isolation $(PROJECT)
	@touch $@

# Apart from the install, so that it uses every core and can run beside mypy. Like pip, it passes over a bad file.
.venv/compiled: .venv/installed
	-$(BIN)/python -m compileall -qq -j 0 .venv/lib
	$(COMPILE)
	@touch $@
