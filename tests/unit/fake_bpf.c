#include "tests/unit/fake_bpf.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"

/* So few that they are soon reused. */
enum { COMMAND_PID = 100, PID_COUNT = 12, MAX_THREADS = 30 };

typedef struct Thread {
    FakeProcess *process;
    enum { RUNNING, EXECING, DYING, REPORTED, LEAVING } state;
    bool killed;
    bool returns_from_exec;
    GQueue unsent;          /* by the program that is running in it */
    FakeExec *exec;         /* that those belong to */
    struct Thread *newborn; /* which may run once its fork has been sent */
    bool held;              /* by its parent's fork */
    FakeProcess *vforked;   /* which it waits for */
    int64_t end_ns;
} Thread;

static int below(FakeBpf *fake, int limit)
{
    return g_rand_int_range(fake->random, 0, limit);
}

static void exec_free(void *data)
{
    FakeExec *exec = data;
    g_free(exec->directory);
    g_string_free(exec->arguments, true);
    g_string_free(exec->environment, true);
    g_free(exec);
}

static void process_free(void *process)
{
    g_hash_table_unref(((FakeProcess *)process)->execs);
    g_free(process);
}

static void drop_events(GQueue *events)
{
    g_queue_clear_full(events, (GDestroyNotify)g_byte_array_unref);
}

static void thread_free(void *thread)
{
    drop_events(&((Thread *)thread)->unsent);
    g_free(thread);
}

static FakeProcess *holder_of(const FakeBpf *fake, pid_t pid)
{
    for (guint i = fake->processes->len; i-- > 0;) {
        FakeProcess *process = fake->processes->pdata[i];
        if (process->pid == pid)
            return process->live_threads > 0 ? process : nullptr;
    }
    return nullptr;
}

static FakeProcess *add_process(FakeBpf *fake, pid_t pid, const FakeProcess *parent)
{
    FakeProcess process = {.key = COMMAND_KEY + fake->processes->len,
                           .pid = pid,
                           .parent = parent,
                           .start_ns = fake->now_ns,
                           .program = parent != nullptr ? parent->program : 0,
                           .runs_compiler = parent != nullptr && parent->runs_compiler,
                           .execs = g_hash_table_new_full(nullptr, nullptr, nullptr, exec_free),
                           .id = NONE};
    FakeProcess *kept = g_memdup2(&process, sizeof process);
    g_ptr_array_add(fake->processes, kept);
    return kept;
}

static Thread *add_thread(FakeBpf *fake, FakeProcess *process)
{
    Thread *thread = g_new0(Thread, 1);
    thread->process = process;
    process->live_threads++;
    process->unreported_threads++;
    g_ptr_array_add(fake->threads, thread);
    return thread;
}

static struct event header(const FakeProcess *process, enum event_type type, int64_t time_ns)
{
    return (struct event){
        .process = process->key, .time_ns = time_ns, .pid = process->pid, .type = type};
}

/* The count of losses is read now, and may be stale by the time that the event is in the ring. */
static GByteArray *prepare(FakeBpf *fake, GQueue *queue, struct event *event, size_t size)
{
    event->lost = fake->lost;
    event->lost_files = fake->lost_files;
    g_queue_push_tail(queue, g_byte_array_append(g_byte_array_new(), (guint8 *)event, size));
    return g_queue_peek_tail(queue);
}

static void send_next(FakeBpf *fake, Thread *thread)
{
    GByteArray *bytes = g_queue_pop_head(&thread->unsent);
    enum event_type type = ((const struct event *)bytes->data)->type;
    bool dropped = !fake->frozen && (fake->ring.length >= fake->ring_slots ||
                                     g_rand_double(fake->random) < fake->drop_chance[type]);
    if (type == EVENT_FORK) {
        thread->newborn->process->fork_delivered = !dropped;
        thread->newborn->held = false;
    }
    if (type == EVENT_EXEC)
        thread->exec->delivered = !dropped;
    if (!dropped) {
        thread->process->announced |= type <= EVENT_EXEC && type != EVENT_FORK;
        g_queue_push_tail(&fake->ring, bytes);
        return;
    }
    fake->lost++;
    thread->process->exit_dropped |= type > EVENT_EXEC;
    g_byte_array_unref(bytes);
    drop_events(&thread->unsent);
}

