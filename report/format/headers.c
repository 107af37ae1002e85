#include "report/format/headers.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/paths.h"
#include "report/format/phrases.h"
#include "report/format/run.h"
#include "toolchains/precompiled_headers.h"

enum { SHOWN_CHAINS = 5, SHOWN_TARGETS = 10, SHOWN_EDITS = 3, COMMAND_BYTES = 60 };

static const struct {
    const char *id, *text;
} OBSTACLES[OBSTACLE_COUNT] = {
    [OBSTACLE_HAS_ONE] = {"has_one", "it has one"},
    [OBSTACLE_FLAGS_DIFFER] = {"flags_differ", "the flags of its compiles differ"},
    [OBSTACLE_LAUNCHER] = {"launcher", "a cache or wrapper runs its compiler"},
    [OBSTACLE_FORCED_HEADER] = {"forced_header", "its flags include another header first"},
    [OBSTACLE_DEFINES] = {"defines", "a source defines a macro before an #include"},
    [OBSTACLE_UNSEEN] = {"unseen", "not all of its compiles were seen whole"},
    [OBSTACLE_NO_WALL_GAIN] = {"no_gain", "it would save CPU time, but hardly any wall time"},
    [OBSTACLE_NO_GAIN] = {"no_gain", "it would save too little"},
};

static const HeaderCost *cost_at(const HeaderReport *report, size_t index)
{
    return &g_array_index(report->costs->items, HeaderCost, index);
}

GPtrArray *headers_warnings(const HeaderReport *report)
{
    const Recording *recording = report->profile->recording;
    const HeaderCosts *costs = report->costs;
    GPtrArray *warnings = phrases_new();
    Shown all = show_exact((int64_t)costs->compiles);
    if (costs->compiles == 0)
        phrases_add(warnings, "The build compiled no C or C++. Record a full build.");
    else if (strcmp(recording->run.files, FILES_NONE) == 0 && costs->items->len == 0)
        phrases_add(warnings,
                    "The recording lists no files: it is from an earlier version, or was made "
                    "with --files none. Record again.");
    else if (costs->unseen_compiles > 0)
        phrases_add(warnings,
                    "The headers of %s of %s compiles are unknown. Have the compiler write "
                    "dependency files (-MD), or record with --files all.",
                    show_exact((int64_t)costs->unseen_compiles).text, all.text);
    if (costs->items->len > 0 && recording->input_count == 0)
        phrases_add(warnings, "The recording holds no measures of the headers' code, so their time "
                              "to parse is unknown. Record again.");
    if (costs->cached_compiles > 0)
        phrases_add(
            warnings,
            "A cache or its server did %s of %s compiles. Their cost is left out, and they may "
            "list only some of their headers, so these figures are too low. Record without the "
            "cache.",
            show_exact((int64_t)costs->cached_compiles).text, all.text);
    if (costs->partial_compiles > 0)
        phrases_add(warnings,
                    "The dependency files of %s of %s compiles list no system headers, so those "
                    "are inferred. -MD in place of -MMD lists them.",
                    show_exact((int64_t)costs->partial_compiles).text, all.text);
    if (report->is_before_latest)
        phrases_add(warnings, "This is the latest full build here. Those since then were smaller.");
    else if (costs->compiles > 0 && recording_is_incremental(recording))
        phrases_add(warnings,
                    "This was a rebuild, so these figures leave out any sources that were "
                    "up to date. Record a full build.");
    if (recording->run.wait_status != 0)
        phrases_add(warnings, "The build did not finish, so these figures cover only part of it.");
    return warnings;
}

char *headers_source_folder(const HeaderReport *report)
{
    const CodeFiles *files = report->units->files;
    char *folder = nullptr;
    for (const CodeFile *file = files->items; file < files->items + files->count; file++) {
        /* A source that no compiler read is one of the linker's temporary files. */
        if (!file->is_own || (file->is_source && file->input == nullptr) ||
            path_beneath(file->path, report->profile->recording->run.directory))
            continue;
        folder = folder ?: g_path_get_dirname(file->path);
        folder[path_shared_length(folder, file->path)] = '\0';
    }
    if (folder != nullptr && *folder == '\0')
        g_clear_pointer(&folder, g_free);
    return folder;
}

