/* Tells which programs would not work as usual under a tracer. */
#pragma once

#include "recording/recorder.h"

typedef enum {
    FRAGILE_NOT,
    FRAGILE_SANITIZED,  /* LeakSanitizer traces its own process */
    FRAGILE_TRACER,     /* a process can have only one */
    FRAGILE_WARY,       /* test frameworks that see a tracer trap into it at a failed check */
    FRAGILE_PRIVILEGED, /* the kernel denies a traced exec its privilege */
} Fragility;

typedef struct FragileCache FragileCache;

FragileCache *fragile_cache_new(void);
void fragile_cache_free(FragileCache *cache);

/* For a process that has just made `exec`. Each program file is read only once. */
Fragility fragility_of(FragileCache *cache, pid_t pid, const RawExec *exec);
