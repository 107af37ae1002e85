#include "report/format/run.h"

#include <string.h>
#include <sys/wait.h>

enum { SIGNAL_STATUS_BASE = 128 };

int64_t shell_status(int64_t wait_status)
{
    int status = (int)wait_status;
    if (wait_status == UNKNOWN)
        return UNKNOWN;
    return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

GTree *labels_by_key(const Recording *recording)
{
    GTree *labels = g_tree_new((GCompareFunc)strcmp);
    for (size_t i = 0; i < recording->label_count; i++)
        g_tree_insert(labels, (char *)recording->labels[i].key, (char *)recording->labels[i].value);
    return labels;
}

char *status_ending(int64_t wait_status)
{
    int status = (int)wait_status;
    if (WIFSIGNALED(status))
        return g_strdup_printf("signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("exit %d", WEXITSTATUS(status));
}

char *run_ending(const Recording *recording)
{
    if (!recording_is_complete(recording))
        return g_strdup(recording->running ? "still running" : "incomplete");
    return status_ending(recording->run.wait_status);
}

json_object *command_json(Words *words, const Recording *recording, Command command)
{
    words_read(words, recording, command);
    return json_texts((const char *const *)words->argv, words->count);
}

static json_object *exit_json(int64_t wait_status)
{
    int status = (int)wait_status;
    bool known = wait_status != UNKNOWN;
    json_object *object = json_object_new_object();
    json_set(object, "code",
             known && WIFEXITED(status) ? json_count(WEXITSTATUS(status)) : nullptr);
    json_set(object, "signal",
             known && WIFSIGNALED(status) ? json_count(WTERMSIG(status)) : nullptr);
    return object;
}

static json_object *labels_json(const Recording *recording)
{
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < recording->label_count; i++)
        json_object_object_add(object, recording->labels[i].key,
                               json_text(recording->labels[i].value));
    return object;
}

json_object *run_json(const Recording *recording)
{
    g_auto(Words) words = {};
    json_object *object = json_object_new_object();
    json_set(object, "command", command_json(&words, recording, recording->run.command));
    json_set(object, "directory", json_text(recording->run.directory));
    json_set(object, "started_unix_s", json_count(recording->run.started_unix_s));
    json_set(object, "labels", labels_json(recording));
    json_set(object, "exit", exit_json(recording->run.wait_status));
    json_set(object, "complete", json_object_new_boolean(recording_is_complete(recording)));
    json_set(object, "running", json_object_new_boolean(recording->running));
    return object;
}
