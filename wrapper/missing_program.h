/* make looks a program or a prerequisite up before it forks, so no process shows that one is
 * missing. */
#pragma once

#include "collectors/collector.h"

/* For a command that failed. Returns new text such as "CC=gcc-99": a setting among its words, in
 * its makefile or in the environment that names a program which does not exist. Or null. A
 * prerequisite that is missing and has no rule is recorded as the command's own. */
char *missing_program_find(const CollectorContext *context, char *const *argv,
                           const char *directory);
