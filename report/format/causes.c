#include "report/format/causes.h"

#include "base/share.h"
#include "report/format/cause_text.h"
#include "report/format/phrases.h"
#include "report/format/run.h"

/* These keep the text to a screen. The JSON has all. */
constexpr size_t SHOWN_CAUSES = 10;
constexpr size_t SHOWN_SHARING_FILES = 5;
constexpr size_t TITLE_COMMAND_BYTES = 40;
/* The summary names a cause only if that is behind most of the work. */
constexpr double LEAST_NAMED_SHARE = 0.5;

/* What would have told more. */
static GPtrArray *list_lacks(const Causes *causes)
{
    const Tasks *tasks = causes->tasks;
    const Recording *recording = tasks->invocations->recording;
    GPtrArray *lacks = phrases_new();
    bool has_unknown = false, lacks_reads = false;
    for (size_t i = 0; i < causes->items->len; i++) {
        const RootCause *cause = cause_at(causes, i);
        if (cause->root.reason == REASON_UNKNOWN) {
            has_unknown = true;
            const Invocation *lead = task_lead(tasks, cause->task);
            lacks_reads |=
                !cause->task->has_reads && lead->kind == KIND_COMPILE && lead->wait_status <= 0;
        }
    }
    bool is_old = recording->run.outputs == UNKNOWN && recording_is_complete(recording);
    bool has_files = strcmp(recording->run.files, FILES_NONE) != 0;
    if (tasks->baseline_count == 0 && causes->items->len > 0 && !causes->is_clean && !is_old &&
        has_files)
        phrases_add(lacks, "There is no baseline, so this goes by files' times alone, and shows no "
                           "changed command. --baseline names an earlier recording.");
    if (recording->run.wait_status != 0) {
        g_autofree char *ending = run_ending(recording);
        phrases_add(lacks, "The build did not finish (%s), so it may have had more to do.", ending);
    }
    if (!has_unknown)
        return lacks;
    if (is_old)
        phrases_add(lacks, "An older buildstat made this recording, without the times of "
                           "prerequisites and outputs. Record the build again.");
    else if (!has_files)
        phrases_add(lacks, "No files were recorded, as with --files none or an older buildstat. "
                           "Record the build again.");
    else if (lacks_reads && strcmp(recording->run.files, FILES_ALL) == 0)
        phrases_add(lacks, "Some compiles were not seen to read their sources, as when a server "
                           "that is already running does the work. Stop it before the build.");
    else if (lacks_reads && recording->run.shed > SHED_NOTHING)
        phrases_add(lacks, "The tracer could not keep up, so some compiles' headers are unknown. "
                           "Record with eBPF.");
    else if (lacks_reads)
        phrases_add(lacks, "Some compiles left no dependency file, so their headers are unknown. "
                           "Compile with -MMD, or record with eBPF or --files all.");
    else
        phrases_add(lacks,
                    "The cause may be one that is not recorded: a variable of the environment, "
                    "or a file that only a script reads.");
    return lacks;
}

static void add_cause(Document *document, const Causes *causes, const RootCause *cause)
{
    g_autofree char *headline = cause_headline(causes, cause), *work = cause_work(cause);
    g_autofree char *detail = cause_detail(causes, cause);
    document_paragraph(document, TONE_PLAIN, "%s: %s", headline, work);
    if (detail != nullptr)
        document_detail(document, TONE_FAINT, "%s", detail);
}

/* They are the last of the causes. */
static void add_sharing_files(Document *document, const Causes *causes, size_t first)
{
    g_autoptr(GPtrArray) paths = phrases_new();
    size_t end = MIN(first + SHOWN_SHARING_FILES, causes->items->len);
    for (size_t i = first; i < end; i++)
        g_ptr_array_add(paths, cause_path(causes, cause_at(causes, i)->root.file));
    if (paths->len < causes->sharing_count)
        phrases_add(paths, "%s more",
                    show_exact((int64_t)(causes->sharing_count - paths->len)).text);
    g_autofree char *list = phrases_join(paths, " and ");
    if (paths->len > 0)
        document_paragraph(document, TONE_PLAIN,
                           "Also changed, with work that is counted above: %s", list);
}

