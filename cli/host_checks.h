/* What this host can and cannot measure, found by trying. */
#pragma once

#include <glib.h>

#include "recording/model/recording.h"

typedef enum { ABILITY_NO, ABILITY_PARTLY, ABILITY_YES } Ability;

typedef struct {
    const char *id;
    const char *subject;
    Ability ability;
    char *detail; /* or null */
    char *remedy; /* one shell command, or null where none would help */
} Check;

typedef struct {
    Recording *trial; /* of a build that does nothing */
    GArray *checks;
} Checkup;

Checkup *checkup_run(GError **error);
void checkup_free(Checkup *checkup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkup, checkup_free)
