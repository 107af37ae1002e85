/* A command is described by one table, from which its parsing, help and completion follow. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    EXIT_BUDGET_BROKEN = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_CANNOT_RECORD = 125,
};

/* The word at `index` among those that an option takes, or null just after the last. */
typedef const char *Choices(size_t index);

typedef enum {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_FILE,
    OPTION_LIST,     /* choices, separated by commas */
    OPTION_REPEATED, /* text, of which every occurrence counts */
} OptionType;

typedef struct {
    const char *name;
    char letter; /* or 0 */
    OptionType type;
    const char *placeholder; /* for its value, in the help */
    const char *help;        /* null to list the choices */
    Choices *choices;        /* or null */
} Option;

/* A parsed command line. Start it as `g_auto(Options) options = {};`. */
typedef struct {
    GArray *values; /* each option, with what it was given */
    char **files;   /* null-terminated, and never null */
    size_t file_count;
    const char *format; /* one of the command's formats */
    const char *output; /* null for stdout */
} Options;

typedef struct Subcommand {
    const char *name;    /* null for buildstat itself */
    const char *purpose; /* its line in buildstat's own help */
    const char *operands;
    const char *summary;
    const char *examples;
    const Option *options; /* null, or ending with an empty row */
    Choices *formats;      /* the default first; null for no --format or -o */
    size_t max_files;      /* SIZE_MAX for any number */
    /* Fails with an error for bad input, and without one for a broken budget. */
    bool (*run)(const Options *options, GError **error);
    const struct Subcommand *const *subcommands; /* null, or null-terminated */
} Subcommand;

/* argv[0] is skipped. After --help, it exits. */
bool options_parse(Options *options, const Subcommand *command, int argc, char **argv,
                   GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* In these, `name` must be in the command's table. The texts are null if it was not given. */
bool option_flag(const Options *options, const char *name);
char *option_text(const Options *options, const char *name); /* the last one */
char **option_texts(const Options *options, const char *name);
/* Sets a whole number from 1 up, or 0 if the option was not given. */
bool option_count(const Options *options, const char *name, uint32_t *count, GError **error);

/* The index of `word` among the choices, 0 for null, or -1 with an error that lists them. */
int options_choose(const char *option, const char *word, Choices *choices, GError **error);

/* For the shells' completion scripts. Returns the exit status. */
int options_print_completions(const Subcommand *command);

/* Prints "buildstat: " and the message on stderr, made safe for a terminal. */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
