/* Things worth a user's attention. A healthy build has none. */
#pragma once

#include "recording/recording.h"

typedef struct {
    const char *id;
    const char *text; /* with its evidence */
    int64_t gain_ns;  /* the wall time that it cost, or UNKNOWN */
} Finding;
