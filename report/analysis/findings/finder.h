/* Each finder looks for one family of findings. Adding one takes a file and a row in findings.c. */
#pragma once

#include "report/analysis/verdict/phrases.h"
#include "report/units.h"

#define FINDING_OOM_KILL "oom_kill"
#define FINDING_MEMORY_PEAK "memory_peak"

void find_idle_cores(Profile *profile);
void find_memory_trouble(Profile *profile);
void find_repeated_compiles(Profile *profile);
void find_overheads(Profile *profile);
void find_outside_causes(Profile *profile);

/* Whether losing this much wall time is worth a user's attention. */
bool is_worth_finding(const Profile *profile, int64_t cost_ns);

void finding_add(Profile *profile, const char *id, int64_t gain_ns, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
