/* The options before `--`, checked so that nothing is refused once the build has started. */
#pragma once

#include "cli/config.h"
#include "cli/options.h"
#include "collectors/capture.h"
#include "wrapper/placement.h"

extern const Subcommand RECORD_COMMAND;

typedef struct {
    Options typed; /* owns the text */
    char **command;
    const char *output; /* or null */
    bool quiet;
    const CollectorOps *method; /* Null for the best that works */
    Config *config;             /* or null */
    RequestedLimits requested;
    GArray *labels; /* of Label */
} RecordOptions;

/* After --help or --version, it exits. */
bool record_options_parse(RecordOptions *options, int argc, char **argv, GError **error);
void record_options_clear(RecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordOptions, record_options_clear)
