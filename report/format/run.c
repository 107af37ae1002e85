#include "report/format/run.h"

#include <string.h>
#include <sys/wait.h>

#include "report/analysis/labels.h"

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

static json_object *command_json(Words *words, const Recording *recording, Command command)
{
    words_read(words, recording, command);
    return json_texts((const char *const *)words->argv, words->count);
}

static json_object *exit_json(int64_t wait_status)
{
    int status = (int)wait_status;
    bool known = wait_status != UNKNOWN;
    return json_of(
        {"code", known && WIFEXITED(status) ? json_count(WEXITSTATUS(status)) : nullptr},
        {"signal", known && WIFSIGNALED(status) ? json_count(WTERMSIG(status)) : nullptr});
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
    return json_of({"command", command_json(&words, recording, recording->run.command)},
                   {"directory", json_text(recording->run.directory)},
                   {"started_unix_s", json_count(recording->run.started_unix_s)},
                   {"labels", labels_json(recording)},
                   {"exit", exit_json(recording->run.wait_status)},
                   {"complete", json_object_new_boolean(recording_is_complete(recording))},
                   {"running", json_object_new_boolean(recording->running)});
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at != '\0'; at++) {
        if (!g_ascii_isalnum(*at) && (unsigned char)*at < 0x80 &&
            strchr("-_./=:,+@%", *at) == nullptr)
            return true;
    }
    return *word == '\0';
}

const char *command_line_assign(GString *out, Words *words, const Recording *recording,
                                Command command, size_t limit)
{
    g_string_truncate(out, 0);
    words_read(words, recording, command);
    for (size_t i = 0; i < words->count && out->len <= limit; i++) {
        char *word = words->argv[i];
        bool is_plain = !needs_quotes(word);
        /* Quoting is slow, and most of a long script would be cut off. */
        if (strlen(word) > limit)
            word[limit + 1] = '\0';
        g_autofree char *quoted = is_plain ? nullptr : g_shell_quote(word);
        g_string_append(g_string_append(out, i > 0 ? " " : ""), quoted ?: word);
    }
    text_cut(out, limit);
    return out->str;
}

char *command_line(const Recording *recording, Command command, size_t limit)
{
    g_auto(Words) words = {};
    GString *out = g_string_new(nullptr);
    command_line_assign(out, &words, recording, command, limit);
    return g_string_free(out, false);
}
