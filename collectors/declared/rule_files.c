#include "collectors/declared/rule_files.h"

#include "base/order.h"
#include "base/paths.h"
#include "collectors/files/change_time.h"
#include "collectors/strings.h"
#include "toolchains/build_names.h"
#include "toolchains/programs.h"
#include "toolchains/shell_file_refs.h"

/* Only the newest prerequisites can be newer than the output. */
constexpr size_t KEPT_PREREQUISITES = 8;
/* A recipe that writes more files than this is an installation. */
constexpr size_t MOST_OUTPUTS = 8;
/* A log that was only just begun is no larger. A tool may also compact its log into a new file. */
constexpr uint64_t MOST_NEW_LOG_BYTES = 4096;

typedef struct {
    const char *name;
    RuleRole role;
    int64_t modified_unix_us;
    bool is_declared; /* as a prerequisite, and so no temporary file, whatever its name */
} Seen;

static int newest_first(const void *a, const void *b)
{
    return COMPARE(((const Seen *)b)->modified_unix_us, ((const Seen *)a)->modified_unix_us);
}

static void record(const RuleJob *job, Seen seen)
{
    g_autoptr(GString) path = g_string_new(nullptr), files = g_string_new(nullptr);
    if (*path_resolve(path, job->directory, seen.name) != '/' ||
        (!seen.is_declared && is_temporary_file(path->str)))
        return;
    raw_files_append(files, path->str, UNKNOWN, seen.modified_unix_us);
    recorder_files(job->recorder, &(RawFiles){.process = job->process,
                                              .files = {files->str, files->len},
                                              .rule_role = seen.role});
}

static bool look_up(const RuleJob *job, const char *name, struct statx *status)
{
    g_autofree char *path = path_join(job->directory, name);
    return root_statx(job->root, path, status);
}

/* `since_ns` is from the start of the build. */
static bool is_since(const RuleJob *job, struct statx_timestamp time, int64_t since_ns)
{
    int64_t unix_ns = unix_ns_at(job->recorder, since_ns);
    return may_have_changed_since(&(struct stat){.st_ctim = {time.tv_sec, time.tv_nsec}}, unix_ns);
}

/* False if it is missing or new. The job may have written it already. Its time of birth then tells
 * whether it is a new file. */
static bool record_output(const RuleJob *job, const char *name)
{
    struct statx status;
    if (!look_up(job, name, &status)) {
        bool is_missing = errno == ENOENT;
        if (is_missing)
            record(job, (Seen){name, RULE_OUTPUT_MISSING, .modified_unix_us = UNKNOWN});
        return !is_missing;
    }
    if (!S_ISREG(status.stx_mode))
        return true;
    bool has_birth = (status.stx_mask & STATX_BTIME) != 0;
    /* A copy may have been given the time of its original. */
    bool is_written = is_since(job, status.stx_mtime, 0) ||
                      (status.stx_nlink <= 1 && is_since(job, status.stx_ctime, 0));
    bool is_new = is_written && has_birth && is_since(job, status.stx_btime, 0);
    if (!is_written)
        record(job,
               (Seen){name, RULE_OUTPUT_FOUND, .modified_unix_us = modified_unix_us_of(&status)});
    else if (is_new)
        record(job, (Seen){name, RULE_OUTPUT_NEW, .modified_unix_us = UNKNOWN});
    else if (has_birth)
        record(job, (Seen){name, RULE_OUTPUT_FOUND, .modified_unix_us = UNKNOWN});
    return !is_new;
}

/* The tool may have begun another already. */
static bool is_log_lost(const RuleJob *job, const char *name)
{
    struct statx status;
    if (!look_up(job, name, &status))
        return errno == ENOENT;
    return (status.stx_mask & STATX_BTIME) != 0 && status.stx_size <= MOST_NEW_LOG_BYTES &&
           is_since(job, status.stx_btime, job->start_ns);
}

static void record_inputs(const RuleJob *job, Look look, const char *const *names, size_t count)
{
    g_autoptr(GArray) newest = g_array_new(false, false, sizeof(Seen));
    for (size_t i = 0; i < count; i++) {
        struct statx status;
        bool is_found = look_up(job, names[i], &status);
        bool is_directory = is_found && S_ISDIR(status.stx_mode);
        Seen seen = {names[i], look == LOOK_MANIFESTS ? RULE_MANIFEST : RULE_PREREQUISITE,
                     is_found ? modified_unix_us_of(&status) : UNKNOWN, look == LOOK_PREREQUISITES};
        seen.role = look == LOOK_TREES && is_directory ? RULE_TREE : seen.role;
        /* One that is not there may be the target of a rule that makes no file. */
        if (is_found ? look != LOOK_NAMED || S_ISREG(status.stx_mode) : look == LOOK_PREREQUISITES)
            top_offer(newest, KEPT_PREREQUISITES, &seen, newest_first);
    }
    for (guint i = 0; i < newest->len; i++)
        record(job, g_array_index(newest, Seen, i));
}

unsigned rule_files_record(const RuleJob *job, Look look, const char *const *names, size_t count)
{
    unsigned missing = 0;
    if (look == LOOK_FORCED || look == LOOK_GONE) {
        RuleRole role = look == LOOK_GONE ? RULE_OUTPUT_GONE : RULE_FORCED;
        record(job, (Seen){names[0], role, .modified_unix_us = UNKNOWN});
    } else if (look == LOOK_VARIABLE || look == LOOK_EXPANSION) {
        RuleRole role = look == LOOK_VARIABLE ? RULE_VARIABLE : RULE_EXPANSION;
        record(job, (Seen){names[0], role, UNKNOWN, .is_declared = true});
    } else if (look == LOOK_LOGS) {
        for (size_t i = 0; i < count; i++) {
            if (is_log_lost(job, names[i]))
                record(job, (Seen){names[i], RULE_LOST_LOG, .modified_unix_us = UNKNOWN});
        }
    } else if (look == LOOK_OUTPUTS) {
        for (size_t i = 0; i < MIN(count, MOST_OUTPUTS); i++)
            missing |= (unsigned)!record_output(job, names[i]) << i;
    } else {
        record_inputs(job, look, names, count);
    }
    return missing;
}

static GPtrArray *list_outputs(char *const *argv, bool is_job)
{
    Program program = program_identify(argv);
    GPtrArray *outputs = g_ptr_array_new_with_free_func(g_free);
    if (is_job && program.tool->role != ROLE_TOOLCHAIN)
        shell_file_refs_list(argv, outputs, nullptr);
    g_auto(ParsedCommand) command = parsed_command_new();
    if (program.tool->role == ROLE_TOOLCHAIN)
        program_parse(program, argv, &command);
    /* The tools that build by the package remove or rename their outputs themselves. */
    if (command.output != nullptr && command.kind <= KIND_ARCHIVE &&
        command.hints.package == nullptr && strcmp(command.output, "-") != 0)
        g_ptr_array_add(outputs, g_strdup(command.output));
    return outputs;
}

void rule_files_note_exec(Recorder *recorder, const RawExec *exec, const RootQuery *root,
                          bool is_job)
{
    if (exec->directory.size == 0 || !(is_job || is_toolchain_program(exec->arguments.data)))
        return;
    g_autofree char **argv = strings_split(exec_words(exec));
    g_autoptr(GPtrArray) outputs = list_outputs(argv, is_job);
    if (outputs->len == 0)
        return;
    RuleJob job = {recorder, root_open(root), exec->process, .directory = exec->directory.data};
    rule_files_record(&job, LOOK_OUTPUTS, (const char *const *)outputs->pdata, outputs->len);
    root_close(job.root);
}
