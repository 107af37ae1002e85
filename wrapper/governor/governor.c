#include "wrapper/governor/governor.h"

#include <unistd.h>

#include "base/clock.h"
#include "collectors/allowance.h"
#include "collectors/proc/usage.h"
#include "collectors/waits/channels.h"
#include "scheduling/policy.h"
#include "wrapper/governor/gauges.h"
#include "wrapper/governor/job_tree.h"

/* Kept free for page tables, and for what jobs gain between two ticks. */
constexpr int MARGIN_ONE_PART_IN = 32;
/* The kernel's own memory for a process, and the few pages of one that is held. */
constexpr int64_t PROCESS_BYTES = 128 << 10;
/* Room is kept for the most that a job has mapped, such as its compiler's code, up to this. */
constexpr int MAPPED_ONE_PART_IN = 8;
/* A core fills new pages at about this pace. */
constexpr double FILL_BYTES_PER_NS = 1;
constexpr int64_t SHORTEST_TICK_NS = 2 * NS_PER_MS;
/* A job that falls asleep wastes its core until the next tick. Ticks come less often the longer no
 * job has done so. */
constexpr int64_t SLEEPERS_TICK_NS = 40 * NS_PER_MS;
constexpr int64_t LONGEST_TICK_NS = 125 * NS_PER_MS;
constexpr int TICKS_PER_BUSY_SPELL = 8;
/* The build's processes wait for the tracer's thread while it measures. */
constexpr int MEASURING_ONE_PART_IN = 10;
/* A longer gap between two decisions means that the whole machine or container was stopped. */
constexpr int64_t LONGEST_STEP_NS = 500 * NS_PER_MS;
/* A shorter sleep is not worth a look at its cause. */
constexpr int64_t LASTING_SLEEP_NS = 200 * NS_PER_MS;
/* A stopped process takes no signal, so so many are looked at for one in each such time. */
enum { JOBS_PER_SIGNAL_CHECK = 16 };
constexpr int64_t SIGNAL_CHECK_NS = 250 * NS_PER_MS;

struct Governor {
    Holder holder;
    const CollectorContext *context;
    Plan *plan;
    JobTree tree;
    MemoryGauge *gauge;
    GPtrArray *jobs; /* of LiveJob, by falling rank */
    GArray *orders;  /* that the tracer has yet to take */
    Resources resources;
    int64_t mapped_bytes;
    int64_t clock_ns; /* see scheduling/job.h */
    int64_t slept_ns; /* on that clock: when a running job was last seen asleep */
    int64_t signal_check_ns;
    int64_t called_ns, tick_ns; /* on the monotonic clock: the last decision, and the next tick */
};

