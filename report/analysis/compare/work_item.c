#include "report/analysis/compare/work_item.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/paths.h"
#include "report/analysis/labels.h"
#include "toolchains/option_words.h"

/* The start of a command tells it from others. Reading no more keeps a million of them quick. */
constexpr int WORDS_HASHED = 16;
constexpr int BYTES_HASHED_PER_WORD = 96;
constexpr int LONGEST_TITLE_BYTES = 60;
/* mktemp's default is ten random characters, and compilers use six. */
constexpr int SHORTEST_RANDOM_RUN = 6;

static uint64_t hash_word(uint64_t hash, const char *word)
{
    return hash_bytes(hash, word, strnlen(word, BYTES_HASHED_PER_WORD));
}

static bool looks_random(const char *run, size_t length)
{
    for (size_t i = 1; length >= SHORTEST_RANDOM_RUN && i < length; i++) {
        if (!g_ascii_islower(run[i]))
            return true;
    }
    return false;
}

uint64_t hash_shape(uint64_t hash, const char *name, bool without_digits)
{
    const char *end = name + strnlen(name, BYTES_HASHED_PER_WORD);
    while (name < end) {
        size_t length = 0, stem = 0;
        while (name + length < end && g_ascii_isalnum(name[length]))
            length++;
        while (stem < length && !g_ascii_isdigit(name[stem]))
            stem++;
        if (!looks_random(name, length))
            hash = hash_bytes(hash, name, without_digits || stem == 0 ? stem : length);
        name += length + 1;
    }
    return hash;
}

static const char *folder_and_name(const char *path)
{
    size_t folder_end = (size_t)MAX(path_name(path) - path - 1, 0);
    const char *slash = memrchr(path, '/', folder_end);
    return slash != nullptr ? slash + 1 : path;
}

static const char *path_from(const char *top, const char *path)
{
    return (top != nullptr ? path_beneath(path, top) : nullptr) ?: path;
}

static WorkItem measured_item(const Stage *stage)
{
    WorkItem item = {};
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++) {
        int64_t value = stage_metric(stage, metric);
        item.values[metric] = value != UNKNOWN ? (float)value : NAN;
    }
    item.values[ITEM_INVOCATIONS] = 1;
    /* Items are sorted by their CPU time, so that must be a number. */
    item.values[METRIC_OF(cpu_ns)] = (float)MAX(stage->usage.cpu_ns, 0);
    return item;
}

WorkItem stage_item(const Stage *stage)
{
    WorkItem item = measured_item(stage);
    g_autofree char *label = stage_label(stage);
    item.name = g_intern_string(label);
    item.context = PHASE_NAMES[stage->phase];
    uint64_t phase = hash_text(HASH_START, item.context);
    uint64_t *keys = item.keys;
    keys[MATCH_PATH] = keys[MATCH_FOLDER] = keys[MATCH_SHAPE] = phase;
    for (uint32_t i = 0; i < stage->depth; i++) {
        keys[MATCH_PATH] = hash_text(keys[MATCH_PATH], stage->path[i]);
        keys[MATCH_SHAPE] = hash_shape(keys[MATCH_SHAPE], stage->path[i], false);
        /* The first name may be that of the checkout. */
        if (i > 0 || stage->depth == 1)
            keys[MATCH_FOLDER] = hash_text(keys[MATCH_FOLDER], stage->path[i]);
    }
    return item;
}

/* The tool is left out, so that a file matches under another compiler or version. */
static void identify_by_files(uint64_t *keys, const Invocation *invocation, const char *file,
                              const char *top)
{
    const char *output = invocation->output ?: "";
    uint64_t kind = hash_text(HASH_START, KIND_NAMES[invocation->kind]);
    uint64_t made = hash_text(kind, path_name(output));
    keys[MATCH_PATH] = hash_text(hash_text(kind, path_from(top, file)), path_from(top, output));
    keys[MATCH_FOLDER] = hash_text(made, folder_and_name(file));
    keys[MATCH_NAME] = hash_text(made, path_name(file));
    keys[MATCH_SHAPE] = hash_shape(kind, path_name(file), false);
}

