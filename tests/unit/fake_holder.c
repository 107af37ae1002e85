/* Stands in for the governor. It checks what the tracer tells it, and gives random orders. */
#include "tests/unit/fake_tasks.h"

#include "base/clock.h"
#include "tests/unit/unit.h"

static bool one_in(int count)
{
    return g_rand_int_range(fake_current()->random, 0, count) == 0;
}

/* The latest to have had the pid. */
static FakeProcess *process_with(pid_t pid)
{
    FakeKernel *fake = fake_current();
    for (int i = fake->process_count; i-- > 0;) {
        if (fake->processes[i].pid == pid)
            return &fake->processes[i];
    }
    return nullptr;
}

static void note_fork(void *, pid_t parent, pid_t pid)
{
    FakeProcess *process = process_with(pid);
    assert_non_null(process);
    assert_true(parent == 0 || parent == process->parent->pid);
    process->is_governed = true;
}

static bool note_exec(void *, pid_t pid, const RawExec *)
{
    FakeProcess *process = process_with(pid);
    bool holds = process->is_governed && one_in(2);
    process->is_held |= holds;
    return holds;
}

static void note_end(void *, pid_t pid, const Usage *)
{
    FakeKernel *fake = fake_current();
    for (int i = 0; i < fake->process_count; i++) {
        if (fake->processes[i].pid == pid)
            fake->processes[i].is_governed = fake->processes[i].must_be_still = false;
    }
}

static int64_t decide(void *, int64_t now_ns, bool, GArray *orders)
{
    FakeKernel *fake = fake_current();
    for (FakeProcess *each = fake->processes; each < fake->processes + fake->process_count;
         each++) {
        bool changes = each->is_held ? one_in(20) : each->is_governed && one_in(60);
        if (!changes || each->pid_reused)
            continue;
        each->is_held = !each->is_held;
        each->must_be_still = false;
        g_array_append_vals(orders, &(HoldOrder){each->pid, each->is_held}, 1);
    }
    return now_ns + NS_PER_MS;
}

const Holder FAKE_HOLDER = {nullptr, note_fork, note_exec, note_end, decide};