#define EACH_MEMBER(job, member)                                          \
    for (const GList *member##_link = (job)->members.head; member##_link; \
         member##_link = member##_link->next)                             \
        for (Member *member = member##_link->data; member; member = nullptr)

/* Stopping processes. */

static void stop_member(Governor *governor, Member *member)
{
    member->stopped_ns = recorder_now_ns(governor->context->recorder);
    member->is_pause = member->job->status.state == JOB_PAUSED;
    g_array_append_vals(governor->orders, &(HoldOrder){member->pid, true}, 1);
}

static void free_member(void *data, Member *member)
{
    Governor *governor = data;
    const CollectorContext *context = governor->context;
    if (member->job->status.state != JOB_RUNNING)
        g_array_append_vals(governor->orders, &(HoldOrder){member->pid, false}, 1);
    if (member->stopped_ns != UNKNOWN)
        process_table_add_hold(context->processes, member->pid,
                               (Hold){.start_ns = member->stopped_ns,
                                      .time_ns = recorder_now_ns(context->recorder),
                                      .is_pause = member->is_pause});
    member->stopped_ns = UNKNOWN;
}

/* One with a session of its own is a daemon, which other jobs may need. */
static void pause_member(Governor *governor, Member *member)
{
    const Member *first = member->job->members.head->data;
    if (getsid(member->pid) == getsid(first->pid))
        stop_member(governor, member);
}

static void apply(Governor *governor, LiveJob *job, JobState state)
{
    Member *first = job->members.head->data;
    if (state == JOB_HELD && first->stopped_ns == UNKNOWN)
        stop_member(governor, first);
    if (state == job->status.state)
        return;
    if (state == JOB_RUNNING) {
        EACH_MEMBER (job, member)
            free_member(governor, member);
        job->observed_ns = governor->clock_ns;
    }
    job_set_state(&job->status, state, governor->clock_ns);
    if (state == JOB_PAUSED) {
        EACH_MEMBER (job, member)
            pause_member(governor, member);
    }
}

/* Measuring. */

static void raise_runnable(Member *member, int64_t runnable_ns)
{
    member->job->runnable_ns += MAX(runnable_ns - member->runnable_ns, 0);
    member->runnable_ns = MAX(runnable_ns, member->runnable_ns);
}

static void observe_sleep(Member *member, Observation *seen)
{
    bool was_brief = member->asleep_ns < LASTING_SLEEP_NS;
    member->asleep_ns += seen->elapsed_ns;
    if (member->asleep_ns < LASTING_SLEEP_NS)
        return;
    if (was_brief)
        member->channels = channels_read(member->pid);
    seen->waits_for_peer |= (member->channels & (IN_LOCK | IN_PIPE_OPEN)) != 0;
}

/* False if a process is giving up its memory, which then no longer shows as its own. */
static bool observe(Governor *governor, LiveJob *job, GPtrArray *gone)
{
    Observation seen = {.elapsed_ns = governor->clock_ns - job->observed_ns};
    bool is_steady = true, is_runnable = false;
    EACH_MEMBER (job, member) {
        int64_t cpu_ns = process_cpu_ns(member->pid);
        if (cpu_ns != member->cpu_ns) {
            int64_t wait_ns = proc_read_cpu_wait_ns(process_directory(member->pid).path);
            raise_runnable(member, cpu_ns + MAX(wait_ns, 0));
            ProcessStatus status = process_read_status(member->pid);
            member->cpu_ns = cpu_ns;
            member->asleep_ns = 0;
            member->was_runnable = status.is_runnable;
            is_steady &= status.own_bytes != UNKNOWN;
            member->bytes = status.own_bytes != UNKNOWN ? status.own_bytes : member->bytes;
            seen.waits_for_disk |= status.waits_for_disk;
            governor->mapped_bytes = MAX(governor->mapped_bytes, status.file_bytes);
        } else if (member->was_runnable && job->status.state == JOB_RUNNING) {
            /* The kernel counts a wait for a core only once it is over. */
            raise_runnable(member, member->runnable_ns + seen.elapsed_ns);
        } else if (job->status.state == JOB_RUNNING) {
            observe_sleep(member, &seen);
        }
        seen.bytes += member->bytes;
        is_runnable |= member->was_runnable;
        if (member->is_untraced && !proc_read_stat(process_directory(member->pid).path).is_running)
            g_ptr_array_add(gone, member);
    }
    if (!is_runnable && job->status.state == JOB_RUNNING && job->members.length > 0)
        governor->slept_ns = governor->clock_ns;
    seen.runnable_ns = job->runnable_ns;
    job_observe(&job->status, seen, governor->clock_ns);
    job->total_runnable_ns += job->runnable_ns;
    job->runnable_ns = 0;
    job->observed_ns = governor->clock_ns;
    return is_steady;
}

static void measure(Governor *governor)
{
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    int64_t job_bytes = 0;
    bool is_steady = true;
    for (guint i = 0; i < governor->jobs->len; i++) {
        LiveJob *job = governor->jobs->pdata[i];
        if (job->status.state != JOB_HELD)
            is_steady &= observe(governor, job, gone);
        job_bytes += job->status.bytes;
    }
    for (guint i = 0; i < gone->len; i++)
        job_tree_remove(&governor->tree, gone->pdata[i]);
    Resources *resources = &governor->resources;
    int64_t bytes = memory_gauge_read(governor->gauge, job_bytes) -
                    PROCESS_BYTES * g_hash_table_size(governor->tree.members);
    bytes = MAX(bytes, 0);
    resources->margin_bytes =
        bytes / MARGIN_ONE_PART_IN + MIN(governor->mapped_bytes, bytes / MAPPED_ONE_PART_IN);
    bytes -= resources->margin_bytes;
    if (is_steady || bytes < resources->memory_bytes)
        resources->memory_bytes = bytes;
}

static void look_for_signals(Governor *governor)
{
    for (guint i = 0; i < governor->jobs->len; i++) {
        LiveJob *job = governor->jobs->pdata[i];
        EACH_MEMBER (job, member) {
            if (member->stopped_ns != UNKNOWN && process_read_status(member->pid).is_told_to_end)
                job_tree_exempt(&governor->tree, job);
        }
    }
    governor->signal_check_ns =
        governor->called_ns + SIGNAL_CHECK_NS * MAX(governor->jobs->len / JOBS_PER_SIGNAL_CHECK, 1);
}

/* The next comes before the jobs could fill the margin. */
static void tick(Governor *governor)
{
    int64_t before_ns = allowance_clock_ns();
    measure(governor);
    int64_t cost_ns = allowance_clock_ns() - before_ns;
    if (governor->called_ns >= governor->signal_check_ns)
        look_for_signals(governor);
    const Resources *resources = &governor->resources;
    int64_t fill_ns = (int64_t)((double)resources->memory_bytes / MARGIN_ONE_PART_IN /
                                (FILL_BYTES_PER_NS * resources->cores));
    int64_t longest_ns = CLAMP((governor->clock_ns - governor->slept_ns) / TICKS_PER_BUSY_SPELL,
                               SLEEPERS_TICK_NS, LONGEST_TICK_NS);
    governor->tick_ns = governor->called_ns + MAX(CLAMP(fill_ns, SHORTEST_TICK_NS, longest_ns),
                                                  cost_ns * MEASURING_ONE_PART_IN);
    governor->tree.has_changed = true;
}

/* Deciding. */

static void teach_kin(Governor *governor, const LiveJob *job)
{
    int64_t length_ns = MAX(job->status.ran_ns + governor->clock_ns - job->observed_ns, 1);
    double cores = (double)(job->total_runnable_ns + job->runnable_ns) / (double)length_ns;
    plan_learn(governor->plan, job->keys,
               (Expectation){.peak_bytes = MAX(job->status.peak_bytes, 1),
                             .length_ns = length_ns,
                             .cores = cores});
    for (guint i = 0; i < governor->jobs->len; i++) {
        LiveJob *other = governor->jobs->pdata[i];
        if (other->status.state == JOB_HELD && !other->status.expected.is_sure &&
            other->keys.kin == job->keys.kin)
            other->status.expected = plan_look_up(governor->plan, other->keys).figures;
    }
}

static void update_jobs(Governor *governor)
{
    GPtrArray *jobs = governor->jobs, *new_jobs = governor->tree.new_jobs;
    for (guint i = 0; i < new_jobs->len; i++) {
        LiveJob *job = new_jobs->pdata[i];
        job->status.arrived_ns = job->observed_ns = governor->clock_ns;
        job->rank = policy_rank(&job->status, governor->resources);
        guint at = jobs->len;
        while (at > 0 && ((LiveJob *)jobs->pdata[at - 1])->rank < job->rank)
            at--;
        g_ptr_array_insert(jobs, (int)at, job);
    }
    g_ptr_array_set_size(new_jobs, 0);
    for (guint i = jobs->len; i-- > 0;) {
        const LiveJob *job = jobs->pdata[i];
        if (job->members.length > 0)
            continue;
        if (job->has_ended && job->status.state == JOB_RUNNING)
            teach_kin(governor, job);
        g_ptr_array_remove_index(jobs, i);
    }
}

static void follow_policy(Governor *governor)
{
    GPtrArray *jobs = governor->jobs;
    g_autofree JobState *next = g_new(JobState, jobs->len);
    static_assert(offsetof(LiveJob, status) == 0);
    policy_decide((const GovernedJob *const *)jobs->pdata, jobs->len, governor->resources, next);
    for (guint i = 0; i < jobs->len; i++)
        apply(governor, jobs->pdata[i], next[i]);
}

/* While the command is stopped its jobs mostly are too, and must not be taken to have stalled. */
static int64_t decide(void *state, int64_t now_ns, bool command_is_stopped, GArray *orders)
{
    Governor *governor = state;
    if (!command_is_stopped)
        governor->clock_ns += MIN(now_ns - governor->called_ns, LONGEST_STEP_NS);
    governor->called_ns = now_ns;
    if (now_ns >= governor->tick_ns)
        tick(governor);
    if (governor->tree.has_changed) {
        update_jobs(governor);
        follow_policy(governor);
        governor->tree.has_changed = false;
    }
    g_array_append_vals(orders, governor->orders->data, governor->orders->len);
    g_array_set_size(governor->orders, 0);
    return governor->tick_ns;
}

/* The tracer's news. */

static void note_fork(void *state, pid_t parent, pid_t pid)
{
    Governor *governor = state;
    Member *member = job_tree_fork(&governor->tree, parent, pid);
    if (member->job != nullptr && member->job->status.state == JOB_PAUSED)
        pause_member(governor, member);
}

static bool note_exec(void *state, pid_t pid, const RawExec *exec)
{
    Governor *governor = state;
    Member *member = job_tree_find(&governor->tree, pid);
    if (member == nullptr || !job_tree_exec(&governor->tree, member, exec))
        return false;
    /* This overrides the order to go on that it gets for leaving a paused job. */
    g_array_append_vals(governor->orders, &(HoldOrder){pid, true}, 1);
    return true;
}

static void note_end(void *state, pid_t pid, const Usage *usage)
{
    Governor *governor = state;
    Member *member = job_tree_find(&governor->tree, pid);
    LiveJob *job = member != nullptr ? member->job : nullptr;
    if (job != nullptr && usage == nullptr) {
        member->is_untraced = true;
        job_tree_exempt(&governor->tree, job);
        return;
    }
    if (job != nullptr) {
        raise_runnable(member, usage->cpu_ns + MAX(usage->cpu_wait_ns, 0));
        job->status.peak_bytes = MAX(job->status.peak_bytes, usage_own_peak_bytes(usage));
    } else if (member != nullptr && usage == nullptr && member->is_driver &&
               member->scope != HOLD_NONE) {
        recorder_blind_spot(governor->context->recorder,
                            "A driver could not be traced, so its jobs were not governed.");
    }
    if (member != nullptr)
        job_tree_remove(&governor->tree, member);
}

Governor *governor_new(Plan *plan, const Build *build, const CollectorContext *context)
{
    MemoryGauge *gauge = memory_gauge_new(build);
    Governor *governor = g_new(Governor, 1);
    *governor = (Governor){.holder = {governor, note_fork, note_exec, note_end, decide},
                           .context = context,
                           .plan = plan,
                           .tree = {.plan = plan, .on_leaving = free_member, .data = governor},
                           .gauge = gauge,
                           .jobs = g_ptr_array_new_with_free_func(g_free),
                           .orders = g_array_new(false, false, sizeof(HoldOrder)),
                           .resources.cores = host_cpus(memory_gauge_host(gauge))};
    job_tree_init(&governor->tree, build->pid);
    return governor;
}

const Holder *governor_holder(const Governor *governor)
{
    return &governor->holder;
}

void governor_free(Governor *governor)
{
    update_jobs(governor);
    job_tree_clear(&governor->tree);
    g_ptr_array_unref(governor->jobs);
    g_array_unref(governor->orders);
    memory_gauge_free(governor->gauge);
    plan_free(governor->plan);
    g_free(governor);
}
