/* Records which of a make's jobs are lines of one recipe, and which recipes each had to wait for.
 */
#pragma once

#include "toolchains/declared/driver.h"

extern const JobReader MAKE_JOBS;
