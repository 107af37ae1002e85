#include "report/format/cause_text.h"

#include "base/paths.h"
#include "report/analysis/labels.h"
#include "report/format/phrases.h"
#include "toolchains/build_names.h"
#include "toolchains/option_words.h"

/* The JSON has them all. */
constexpr size_t LONGEST_FLAGS_BYTES = 100;
constexpr size_t LONGEST_COMMAND_BYTES = 40;

static const struct {
    const char *kind;
    const char *headline; /* which follows the path */
    const char *detail;
} WORDS[] = {
    [REASON_CHANGED] = {"file", "changed", nullptr},
    [REASON_FUTURE] = {"file", "is dated in the future",
                       "It sets this work off in every build until then. `touch` it."},
    [REASON_NEW] = {"file", "is new to the build", nullptr},
    [REASON_REWRITTEN] = {"file", "was rewritten with the same contents",
                          "Only the new time set this off. Replace a file only when it differs."},
    [REASON_BACKDATED] = {"file", "was given an older time than its inputs", nullptr},
    [REASON_COMMAND] = {"command", nullptr, nullptr},
    [REASON_FORCING] = {"command", nullptr, nullptr},
    [REASON_VARIABLE] = {"environment", nullptr, nullptr},
    [REASON_LOST_LOG] = {"missing", "was missing",
                         "The build tool runs again whatever its log lacks. Another version of it "
                         "may discard the log."},
    [REASON_MISSING] = {"missing", "was missing", nullptr},
    [REASON_FAILED] = {"missing", "failed or was interrupted last time", nullptr},
    [REASON_FORCED] = {"always", "runs every time",
                       "It or a prerequisite is phony or never made, or $(shell) runs it."},
    [REASON_STALE] = {"always", "runs every time", "It leaves its output older than its inputs."},
    [REASON_REWRITES_INPUT] = {"always", "runs every time", nullptr},
    [REASON_REPEATED] =
        {"always", "runs every time",
         "It ran in the builds before this one too, and nothing is seen to differ."},
    [REASON_UNKNOWN] = {"unknown", nullptr, nullptr},
};

const char *cause_kind(const RootCause *cause)
{
    return WORDS[cause->root.reason].kind;
}

char *cause_path(const Causes *causes, const RecordedFile *file)
{
    if (file == nullptr)
        return nullptr;
    const char *top = causes->tasks->invocations->recording->run.directory;
    g_autofree char *path = g_build_filename(file->directory, file->name, nullptr);
    const char *rest = private_file_title(path) ?: path_beneath(path, top);
    return g_strdup(rest != nullptr && *rest != '\0' ? rest : path);
}

static char *describe_task(const Causes *causes, const Task *task)
{
    const Invocation *lead = task_lead(causes->tasks, task);
    if (task->builds)
        return invocation_label(lead);
    g_autofree char *outline =
        describe_command(causes->tasks->invocations, lead, LONGEST_COMMAND_BYTES);
    return g_strdup_printf("`%s`", outline);
}

static char *join_flags(GStrv flags)
{
    GString *text = g_string_new(nullptr);
    for (; *flags != nullptr && text->len <= LONGEST_FLAGS_BYTES; flags++)
        g_string_append_printf(text, "%s%s", text->len > 0 ? " " : "", *flags);
    text_cut(text, LONGEST_FLAGS_BYTES);
    return g_string_free(text, false);
}

char *describe_diff(const CommandDiff *diff)
{
    g_autofree char *added = join_flags(diff->added), *removed = join_flags(diff->removed);
    if (*added != '\0' && *removed != '\0')
        return g_strdup_printf("%s became %s", removed, added);
    if (*added != '\0' || *removed != '\0')
        return g_strdup_printf("%s%s was %s", added, removed, *added != '\0' ? "added" : "removed");
    return g_strdup("its words were reordered");
}

/* Null unless the rule is that of a named target, which has no file of its own. */
static char *describe_forced_target(const RootCause *cause, const char *path)
{
    const RecordedFile *target =
        cause->task->forced != nullptr ? cause->task->forced->file : nullptr;
    if (target == nullptr || !is_target_placeholder(target->directory, target->name))
        return nullptr;
    if (file_hash(0, target) == file_hash(0, cause->root.file))
        return g_strdup_printf("The target %s runs every time", target->name);
    return g_strdup_printf("The target %s, which writes %s, runs every time", target->name, path);
}

/* A tool that builds by the package gives its outputs names that nobody knows. */
static char *describe_missing(const Causes *causes, const RootCause *cause, const char *name)
{
    if (cause->root_count > 1 && causes->is_clean)
        return g_strdup("The outputs were missing, as in a clean build");
    const char *package = task_lead(causes->tasks, cause->task)->hints->package;
    return g_strdup_printf("%s%s %s missing", package != nullptr ? "The output of " : "",
                           package ?: name,
                           cause->root_count > 1 ? "and other outputs were" : "was");
}

