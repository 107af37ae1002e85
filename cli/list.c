#include "cli/commands.h"
#include "cli/output.h"
#include "cli/recordings.h"
#include "recording/load.h"
#include "report/format/command_line.h"
#include "report/format/run.h"
#include "report/units.h"

enum { COMMAND_BYTES = 60 };

static const Synopsis SYNOPSIS = {
    .name = "buildstat list",
    .summary = "Lists the recordings made in this directory, newest first.",
    .examples = "Examples:\n"
                "  buildstat list --all\n"
                "  buildstat list --format json | jq -r '.recordings[1].path'",
    .formats = ANSWER_FORMATS,
};

static char *describe_start(const Run *run)
{
    g_autoptr(GDateTime) time = run->started_unix_s != UNKNOWN
                                    ? g_date_time_new_from_unix_local(run->started_unix_s)
                                    : NULL;
    return time != NULL ? g_date_time_format(time, "%F %R") : g_strdup("-");
}

/* The path is there to be copied, so it has a line of its own and is never shortened. */
static void add_entry(Document *document, const Recording *recording, bool with_directory)
{
    const Run *run = &recording->run;
    g_autofree char *start = describe_start(run);
    g_autofree char *command = command_line(recording, run->command, COMMAND_BYTES);
    g_autofree char *ending = run_ending(recording);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s   %s   %s   %s", start, command, show_duration(run->wall_ns).text,
                    ending);
    if (with_directory)
        g_string_append_printf(line, "   in %s", run->directory);
    for (size_t i = 0; i < recording->label_count; i++)
        g_string_append_printf(line, "   %s=%s", recording->labels[i].key,
                               recording->labels[i].value);
    document_paragraph(document, TONE_PLAIN, "%s", line->str);
    document_verbatim(document, recording->path);
}

static bool list_recordings(const Options *options, bool everywhere, GError **error)
{
    g_autoptr(GPtrArray) paths = recordings_list(everywhere ? NULL : ".");
    g_autoptr(Document) document = document_new();
    g_autoptr(json_object) answer = json_object_new_object();
    json_object *entries = json_object_new_array();
    json_set(answer, "recordings", entries);
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Recording) recording = recording_open_header(paths->pdata[i], &cause);
        if (recording == NULL) {
            complain("%s", cause->message);
            continue;
        }
        add_entry(document, recording, everywhere);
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

int command_list(int argc, char **argv)
{
    gboolean everywhere = false;
    const GOptionEntry entries[] = {
        {"all", 'a', 0, G_OPTION_ARG_NONE, &everywhere, "Those made in any directory", NULL},
        {0},
    };
    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    bool listed = options_parse(&options, &SYNOPSIS, entries, argc, argv, &error) &&
                  list_recordings(&options, everywhere, &error);
    return listed ? 0 : refuse(error);
}
