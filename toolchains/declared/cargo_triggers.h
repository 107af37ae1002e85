/* The files by which Cargo tells whether a unit must run. A crate's sources are left to rustc. */
#pragma once

#include "toolchains/declared/driver.h"

/* Each has them looked at. */
void cargo_triggers_look_at_workspace(const Driver *driver);
void cargo_triggers_look_at_compile(const Driver *driver, const Launch *job, const char *output);
void cargo_triggers_look_at_script(const Driver *driver, const Launch *job,
                                   const char *out_directory);
