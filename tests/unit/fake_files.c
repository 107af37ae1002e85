/* Linked in place of the tracer's two sources of files, to check when it turns to them. */
#include "tests/unit/fake_tasks.h"

#include <sys/ptrace.h>

#include "collectors/declared/dependency_files.h"
#include "collectors/ptrace/file_stops.h"
#include "tests/unit/unit.h"

/* By the ids that the tracer gives, since a process that has died has no task to be found by. */
static FakeProcess *watched[2 * MAX_FAKE_TASKS];

static void watch(const LiveProcess *process, pid_t tid)
{
    const FakeTask *task = fake_find(fake_current(), tid);
    if (task == nullptr)
        return;
    assert_int_equal(task->process->pid, process->pid);
    assert_int_equal(task->process->times_sampled, 0);
    watched[process->id] = task->process;
    task->process->files_watched = true;
}

static void end_watch(const LiveProcess *process)
{
    if (watched[process->id] != nullptr)
        watched[process->id]->files_watched = false;
}

DependencyFiles *dependency_files_new(const CollectorContext *, Sighting)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
        watched[i] = nullptr;
    return nullptr;
}

void dependency_files_free(DependencyFiles *)
{
}

void dependency_files_expect(DependencyFiles *, const LiveProcess *process, const RawExec *)
{
    assert_false(fake_current()->wants_all_files);
    watch(process, process->pid);
}

void dependency_files_forgo(DependencyFiles *files, const LiveProcess *process, const RawExec *)
{
    assert_true(fake_current()->sheds);
    dependency_files_forget(files, process);
}

bool dependency_files_is_expected(const DependencyFiles *, const LiveProcess *process)
{
    return !fake_current()->wants_all_files && watched[process->id] != nullptr &&
           watched[process->id]->files_watched;
}

void dependency_files_collect(DependencyFiles *, const LiveProcess *process, int64_t)
{
    const FakeTask *task = fake_find(fake_current(), process->pid);
    assert_true(task != nullptr && task->was_seen_to_exit);
    assert_int_equal(task->status >> 16, PTRACE_EVENT_EXIT);
    end_watch(process);
    fake_current()->dependency_files_collected++;
}

void dependency_files_forget(DependencyFiles *, const LiveProcess *process)
{
    if (!fake_current()->wants_all_files)
        end_watch(process);
}

FileStops *file_stops_new(const CollectorContext *)
{
    return (FileStops *)fake_current();
}

void file_stops_free(FileStops *)
{
}

void file_stops_exec(FileStops *, const LiveProcess *process, const RawExec *)
{
    watch(process, process->pid);
}

/* Now and then a process turns out to serve a file system. */
bool file_stops_call(FileStops *, const LiveProcess *process, pid_t tid, const CallStop *call)
{
    FakeKernel *fake = fake_current();
    FakeTask *task = fake_find(fake, tid);
    if (task != nullptr)
        task->awaits_look_at_files = false;
    watch(process, tid);
    return call->kind == CALL_LEFT && process->id != ROOT_PROCESS &&
           g_rand_int_range(fake->random, 0, 200) == 0;
}

void file_stops_end(FileStops *, const LiveProcess *process)
{
    end_watch(process);
}
