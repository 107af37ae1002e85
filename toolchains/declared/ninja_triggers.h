/* The files by which Ninja tells whether an edge must run. */
#pragma once

#include "toolchains/declared/driver.h"
#include "toolchains/declared/ninja_manifest.h"

/* Ninja runs every edge again that its logs lack. To be called as its first job starts. */
void ninja_triggers_look_at_logs(const Driver *driver, const NinjaManifest *manifest);

/* Has them looked at. Returns how many prerequisites that took. */
size_t ninja_triggers_look(const Driver *driver, const Launch *job, const NinjaEdge *edge);
