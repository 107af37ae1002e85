/* Build tools that work in a server, which their command starts if none is running. */
#pragma once

#include "toolchains/parsed_command.h"

struct BuildServer {
    const char *name;
    const char *stage;    /* of the work that it does in its own processes */
    const char *part;     /* what it calls a part of a project */
    const char *profiler; /* the command that times that work */
    /* Adds to `command`, which the server ran in `directory`, the part that it was for. */
    void (*parse_action)(ParsedCommand *command, char *const *argv, const char *directory);
};

CommandParser parse_bazel_server, parse_java;