static void use_file(FakeBpf *fake, const FakeProcess *process, FileAccess access)
{
    /* The name says what program it is, and the directory which use. */
    g_autofree char *names =
        g_strdup_printf("%s %u ", process->runs_compiler ? "cc1" : "ccache", fake->files->len);
    size_t size = strlen(names);
    FakeFile file = {process, process->program, fake->now_ns, access, process->runs_compiler, 0};
    g_array_append_val(fake->files, file);
    if (!fake->frozen && (fake->ring.length > fake->ring_slots / 2 ||
                          g_rand_double(fake->random) < fake->drop_chance[EVENT_FILE])) {
        fake->lost_files++;
        return;
    }
    struct file_event event = {header(process, EVENT_FILE, fake->now_ns),
                               {.program = process->program, .access = access, .file_bytes = size}};
    g_byte_array_append(prepare(fake, &fake->ring, &event.event, sizeof event),
                        (const guint8 *)g_strdelimit(names, " ", '\0'), size);
}

static void begin_fork(FakeBpf *fake, Thread *thread, bool is_vfork)
{
    pid_t pid = COMMAND_PID + 1 + below(fake, PID_COUNT);
    if (holder_of(fake, pid) != nullptr)
        return;
    FakeProcess *child = add_process(fake, pid, thread->process);
    thread->newborn = add_thread(fake, child);
    thread->newborn->held = true;
    thread->vforked = is_vfork ? child : nullptr;
    struct fork_event fork = {header(child, EVENT_FORK, fake->now_ns), thread->process->key};
    prepare(fake, &thread->unsent, &fork.event, sizeof fork);
}

static void add_chunk(FakeBpf *fake, Thread *thread, enum event_type type, const char *text,
                      GString *whole)
{
    struct event chunk = header(thread->process, type, fake->now_ns);
    chunk.part = thread->unsent.length;
    g_byte_array_append(prepare(fake, &thread->unsent, &chunk, sizeof chunk), (const guint8 *)text,
                        strlen(text) + 1);
    if (whole != nullptr)
        g_string_append_len(whole, text, (gssize)strlen(text) + 1);
}

/* Any kind of chunk may be absent, and no two execs share a word. */
static void begin_exec(FakeBpf *fake, Thread *thread)
{
    g_autofree char *word = g_strdup_printf("t%" G_GINT64_FORMAT, fake->now_ns);
    bool has_directory = below(fake, 4) > 0;
    FakeExec exec = {.directory = has_directory ? g_strconcat("/", word, nullptr) : g_strdup(""),
                     .arguments = g_string_new(nullptr),
                     .environment = g_string_new(nullptr)};
    if (below(fake, 4) == 0)
        add_chunk(fake, thread, EVENT_ROOT, word, nullptr);
    if (has_directory)
        add_chunk(fake, thread, EVENT_DIRECTORY, word, nullptr);
    for (int count = below(fake, 3); count > 0; count--)
        add_chunk(fake, thread, EVENT_ENVIRONMENT, word, exec.environment);
    int argument_count = below(fake, 4);
    for (int count = argument_count; count > 0; count--)
        add_chunk(fake, thread, EVENT_ARGUMENTS, word, exec.arguments);
    struct exec_event end = {.event = header(thread->process, EVENT_EXEC, fake->now_ns),
                             .argument_bytes = exec.arguments->len};
    end.event.part = thread->unsent.length;
    prepare(fake, &thread->unsent, &end.event, sizeof end);
    thread->exec = g_memdup2(&exec, sizeof exec);
    g_hash_table_insert(thread->process->execs, GSIZE_TO_POINTER(fake->now_ns), thread->exec);
    thread->state = RUNNING;
    thread->returns_from_exec = true;
    thread->process->program = fake->now_ns;
    thread->process->runs_compiler = argument_count > 1 && below(fake, 2);
}

