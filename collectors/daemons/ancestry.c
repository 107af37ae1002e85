#include "collectors/daemons/ancestry.h"

#include <unistd.h>

#include "collectors/proc/exec_reader.h"
#include "collectors/proc/pid_namespace.h"
#include "toolchains/job_traits.h"

/* /proc is not read at one instant, so a reused pid could make parents form a circle. */
enum { MAX_ANCESTORS = 64 };

static pid_t parent_of(pid_t pid)
{
    return pid_from_proc(proc_read_stat(process_directory(pid).path).parent);
}

bool is_within_build(const CollectorContext *context, pid_t pid)
{
    for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++, pid = parent_of(pid)) {
        if (pid == getppid() || process_table_find(context->processes, pid).id != NONE)
            return true;
    }
    return false;
}

bool is_beneath(pid_t pid, pid_t ancestor)
{
    for (int i = 0; i < MAX_ANCESTORS && pid > 0 && pid != ancestor; i++)
        pid = parent_of(pid);
    return pid == ancestor;
}

bool is_our_ancestor(pid_t pid)
{
    return is_beneath(getpid(), pid);
}

bool is_within_test(pid_t pid)
{
    for (int i = 0; i < MAX_ANCESTORS && pid > 0 && !is_our_ancestor(pid); i++) {
        g_autofree char **words = process_read_words(pid);
        if (may_run_tests(words))
            return true;
        pid = parent_of(pid);
    }
    return false;
}
