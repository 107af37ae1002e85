/* Which -j fits in a machine's memory, and how much memory a -j needs. */
#pragma once

#include "report/analysis/predict/model.h"

typedef struct {
    int64_t slots; /* 0 where even one does not fit; UNKNOWN where the recording has no figures */
    bool any;      /* all that the build can run at once fits, so a higher -j does no harm */
    bool is_unbounded; /* an OOM kill hides whether even one job fits */
    bool is_partial;   /* the build stopped early, so there is room for jobs that were not seen */
} SafeSlots;

/* The highest -j that fits in the machine's memory without the governor. */
SafeSlots model_safe_slots(const Model *model, Machine machine);
/* Whether the machine's own -j does. True where the recording has no figures, or it is governed. */
bool model_is_safe(const Model *model, Machine machine);

/* The machine's -j, lowered until it fits, but not below one that the recording shows to work. */
int32_t model_fitting_slots(const Model *model, Machine machine);

/* On the recorded machine, if a limit were raised by one. */
bool has_memory_for_another_job(const Profile *profile, Limiter limit);

/* A size of memory in which the recorded -j would not page. */
int64_t model_ample_memory_bytes(const Model *model);
