CLANG_FORMAT ?= clang-format-22
CLANG_TIDY ?= clang-tidy-22
LINT_PACKAGES += clang-format-22 clang-tidy-22 shellcheck flake8 mypy

FIND_SOURCE = $(shell find . -name build -prune -o -name .git -prune -o -name node_modules -prune -o \
    -name .toolchain -prune -o -type f \( $(1) \) -print | cut -c3- | sort)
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

lint-layers: all
	@$(PYTHON) mk/layers.py $(BUILD) $(filter $(LAYERS:%=%/%),$(C_FILES))

format:
	$(CLANG_FORMAT) -i $(C_FILES)
