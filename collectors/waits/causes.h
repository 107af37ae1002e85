/* Tells what a process waits for, from where it sleeps and who else has its files open. */
#pragma once

#include "collectors/waits/survey.h"

/* As in a Wait. The text is interned. */
typedef struct {
    int64_t kind; /* NONE where it does not wait, or the cause cannot be told */
    int64_t peer;
    const char *object;
} WaitCause;

/* A parent that waits for a child that the capture has seen has no cause: the tree tells that. */
WaitCause cause_find(Survey *survey, Surveyed *process);

/* Adds a WAIT_LOCK_HELD for each exclusive lock that it has, and does not share with its parent. */
void causes_add_held_locks(Survey *survey, Surveyed *process, GArray *causes);
