# Every target sets up what it needs in $(VENV). PYTHON=... chooses the interpreter.
VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for name in python3 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null \
	&& echo $$name && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock
CORE := $(wildcard csrc/*/*)
STUBS := build/stubs/fairseq_detg/_core.pyi

.PHONY: demo install test lint warnings stubs $(STUBS) lock sanitize test-upstream

demo: install
	$(BIN)/detg demo

install: $(VENV)/.installed

test: install $(VENV)/.test-tools
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: warnings $(STUBS)
	@diff -u fairseq_detg/_core.pyi $(STUBS) || { echo "_core.pyi is stale: run make stubs"; exit 1; }
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CORE)

warnings: $(VENV)/.lint-tools
	$(CXX) -std=c++17 -fsyntax-only -fvisibility=hidden -Wall -Wextra -Werror -Icsrc \
		$$($(BIN)/python -m pybind11 --includes | sed 's/-I/-isystem /g') $(filter %.cc,$(CORE))

# Writes the type stubs of the core. Run it after changing csrc/bindings.
stubs: $(STUBS)
	cp $(STUBS) fairseq_detg/_core.pyi

# sed puts int and float in place of pybind11's long names, and gives PathLike its parameter.
$(STUBS): install $(VENV)/.lint-tools
	$(BIN)/pybind11-stubgen fairseq_detg._core --exit-code --output-dir build/stubs
	{ echo '# Generated from csrc/bindings by `make stubs`. Do not edit.'; \
		sed -e 's/typing.SupportsInt | typing.SupportsIndex/int/g' \
		-e 's/typing.SupportsFloat | typing.SupportsIndex/float/g' \
		-e 's/os.PathLike |/os.PathLike[str] |/g' -e '/^__all__/d' $@; } > $@.new
	mv $@.new $@
	$(BIN)/ruff check --quiet --no-cache --select I,F401 --fix $@
	$(BIN)/ruff format --quiet --no-cache $@

# Runs the tests that exercise the core, on a copy of the package built with ASan and UBSan.
SANITIZED := build/sanitized
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
OBJECTS := $(patsubst %.cc,$(SANITIZED)/%.o,$(filter %.cc,$(CORE)))
sanitize: install $(VENV)/.test-tools $(OBJECTS)
	rm -rf $(SANITIZED)/fairseq_detg
	cp -r fairseq_detg $(SANITIZED)/
	rm -f $(SANITIZED)/fairseq_detg/*.so
	$(CXX) -shared $(SANITIZERS) $(OBJECTS) -o $(SANITIZED)/fairseq_detg/_core.so
	PYTHONSAFEPATH=1 PYTHONPATH=$(abspath $(SANITIZED)) ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(BIN)/pytest -m "not slow" --capture=sys

$(SANITIZED)/%.o: %.cc $(filter %.h,$(CORE)) | $(VENV)/.lint-tools
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O1 -g1 -fPIC -fvisibility=hidden -D_GLIBCXX_ASSERTIONS $(SANITIZERS) \
		-Icsrc $$($(BIN)/python -m pybind11 --includes) -c $< -o $@

# Runs the tests on fairseq's own code, from conda-forge. CONDA=... names conda, mamba or micromamba.
# They run in another folder, since in this one the sources would hide the installed package.
CONDA ?= micromamba
UPSTREAM := $(abspath build/upstream)
test-upstream:
	test -d $(UPSTREAM) || $(CONDA) create --yes --prefix $(UPSTREAM) --override-channels \
		--channel conda-forge python=3.10 pip fairseq=0.12.3 'pytorch>=2.6=*cpu*' tomli
	$(UPSTREAM)/bin/python -c 'import tomli; wanted = tomli.load(open("pyproject.toml", "rb")); \
		print(*(d for d in wanted["project"]["dependencies"] if "fairseq" not in d), sep="\n")' \
		> $(UPSTREAM)/requirements.txt
	$(UPSTREAM)/bin/python -m pip install --quiet -r $(UPSTREAM)/requirements.txt -r requirements-test.txt
	$(UPSTREAM)/bin/python -m pip install --quiet --no-deps .
	cd $(UPSTREAM) && bin/pytest "$(CURDIR)/tests"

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
