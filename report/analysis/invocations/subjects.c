/* Settles what invocations are called, where their own commands do not say enough. */
#include "report/analysis/invocations/parts.h"

#include <string.h>

#include "base/paths.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"

static void set_subject(Invocations *invocations, Invocation *invocation, char *subject)
{
    invocation->subject = g_string_chunk_insert_const(invocations->storage, subject);
    g_free(subject);
}

static bool has_several_sources(const Invocation *invocation)
{
    return invocation->kind == KIND_COMPILE && invocation->source_count > 1;
}

/* A driver runs a compiler proper for each source. That of a failed one outweighs all others. */
static void find_main_sources(Invocations *invocations, const ExecSpan *spans)
{
    const Recording *recording = invocations->recording;
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        for (uint32_t n = 0; has_several_sources(each) && n < each->input_count; n++)
            g_hash_table_add(sources, (char *)each->inputs[n]);
    }
    if (g_hash_table_size(sources) == 0)
        return;
    g_autofree int64_t *most_ns = g_new0(int64_t, invocations->count);
    g_auto(ParsedCommand) command = parsed_command_new();
    g_autoptr(GString) path = g_string_new(nullptr);
    g_auto(Words) words = {};
    for (int32_t i = 0; i < (int32_t)recording->exec_count; i++) {
        const Exec *exec = &recording->execs[i];
        int32_t index = invocations->of_exec[i];
        if (!has_several_sources(&invocations->items[index]))
            continue;
        bool failed = recording->processes[exec->process].wait_status > 0;
        int64_t cpu_ns = failed ? INT64_MAX : exec_usage(recording, i).cpu_ns;
        if (cpu_ns <= most_ns[index])
            continue;
        words_read(&words, recording, exec_arguments(exec));
        program_parse(spans[i].program, words.argv, &command);
        if (command.inputs->len == 0 || command.source_count > 1)
            continue;
        path_resolve(path, exec->directory, command.inputs->pdata[0]);
        const char *source = g_hash_table_lookup(sources, path->str);
        if (source != nullptr) {
            most_ns[index] = cpu_ns;
            invocations->items[index].main_source = source;
        }
    }
}

static void name_several_sources(Invocations *invocations)
{
    for (size_t i = 0; i < invocations->count; i++) {
        Invocation *each = &invocations->items[i];
        if (has_several_sources(each))
            set_subject(invocations, each,
                        g_strdup_printf("%s +%u %s", path_name(invocation_main_file(each)),
                                        each->source_count - 1,
                                        each->source_count > 2 ? "files" : "file"));
    }
}

/* A link in a work directory gives its program no name yet, so it goes by its main package. */
static void name_package_links(Invocations *invocations)
{
    g_autoptr(GHashTable) subjects = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < invocations->count; i++) {
        Invocation *each = &invocations->items[i];
        if (each->hints->work_directory == nullptr || each->input_count == 0)
            continue;
        if (each->kind == KIND_COMPILE)
            g_hash_table_insert(subjects, (char *)each->output, (char *)each->subject);
        else if (each->kind == KIND_LINK)
            each->subject = each->subject ?: g_hash_table_lookup(subjects, each->inputs[0]);
    }
}

/* New text: the last name in `path` that `other` does not have in its place, counting backwards. */
static char *last_difference(const char *path, const char *other)
{
    size_t end = strlen(path), other_end = strlen(other);
    while (end > 1 && other_end > 0 && path[end - 1] == other[other_end - 1]) {
        end--;
        other_end--;
    }
    const char *slash = memrchr(path, '/', end), *name = slash != nullptr ? slash + 1 : path;
    return g_strndup(name, strcspn(name, "/"));
}

/* Packages of one name, such as two versions of a crate, are told apart by their sources. */
static void tell_namesakes_apart(Invocations *invocations)
{
    /* For each subject, the first source that had it, and then another. */
    g_autoptr(GHashTable) firsts = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) seconds = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) packages = g_ptr_array_new();
    for (size_t i = 0; i < invocations->count; i++) {
        Invocation *each = &invocations->items[i];
        if (each->kind != KIND_COMPILE || each->subject == nullptr || each->input_count == 0 ||
            each->hints->work_directory != nullptr)
            continue;
        g_ptr_array_add(packages, each);
        const char *first = g_hash_table_lookup(firsts, each->subject);
        if (first != each->inputs[0])
            g_hash_table_insert(first == nullptr ? firsts : seconds, (char *)each->subject,
                                (char *)each->inputs[0]);
    }
    for (guint i = 0; i < packages->len; i++) {
        Invocation *each = packages->pdata[i];
        const char *first = g_hash_table_lookup(firsts, each->subject);
        const char *second = g_hash_table_lookup(seconds, each->subject);
        if (second == nullptr)
            continue;
        g_autofree char *place =
            last_difference(each->inputs[0], each->inputs[0] == first ? second : first);
        set_subject(invocations, each, g_strconcat(each->subject, " in ", place, nullptr));
    }
}

void invocations_name(Invocations *invocations, const ExecSpan *spans)
{
    tell_namesakes_apart(invocations);
    name_package_links(invocations);
    find_main_sources(invocations, spans);
    name_several_sources(invocations);
}