static void kill_threads(FakeBpf *fake, const FakeProcess *process, const Thread *spared)
{
    for (guint i = 0; i < fake->threads->len; i++) {
        Thread *thread = fake->threads->pdata[i];
        thread->killed |= thread->process == process && thread != spared;
    }
}

static void kill_process(FakeBpf *fake, FakeProcess *process, int status)
{
    process->status = process->status ?: status;
    kill_threads(fake, process, nullptr);
}

static void toggle_outsider(FakeBpf *fake)
{
    pid_t pid = COMMAND_PID + 1 + below(fake, PID_COUNT);
    FakeProcess *holder = holder_of(fake, pid);
    if (holder == nullptr) {
        holder = add_process(fake, pid, nullptr);
        holder->outsider = true;
    }
    if (holder->outsider)
        holder->live_threads ^= 1;
}

static void act(FakeBpf *fake, Thread *thread)
{
    FakeProcess *process = thread->process;
    FakeProcess *victim = holder_of(fake, COMMAND_PID + 1 + below(fake, PID_COUNT));
    bool may_grow = fake->threads->len < MAX_THREADS, may_end = process->key != COMMAND_KEY;
    int choice = below(fake, 30);
    if (choice >= 20) {
        use_file(fake, process, choice < 26 ? ACCESS_READ : ACCESS_WROTE);
    } else if (choice < 6 && may_grow) {
        begin_fork(fake, thread, choice < 2);
    } else if (choice < 9 && may_grow) {
        add_thread(fake, process);
    } else if (choice < 14) {
        kill_threads(fake, process, thread);
        thread->state = EXECING;
    } else if (choice < 16) {
        thread->killed = may_end;
    } else if (choice < 17 && may_end) {
        kill_process(fake, process, (1 + below(fake, 255)) << 8);
    } else if (choice < 18 && victim != nullptr && !victim->outsider) {
        kill_process(fake, victim, SIGKILL);
    } else if (choice < 19) {
        toggle_outsider(fake);
    } else if (!fake->frozen && g_rand_double(fake->random) < fake->drop_chance[EVENT_LOSS]) {
        fake->lost++; /* a task that did not fit in the map, and is never heard of */
    }
}

static void report_thread(FakeBpf *fake, Thread *thread)
{
    struct thread_exit_event exit = {.event =
                                         header(thread->process, EVENT_THREAD_EXIT, thread->end_ns),
                                     .usage.cpu_ns = 1 + below(fake, 1000)};
    thread->process->cpu_ns += exit.usage.cpu_ns;
    prepare(fake, &thread->unsent, &exit.event, sizeof exit);
    thread->state = REPORTED;
}

static void count_thread(FakeBpf *fake, Thread *thread)
{
    FakeProcess *process = thread->process;
    struct exit_event exit = {header(process, EVENT_EXIT, thread->end_ns), process->status};
    if (--process->unreported_threads == 0)
        prepare(fake, &thread->unsent, &exit.event, sizeof exit);
    thread->state = LEAVING;
}

static bool waits_in_vfork(const Thread *thread)
{
    return thread->vforked != nullptr && thread->vforked->live_threads > 0 &&
           g_hash_table_size(thread->vforked->execs) == 0;
}

/* False if the thread has nothing to finish. */
static bool advance(FakeBpf *fake, Thread *thread)
{
    fake->now_ns++;
    if (thread->held)
        return false;
    if (thread->unsent.length > 0) {
        send_next(fake, thread);
    } else if (thread->returns_from_exec) {
        thread->returns_from_exec = false;
        use_file(fake, thread->process, ACCESS_RAN);
    } else if (thread->state == DYING) {
        report_thread(fake, thread);
    } else if (thread->state == REPORTED) {
        count_thread(fake, thread);
    } else if (thread->state == LEAVING) {
        g_ptr_array_remove_fast(fake->threads, thread);
    } else if (thread->killed) {
        /* With the last, the process is reaped and its pid is free. */
        thread->process->live_threads--;
        thread->end_ns = thread->process->end_ns = fake->now_ns;
        thread->state = DYING;
    } else if (thread->state == EXECING && thread->process->live_threads == 1) {
        begin_exec(fake, thread);
    } else {
        return false;
    }
    return true;
}

