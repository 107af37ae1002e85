/* The files by which make tells whether a rule must run. Headers are left to the compiler. */
#pragma once

#include "toolchains/declared/makefiles.h"

typedef struct MakeTriggers MakeTriggers;

/* Takes over `makefiles`, and has them looked at. */
MakeTriggers *make_triggers_new(const Driver *driver, Makefiles *makefiles);
void make_triggers_free(MakeTriggers *triggers);
/* `target` is null where the job matched no recipe. */
void make_triggers_look(MakeTriggers *triggers, const Launch *job, const char *target);
