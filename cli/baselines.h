/* The recordings that a build is compared with, unless the user names one. */
#pragma once

#include "recording/model/recording.h"

/* A new array of the paths of those made earlier in its directory, the latest first. */
GPtrArray *baselines_list(const Recording *recording);