void fake_bpf_run(FakeBpf *fake, int steps)
{
    for (; steps > 0 && fake->threads->len > 0; steps--) {
        Thread *thread = fake->threads->pdata[below(fake, (int)fake->threads->len)];
        if (!advance(fake, thread) && thread->state == RUNNING && !thread->held &&
            !waits_in_vfork(thread))
            act(fake, thread);
    }
}

static void switch_context(FakeBpf *fake)
{
    if (fake->lost + fake->lost_files != fake->losses_reported &&
        fake->ring.length < fake->ring_slots) {
        prepare(fake, &fake->ring, &(struct event){.type = EVENT_LOSS}, sizeof(struct event));
        fake->losses_reported = fake->lost + fake->lost_files;
    }
}

void fake_bpf_idle(FakeBpf *fake)
{
    for (bool busy = true; busy;) {
        busy = false;
        for (guint i = fake->threads->len; i-- > 0;)
            busy |= advance(fake, fake->threads->pdata[i]);
    }
    switch_context(fake);
    fake->now_ns += 2 * NS_PER_S;
}

void fake_bpf_end_command(FakeBpf *fake)
{
    FakeProcess *command = fake->processes->pdata[0];
    kill_process(fake, command, SIGTERM);
    while (command->live_threads > 0)
        fake_bpf_run(fake, 1);
}

void ring_read(Ring *ring, RingHandler *handle, void *context)
{
    FakeBpf *fake = (FakeBpf *)ring;
    for (guint count = fake->ring.length; count > 0; count--) {
        g_autoptr(GByteArray) event = g_queue_pop_head(&fake->ring);
        handle(context, event->data, event->len);
    }
}

void ring_pause(Ring *ring)
{
    FakeBpf *fake = (FakeBpf *)ring;
    fake_bpf_run(fake, below(fake, 20));
    switch_context(fake);
}

int64_t recorder_time_ns(const Recorder *, int64_t monotonic_ns)
{
    return monotonic_ns;
}

int64_t recorder_now_ns(const Recorder *recorder)
{
    return ++((FakeBpf *)recorder)->now_ns;
}

ProcStat process_table_read_stat(const ProcessTable *table, const LiveProcess *process)
{
    FakeBpf *fake = (FakeBpf *)table;
    fake_bpf_run(fake, fake->still ? 0 : below(fake, 3));
    const FakeProcess *holder = holder_of(fake, process->pid);
    return (ProcStat){.is_running = holder != nullptr && holder->start_ns <= process->start_ns};
}

FakeBpf *fake_bpf_new(uint32_t seed)
{
    FakeBpf *fake = g_new(FakeBpf, 1);
    *fake = (FakeBpf){.random = g_rand_new_with_seed(seed),
                      .now_ns = NS_PER_S,
                      .processes = g_ptr_array_new_with_free_func(process_free),
                      .threads = g_ptr_array_new_with_free_func(thread_free),
                      .files = g_array_new(false, false, sizeof(FakeFile)),
                      .ring_slots = G_MAXUINT};
    /* A third lose nothing; a third have a small ring; a third lose chosen kinds of event. */
    if (seed % 3 == 1)
        fake->ring_slots = 2 + below(fake, 40);
    for (int type = 0; type <= EVENT_LOSS && seed % 3 == 2; type++)
        fake->drop_chance[type] = below(fake, 2) * g_rand_double(fake->random) / 2;
    begin_exec(fake, add_thread(fake, add_process(fake, COMMAND_PID, nullptr)));
    return fake;
}

void fake_bpf_free(FakeBpf *fake)
{
    drop_events(&fake->ring);
    g_ptr_array_unref(fake->threads);
    g_ptr_array_unref(fake->processes);
    g_array_unref(fake->files);
    g_rand_free(fake->random);
    g_free(fake);
}
