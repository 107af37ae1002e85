/* The options before `--`, checked so that nothing is refused once the build has started. */
#pragma once

#include "cli/config.h"
#include "collectors/capture.h"
#include "wrapper/placement.h"

typedef struct {
    char **command;
    char *output; /* or null */
    gboolean quiet;
    const CollectorOps *method; /* Null for the best that works */
    Config *config;             /* or null */
    RequestedLimits requested;
    GArray *labels;    /* of Label */
    char **label_text; /* owns their text */
} RecordOptions;

/* After --help or --version, it exits. */
bool record_options_parse(RecordOptions *options, int argc, char **argv, GError **error);
void record_options_clear(RecordOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordOptions, record_options_clear)
