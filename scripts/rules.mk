# Linters. Each C file has a stamp, so that a second run checks only what changed.
LINT_PACKAGES := clang-format clang-tidy libomp-dev shellcheck python3-venv
tracked = $(wildcard $(shell git ls-files -co --exclude-standard $(1) 2>/dev/null))
C_FILES = $(call tracked,'*.c' '*.h' '*.cu' '*.cuh' '*.cpp' '*.js')
SHELL_SCRIPTS = $(shell git grep -I -l -E '^.!/(bin/sh|usr/bin/env bash)')
PYTHON_FILES = $(call tracked,'*.py')
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(call tracked,'*.c'))

.PHONY: format lint lint-format lint-includes lint-tidy lint-scripts lint-pages
format:
	@clang-format -i $(C_FILES)

lint: packages
	@scripts/install-packages $(LINT_PACKAGES)
	@$(MAKE) lint-format lint-includes lint-tidy lint-scripts

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-includes:
	@scripts/lint-includes $(filter-out %.js,$(C_FILES))

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(COMMAND_LIST) $(TIDY_FLAGS) >$@.log 2>&1 \
		|| { cat $@.log; exit 1; }
	@mv $@.log $@

-include $(wildcard $(TIDY_STAMPS:.ok=.d))

build/linters/bin/ruff:
	python3 -m venv build/linters
	build/linters/bin/pip install --quiet ruff mypy

lint-pages:
	@scripts/install-packages eslint node-js-yaml node-typescript node-css-tree
	NODE_PATH=/usr/share/nodejs eslint --format unix annotate/review/page
	tsc --project annotate/review/page
	for sheet in $(call tracked,'*.css'); do scripts/lint-css $$sheet || exit; done

lint-scripts: build/linters/bin/ruff lint-pages
	shellcheck $(SHELL_SCRIPTS)
	build/linters/bin/ruff check $(PYTHON_FILES)
	build/linters/bin/ruff format --check $(PYTHON_FILES)
	build/linters/bin/mypy $(filter-out tests/%,$(PYTHON_FILES))

# PHOTOS and MINUTES reach the script through the environment, so that spaces need no quoting here.
.PHONY: demo
demo: packages
	@$(MAKE) --silent all
	@scripts/demo $(BUILD)/bin build/demo
