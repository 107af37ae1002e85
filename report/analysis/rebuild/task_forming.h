/* Sorts a build's invocations into tasks, and gives each the files that it used. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

Tasks *tasks_new(const Invocations *invocations);
