/* Every use of a file that the build made, in time order, from the recording and from commands. */
#pragma once

#include "report/analysis/graph/access.h"

typedef struct {
    GArray *items; /* of Access */
    size_t path_count;
    int64_t *interface_ns; /* as in Needs */
} Accesses;

/* Also fills in `inputs` for each invocation, as if every file's maker were known. */
Accesses accesses_find(const Invocations *invocations, Inputs *inputs);

/* A new array, by file: whether a row from `since_ns` on lists it. `accesses` has a bit for each
 * FileAccess that counts. */
bool *files_accessed(const Recording *recording, unsigned accesses, int64_t since_ns);

/* The invocation that a row is about. */
int32_t file_use_owner(const Invocations *invocations, const FileUse *use);
/* NONE for a row of a helper process, such as the linker beneath a compiler. */
int32_t rule_file_owner(const Invocations *invocations, const RuleFile *row);
/* A new array with the target of each invocation's rule, or null where that is unknown. */
const RecordedFile **rule_targets(const Invocations *invocations);
