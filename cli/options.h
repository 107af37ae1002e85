/* What every subcommand's command line has in common. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;     /* "buildstat report" */
    const char *operands; /* "[FILE...]" */
    const char *summary;
    const char *examples;       /* ends --help */
    const char *const *formats; /* Null-terminated, the default first; null for no --format or -o */
    size_t max_files;           /* SIZE_MAX for any number */
} Synopsis;

/* Start it as `g_auto(Options) options = {0};`. */
typedef struct {
    char **files; /* Null-terminated, and never null */
    size_t file_count;
    const char *format; /* one of the synopsis's */
    char *output;       /* Null for stdout */
} Options;

/* Also parses the subcommand's own `entries`, which may be null. Declare those that take text as
 * G_OPTION_ARG_FILENAME: G_OPTION_ARG_STRING refuses all but ASCII in the C locale.
 * After --help, it exits. */
bool options_parse(Options *options, const Synopsis *synopsis, const GOptionEntry *entries,
                   int argc, char **argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* The index of `word` among the null-terminated `choices`, or -1 with an error that lists them. */
int options_choose(const char *option, const char *word, const char *const *choices,
                   GError **error);

/* Puts the name of the option before an error in its value, and returns false. */
bool options_blame(const char *option, GError **error);

/* Prints "buildstat: " and the message on stderr, made safe for a terminal. */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Complains, and returns EXIT_BAD_INPUT. */
int refuse(const GError *error);
