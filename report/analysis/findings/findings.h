/* Things worth a user's attention. A healthy build has none. */
#pragma once

#include "recording/model/recording.h"

struct Profile;

typedef struct {
    const char *id;
    const char *text; /* with its evidence */
    int64_t gain_ns;  /* the wall time that it cost, or UNKNOWN */
} Finding;

/* The pass that fills in Profile.findings. It needs the verdict and the job graph. */
void findings_analyse(struct Profile *profile);
void findings_sort(struct Profile *profile);
