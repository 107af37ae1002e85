/* The order among Cargo's jobs that their command lines leave out: around build scripts, and from
 * every crate that a link needs. It is all told by the jobs' environments. */
#pragma once

#include "toolchains/declared/driver.h"

extern const JobReader CARGO_UNITS;
