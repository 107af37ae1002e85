#include "report/analysis/graph/named_files.h"

#include "base/clock.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "toolchains/build_names.h"
#include "toolchains/shell_file_refs.h"

/* A quick step with a long script is bookkeeping, as when Kbuild saves a compiler's command. Such
 * scripts are most of a recording's text, and order nothing that takes time. */
constexpr int64_t QUICK_STEP_NS = 50 * NS_PER_MS;
constexpr size_t LONG_SCRIPT_BYTES = 256;

typedef struct {
    const Invocations *invocations;
    GHashTable *path_numbers;
    GArray *named;
    GString *cd, *path;    /* where the script has changed to, if anywhere; and a buffer */
    int32_t invocation;    /* whose command is being read */
    const char *directory; /* in which it started */
} Scan;

static void add_named(Scan *scan, UseKind kind, const char *path, bool may_be_new)
{
    int32_t number =
        starts_with(path, "/dev/") ? NONE : number_path(scan->path_numbers, path, may_be_new);
    Access access = {scan->invocation,
                     number,
                     kind,
                     EDGE_NAMED,
                     is_interface_file(path),
                     kind == USE_WROTE && is_header_file(path)};
    if (number != NONE)
        g_array_append_val(scan->named, access);
}

static void add_file_ref(void *data, FileRef ref, const char *name)
{
    Scan *scan = data;
    if (ref == FILE_REF_DIRECTORY) {
        path_resolve(scan->cd, scan->directory, name);
        return;
    }
    if (strchr(name, '$') != nullptr)
        return; /* a variable, which has another value in each script */
    const char *path =
        path_resolve(scan->path, scan->cd->len > 0 ? scan->cd->str : scan->directory, name);
    if (ref == FILE_REF_WRITTEN)
        add_named(scan, USE_WROTE, path, true);
    else /* A word without a dot is seldom a file that a compiler reads. */
        add_named(scan, USE_MENTIONED, path, strchr(name, '.') != nullptr);
}

static bool is_bookkeeping(const Recording *recording, const Invocation *step, Command command)
{
    if (step->end_ns - step->start_ns >= QUICK_STEP_NS)
        return false;
    size_t bytes = 0;
    for (uint32_t i = 0; i < command.count && bytes <= LONG_SCRIPT_BYTES; i++)
        bytes += recording->fragments[command.fragments[i]].length;
    return bytes > LONG_SCRIPT_BYTES;
}

/* A recipe's own text holds its redirections, which no program sees in its arguments. */
static void scan_words(Scan *scan, const Invocation *invocation, bool is_opaque_step, Words *words)
{
    const Recording *recording = scan->invocations->recording;
    const Exec *exec = first_exec_of(scan->invocations, scan->invocation);
    if (!is_opaque_step || exec == nullptr ||
        is_bookkeeping(recording, invocation, exec->command)) {
        if (invocation->exec == NONE || !copies_files(invocation->tool))
            return;
        exec = &recording->execs[invocation->exec];
    }
    words_read(words, recording, exec_arguments(exec));
    scan->directory = exec->directory;
    g_string_truncate(scan->cd, 0);
    shell_file_refs_visit(words->argv, add_file_ref, scan);
}

static void add_library(Scan *scan, UseKind kind, const char *name)
{
    int32_t number =
        name != nullptr ? number_path(scan->path_numbers, name, kind == USE_WROTE) : NONE;
    if (number != NONE)
        g_array_append_vals(scan->named,
                            &(Access){scan->invocation, number, kind, .source = EDGE_INFERRED}, 1);
}

/* Which file a link took for a library is not known, so it goes by the library's name alone. */
static void scan_libraries(Scan *scan, const Invocation *invocation, Words *words)
{
    const Recording *recording = scan->invocations->recording;
    g_autofree char *own =
        invocation->output != nullptr ? library_name(invocation->output) : nullptr;
    if (invocation->kind == KIND_LINK && invocation->exec != NONE) {
        words_read(words, recording, exec_arguments(&recording->execs[invocation->exec]));
        for (size_t i = 0; i < words->count; i++) {
            g_autofree char *name = library_sought(words->argv[i]);
            add_library(scan, USE_READ, g_strcmp0(name, own) != 0 ? name : nullptr);
        }
    }
    add_library(scan, USE_WROTE, own);
}

/* For each invocation: whether it holds a builder or a build tool, whose commands say more. */
static bool *find_known_tools(const Invocations *invocations)
{
    bool *holds = g_new0(bool, invocations->count);
    for (size_t i = invocations->count; i-- > 0;) {
        const Invocation *invocation = &invocations->items[i];
        holds[i] |= invocation_builds(invocation) || invocation->role == ROLE_BUILD_TOOL;
        if (invocation->parent != NONE && !invocation->configures)
            holds[invocation->parent] |= holds[i];
    }
    return holds;
}

/* A compiler takes the precompiled form in place of the header, and lists neither as read. */
static void add_forced_header(Scan *scan, const char *header)
{
    add_named(scan, USE_READ, header, false);
    for (size_t i = 0; i < G_N_ELEMENTS(PRECOMPILED_SUFFIXES); i++) {
        g_string_append(g_string_assign(scan->path, header), PRECOMPILED_SUFFIXES[i]);
        add_named(scan, USE_READ, scan->path->str, false);
    }
}

/* A builder's command counts even where all files were seen, since a cache's server may open them.
 */
static void scan_commands(Scan *scan)
{
    const Invocations *invocations = scan->invocations;
    bool saw_all = saw_all_files(invocations->recording);
    g_autofree bool *holds_known = find_known_tools(invocations);
    g_auto(Words) words = {};
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        bool builds = builds_a_file(invocation->kind);
        scan->invocation = i;
        if (saw_all && !builds)
            continue;
        for (uint32_t n = 0; n < invocation->input_count; n++)
            add_named(scan, USE_READ, invocation->inputs[n], false);
        if (invocation->forced_header != nullptr && !saw_all)
            add_forced_header(scan, invocation->forced_header);
        if (invocation->output != nullptr)
            add_named(scan, USE_WROTE, invocation->output, true);
        if (invocation->side_output != nullptr)
            add_named(scan, USE_WROTE, invocation->side_output, true);
        if (invocation_builds(invocation) && !saw_all)
            scan_libraries(scan, invocation, &words);
        if (!builds)
            scan_words(scan, invocation,
                       i > 0 && !holds_known[i] && invocation_is_step(invocations, invocation),
                       &words);
    }
}

GArray *named_files_find(const Invocations *invocations, GHashTable *path_numbers)
{
    g_autoptr(GString) cd = g_string_new(""), path = g_string_new("");
    Scan scan = {invocations, path_numbers, g_array_new(false, false, sizeof(Access)), .cd = cd,
                 .path = path};
    scan_commands(&scan);
    return scan.named;
}
