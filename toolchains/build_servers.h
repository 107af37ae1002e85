/* Build tools that work in a server, which their command starts if none is running. */
#pragma once

#include "toolchains/parsed_command.h"

/* Adds to `command`, which a server ran in `directory`, the part of the project that it was for.
 * That may be left in `buffer`. */
typedef void ActionParser(ParsedCommand *command, char *const *argv, const char *directory,
                          GString *buffer);

struct BuildServer {
    const char *name;
    const char *stage;    /* of the work that it does in its own processes */
    const char *part;     /* what it calls a part of a project */
    const char *profiler; /* the command that times that work */
    ActionParser *parse_action;
};

CommandParser parse_bazel_server, parse_java;

/* Whether it is a source that a server may compile within its own process. */
bool is_jvm_source(const char *path);
/* The directory of the module whose classes go to `directory`, in `out`; or null. */
const char *module_of_classes(GString *out, const char *directory);
