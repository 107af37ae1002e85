/* What the capture or the analysis knows that it missed, in words. */
#pragma once

#include "report/analysis/profile.h"

/* A new array of new sentences. */
GPtrArray *blind_spots_describe(const Profile *profile);
