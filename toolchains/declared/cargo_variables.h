/* Finds the variable of the environment that made Cargo run a job. Cargo keeps the values that the
 * job's last run had. They are compared here, and only a name is recorded. */
#pragma once

#include "toolchains/declared/driver.h"

/* For env! and option_env!. Returns whether the crate reads any that Cargo does not set itself. */
bool cargo_variables_look_at_compile(const Driver *driver, const Launch *job,
                                     const char *dependency_path);
/* For rerun-if-env-changed. */
void cargo_variables_look_at_script(const Driver *driver, const Launch *job,
                                    const char *out_directory);
