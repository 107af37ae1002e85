/* Divides the build's memory among its processes, so that each page counts once.
 *
 * The kernel's proportional set size does that, but costs too much to read for every compiler.
 * Anonymous pages are shared only within a family: a process and its forks that run no program of
 * their own. So only families are measured. Mapped pages are mostly the program itself, so
 * processes of one name count them once between them. */
#pragma once

#include "collectors/allowance.h"
#include "collectors/proc/snapshot.h"

/* Measuring what forks share gets a thousandth of one core. */
enum { FAMILIES_ONE_PART_IN = 1000 };

/* Sets the share of each of `processes`, which are in order of id. Returns their sum. */
int64_t memory_shares_update(ProcSnapshot *processes, size_t count, Allowance *measuring,
                             int64_t now_ns);
/* Fills in `row` if the share has moved enough since the last one that this gave. */
bool memory_share_take_row(ProcSnapshot *process, int64_t now_ns, MemorySample *row);
