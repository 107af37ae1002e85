/* The files by which Ninja tells whether an edge must run. */
#pragma once

#include "toolchains/declared/driver.h"
#include "toolchains/declared/ninja_edge.h"

/* Has them looked at. Returns how many prerequisites that took. */
size_t ninja_triggers_look(const Driver *driver, const Launch *job, const NinjaEdge *edge);
