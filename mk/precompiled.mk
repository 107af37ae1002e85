# With PRECOMPILE=1, GLib's header is parsed once. The sanitized builds use it, since parsing is a
# third of an unoptimised compile. The plain build does not, and so notices a missing #include.
ifdef PRECOMPILE
PRECOMPILED := $(BUILD)/precompiled.h

$(PRECOMPILED).gch: | compiler
	@mkdir -p $(@D)
	@echo '#include <glib.h>' >$(PRECOMPILED)
	$(call BRIEF,PCH)$(COMPILE) -x c-header -o $@ $(PRECOMPILED)

# The probe is always optimised, so the header would not match it.
PRECOMPILED_USERS := $(patsubst %.c,$(BUILD)/%.o,\
    $(filter-out %/speed/probe.c,$(SOURCES)) $(wildcard tests/unit/*.c))
$(PRECOMPILED_USERS): $(PRECOMPILED).gch
$(PRECOMPILED_USERS): private COMPILE += -include $(PRECOMPILED) -Winvalid-pch
endif
