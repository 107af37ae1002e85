/* What a command line says about its work, and what the parsers of all families of tools share. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum : uint8_t {
    PHASE_CONFIGURE,
    PHASE_GENERATE,
    PHASE_COMPILE,
    PHASE_LINK,
    PHASE_ARCHIVE,
    PHASE_TEST,
    PHASE_INSTALL,
    PHASE_OTHER,
    PHASE_COUNT
} Phase;

typedef enum : uint8_t {
    KIND_COMPILE,
    KIND_LINK,
    KIND_ARCHIVE,
    KIND_DRIVER,
    KIND_OTHER,
    KIND_COUNT
} Kind;

extern const char *const PHASE_NAMES[PHASE_COUNT];
extern const char *const KIND_NAMES[KIND_COUNT];

typedef struct BuildServer BuildServer;

/* What few commands say: which part of the project they are about. Any text may be null. */
typedef struct {
    const char *directory;        /* that it changes to */
    const char *target_directory; /* the directory that it builds, where that is another */
    const char *work_directory;   /* a temporary one, which holds only its package's files */
    const char *package;          /* the crate or package that it builds */
    const char *goal;             /* its one goal, if that is a name of the project's own */
    const char *program;          /* the file that it runs, if that has a path and no known name */
    const BuildServer *server;    /* whose own process it is */
    bool is_project;              /* it builds a whole tree, even beneath another build tool */
    bool builds_first;            /* before its own phase, it has the project brought up to date */
} StageHints;

/* Paths are as they were typed. Text points into the command line or into the buffers. */
typedef struct {
    Kind kind;
    Phase phase;
    bool is_utility;    /* this run only does a ROLE_UTILITY's kind of work */
    bool encloses;      /* all that it starts has its phase and component, compilers too */
    bool has_test_goal; /* even among goals of other phases */
    GPtrArray *inputs;
    uint32_t source_count; /* among the inputs, where each is compiled by itself */
    const char *output;
    const char *side_output;    /* for the compiles that import it, as a module's interface is */
    const char *forced_header;  /* the first -include, which may have been precompiled */
    bool hides_imports;         /* it may read others' interfaces, which it does not name */
    const char *subject;        /* what it is known by, where that is no file: a crate, a class */
    const char *subject_folder; /* or a directory, whose name that is */
    StageHints hints;
    GString *output_buffer;
    GString *name_buffer;
    GString *side_buffer;
    GString *subject_buffer;
} ParsedCommand;

/* An empty one, with buffers of its own. */
ParsedCommand parsed_command_new(void);
void parsed_command_clear(ParsedCommand *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParsedCommand, parsed_command_clear)

/* argv[0] is the tool. */
typedef void CommandParser(ParsedCommand *command, char *const *argv);

/* For any program at all. */
CommandParser parse_program;

bool is_source_file(const char *path);
bool is_object_file(const char *path);

/* The value of `option` if **argv is that option, written "-o X", "-oX", "--out X" or "--out=X".
 * *argv is then left at the last word that was used. */
const char *option_value(char *const **argv, const char *option);
/* The same for an option of one letter, which may follow any of `flags` in its word, as in -sf. */
const char *grouped_option_value(char *const **argv, const char *flags, char letter);
/* As option_value, but only sets `*value` where there is one. */
bool take_option(const char **value, char *const **argv, const char *option);
/* Sets the side output to the output with another extension. */
void command_add_side_output(ParsedCommand *command, const char *extension);
void command_add_input(ParsedCommand *command, const char *path);

/* Compilers, linkers and archivers. The last is for any that takes sources and perhaps -o. */
CommandParser parse_cc, parse_backend, parse_ld, parse_ar, parse_ranlib, parse_compiler;
CommandParser parse_nasm;
/* For a tool that takes a compiler's command line, and only reads the sources. */
CommandParser parse_analyser;

CommandParser parse_make, parse_ninja, parse_cmake, parse_meson, parse_subcommand, parse_libtool;
CommandParser parse_rustc, parse_rustdoc, parse_build_script, parse_go_tool;
/* The second is for a tool that bundles only under its subcommand `build`. */
CommandParser parse_bundler, parse_web_framework;
