#include "wrapper/governor/job_tree.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "collectors/files/own_mounts.h"
#include "collectors/proc/files.h"
#include "collectors/strings.h"
#include "toolchains/parsed_command.h"

Member *job_tree_find(const JobTree *tree, pid_t pid)
{
    return g_hash_table_lookup(tree->members, GINT_TO_POINTER(pid));
}

static void join(Member *member, LiveJob *job)
{
    member->job = job;
    if (job != nullptr)
        g_queue_push_tail(&job->members, member);
}

static void leave(JobTree *tree, Member *member)
{
    if (member->job == nullptr)
        return;
    tree->on_leaving(tree->data, member);
    g_queue_remove(&member->job->members, member);
    tree->has_changed |= member->job->members.length == 0;
    member->job = nullptr;
}

void job_tree_exempt(JobTree *tree, LiveJob *job)
{
    if (job == nullptr)
        return;
    job->status.may_hold = job->status.may_pause = false;
    tree->has_changed = true;
}

Member *job_tree_fork(JobTree *tree, pid_t parent_pid, pid_t pid)
{
    /* The end of one that was untraced may not have been seen yet. */
    if (job_tree_find(tree, pid) != nullptr)
        job_tree_remove(tree, job_tree_find(tree, pid));
    Member *parent = job_tree_find(tree, parent_pid), *member = g_new(Member, 1);
    *member =
        (Member){pid, parent, .as_child.data = member, .scope = HOLD_NONE, .stopped_ns = UNKNOWN};
    g_hash_table_insert(tree->members, GINT_TO_POINTER(pid), member);
    if (parent == nullptr)
        return member;
    member->scope = parent->scope;
    member->is_in_toolchain = parent->is_in_toolchain;
    g_queue_push_tail_link(&parent->children, &member->as_child);
    join(member, parent->job);
    return member;
}

void job_tree_init(JobTree *tree, pid_t command)
{
    tree->top = getcwd(nullptr, 0) ?: g_strdup("/");
    tree->members = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    tree->new_jobs = g_ptr_array_new();
    Member *root = job_tree_fork(tree, 0, command);
    root->scope = HOLD_ANY;
    root->has_execed = root->is_driver = true;
}

void job_tree_clear(JobTree *tree)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, tree->members);
    for (void *member; g_hash_table_iter_next(&each, nullptr, &member);)
        leave(tree, member);
    g_hash_table_unref(tree->members);
    g_ptr_array_free(tree->new_jobs, true);
    g_free(tree->top);
}

static void disown(JobTree *tree, Member *orphan)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (g_ptr_array_add(left, orphan); left->len > 0;) {
        Member *member = g_ptr_array_steal_index_fast(left, left->len - 1);
        if (member->scope == HOLD_NONE && member->job == nullptr)
            continue;
        member->scope = HOLD_NONE;
        leave(tree, member);
        for (const GList *child = member->children.head; child != nullptr; child = child->next)
            g_ptr_array_add(left, child->data);
    }
}

void job_tree_remove(JobTree *tree, Member *member)
{
    for (const GList *child; (child = g_queue_pop_head_link(&member->children)) != nullptr;) {
        ((Member *)child->data)->parent = nullptr;
        disown(tree, child->data);
    }
    if (member->parent != nullptr)
        g_queue_unlink(&member->parent->children, &member->as_child);
    if (member->job != nullptr)
        member->job->has_ended = member->job->members.length == 1;
    leave(tree, member);
    g_hash_table_remove(tree->members, GINT_TO_POINTER(member->pid));
}

/* The process that made the exec of the program which `member` runs. */
static Member *program_of(Member *member)
{
    while (!member->has_execed && member->parent != nullptr)
        member = member->parent;
    return member;
}

/* So are those that wait for it within its job. What is left of the job goes by its own first
 * command. */
static void become_driver(JobTree *tree, Member *driver)
{
    LiveJob *job = driver->job;
    driver->is_driver = true;
    driver->is_in_toolchain = false;
    if (job == nullptr)
        return;
    for (Member *above = driver; above != nullptr && above->job == job; above = above->parent)
        above->is_driver = above->has_execed;
    for (GList *link = job->members.head, *next; link != nullptr; link = next) {
        next = link->next;
        if (program_of(link->data)->is_driver)
            leave(tree, link->data);
    }
    const Member *first = g_queue_peek_head(&job->members);
    if (first != nullptr) {
        job->keys = first->keys;
        job->status.expected = plan_look_up(tree->plan, job->keys).figures;
    }
}

/* Whether `starter` has another program running, perhaps in a subshell. A `sleep` or a `tee` is no
 * sign of parallel work. */
static bool runs_another(const Member *starter, const Member *member)
{
    for (const GList *link = starter->children.head; link != nullptr; link = link->next) {
        const Member *child = link->data;
        if (child != member &&
            (child->has_execed ? !child->traits.is_utility : runs_another(child, member)))
            return true;
    }
    return false;
}

static uint64_t pipe_at(pid_t pid, int fd)
{
    ProcPath descriptors = proc_file(process_directory(pid).path, "fd");
    struct stat file;
    return stat(proc_numbered(descriptors.path, fd).path, &file) == 0 && S_ISFIFO(file.st_mode)
               ? file.st_ino
               : 0;
}

/* The inodes of the pipes that a program has given its child, or 0. */
typedef struct {
    uint64_t input, output;
} Pipes;

