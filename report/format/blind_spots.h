/* What the capture or the analysis knows that it missed. */
#pragma once

#include "report/analysis/profile.h"

/* A new array of text. */
GPtrArray *blind_spots_describe(const Profile *profile);
