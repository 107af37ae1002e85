CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
LINT_PACKAGES += clang-format-22 clang-tidy-22 shellcheck flake8 mypy

FIND_SOURCE = $(shell find . -name build -prune -o -name .git -prune -o -name node_modules -prune -o \
    -type f \( $(1) \) -print | cut -c3- | sort)
C_FILES := $(call FIND_SOURCE,-name '*.[ch]')
PYTHON_FILES := $(call FIND_SOURCE,-name '*.py')
TYPED_PYTHON_FILES := $(filter-out %/conftest.py tests/guest/test_% tests/threads/% tests/system/%,\
    $(PYTHON_FILES))
SHELL_FILES := $(call FIND_SOURCE,-name '*.sh' -o -name '*.bash' -o -path ./.ci/run)
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(PROJECT_FLAGS)

.PHONY: lint lint-format lint-tidy lint-scripts lint-layers format

lint: lint-format lint-layers lint-scripts lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

lint-scripts:
	$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))
	$(PYTHON) -m flake8 --max-line-length 100 --extend-ignore E203 $(PYTHON_FILES)
	$(if $(TYPED_PYTHON_FILES),$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(TYPED_PYTHON_FILES))

# Includes point one way: cli -> wrapper -> collectors -> recording, and
# cli -> report/format -> report/analysis -> recording. Any of them may include toolchains.
# The project's headers are found only in quotes (-iquote), and each is named from the top.
MAY_INCLUDE = ! grep -rnHE --include='*.[ch]' '^\s*\#\s*include\s*"' $(1) | \
    grep -vE '"(base|$(2))(/\w+)+\.h"$(if $(3),|"$(3)/\w+\.h")'
lint-layers:
	@$(call MAY_INCLUDE,toolchains,toolchains)
	@$(call MAY_INCLUDE,recording,recording|toolchains)
	@$(call MAY_INCLUDE,collectors,collectors|recording|toolchains)
	@$(call MAY_INCLUDE,wrapper,wrapper|collectors|recording|toolchains)
	@$(call MAY_INCLUDE,report/*.[ch],recording|toolchains,report)
	@$(call MAY_INCLUDE,report/analysis,report/analysis|recording|toolchains,report)
	@$(call MAY_INCLUDE,report/format,report|recording|toolchains)
	@$(call MAY_INCLUDE,cli,cli|wrapper|collectors|report|recording|toolchains)

format:
	$(CLANG_FORMAT) -i $(C_FILES)
