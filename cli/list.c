#include "cli/output.h"
#include "cli/recordings.h"
#include "recording/read/load.h"
#include "report/format/run.h"
#include "report/format/units.h"

enum { COMMAND_BYTES = 60 };

static const Option OPTIONS[] = {
    {"all", 'a', OPTION_FLAG, nullptr, "Those made in any directory", nullptr},
    {},
};

static char *describe_start(const Run *run)
{
    g_autoptr(GDateTime) time = run->started_unix_s != UNKNOWN
                                    ? g_date_time_new_from_unix_local(run->started_unix_s)
                                    : nullptr;
    return time != nullptr ? g_date_time_format(time, "%F %R") : g_strdup("-");
}

static const TableColumn COLUMNS[] = {
    {"Started", FIT_WORD, 0}, {"command", FIT_NAME, 0}, {"wall", FIT_FIGURE, 0},
    {"ending", FIT_WORD, 0},  {"notes", FIT_WORD, 0},   {"recording", FIT_WORD, 0},
};

static char *describe_notes(const Recording *recording, bool with_directory)
{
    GString *notes = g_string_new(nullptr);
    if (with_directory)
        g_string_append_printf(notes, "   in %s", recording->run.directory);
    for (size_t i = 0; i < recording->label_count; i++)
        g_string_append_printf(notes, "   %s=%s", recording->labels[i].key,
                               recording->labels[i].value);
    return g_string_free(notes, false);
}

/* On a terminal, the path is there to be copied, so it has a line of its own, never shortened. */
static void add_entry(Document *document, const Recording *recording, bool with_directory,
                      bool as_row)
{
    const Run *run = &recording->run;
    g_autofree char *start = describe_start(run);
    g_autofree char *command = command_line(recording, run->command, COMMAND_BYTES);
    g_autofree char *ending = run_ending(recording);
    g_autofree char *notes = describe_notes(recording, with_directory);
    Shown wall = show_duration(run->wall_ns);
    if (as_row) {
        document_cells(document, start, command, wall.text, ending, g_strchug(notes),
                       recording->path);
    } else {
        document_paragraph(document, TONE_PLAIN, "%s   %s   %s   %s%s", start, command, wall.text,
                           ending, notes);
        document_detail(document, TONE_PATH, "%s", recording->path);
    }
}

static bool list_recordings(const Options *options, GError **error)
{
    bool everywhere = option_flag(options, "all");
    g_autoptr(GPtrArray) paths = recordings_list(everywhere ? nullptr : ".");
    g_autoptr(Document) document = document_new();
    json_object *entries = json_object_new_array();
    g_autoptr(json_object) answer = json_of({"recordings", entries});
    bool as_table = g_strcmp0(options->format, "markdown") == 0;
    if (as_table)
        document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(GError) cause = nullptr;
        g_autoptr(Recording) recording = recording_open_header(paths->pdata[i], &cause);
        if (recording == nullptr) {
            complain("%s", cause->message);
            continue;
        }
        add_entry(document, recording, everywhere, as_table);
        json_object *entry = run_json(recording);
        json_set(entry, "wall_s", json_seconds(recording->run.wall_ns));
        json_set(entry, "path", json_text(recording->path));
        json_object_array_add(entries, entry);
    }
    if (json_object_array_length(entries) == 0)
        document_paragraph(document, TONE_PLAIN, "%s",
                           everywhere
                               ? "There are no recordings. `buildstat -- make` makes one."
                               : "No recording was made here. --all lists those made elsewhere.");
    return output_answer(options, document, answer, error);
}

const Subcommand LIST_COMMAND = {
    .name = "list",
    .purpose = "Show past recordings",
    .summary = "Lists the recordings made in this directory, newest first.",
    .examples = "  buildstat list --all\n"
                "  buildstat list --format json | jq -r '.recordings[1].path'",
    .options = OPTIONS,
    .formats = answer_formats,
    .run = list_recordings,
};
