/* Every capture method reports each exec here, for all who need to know of it. */
#pragma once

#include "collectors/collector.h"
#include "collectors/proc/root.h"

/* Without `with_inputs`, no time goes to a compile's #include lines or its time trace. */
void exec_report(const CollectorContext *context, const LiveProcess *process, const RawExec *exec,
                 const RootQuery *root, bool with_inputs);