char *cause_headline(const Causes *causes, const RootCause *cause)
{
    Reason reason = cause->root.reason;
    if (reason == REASON_FORCING)
        return g_strdup_printf("The option %s runs every rule", cause->task->forcing_option);
    if (reason == REASON_VARIABLE)
        return g_strdup_printf("The variable %s changed", cause->task->variable->file->name);
    if (reason == REASON_COMMAND) {
        g_autofree char *diff = describe_diff(cause->task->last_run.diff);
        return g_strdup_printf("The command changed (%s)", diff);
    }
    g_autofree char *path = cause_path(causes, cause->root.file);
    g_autofree char *name = g_strdup(path) ?: describe_task(causes, cause->task);
    bool has_others = cause->root_count > 1;
    const char *package = cause->task ? task_script_package(causes->tasks, cause->task) : nullptr;
    if (package != nullptr && (reason == REASON_FORCED || reason == REASON_REWRITES_INPUT))
        return g_strdup_printf("The build script of %s runs every time", package);
    if (package != nullptr && reason == REASON_UNKNOWN)
        return g_strdup_printf("Unknown, for the build script of %s", package);
    char *of_target = reason == REASON_FORCED ? describe_forced_target(cause, path) : nullptr;
    if (of_target != nullptr)
        return of_target;
    if (reason == REASON_MISSING)
        return describe_missing(causes, cause, name);
    if (reason == REASON_UNKNOWN)
        return g_strdup_printf("Unknown, for %s%s", name, has_others ? " and others" : "");
    if (reason == REASON_CHANGED && cause->root.contents == CONTENTS_SAME)
        return g_strdup_printf("%s was touched, but has the same contents", name);
    if (reason == REASON_CHANGED && causes->tasks->baseline_count == 0)
        return g_strdup_printf("%s was changed or touched", name);
    if (reason == REASON_REWRITTEN && cause->has_other_files)
        return g_strdup_printf("%s and others were rewritten with the same contents", name);
    if (reason == REASON_REPEATED && has_others)
        return g_strdup_printf("%s and others are made every time", name);
    bool names_rule = reason >= REASON_FAILED && path != nullptr;
    return g_strdup_printf("%s%s %s", names_rule ? "The rule for " : "", name,
                           WORDS[reason].headline);
}

char *cause_work(const RootCause *cause)
{
    g_autoptr(GPtrArray) parts = phrases_new();
    const size_t counts[] = {cause->compiles, cause->links, cause->others};
    const char *nouns[] = {"compile", "link",
                           cause->compiles + cause->links ? "other step" : "step"};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        int64_t count = (int64_t)counts[i];
        if (count > 0)
            phrases_add(parts, "%s %s%s", show_exact(count).text, nouns[i], plural(count));
    }
    g_autofree char *list = phrases_join(parts, " and ");
    return g_strdup_printf("%s, %s", list, show_duration(cause->cpu_ns).text);
}

static char *describe_command_source(const Causes *causes, const RootCause *cause)
{
    const Task *task = cause->task;
    g_autoptr(GPtrArray) sentences = phrases_new();
    g_autofree char *path = cause_path(causes, cause->root.file);
    if (path != nullptr)
        phrases_add(sentences, "%s changed.", path);
    if (task->last_run.build_diff != nullptr) {
        g_autofree char *diff = describe_diff(task->last_run.build_diff);
        phrases_add(sentences, "In the build's own command, %s.", diff);
    }
    if (sentences->len == 0 && task->manifest != nullptr && task->builds)
        phrases_add(sentences,
                    "No build file was seen to change, so look at the environment, such as %s.",
                    flags_variable(task_lead(causes->tasks, task)->tool));
    g_ptr_array_add(sentences, nullptr);
    return sentences->len > 1 ? g_strjoinv(" ", (char **)sentences->pdata) : nullptr;
}

/* Null where a build script's cause needs no words of its own. */
static char *describe_script_trigger(const Causes *causes, const RootCause *cause)
{
    if (cause->task == nullptr || task_script_package(causes->tasks, cause->task) == nullptr)
        return nullptr;
    const Version *tree = cause->task->tree;
    Reason reason = cause->root.reason;
    if (reason == REASON_FORCED || reason == REASON_REWRITES_INPUT) {
        g_autofree char *path = cause_path(causes, cause->root.file);
        return g_strdup_printf("Its " FOLLOW_DIRECTIVE " names %s, which %s.", path,
                               reason == REASON_FORCED ? "does not exist" : "it writes itself");
    }
    if ((reason != REASON_UNKNOWN && reason != REASON_CHANGED) || tree == nullptr)
        return nullptr;
    g_autofree char *path = cause_path(causes, tree->file);
    return g_strdup_printf(
        "A change to any file in %s runs the build script again. Have it print " FOLLOW_DIRECTIVE
        " for just the files that it reads.",
        path);
}

char *cause_detail(const Causes *causes, const RootCause *cause)
{
    g_autofree char *of_script = describe_script_trigger(causes, cause);
    const char *detail = of_script ?: WORDS[cause->root.reason].detail;
    g_autofree char *other = cause_path(causes, cause->root.origin ?: cause->rewritten);
    if (cause->root.reason == REASON_COMMAND)
        return describe_command_source(causes, cause);
    if (cause->root.origin != nullptr)
        return g_strdup_printf("%s The generator ran because of %s.", detail, other);
    if (cause->rewritten != nullptr)
        return g_strdup_printf(
            "%s It rewrote %s with the same contents, and that new time set off the rest.", detail,
            other);
    return g_strdup(detail);
}
