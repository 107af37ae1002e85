/* What this host can and cannot measure, found by trying, and what would mend each gap. */
#pragma once

#include <glib.h>

#include "recording/model/recording.h"

typedef enum { ABILITY_NO, ABILITY_PARTLY, ABILITY_YES } Ability;

typedef struct {
    Ability ability;
    const char *gap; /* what is missing, or null */
} HostSupport;

typedef struct {
    const char *id;
    const char *subject;
    HostSupport support;
    const char *fix; /* one shell command, or null where none is needed or would help */
} HostCheck;

/* Records a build that does nothing. */
Recording *host_checks_record_trial(GError **error);
/* A new array of HostCheck. */
GArray *host_checks_run(const Recording *trial);
