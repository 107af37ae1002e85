/* One build from one or more recordings. With several, each is a step and a top-level stage. */
#pragma once

#include "report/analysis/profile.h"

typedef struct Steps Steps;

Steps *steps_new(void);
void steps_free(Steps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Steps, steps_free)

/* Takes over the recording and its profile. The step is named by its label "step", or else after
 * its file or, in the default folder, its program. */
void steps_add(Steps *steps, Recording *recording, Profile *profile);

/* Call it once. The steps are put in the order in which they ran, and each keeps the stages,
 * verdicts and findings that it has alone. The result lives as long as `steps`. */
const Profile *steps_join(Steps *steps, GError **error);