char *header_short_path(const HeaderReport *report, const char *source_folder, const CodeFile *file)
{
    const char *name = system_header_name(file->path);
    if (name != nullptr)
        return g_strdup_printf("<%s>", name);
    name = source_folder != nullptr ? path_beneath(file->path, source_folder) : nullptr;
    const char *directory = report->profile->recording->run.directory;
    return g_strdup(name ?: path_beneath(file->path, directory) ?: file->path);
}

static void add_headline(Document *document, const HeaderReport *report)
{
    const Recording *recording = report->profile->recording;
    const HeaderCosts *costs = report->costs;
    g_autofree char *command = command_line(recording, recording->run.command,
                                            report->is_page ? PAGE_COMMAND_BYTES : COMMAND_BYTES);
    document_title(document, "Headers of %s   %s compile%s", command,
                   show_exact((int64_t)costs->compiles).text, plural((int64_t)costs->compiles));
    if (!(costs->parse_s > 0))
        return;
    document_paragraph(document, TONE_STRONG,
                       "Parsing headers takes about %s of the compiles' %s of CPU time (%s).",
                       show_seconds(costs->parse_s).text, show_seconds(costs->cpu_s).text,
                       show_percent(costs->parse_s / costs->cpu_s).text);
    size_t targets = report->precompilations->suggested_count;
    if (report->precompiled != nullptr)
        document_detail(
            document, TONE_PLAIN, "With %s, the build would take %s instead of %s.",
            targets == 1 ? "a precompiled header"
                         : show("%s precompiled headers", show_exact((int64_t)targets).text).text,
            show_seconds(report->precompiled->wall_s).text,
            show_duration(recording->run.wall_ns).text);
}

static size_t shown_count(const HeaderReport *report)
{
    size_t count = 0;
    while (count < MIN(report->top, report->costs->items->len) &&
           (report->shows_all || cost_at(report, count)->is_direct))
        count++;
    return count;
}

