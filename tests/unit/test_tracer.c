/* The tracer, driven by a fake kernel through seeded random builds. The fake itself checks that
 * every stop is resumed or detached, in the right way. BUILDSTAT_SEEDS sets how many builds. */
#include "collectors/ptrace/tracer.h"

#include <unistd.h>

#include "base/clock.h"
#include "recording/model/words.h"
#include "recording/read/load.h"
#include "tests/unit/fake_tasks.h"
#include "tests/unit/unit.h"

static Recording *record(FakeKernel *fake, const Holder *holder)
{
    g_autofree char *path = nullptr;
    close(g_file_open_tmp(nullptr, &path, nullptr));
    Recorder *recorder = recorder_create(path, nullptr);
    Run run;
    row_clear(TABLE_RUN, &run);
    run.directory = "/";
    CollectorContext context = {.recorder = recorder, .processes = process_table_new(recorder)};
    context.files_wanted = fake->wants_all_files ? WANT_FILES_ALL : WANT_FILES_AUTO;
    context.holder = holder;
    context.command = process_table_add(context.processes, NONE, fake->processes[0].pid, 0);
    recorder_begin(recorder, &run, (char *[]){"build", nullptr});
    recorder_publish(recorder);
    tracer_run(&context, &fake->ended);
    process_table_end_survivors(context.processes);
    process_table_free(context.processes);
    run.wall_ns = recorder_now_ns(recorder);
    run.wait_status = 0;
    assert_true(recorder_close(recorder, &run, nullptr));
    Recording *recording = recording_open(path, nullptr);
    unlink(path);
    assert_non_null(recording);
    return recording;
}

static void check_tasks(const FakeKernel *fake)
{
    int signals_waiting = 0;
    for (const FakeTask *task = fake->tasks; task < fake->tasks + fake->task_count; task++) {
        signals_waiting += task->pending_signals;
        /* The kernel lets go of these when the tracer ends. */
        bool cannot_stop = task->state == TASK_ZOMBIE || task->vfork_child != nullptr ||
                           task->action == ACT_ATTACH;
        cannot_stop |= task->interrupted && fake->now_ns > 500 * NS_PER_MS; /* held up by those */
        if (task->traced && task->state != TASK_GONE && !cannot_stop && !task->spared)
            fail_msg("%d was not let go, in state %d and stop %#x", task->tid, task->state,
                     task->status);
    }
    assert_int_equal(fake->signals_delivered + fake->signals_died_with_task + signals_waiting,
                     fake->signals_sent);
}

static void check_row(const Recording *recording, const Process *row, const FakeKernel *fake,
                      const FakeProcess *process)
{
    assert_int_equal(row->exec_count, process->execs_reported);
    g_auto(Words) words = {};
    for (uint32_t i = 0; i < row->exec_count; i++) {
        words_read(&words, recording, recording->execs[row->first_exec + i].command);
        assert_int_equal(strtol(words.argv[0], nullptr, 10), process - fake->processes);
    }
    if (row->parent > 0)
        assert_int_equal(recording->processes[row->parent].pid, process->parent->pid);
    if (process->death_reported && row->wait_status != UNKNOWN)
        assert_int_equal(row->wait_status, process->status);
    else if (!process->touched_by_detach && process->dead && process->times_sampled == 0)
        assert_true(fake->ended); /* it was ended as a survivor */
    assert_in_range(process->times_sampled, 0, 1);
    assert_false(process->files_watched && (process->death_reported || process->times_sampled > 0));
}

/* A pid that is used again has its rows in the order of its processes. */
static const Process *claim_row(const Recording *recording, bool *claimed, pid_t pid)
{
    for (size_t i = 0; i < recording->process_count; i++) {
        if (recording->processes[i].pid == pid && !claimed[i]) {
            claimed[i] = true;
            return &recording->processes[i];
        }
    }
    return nullptr;
}

static void check_recording(const Recording *recording, const FakeKernel *fake)
{
    bool claimed[2 * MAX_FAKE_TASKS] = {false};
    int recorded = 0, missing = 0;
    for (const FakeProcess *each = fake->processes; each < fake->processes + fake->process_count;
         each++) {
        if (!each->born_traced)
            continue;
        bool was_seen = each->announced || each->stops_reported > 0;
        const Process *row =
            was_seen || !each->death_reported ? claim_row(recording, claimed, each->pid) : nullptr;
        if (row != nullptr)
            check_row(recording, row, fake, each);
        recorded += row != nullptr;
        missing += row == nullptr;
    }
    assert_int_equal(recording->process_count, recorded);
    assert_true(recording->run.lost_events >= missing);
}

static uint32_t seed;

static int name_last_seed(void **)
{
    print_message("stopped at seed %u\n", seed);
    return 0;
}

static uint32_t seed_count(void)
{
    return (uint32_t)strtoul(g_getenv("BUILDSTAT_SEEDS") ?: "500", nullptr, 10);
}

/* Returns how often a task was seen to be held. */
static int run_builds(uint32_t seeds, const Holder *holder)
{
    int actions_done[ACT_COUNT] = {}, collected = 0, parked = 0;
    for (seed = 0; seed < seeds; seed++) {
        FakeKernel *fake = fake_kernel_new(seed);
        g_autoptr(Recording) recording = record(fake, holder);
        check_tasks(fake);
        check_recording(recording, fake);
        for (int action = 0; action < ACT_COUNT; action++)
            actions_done[action] += fake->actions_done[action];
        collected += fake->dependency_files_collected;
        parked += fake->times_parked;
        fake_kernel_free(fake);
    }
    for (int action = ACT_CALL; action < ACT_COUNT; action++)
        assert_true(actions_done[action] >= 10);
    assert_true(collected >= 10);
    return parked;
}

TEST(no_order_of_events_harms_the_build_or_miscounts_it)
{
    assert_int_equal(run_builds(seed_count(), nullptr), 0);
}

TEST(nor_does_any_order_of_holds)
{
    assert_true(run_builds(seed_count() / 5, &FAKE_HOLDER) >= 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(no_order_of_events_harms_the_build_or_miscounts_it,
                                  name_last_seed),
        cmocka_unit_test_teardown(nor_does_any_order_of_holds, name_last_seed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
