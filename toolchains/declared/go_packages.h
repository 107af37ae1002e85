/* The order among Go's jobs that their command lines leave out, which is that of the packages that
 * take several steps, for assembly or cgo. */
#pragma once

#include "toolchains/declared/driver.h"

extern const JobReader GO_PACKAGES;
