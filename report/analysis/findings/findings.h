/* Things worth a user's attention. A healthy build has none. */
#pragma once

#include "report/analysis/findings/finding.h"
#include "report/analysis/predict/remedies.h"

/* A new array of Finding, the most costly first. It points into the `count` profiles: that of a
 * build, without `steps`, or that of each step of a joined build alone. */
GArray *findings_find(const Profile *profiles, const Step *steps, size_t count);

/* Gives the findings of `profile` that have a remedy its gain, so that the two agree. Advice that
 * the model does not bear out is dropped. */
void findings_take_gains(GArray *findings, const Profile *profile, const Remedies *remedies);
/* Whether that would change any. */
bool findings_need_gains(const GArray *findings, const Profile *profile);
