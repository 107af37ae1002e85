/* What a program's file shows of how it would fare under a tracer. */
#pragma once

#include <stddef.h>

typedef struct {
    bool is_elf;
    bool is_loader; /* the dynamic loader, which runs what its arguments name */
    bool sanitized;
    bool calls_ptrace;
    bool looks_for_debugger;
    bool has_fragile_waits; /* calls that fail with EINTR even where no handler runs */
    bool mentions_ptrace;   /* of a script */
} ProgramTraits;

/* A `known` program is only checked for a sanitizer, which anybody may have built it with. */
ProgramTraits program_file_read(const char *path, bool known);

bool names_sanitizer_library(const char *text, size_t size);
bool mentions_ptrace(const char *text, size_t size);
