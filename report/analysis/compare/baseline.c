#include "report/analysis/compare/baseline.h"

#include "base/hash.h"
#include "report/analysis/compare/work_item.h"
#include "report/analysis/graph/accesses.h"

/* Ways to recognise an invocation, from the surest on. Those of a work item are too loose here:
 * they would take a new lib/util.c for src/util.c with another command. */
typedef enum { KEY_COMMAND, KEY_FILES, KEY_SHAPE, KEY_SOURCE, KEY_COUNT } Key;

/* Stands for an index where several invocations have one key. */
constexpr int32_t SEVERAL = -2;

typedef struct {
    const Invocations *invocations;
    char *top;                    /* of its checkout, with a slash at the end */
    const RecordedFile **targets; /* by invocation, or null */
    uint64_t *command_hashes;     /* by invocation; 0 until it is asked for */
    GString *text;
} Side;

struct Baseline {
    Side now, before;
    GHashTable *by_key[KEY_COUNT]; /* the earlier build's indices, plus one */
    Contents *contents;            /* by file */
    const RecordedFile **changed;  /* by invocation */
};

/* A line that runs a sub-make often has the same target as one of that sub-make's own lines. */
static const RecordedFile **own_targets(const Invocations *invocations)
{
    const RecordedFile **targets = rule_targets(invocations);
    g_autofree bool *leads_to_tool = g_new0(bool, invocations->count);
    for (size_t i = invocations->count; i-- > 0;) {
        const Invocation *invocation = &invocations->items[i];
        if (invocation->role != ROLE_BUILD_TOOL && !leads_to_tool[i])
            continue;
        targets[i] = nullptr;
        if (invocation->parent != NONE)
            leads_to_tool[invocation->parent] = true;
    }
    return targets;
}

static Side side_new(const Invocations *invocations, char *top)
{
    return (Side){invocations, top, own_targets(invocations), g_new0(uint64_t, invocations->count),
                  g_string_new("")};
}

static void side_clear(Side *side)
{
    g_free(side->command_hashes);
    g_free(side->top);
    g_free(side->targets);
    g_string_free(side->text, true);
}

static const char *from_top(const Side *side, const char *path)
{
    return checkout_path(side->top, path);
}

/* Its words with blanks between them, and "." for the top. Valid until the side's next. */
static const char *command_text(const Side *side, int32_t index)
{
    const Recording *recording = side->invocations->recording;
    int32_t exec = invocation_typed_exec(&side->invocations->items[index]);
    Command command = index > 0 && exec != NONE ? exec_arguments(&recording->execs[exec])
                                                : recording->run.command;
    GString *text = g_string_truncate(side->text, 0);
    for (uint32_t i = 0; i < command.count; i++) {
        const Fragment *fragment = &recording->fragments[command.fragments[i]];
        g_string_append_len(text, fragment->text, (gssize)fragment->length);
    }
    size_t top_length = strlen(side->top) - 1;
    char *out = text->str;
    for (const char *at = text->str; *at != '\0'; at++) {
        bool is_top = *at == '/' && top_length > 1 && strncmp(at, side->top, top_length) == 0 &&
                      !g_ascii_isalnum(at[top_length]);
        *out++ = is_top ? '.' : g_ascii_iscntrl(*at) ? ' ' : *at;
        at += is_top ? top_length - 1 : 0;
    }
    return g_string_truncate(text, (size_t)(out - text->str))->str;
}

static uint64_t command_hash(const Side *side, int32_t index)
{
    uint64_t *hash = &side->command_hashes[index];
    return *hash = *hash ?: hash_text(HASH_START, command_text(side, index));
}

/* Null where it cannot be recognised that way. */
static void *key_of(const Side *side, int32_t index, Key key)
{
    const Invocation *invocation = &side->invocations->items[index];
    if (key == KEY_COMMAND) {
        g_autofree char *directory =
            g_strconcat(invocation_directory(side->invocations, invocation), "/", nullptr);
        uint64_t place = hash_text(HASH_START, from_top(side, directory));
        return GSIZE_TO_POINTER(hash_number(place, command_hash(side, index)));
    }
    const char *file = builds_a_file(invocation->kind) ? invocation_file(invocation) : nullptr;
    if (file == nullptr) {
        const RecordedFile *target = key == KEY_FILES ? side->targets[index] : nullptr;
        return target != nullptr ? GSIZE_TO_POINTER(checkout_hash_file(side->top, target))
                                 : nullptr;
    }
    /* ar and ranlib have the same files. Any other file matches under another compiler. */
    uint64_t hash = hash_text(HASH_START, invocation->kind == KIND_ARCHIVE ? invocation->tool : "");
    if (invocation->kind == KIND_COMPILE)
        hash = hash_text(hash, from_top(side, file));
    const char *output = from_top(side, invocation->output ?: "");
    return GSIZE_TO_POINTER(key == KEY_FILES   ? hash_text(hash, output)
                            : key == KEY_SHAPE ? hash_shape(hash, output, false)
                                               : hash);
}

