/* `buildstat doctor` */
#include "cli/host_checks.h"
#include "cli/output.h"
#include "report/format/units.h"

static const char *const ABILITY_NAMES[] = {
    [ABILITY_NO] = "no", [ABILITY_PARTLY] = "partly", [ABILITY_YES] = "yes"};

static void describe_fixes(Document *document, const GArray *checks)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < checks->len; i++) {
        const HostCheck *check = &g_array_index(checks, HostCheck, i);
        if (check->fix == nullptr || !g_hash_table_add(shown, (char *)check->fix))
            continue;
        g_autoptr(GString) subjects = g_string_new(check->subject);
        for (guint j = i + 1; j < checks->len; j++) {
            const HostCheck *other = &g_array_index(checks, HostCheck, j);
            if (g_strcmp0(other->fix, check->fix) == 0)
                g_string_append_printf(subjects, " and %s", other->subject);
        }
        /* A table's words are never wrapped, so the command can be copied. */
        g_autofree char *heading = g_strdup_printf("For %s:", subjects->str);
        document_table(document, &(TableColumn){heading, FIT_WORD, 0}, 1);
        document_cell(document, "%s", check->fix);
    }
}

static Document *describe(const Recording *trial, const GArray *checks)
{
    static const TableColumn COLUMNS[] = {
        {"What buildstat can use", FIT_WORD, 0}, {"here", FIT_WORD, 0}, {"", FIT_REMARK, 0}};
    Document *document = document_new();
    document_title(document, "A build here may use %s and %s, and is captured by %s.",
                   show_cpus(capacity_of_host(&trial->host)).text,
                   show_bytes(trial->host.memory_bytes).text, trial->run.method);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < checks->len; i++) {
        const HostCheck *check = &g_array_index(checks, HostCheck, i);
        document_cells(document, check->subject, ABILITY_NAMES[check->support.ability],
                       check->support.gap ?: "");
    }
    describe_fixes(document, checks);
    document_paragraph(document, TONE_FAINT, "Every build gets a summary and a verdict as it is.");
    return document;
}

static json_object *as_json(const Recording *trial, const GArray *checks)
{
    json_object *rows = json_object_new_object();
    for (guint i = 0; i < checks->len; i++) {
        const HostCheck *check = &g_array_index(checks, HostCheck, i);
        json_set(rows, check->id,
                 json_of({"available", json_text(ABILITY_NAMES[check->support.ability])},
                         {"detail", json_text(check->support.gap)},
                         {"remedy", json_text(check->fix)}));
    }
    return json_of({"method", json_text(trial->run.method)},
                   {"cgroup", json_text(trial->run.cgroup)},
                   {"cpus", json_number(host_cpus(&trial->host))},
                   {"memory_bytes", json_count(trial->host.memory_bytes)}, {"checks", rows});
}

static bool doctor(const Options *options, GError **error)
{
    g_autoptr(Recording) trial = host_checks_record_trial(error);
    if (trial == nullptr)
        return false;
    g_autoptr(GArray) checks = host_checks_run(trial);
    g_autoptr(Document) document = describe(trial, checks);
    g_autoptr(json_object) json = as_json(trial, checks);
    return output_answer(options, document, json, error);
}

const Subcommand DOCTOR_COMMAND = {
    .name = "doctor",
    .purpose = "What this host can and cannot measure",
    .summary = "Tries what this host can measure, and gives the command that would mend each gap.",
    .examples = "  buildstat doctor                  before the first build on a new host\n"
                "  buildstat doctor --format json    for a script",
    .formats = answer_formats,
    .run = doctor,
};
