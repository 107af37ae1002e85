/* What must hold of the eBPF capture in any order of events, and whichever of them are lost.
 * The functions through which the tracker records are defined here, and check what they are told.
 */
#include <string.h>

#include "collectors/execs.h"
#include "collectors/inputs/inputs.h"
#include "collectors/proc/response_files.h"
#include "tests/unit/fake_bpf.h"
#include "tests/unit/unit.h"

enum { SEEDS = 1500, ROUNDS = 40 };

static uint32_t seed;
static GPtrArray *recorded; /* FakeProcess by id */
static int64_t lost;
static int64_t lost_files;
static int64_t latest_file; /* of those that must stay in order */
static int64_t close_ns;

#define REQUIRE(condition)                             \
    do {                                               \
        if (!(condition))                              \
            fail_msg("seed %u: %s", seed, #condition); \
    } while (0)

LiveProcess process_table_add(ProcessTable *table, int64_t parent, pid_t pid, int64_t start_ns)
{
    const FakeBpf *fake = (FakeBpf *)table;
    FakeProcess *process = fake->processes->pdata[0];
    for (guint i = 1; i < fake->processes->len; i++) {
        FakeProcess *each = fake->processes->pdata[i];
        if (each->pid == pid && each->start_ns <= start_ns)
            process = each;
    }
    REQUIRE(process->id == NONE && !process->outsider);
    REQUIRE(start_ns == process->start_ns || !process->fork_delivered);
    bool parent_known = process->fork_delivered && process->parent->id != NONE;
    REQUIRE(parent == (parent_known ? process->parent->id : ROOT_PROCESS));
    g_ptr_array_add(recorded, process);
    process->id = recorded->len - 1;
    return (LiveProcess){.id = process->id, .pid = pid, .start_ns = start_ns, .seen_ns = start_ns};
}

static bool same(Strings text, const char *data, size_t size)
{
    return text.size == size && (size == 0 || memcmp(text.data, data, size) == 0);
}

void expand_response_files(RawExec *exec, const RootQuery *root, GString *)
{
    const FakeProcess *process = recorded->pdata[exec->process];
    g_autofree char *own_root = g_strdup_printf("/t%" G_GINT64_FORMAT, exec->time_ns);
    REQUIRE(root->pid == process->pid &&
            (*root->path == '\0' || strcmp(root->path, own_root) == 0));
}

void inputs_add(InputCollector *, const StepRoot *, Strings, char *const *)
{
}

void exec_report(const CollectorContext *, const LiveProcess *process, const RawExec *exec,
                 const RootQuery *, bool)
{
    REQUIRE(process->id == exec->process);
    const FakeProcess *fake = recorded->pdata[exec->process];
    FakeExec *truth = g_hash_table_lookup(fake->execs, GSIZE_TO_POINTER(exec->time_ns));
    g_assert(truth != nullptr);
    REQUIRE(fake->times_ended == 0 && !exec->truncated);
    REQUIRE(truth->times_recorded++ == 0);
    REQUIRE(same(exec->directory, truth->directory, strlen(truth->directory)));
    REQUIRE(same(exec->arguments, truth->arguments->str, truth->arguments->len));
    REQUIRE(same(exec->environment, truth->environment->str, truth->environment->len));
}

void process_table_end(ProcessTable *, int64_t id, int64_t end_ns, int64_t wait_status,
                       const Usage *usage)
{
    FakeProcess *process = recorded->pdata[id];
    REQUIRE(process->times_ended++ == 0);
    REQUIRE(process->live_threads == 0);
    if (process->exit_dropped || (id != ROOT_PROCESS && !process->fork_delivered)) {
        REQUIRE(wait_status == UNKNOWN || wait_status == process->status);
        REQUIRE(usage->cpu_ns <= process->cpu_ns);
        REQUIRE(end_ns <= process->end_ns || id == ROOT_PROCESS);
    } else {
        REQUIRE(wait_status == process->status && end_ns == process->end_ns);
        REQUIRE(usage->cpu_ns == process->cpu_ns);
    }
}

/* The table ends a survivor later, so the tracker must tell no more of it. */
bool process_table_measure_survivor(ProcessTable *table, LiveProcess *process)
{
    FakeProcess *truth = recorded->pdata[process->id];
    bool is_exiting = truth->status != 0;
    if (!process_table_read_stat(table, process).is_running || is_exiting)
        return false;
    REQUIRE(close_ns > 0 && truth->live_threads > 0);
    REQUIRE(truth->times_ended++ == 0);
    return true;
}

void recorder_lose_events(Recorder *, int64_t count)
{
    REQUIRE(count >= 0);
    lost += count;
}

void recorder_lose_file_events(Recorder *, int64_t count)
{
    REQUIRE(count > 0);
    lost_files += count;
}

void recorder_files(Recorder *recorder, const RawFiles *files)
{
    const FakeBpf *fake = (FakeBpf *)recorder;
    const FakeFile *first = nullptr;
    for (size_t at = 0; at < files->files.size; at += strlen(files->files.data + at) + 1) {
        int64_t index = strtoll(strchr(files->files.data + at, '/') + 1, nullptr, 10);
        FakeFile *file = &g_array_index(fake->files, FakeFile, index);
        first = first ?: file;
        REQUIRE(file->times_recorded++ == 0);
        REQUIRE(files->process == file->process->id && files->access == file->access);
        REQUIRE(files->time_ns == first->time_ns && file->program == first->program);
        /* A loss may hide a compiler, but never make one of another program. */
        bool has_lost = fake->lost + fake->lost_files > 0;
        REQUIRE(files->by_toolchain == file->by_compiler || (has_lost && !files->by_toolchain));
        if (!files->by_toolchain || files->access != ACCESS_READ) {
            REQUIRE(index > latest_file);
            latest_file = index;
        }
    }
    REQUIRE(first != nullptr);
}

/* Among the first `count`. With `may_wait`, a live compiler's reads are not missing yet. */
static int64_t missing_files(const FakeBpf *fake, guint count, bool may_wait)
{
    int64_t missing = 0;
    for (guint i = 0; i < count; i++) {
        const FakeFile *file = &g_array_index(fake->files, FakeFile, i);
        bool waits =
            file->by_compiler && file->access == ACCESS_READ && file->process->times_ended == 0;
        missing += file->times_recorded == 0 && !(may_wait && waits);
    }
    return missing;
}

static bool was_heard_of(const FakeProcess *process)
{
    return process->fork_delivered || process->announced;
}

/* While the build runs, and not only at its end, all that got through is recorded and all that is
 * dead is let go. */
static void settle_and_check(FakeBpf *fake, Tracker *tracker)
{
    fake->still = true;
    for (int i = 0; i < 3; i++) {
        fake_bpf_idle(fake);
        tracker_poll(tracker);
    }
    fake->still = false;
    REQUIRE(lost == fake->lost);
    REQUIRE(lost_files >= missing_files(fake, fake->files->len, true));
    for (guint i = 1; i < fake->processes->len; i++) {
        const FakeProcess *process = fake->processes->pdata[i];
        REQUIRE((process->id != NONE) == was_heard_of(process));
        REQUIRE(process->times_ended == (process->id != NONE && process->live_threads == 0));
    }
}

/* From here on, only what is already in the ring has to be recorded. */
static void close_and_check(FakeBpf *fake, Tracker *tracker)
{
    fake_bpf_end_command(fake);
    fake->frozen = true;
    close_ns = fake->now_ns;
    g_autoptr(GPtrArray) processes = g_ptr_array_new(), execs = g_ptr_array_new();
    for (guint i = 0; i < fake->processes->len; i++) {
        FakeProcess *process = fake->processes->pdata[i];
        if (was_heard_of(process))
            g_ptr_array_add(processes, process);
        GHashTableIter each;
        g_hash_table_iter_init(&each, process->execs);
        for (FakeExec *exec; g_hash_table_iter_next(&each, nullptr, (void **)&exec);) {
            if (exec->delivered)
                g_ptr_array_add(execs, exec);
        }
    }
    guint file_count = fake->files->len;
    tracker_close(tracker);
    REQUIRE(lost_files == missing_files(fake, file_count, false));
    REQUIRE(lost == fake->lost);
    for (guint i = 0; i < processes->len; i++)
        REQUIRE(((FakeProcess *)processes->pdata[i])->times_ended == 1);
    for (guint i = 0; i < execs->len; i++)
        REQUIRE(((FakeExec *)execs->pdata[i])->times_recorded == 1);
    for (guint i = 1; i < recorded->len; i++)
        REQUIRE(((FakeProcess *)recorded->pdata[i])->times_ended == 1);
}

static void play(void)
{
    FakeBpf *fake = fake_bpf_new(seed);
    recorded = g_ptr_array_new();
    g_ptr_array_add(recorded, fake->processes->pdata[0]);
    FakeProcess *command = recorded->pdata[0];
    command->id = ROOT_PROCESS;
    lost = lost_files = close_ns = 0;
    latest_file = NONE;
    CollectorContext context = {.recorder = (Recorder *)fake,
                                .processes = (ProcessTable *)fake,
                                .command = {.pid = command->pid, .start_ns = command->start_ns}};
    Tracker *tracker = tracker_new(&context, (Ring *)fake);
    for (int round = g_rand_int_range(fake->random, 0, ROUNDS); round > 0; round--) {
        fake_bpf_run(fake, g_rand_int_range(fake->random, 0, 150));
        if (g_rand_int_range(fake->random, 0, 8) == 0)
            settle_and_check(fake, tracker);
        else
            tracker_poll(tracker);
    }
    close_and_check(fake, tracker);
    g_ptr_array_unref(recorded);
    fake_bpf_free(fake);
}

TEST(every_process_exec_and_file_is_recorded_truly_and_once_or_counted_as_lost)
{
    for (seed = 0; seed < SEEDS; seed++)
        play();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_process_exec_and_file_is_recorded_truly_and_once_or_counted_as_lost),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