static Pipes pipes_given(const Member *starter, const Member *member)
{
    Pipes pipes = {pipe_at(member->pid, STDIN_FILENO), pipe_at(member->pid, STDOUT_FILENO)};
    if (pipes.input != 0 && pipes.input == pipe_at(starter->pid, STDIN_FILENO))
        pipes.input = 0;
    if (pipes.output != 0 && pipes.output == pipe_at(starter->pid, STDOUT_FILENO))
        pipes.output = 0;
    return pipes;
}

/* Any other program than a shell mostly reads its child's output itself. Where it passes the pipe
 * on, that shows only when the reader starts. */
static void exempt_writer(JobTree *tree, const Member *starter, uint64_t pipe)
{
    for (const GList *child = starter->children.head; child != nullptr; child = child->next) {
        LiveJob *job = ((Member *)child->data)->job;
        if (job != nullptr && job->output_pipe == pipe)
            job_tree_exempt(tree, job);
    }
}

static void begin_job(JobTree *tree, Member *member, Expectation expected, uint64_t output_pipe)
{
    bool is_brief = member->traits.is_utility && !expected.is_sure;
    if (is_brief)
        expected = (Expectation){.peak_bytes = 1};
    LiveJob *job = g_new(LiveJob, 1);
    *job = (LiveJob){.status = {expected, JOB_HELD, .may_hold = !is_brief, .may_pause = true},
                     .keys = member->keys,
                     .output_pipe = output_pipe};
    leave(tree, member);
    join(member, job);
    g_ptr_array_add(tree->new_jobs, job);
    tree->has_changed = true;
}

/* `starter` is the process of the program that made the exec, which may be `member` itself. */
static bool place(JobTree *tree, Member *member, Member *starter)
{
    bool is_scripted = starter != member && !starter->traits.is_build_tool;
    bool is_beside_another = is_scripted && runs_another(starter, member);
    bool may_begin = starter->is_driver || (is_beside_another && !member->traits.is_utility);
    PlannedJob planned = may_begin ? plan_look_up(tree->plan, member->keys) : (PlannedJob){};
    if (member->traits.is_driver || planned.is_driver) {
        become_driver(tree, member);
        return false;
    }
    if (!may_begin)
        return false;
    /* A build tool's pipes lead to the tool itself. */
    Pipes pipes = is_scripted ? pipes_given(starter, member) : (Pipes){};
    bool is_piped = pipes.input != 0 || (pipes.output != 0 && starter->traits.is_shell);
    if (is_piped && !starter->is_driver)
        return false;
    if (pipes.input != 0)
        exempt_writer(tree, starter, pipes.input);
    if (!starter->is_driver)
        become_driver(tree, starter);
    member->is_driver = false;
    begin_job(tree, member, planned.figures, pipes.output);
    member->job->status.keeps_core = is_scripted && !is_beside_another;
    if (is_piped)
        job_tree_exempt(tree, member->job);
    return true;
}

/* A test may have a timeout. A build tool that is told to run tests first builds them, without. */
static HoldScope narrowed_scope(const Member *member)
{
    const JobTraits *traits = &member->traits;
    bool is_test = member->scope == HOLD_TOOLCHAINS &&
                   (traits->has_timer || !(traits->is_driver || member->is_in_toolchain));
    if (traits->may_start_daemon || is_test || (traits->runs_tests && !traits->is_build_tool))
        return HOLD_NONE;
    return traits->runs_tests ? HOLD_TOOLCHAINS : member->scope;
}

/* A shell's text may name one source several times, so they are not added up. */
static int64_t largest_source_bytes(const JobTree *tree, char *const *argv, const char *directory)
{
    enum { MOST_LOOKS = 4 };
    g_autofree char **tokens = command_tokens(argv);
    g_autoptr(GString) path = g_string_new(nullptr);
    int64_t bytes = 0, looks = 0;
    for (char **token = tokens; *token != nullptr && looks < MOST_LOOKS; token++) {
        if (**token == '-' || !is_source_file(*token))
            continue;
        struct statx status;
        looks++;
        if (own_mounts_stat(tree->top, path_resolve(path, directory, *token), &status))
            bytes = MAX(bytes, (int64_t)status.stx_size);
    }
    return bytes;
}

bool job_tree_exec(JobTree *tree, Member *member, const RawExec *exec)
{
    if (member->scope == HOLD_NONE)
        return false;
    g_autofree char **argv = strings_split(exec->arguments);
    Member *starter = program_of(member);
    bool is_among_tests = member->scope != HOLD_ANY;
    bool is_helper = member->is_in_toolchain && !starter->is_driver;
    member->has_execed = true;
    member->traits = job_traits(argv);
    member->is_in_toolchain = is_helper || member->traits.is_toolchain;
    HoldScope scope = narrowed_scope(member);

    bool has_begun = false;
    if (member->parent != nullptr && (!is_helper || member->traits.is_driver)) {
        member->keys = job_keys(argv, exec->directory.data ?: "", tree->top);
        has_begun = place(tree, member, starter);
    }
    if (has_begun && !member->job->status.expected.is_sure)
        member->job->status.source_bytes =
            largest_source_bytes(tree, argv, exec->directory.data ?: "");
    member->scope = scope;
    if (member->job == nullptr || (scope != HOLD_NONE && !member->traits.has_timer))
        return has_begun;
    /* A timer, or a daemon's client, may still wait its turn before it has started. */
    if (has_begun && !member->traits.runs_tests && !is_among_tests)
        member->job->status.may_pause = false;
    else
        job_tree_exempt(tree, member->job);
    return has_begun;
}
