#include "report/format/miss_causes.h"

#include "base/paths.h"
#include "report/analysis/labels.h"
#include "report/analysis/rebuild/miss_groups.h"
#include "report/format/cause_text.h"
#include "report/format/units.h"

/* With the causes of the work, this keeps the text to a screen. The JSON has all. */
constexpr guint SHOWN_CAUSES = 5;

static const struct {
    const char *kind;
    const char *detail;
} WORDS[] = {
    [MISS_UNKNOWN] = {"unknown", "To tell, it needs a baseline that compiled them, and in both "
                                 "builds eBPF or dependency files (-MD)."},
    [MISS_UNCHANGED] = {"unchanged", "The cache was cleared or is too small, a file uses __TIME__, "
                                     "or the compiler or a variable differs unseen."},
    [MISS_DIRECTORY] = {"directory", "Absolute paths, and with -g the directory, are part of a "
                                     "cache's key. Build in the same place."},
    [MISS_NOT_STORED] = {"not_stored", nullptr},
    [MISS_NEW] = {"new", nullptr},
    [MISS_FILE] = {"file", nullptr},
    [MISS_COMPILER] = {"compiler", nullptr},
    [MISS_COMMAND] = {"command", nullptr},
};

static char *describe(const Causes *causes, const MissGroup *group)
{
    const MissCause *cause = &group->cause;
    const char *top = causes->tasks->invocations->recording->run.directory;
    g_autofree char *diff = cause->diff != nullptr ? describe_diff(cause->diff) : nullptr;
    g_autofree char *label = invocation_label(cause->invocation);
    const char *others = group->count > 1 ? " and others" : "";
    switch (cause->reason) {
    case MISS_FILE:
        return g_strdup_printf("%s changed", path_beneath(cause->path, top) ?: cause->path);
    case MISS_COMPILER:
        return g_strdup_printf("The compiler changed (%s)", cause->path);
    case MISS_COMMAND:
        return g_strdup_printf("The command changed (%s)", diff);
    case MISS_DIRECTORY:
        return g_strdup_printf("Only the directory changed, from %s", cause->path);
    case MISS_NEW:
        return g_strdup_printf("New to the build, for %s%s", label, others);
    case MISS_NOT_STORED:
        return g_strdup_printf("No baseline stored %s%s in the cache", label, others);
    case MISS_UNCHANGED:
        return g_strdup_printf("Nothing changed, for %s%s", label, others);
    default:
        return g_strdup_printf("Unknown, for %s%s", label, others);
    }
}

void miss_causes_add_to_document(Document *document, const Causes *causes, const GArray *groups)
{
    const MissGroup *all = (const MissGroup *)groups->data;
    if (groups->len > 0)
        document_paragraph(document, TONE_STRONG, "Why %s missed",
                           all->cause.invocation->cache->name);
    for (guint i = 0; i < MIN(groups->len, SHOWN_CAUSES); i++) {
        g_autofree char *text = describe(causes, &all[i]);
        document_detail(document, TONE_PLAIN, "%s: %s miss%s, %s", text,
                        show_exact(all[i].count).text, all[i].count == 1 ? "" : "es",
                        show_duration(all[i].cpu_ns).text);
        if (WORDS[all[i].cause.reason].detail != nullptr)
            document_detail(document, TONE_FAINT, "%s", WORDS[all[i].cause.reason].detail);
    }
    if (groups->len > SHOWN_CAUSES)
        document_detail(document, TONE_FAINT, "(%u more with --format json)",
                        groups->len - SHOWN_CAUSES);
}

json_object *miss_causes_as_json(const Causes *causes, const GArray *groups)
{
    json_object *items = json_object_new_array();
    for (guint i = 0; i < groups->len; i++) {
        const MissGroup *group = &g_array_index(groups, MissGroup, i);
        const MissCause *cause = &group->cause;
        g_autofree char *text = describe(causes, group);
        json_object_array_add(items, json_of({"kind", json_text(WORDS[cause->reason].kind)},
                                             {"path", json_text(cause->path)},
                                             {"invocations", json_count(group->count)},
                                             {"cpu_s", json_seconds(group->cpu_ns)},
                                             {"text", json_text(text)},
                                             {"detail", json_text(WORDS[cause->reason].detail)}));
    }
    return items;
}
