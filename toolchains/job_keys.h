/* Recognises a job by the first command that it runs, which may be a shell's. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Hashes, from the surest to the loosest. */
typedef struct {
    uint64_t command; /* all its words, wherever the project is checked out */
    uint64_t files;   /* its sources or its output, whatever the flags and temporary names */
    uint64_t kin;     /* its main program, and whether that is given sources */
} JobKeys;

/* `top` is the directory in which the build started. */
JobKeys job_keys(char *const *argv, const char *directory, const char *top);

/* The words of a command, where those of a shell's or an interpreter's text count one by one. Free
 * the list with g_free. */
char **command_tokens(char *const *argv);
