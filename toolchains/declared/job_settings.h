/* The settings that limit a tool's jobs from outside its command line: variables, config files and
 * makefiles. Of those that stand for -j, only the one in force is given. */
#pragma once

#include "toolchains/declared/driver.h"

/* Its slots are the load average, rounded up. */
#define LOAD_SETTING "-l"

void find_make_limits(const Driver *driver, const Launch *first_job);
void find_ninja_limits(const Driver *driver, const Launch *first_job);
void find_samurai_limits(const Driver *driver, const Launch *first_job);
void find_cargo_limits(const Driver *driver, const Launch *first_job);
void find_go_limits(const Driver *driver, const Launch *first_job);
void find_ctest_limits(const Driver *driver, const Launch *first_job);
void find_scons_limits(const Driver *driver, const Launch *first_job);
