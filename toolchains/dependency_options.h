/* Which dependency file a command asks for: the Make rules that list what it read. */
#pragma once

#include <glib.h>

#define STANDARD_OUTPUT "-"

/* Paths are as the command would open them. */
typedef struct {
    char *path;   /* STANDARD_OUTPUT where the rules go there */
    char *output; /* what the command makes, which the rules need not name; may be null */
    /* Not null where compiles append to one file: the source that starts this one's rule. */
    char *source;
    bool makes_targets; /* false where it only lists what a later compile will read */
    bool by_toolchain;  /* and not by a generator, which may read anything */
    bool omits_system_headers;
    bool is_guess; /* the program is unknown, and may only wrap the one that writes it */
} DependencyFile;

/* `environment` is a run of NUL-terminated strings. False, and nothing to clear, for none. */
bool dependency_file_of(char *const *argv, const char *environment, size_t environment_size,
                        DependencyFile *file);
void dependency_file_clear(DependencyFile *file);

/* A new list of the other names that the file may have once its recipe has ended. */
GStrv dependency_file_later_names(const char *path);

/* Whether a word of a rule stands for a C++ module, and is no file. */
bool is_module_name(const char *word);
