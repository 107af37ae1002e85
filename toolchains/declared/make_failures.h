/* What a make that failed may have lacked. It starts no process that would show it. */
#pragma once

#include "toolchains/declared/driver.h"

/* New text: where that command is a make that starts in `directory`, the one that it works in.
 * Null for any other command. */
char *make_directory(char *const *argv, const char *directory);

typedef struct {
    char **compilers;   /* the settings that name them, such as "CC=gcc" */
    char *prerequisite; /* the first that does not exist and that nothing could make; or null */
} MakeNeeds;

/* Reads the makefiles, and so takes no more than the driver's must_stop allows. */
MakeNeeds make_needs_find(const Driver *driver);
void make_needs_clear(MakeNeeds *needs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MakeNeeds, make_needs_clear)