Document *causes_as_document(const Causes *causes)
{
    const Recording *recording = causes->tasks->invocations->recording;
    Document *document = document_new();
    g_autofree char *command = command_line(recording, recording->run.command, TITLE_COMMAND_BYTES);
    g_autofree char *work = cause_work(&causes->total);
    if (cause_invocations(&causes->total) > 0)
        document_title(document, "Why %s ran %s of CPU", command, work);
    else
        document_title(document, "Nothing was rebuilt by %s", command);
    size_t count = 0;
    int64_t unshown_ns = 0;
    for (; count < causes->items->len && cause_invocations(cause_at(causes, count)) > 0; count++) {
        if (count < SHOWN_CAUSES)
            add_cause(document, causes, cause_at(causes, count));
        else
            unshown_ns += cause_at(causes, count)->cpu_ns;
    }
    if (count > SHOWN_CAUSES)
        document_paragraph(document, TONE_FAINT, "(%zu more, %s in all, with --format json)",
                           count - SHOWN_CAUSES, show_duration(unshown_ns).text);
    add_sharing_files(document, causes, count);
    g_autoptr(GPtrArray) lacks = list_lacks(causes);
    document_paragraphs(document, TONE_FAINT, lacks);
    return document;
}

static json_object *path_json(const RecordedFile *file)
{
    g_autofree char *path = file ? g_build_filename(file->directory, file->name, nullptr) : nullptr;
    return json_text(path);
}

static json_object *words_json(GStrv words)
{
    return json_texts((const char *const *)words, g_strv_length(words));
}

static json_object *cause_json(const Causes *causes, const RootCause *cause)
{
    static const char *const CONTENTS[] = {[CONTENTS_SAME] = "same",
                                           [CONTENTS_CHANGED] = "changed"};
    g_autofree char *headline = cause_headline(causes, cause),
                    *detail = cause_detail(causes, cause);
    json_object *json = json_of(
        {"kind", json_text(cause_kind(cause))}, {"path", path_json(cause->root.file)},
        {"invocations", json_count((int64_t)cause_invocations(cause))},
        {"cpu_s", json_seconds(cause->cpu_ns)}, {"compiles", json_count((int64_t)cause->compiles)},
        {"links", json_count((int64_t)cause->links)}, {"text", json_text(headline)},
        {"detail", json_text(detail)}, {"contents", json_text(CONTENTS[cause->root.contents])});
    if (cause->root.origin != nullptr)
        json_set(json, "origin", path_json(cause->root.origin));
    if (cause->root.reason == REASON_VARIABLE)
        json_set(json, "variable", json_text(cause->task->variable->file->name));
    if (cause->root.reason == REASON_COMMAND)
        json_with(json, {"added", words_json(cause->task->last_run.diff->added)},
                  {"removed", words_json(cause->task->last_run.diff->removed)});
    return json;
}

json_object *causes_as_json(const Causes *causes, const GPtrArray *baselines)
{
    json_object *items = json_object_new_array();
    for (size_t i = 0; i < causes->items->len; i++)
        json_object_array_add(items, cause_json(causes, cause_at(causes, i)));
    g_autoptr(GPtrArray) lacks = list_lacks(causes);
    return json_of({"causes", items},
                   {"invocations", json_count((int64_t)cause_invocations(&causes->total))},
                   {"cpu_s", json_seconds(causes->total.cpu_ns)},
                   {"baselines", json_phrases(baselines)}, {"warnings", json_phrases(lacks)});
}

void causes_add_to_summary(Document *document, const Causes *causes)
{
    if (causes->items == nullptr || causes->is_clean ||
        causes->total.compiles + causes->total.links == 0)
        return;
    const RootCause *cause = cause_at(causes, 0);
    if (!is_sure_without_baseline(cause) ||
        share_of(cause->cpu_ns, causes->total.cpu_ns) < LEAST_NAMED_SHARE) {
        document_detail(document, TONE_PLAIN, "For what set this rebuild off: `buildstat why`.");
        return;
    }
    g_autofree char *headline = cause_headline(causes, cause), *work = cause_work(cause);
    document_detail(document, TONE_PLAIN, "%s: %s. See `buildstat why`.", headline, work);
}
