#include "report/analysis/findings/failure_causes.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/paths.h"
#include "recording/model/words.h"
#include "toolchains/failure_signs.h"

/* A new set with the name of every program or script that ran. */
static GHashTable *find_programs(const Recording *recording)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_auto(Words) words = {};
    for (size_t i = 0; i < recording->exec_count; i++) {
        words_read_first(&words, recording, recording->execs[i].command, 2);
        for (size_t n = 0; n < words.count && (n == 0 || strchr(words.argv[n], '/')); n++) {
            if (!g_hash_table_contains(names, path_name(words.argv[n])))
                g_hash_table_add(names, g_strdup(path_name(words.argv[n])));
        }
    }
    return names;
}

static void explain_by_helper(Failure *failure, const Recording *recording, const Process *helper)
{
    int status = (int)helper->wait_status;
    if (helper->exec_count == 0) {
        /* A script's forks do work of their own. */
        Role role = failure->invocation->role;
        if (WIFEXITED(status) && (role == ROLE_BUILD_TOOL || is_toolchain(role)))
            failure->kind = FAILURE_NOT_STARTED;
        return;
    }
    g_auto(Words) words = {};
    const Exec *last = &recording->execs[helper->first_exec + helper->exec_count - 1];
    words_read_first(&words, recording, last->command, 2);
    const char *name = path_name(words.argv[program_identify(words.argv).word] ?: "");
    bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE;
    if (!crashed && !is_internal_error(name, status))
        return;
    failure->kind = crashed ? FAILURE_CRASH : FAILURE_INTERNAL_ERROR;
    failure->program = g_intern_string(name);
    failure->helper_status = status;
}

static void explain_by_helpers(const Invocations *invocations, GArray *failures)
{
    const Recording *recording = invocations->recording;
    g_autoptr(GHashTable) by_invocation = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < failures->len; i++) {
        Failure *failure = &g_array_index(failures, Failure, i);
        g_hash_table_insert(by_invocation, (void *)failure->invocation, failure);
    }
    for (size_t i = 0; i < recording->process_count; i++) {
        const Invocation *invocation = &invocations->items[invocations->of_process[i]];
        Failure *failure = g_hash_table_lookup(by_invocation, invocation);
        const Process *process = &recording->processes[i];
        /* Beneath a wrapper, the program that failed may be the invocation's own. */
        bool is_own = process->id == invocation->process ||
                      (invocation->exec != NONE && process->exec_count > 0 &&
                       recording->execs[invocation->exec].process == process->id);
        if (failure != nullptr && process->wait_status > 0 && !is_own)
            explain_by_helper(failure, recording, process);
    }
}

static void explain_shell(Failure *failure, const Invocations *invocations, GHashTable *programs)
{
    failure->kind = FAILURE_NOT_FOUND;
    /* Sampling misses programs that did run. */
    if (recording_is_sampled(invocations->recording))
        return;
    g_auto(Words) words = {};
    words_read(&words, invocations->recording,
               invocation_command(invocations, failure->invocation));
    g_auto(GStrv) commands = shell_sure_commands(words.argv);
    for (char **command = commands; *command != nullptr && !failure->program; command++) {
        if (!g_hash_table_contains(programs, path_name(*command)))
            failure->program = g_intern_string(*command);
    }
}

/* A makefile may have added to PATH, so the setting counts only if its program never ran. */
static const char *missing_setting(const Recording *recording, const Invocation *invocation,
                                   GHashTable *programs)
{
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        Step step = recording_step(recording, i);
        const char *setting = step.recording->run.missing_program;
        const char *equals = strchr(setting ?: "", '=');
        if (equals != nullptr && step_has_process(&step, invocation->process) &&
            !g_hash_table_contains(programs, path_name(equals + 1)))
            return setting;
    }
    return nullptr;
}

/* The command is no rule's job, so it has a prerequisite only where it lacked one. */
static const RecordedFile *missing_prerequisite(const Recording *recording,
                                                const Invocation *invocation)
{
    for (size_t i = 0; invocation->parent == NONE && i < recording->rule_file_count; i++) {
        const RuleFile *row = &recording->rule_files[i];
        if (row->process == invocation->process && row->role == RULE_PREREQUISITE)
            return &row->file;
    }
    return nullptr;
}

void failures_explain(const Profile *profile, GArray *failures)
{
    g_autoptr(GHashTable) programs = find_programs(profile->recording);
    explain_by_helpers(profile->invocations, failures);
    for (guint i = 0; i < failures->len; i++) {
        Failure *failure = &g_array_index(failures, Failure, i);
        const Invocation *invocation = failure->invocation;
        if (failure->kind == FAILURE_PLAIN && WIFEXITED((int)invocation->wait_status)) {
            if (invocation->role == ROLE_SHELL && is_not_found_status((int)invocation->wait_status))
                explain_shell(failure, profile->invocations, programs);
            else if (invocation->role == ROLE_BUILD_TOOL || invocation->hints->server != nullptr)
                failure->kind = FAILURE_OWN;
        }
        if (failure->kind == FAILURE_OWN)
            failure->prerequisite = missing_prerequisite(profile->recording, invocation);
        if (invocation->role == ROLE_BUILD_TOOL && failure->kind != FAILURE_PLAIN)
            failure->setting = missing_setting(profile->recording, invocation, programs);
    }
}