static int32_t look_up(const Baseline *baseline, Key key, const void *hash)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(baseline->by_key[key], hash)) - 1;
}

static void index_invocations(Baseline *baseline, Key key)
{
    baseline->by_key[key] = g_hash_table_new(nullptr, nullptr);
    for (int32_t i = 0; i < (int32_t)baseline->before.invocations->count; i++) {
        void *hash = key_of(&baseline->before, i, key);
        bool is_ambiguous = key != KEY_COMMAND && look_up(baseline, key, hash) != NONE;
        if (hash != nullptr)
            g_hash_table_insert(baseline->by_key[key], hash,
                                GINT_TO_POINTER((is_ambiguous ? SEVERAL : i) + 1));
    }
}

static void compare_files(Baseline *baseline)
{
    g_auto(FileVersions) now = file_versions_of(baseline->now.invocations->recording, nullptr);
    g_auto(FileVersions) before =
        file_versions_of(baseline->before.invocations->recording, nullptr);
    g_autofree const FileVersion **earlier = file_versions_match(&now, &before);
    baseline->contents = g_new(Contents, now.count);
    for (size_t i = 0; i < now.count; i++)
        baseline->contents[i] = contents_between(&now.items[i], earlier[i]);
}

static void find_changed_inputs(Baseline *baseline)
{
    const Invocations *invocations = baseline->now.invocations;
    const Recording *recording = invocations->recording;
    baseline->changed = g_new0(const RecordedFile *, invocations->count);
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        const RecordedFile **newest = &baseline->changed[file_use_owner(invocations, use)];
        for (uint32_t n = 0; use->access <= ACCESS_RAN && n < use->files.count; n += 2) {
            for (uint32_t f = use->files.bounds[n]; f <= use->files.bounds[n + 1]; f++) {
                if (baseline->contents[f] == CONTENTS_CHANGED &&
                    (!*newest ||
                     recording->files[f].modified_unix_us > (*newest)->modified_unix_us))
                    *newest = &recording->files[f];
            }
        }
    }
}

Baseline *baseline_new(const Invocations *now, const Invocations *before)
{
    const char *here = now->recording->run.directory, *there = before->recording->run.directory;
    Baseline *baseline = g_new(Baseline, 1);
    baseline->now = side_new(now, checkout_top(here, there));
    baseline->before = side_new(before, checkout_top(there, here));
    for (Key key = 0; key < KEY_COUNT; key++)
        index_invocations(baseline, key);
    compare_files(baseline);
    find_changed_inputs(baseline);
    return baseline;
}

void baseline_free(Baseline *baseline)
{
    side_clear(&baseline->now);
    side_clear(&baseline->before);
    for (Key key = 0; key < KEY_COUNT; key++)
        g_hash_table_unref(baseline->by_key[key]);
    g_free(baseline->contents);
    g_free(baseline->changed);
    g_free(baseline);
}

bool baseline_is_same_checkout(const Baseline *baseline)
{
    return strcmp(baseline->now.top, baseline->before.top) == 0;
}

int32_t baseline_find(Baseline *baseline, int32_t invocation)
{
    int32_t found = NONE;
    for (Key key = 0; key < KEY_SOURCE && found == NONE; key++)
        found = look_up(baseline, key, key_of(&baseline->now, invocation, key));
    return found == SEVERAL ? NONE : found;
}

bool baseline_has_source(const Baseline *baseline, int32_t invocation)
{
    return look_up(baseline, KEY_SOURCE, key_of(&baseline->now, invocation, KEY_SOURCE)) != NONE;
}

static bool is_sampled(const Side *side)
{
    return recording_is_sampled(side->invocations->recording);
}

bool baseline_command_diff(Baseline *baseline, int32_t invocation, int32_t earlier,
                           CommandDiff *diff)
{
    const Side *now = &baseline->now, *before = &baseline->before;
    if (command_hash(now, invocation) == command_hash(before, earlier))
        return false;
    const char *text = command_text(now, invocation), *earlier_text = command_text(before, earlier);
    /* Sampling may see a wrapper script in one build, and what it runs in the other. */
    bool may_be_wrapper = invocation > 0 && (is_sampled(now) || is_sampled(before)) &&
                          strncmp(text, earlier_text, strcspn(text, " ") + 1) != 0;
    return !may_be_wrapper && command_diff_find(text, earlier_text, diff);
}

Contents baseline_contents(const Baseline *baseline, uint32_t file)
{
    return baseline->contents[file];
}

const RecordedFile *baseline_changed_input(const Baseline *baseline, int32_t invocation)
{
    return baseline->changed[invocation];
}