static void add_costs(Document *document, const HeaderReport *report, const char *source_folder)
{
    static const TableColumn COLUMNS[] = {{"Header", FIT_NAME, 0},
                                          {"to include", FIT_FIGURE, 0},
                                          {"itself", FIT_FIGURE, 2},
                                          {"compiles", FIT_FIGURE, 0},
                                          {"to touch", FIT_FIGURE, 1}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    size_t count = shown_count(report), more = report->costs->items->len - count;
    for (size_t i = 0; i < count; i++) {
        const HeaderCost *cost = cost_at(report, i);
        g_autofree char *path = header_short_path(report, source_folder, cost->file);
        document_cells(document, path, show_seconds(cost->parse_s).text,
                       show_seconds(cost->self_s).text, show_exact(cost->compiles).text,
                       show_seconds(cost->rebuild_cpu_s).text);
    }
    if (more > 0 && report->is_page)
        document_detail(document, TONE_FAINT, "(%s more)", show_exact((int64_t)more).text);
    else if (more > 0)
        document_detail(document, TONE_FAINT, "%s more %s", show_exact((int64_t)more).text,
                        report->shows_all ? "without --top" : "with --all");
}

static bool is_on_later_chain(const HeaderReport *report, size_t index, size_t count)
{
    for (size_t i = index + 1; i < MIN(count, index + SHOWN_CHAINS); i++) {
        GPtrArray *chain = cost_at(report, i)->chain;
        if (chain != nullptr && g_ptr_array_find(chain, cost_at(report, index)->file, nullptr))
            return true;
    }
    return false;
}

static void add_chains(Document *document, const HeaderReport *report, const char *source_folder)
{
    size_t count = shown_count(report), shown = 0;
    for (size_t i = 0; i < count && (shown < SHOWN_CHAINS || report->shows_all); i++) {
        const GPtrArray *chain = cost_at(report, i)->chain;
        /* A source and the header alone are no news. */
        if (chain == nullptr || chain->len <= 2 || is_on_later_chain(report, i, count))
            continue;
        if (shown++ == 0)
            document_paragraph(document, TONE_STRONG, "How they usually arrive");
        g_autoptr(GPtrArray) names = phrases_new();
        for (guint n = 0; n < chain->len; n++)
            g_ptr_array_add(names, header_short_path(report, source_folder, chain->pdata[n]));
        g_ptr_array_add(names, nullptr);
        g_autofree char *line = g_strjoinv(" -> ", (char **)names->pdata);
        document_detail(document, TONE_PLAIN, "%s", line);
    }
}

static void add_target_cell(Document *document, const Target *target)
{
    const char *language = target->language == LANGUAGE_C ? " (C)" : " (C++)";
    document_cell(document, "%s%s", target->name, target->has_other_language ? language : "");
    document_cells(document, show_exact(target->units->len).text);
}

static size_t shown_targets(const HeaderReport *report, size_t most)
{
    size_t count = report->precompilations->suggested_count;
    return report->shows_all || report->is_page ? count : MIN(count, most);
}

static void add_suggestions(Document *document, const HeaderReport *report)
{
    static const TableColumn COLUMNS[] = {{"Precompiled header for", FIT_NAME, 0},
                                          {"compiles", FIT_FIGURE, 2},
                                          {"saves CPU", FIT_FIGURE, 1},
                                          {"saves wall time", FIT_FIGURE, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    const Precompilations *all = report->precompilations;
    for (size_t i = 0; i < shown_targets(report, SHOWN_TARGETS); i++) {
        const Precompilation *each = precompilation_at(all, i);
        add_target_cell(document, each->target);
        document_cells(document, show_seconds(each->saved_cpu_s).text,
                       show_seconds(each->gain_s).text);
    }
}

/* Without --all, reasons are shown only where nothing is suggested, and not for a few compiles. */
static void add_obstacles(Document *document, const HeaderReport *report)
{
    static const TableColumn COLUMNS[] = {{"No precompiled header for", FIT_NAME, 0},
                                          {"compiles", FIT_FIGURE, 1},
                                          {"because", FIT_REMARK, 0}};
    const Precompilations *all = report->precompilations;
    if (all->suggested_count > 0 && !report->shows_all)
        return;
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (size_t i = all->suggested_count, shown = 0; i < all->items->len; i++) {
        const Precompilation *each = precompilation_at(all, i);
        if (report->shows_all ||
            (each->target->units->len >= FEWEST_PRECOMPILED_USERS && shown++ < SHOWN_TARGETS)) {
            add_target_cell(document, each->target);
            document_cells(document, OBSTACLES[each->obstacle].text);
        }
    }
}

static void add_edits(Document *document, const HeaderReport *report)
{
    const Precompilations *all = report->precompilations;
    size_t count = shown_targets(report, SHOWN_EDITS);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GArray) edits = precompilation_edits(precompilation_at(all, i), report->units);
        for (guint n = 0; n < edits->len; n++) {
            const Edit *edit = &g_array_index(edits, Edit, n);
            document_paragraph(document, TONE_PLAIN, "%s:", edit->place);
            for (guint line = 0; line < edit->lines->len; line++)
                document_code(document, "%s", (char *)edit->lines->pdata[line]);
        }
    }
    if (count < all->suggested_count)
        document_paragraph(document, TONE_FAINT, "The lines for %zu more with --all.",
                           all->suggested_count - count);
}

Document *headers_as_document(const HeaderReport *report)
{
    const HeaderCosts *costs = report->costs;
    Document *document = document_new();
    add_headline(document, report);
    g_autoptr(GPtrArray) warnings = headers_warnings(report);
    document_paragraphs(document, TONE_PLAIN, warnings);
    if (costs->items->len == 0)
        return document;
    g_autofree char *source_folder = headers_source_folder(report);
    add_costs(document, report, source_folder);
    add_chains(document, report, source_folder);
    add_suggestions(document, report);
    add_edits(document, report);
    add_obstacles(document, report);
    document_paragraph(document, TONE_FAINT,
                       "To include: CPU time over the build, with all that a header brings in, "
                       "so rows overlap. It is %s. To touch: that of the compiles that read it.",
                       costs->traced_compiles == costs->compiles ? "from the compiler's time traces"
                       : costs->traced_compiles > 0 ? "an estimate where there is no time trace"
                                                    : "an estimate");
    if (source_folder != nullptr)
        document_detail(document, TONE_PATH, "Sources are in %s", source_folder);
    return document;
}

static json_object *header_json(const HeaderCost *cost)
{
    json_object *chain = cost->chain != nullptr ? json_object_new_array() : nullptr;
    for (guint i = 0; chain != nullptr && i < cost->chain->len; i++)
        json_object_array_add(chain, json_text(((const CodeFile *)cost->chain->pdata[i])->path));
    return json_of({"path", json_text(cost->file->path)}, {"compiles", json_count(cost->compiles)},
                   {"rebuild_cpu_s", json_number(cost->rebuild_cpu_s)},
                   {"parse_s", json_number(cost->parse_s)}, {"self_s", json_number(cost->self_s)},
                   {"own", json_object_new_boolean(cost->file->is_own)},
                   {"direct", json_object_new_boolean(cost->is_direct)}, {"chain", chain});
}

static json_object *target_json(const HeaderReport *report, const Precompilation *each)
{
    const Target *target = each->target;
    json_object *row =
        json_of({"target", json_text(target->name)},
                {"language", json_text(target->language == LANGUAGE_C ? "C" : "C++")},
                {"compiles", json_count(target->units->len)});
    if (each->obstacle != OBSTACLE_NONE)
        return json_with(row, {"reason", json_text(OBSTACLES[each->obstacle].id)});
    g_autoptr(GArray) edits = precompilation_edits(each, report->units);
    json_object *rows = json_object_new_array();
    for (const Edit *edit = (Edit *)edits->data; edit < (Edit *)edits->data + edits->len; edit++)
        json_object_array_add(rows, json_of({"place", json_text(edit->place)},
                                            {"path", json_text(edit->path)},
                                            {"lines", json_phrases(edit->lines)}));
    return json_with(row, {"saved_cpu_s", json_number(each->saved_cpu_s)},
                     {"gain_s", json_number(each->gain_s)},
                     {"headers", json_phrases(each->choice.headers)}, {"edits", rows});
}

void headers_write_json(const HeaderReport *report, FILE *stream)
{
    const HeaderCosts *costs = report->costs;
    const Precompilations *all = report->precompilations;
    g_autoptr(GPtrArray) warnings = headers_warnings(report);
    JsonWriter writer = {.stream = stream};
    json_write_member(&writer, "wall_s", json_seconds(report->profile->recording->run.wall_ns));
    json_write_member(&writer, "precompiled_wall_s",
                      report->precompiled ? json_number(report->precompiled->wall_s) : nullptr);
    json_write_member(&writer, "compiles", json_count((int64_t)costs->compiles));
    json_write_member(&writer, "traced_compiles", json_count((int64_t)costs->traced_compiles));
    json_write_member(&writer, "cpu_s", json_number(costs->cpu_s));
    json_write_member(&writer, "parse_s", json_number(costs->parse_s));
    json_write_member(&writer, "warnings", json_phrases(warnings));
    json_write_array(&writer, "precompiled_headers");
    for (size_t i = 0; i < all->suggested_count; i++)
        json_write_row(&writer, target_json(report, precompilation_at(all, i)));
    json_write_array(&writer, "other_targets");
    for (size_t i = all->suggested_count; i < all->items->len; i++)
        json_write_row(&writer, target_json(report, precompilation_at(all, i)));
    json_write_array(&writer, "headers");
    for (size_t i = 0; i < costs->items->len; i++)
        json_write_row(&writer, header_json(cost_at(report, i)));
    json_write_end(&writer);
}
