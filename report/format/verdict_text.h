/* The verdict, in plain words. */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/document.h"

/* A smaller share is noise: it gets no bar, and no mention. */
constexpr double LEAST_SHOWN_SHARE = 0.02;

/* One new sentence, such as "RAM-bound: a shortage of memory held back 58% of the build." */
char *verdict_headline(const Profile *profile);
/* New sentences that give the evidence for it. */
char *verdict_evidence(const Profile *profile);
/* A clause, or null for DOUBT_NONE. */
const char *doubt_text(Doubt doubt);

/* The headline, the shares as bars, the evidence, and any doubt. */
void describe_verdict(Document *document, const Profile *profile);