static void identify_by_words(uint64_t *keys, const char *tool, const Words *words,
                              const char *directory, const char *top)
{
    uint64_t family = hash_bytes(HASH_START, tool, strcspn(tool, "0123456789"));
    keys[MATCH_PATH] = hash_text(hash_text(HASH_START, tool), path_from(top, directory));
    keys[MATCH_NAME] = keys[MATCH_SHAPE] = keys[MATCH_TOOL] = family;
    for (size_t i = 1; i < words->count; i++) {
        const char *name = path_name(words->argv[i]);
        keys[MATCH_PATH] = hash_word(keys[MATCH_PATH], path_from(top, words->argv[i]));
        keys[MATCH_NAME] = hash_word(keys[MATCH_NAME], name);
        keys[MATCH_SHAPE] = hash_shape(keys[MATCH_SHAPE], name, true);
    }
    keys[MATCH_PATH] += keys[MATCH_NAME];
    keys[MATCH_FOLDER] = hash_text(keys[MATCH_NAME], path_name(directory));
}

/* Paths are left out. They differ between checkouts, and the files that they led to are compared.
 */
static uint64_t hash_options(uint64_t hash, char *const *argv)
{
    for (; *argv != nullptr; argv++) {
        const char *option = *argv;
        if (*option != '-')
            continue;
        const char *value = argv[1] != nullptr && takes_next_word(option) ? *++argv : "";
        if (!follows_from_others(option, value) && !asks_for_dependencies(option))
            hash = hash_bytes(hash_bytes(hash, option, strcspn(option, "/")), value,
                              strcspn(value, "/"));
    }
    return hash;
}

/* The file by which people know an invocation, or null. */
static const char *file_of(const Invocation *invocation)
{
    return builds_a_file(invocation->kind) ? invocation_file(invocation) : nullptr;
}

static bool is_named_by_words(const Invocation *invocation)
{
    return invocation->subject == nullptr && file_of(invocation) == nullptr;
}

/* `words` are the first of its command, if it is named by those. */
static char *title_of(const Profile *profile, const Invocation *invocation, const Words *words)
{
    if (is_named_by_words(invocation))
        return words_outline(invocation->tool, words, LONGEST_TITLE_BYTES);
    if (invocation->subject != nullptr)
        return invocation_label(invocation);
    const char *top = profile->recording->run.directory, *file = file_of(invocation);
    const char *inside = top != nullptr ? path_beneath(file, top) : nullptr;
    return g_strconcat(invocation->tool, " ", inside ?: folder_and_name(file), nullptr);
}

char *invocation_title(const Profile *profile, const Invocation *invocation, Words *words)
{
    if (is_named_by_words(invocation))
        words_read_first(words, profile->recording,
                         invocation_command(profile->invocations, invocation), WORDS_HASHED);
    return title_of(profile, invocation, words);
}

WorkItem invocation_item(const Profile *profile, const Invocation *invocation,
                         const WorkItem *stage, Words *words, Arena *titles)
{
    Stage figures = invocation_as_stage(invocation);
    WorkItem item = measured_item(&figures);
    item.context = stage->name;
    item.is_driver = invocation->kind == KIND_DRIVER;
    const Recording *recording = profile->recording;
    const Exec *exec = invocation->exec != NONE ? &recording->execs[invocation->exec] : nullptr;
    Command command = exec != nullptr ? exec_arguments(exec) : recording->run.command;
    const char *file = file_of(invocation);
    if (file != nullptr) {
        identify_by_files(item.keys, invocation, file, recording->run.directory);
    } else {
        words_read_first(words, recording, command, WORDS_HASHED);
        identify_by_words(item.keys, invocation->tool, words,
                          invocation_directory(profile->invocations, invocation),
                          recording->run.directory);
    }
    /* The words that were just read will do, unless they came from a response file. */
    g_autofree char *title = exec != nullptr && exec->expanded.count > 0
                                 ? invocation_title(profile, invocation, words)
                                 : title_of(profile, invocation, words);
    item.name = arena_copy_text(titles, title, strlen(title));
    /* A bootstrap compiles the same file in the same place once in each stage. */
    item.keys[MATCH_PATH] += stage->keys[MATCH_PATH];
    if (invocation->kind <= KIND_LINK) {
        words_read(words, recording, command);
        item.cost_options = cost_options_hash(words->argv, words->count);
        /* An answer from a cache is other work than a compile. */
        uint64_t tool = hash_text(invocation_compiled_nothing(invocation), invocation->tool);
        item.command = (uint32_t)hash_options(tool, words->argv);
    }
    return item;
}
