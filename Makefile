# Every target sets up what it needs in $(VENV). PYTHON=... chooses the interpreter.
VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for name in python3 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null \
	&& echo $$name && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
CORE := $(wildcard csrc/*/*)

.PHONY: demo install test lint lock

demo: install
	$(BIN)/detg demo

install: $(VENV)/.installed

test: install $(VENV)/.test-tools
	$(BIN)/pytest

lint: install $(VENV)/.lint-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CORE)
	$(CXX) -std=c++17 -fsyntax-only -Wall -Wextra -Werror -Icsrc \
		$$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g') $(filter %.cc,$(CORE))

# Writes the versions in $(VENV) to the lock file.
lock: install $(VENV)/.test-tools $(VENV)/.lint-tools
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock

$(VENV)/.created:
	@test -n "$(PYTHON)" || { echo "Missing: Python 3.11 or 3.12. Name one with PYTHON=..."; exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' \
		|| { echo "Missing: $(PYTHON) is not Python 3.11 or 3.12."; exit 1; }
	@echo '#include <optional>' | $(CXX) -std=c++17 -fsyntax-only -x c++ - 2>/dev/null \
		|| { echo "Missing: a C++17 compiler (Debian: apt install g++). Name one with CXX=..."; exit 1; }
	@$(PYTHON) -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null \
		|| { echo "Missing: Python's headers (Debian: apt install python3-dev)."; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null \
		|| { echo "Missing: Python's venv module (Debian: apt install python3-venv)."; exit 1; }
	$(PYTHON) -m venv $(VENV)
	touch $@

# An editable install leaves out the hook that lets fairseq find the plugin.
$(VENV)/.installed: pyproject.toml setup.py requirements.lock $(CORE) | $(VENV)/.created
	$(INSTALL) --editable .
	cp fairseq_hook/*.py "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/fairseq/tasks/"
	touch $@

$(VENV)/.%-tools: requirements-%.txt requirements.lock | $(VENV)/.created
	$(INSTALL) --requirement $<
	touch $@
