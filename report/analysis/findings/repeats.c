/* The same compile done twice: the same compiler, sources and options, whatever the output. */
#include "base/hash.h"
#include "base/paths.h"
#include "base/share.h"
#include "recording/model/words.h"
#include "report/analysis/findings/finding.h"
#include "toolchains/option_words.h"

/* A repeat is pure waste, so it takes less of it than of other losses to be worth a mention. */
constexpr double NOTABLE_REPEAT_SHARE = 0.02;

static bool is_real_compile(const Invocation *invocation)
{
    return invocation->kind == KIND_COMPILE && invocation->exec != NONE &&
           invocation->input_count > 0 && invocation->wait_status <= 0 &&
           !g_str_has_prefix(invocation->inputs[0], "/dev/") && !invocation->configures &&
           !invocation_compiled_nothing(invocation);
}

static size_t count_of(GHashTable *counts, const char *key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key));
}

static void count_up(GHashTable *counts, const char *key)
{
    g_hash_table_insert(counts, (char *)key, GSIZE_TO_POINTER(count_of(counts, key) + 1));
}

/* `rebuilds` says how often the build has made a file of each name so far. A bootstrap repeats its
 * commands with a compiler that it has rebuilt, which is no repeat. Nor is compiling a source that
 * was generated anew. */
static uint64_t hash_compile(const Invocations *invocations, const Invocation *compile,
                             GHashTable *rebuilds, Words *words)
{
    const Recording *recording = invocations->recording;
    uint64_t hash = HASH_START;
    words_read(words, recording, exec_arguments(&recording->execs[compile->exec]));
    for (size_t i = 0; i < words->count; i++) {
        if (i == 0 || !names_output(words->argv[i - 1], words->argv[i]))
            hash = hash_text(hash, words->argv[i]);
        if (is_relative_include(words->argv[i]))
            hash = hash_text(hash, invocation_directory(invocations, compile));
    }
    for (uint32_t i = 0; i < compile->input_count; i++)
        hash = hash_text(hash, compile->inputs[i]);
    return hash + count_of(rebuilds, path_name(compile->tool)) +
           count_of(rebuilds, path_name(compile->inputs[0]));
}

static Finding find_repeated_compiles(const Profile *profile)
{
    const Invocation *all = profile->invocations->items, *end = all + profile->invocations->count;
    /* Commands are long, so only the compiles of a source that comes up twice are read. */
    g_autoptr(GHashTable) compiles_of_source = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Invocation *each = all; each < end; each++) {
        if (is_real_compile(each))
            count_up(compiles_of_source, each->inputs[0]);
    }
    g_autoptr(GHashTable) rebuilds = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree uint64_t *hashes = g_new(uint64_t, profile->invocations->count);
    g_auto(Words) words = {};
    GArray *repeats = contributors_new();
    int64_t cpu_ns = 0;
    for (const Invocation *each = all; each < end; each++) {
        if (each->kind != KIND_COMPILE && each->output != nullptr)
            count_up(rebuilds, path_name(each->output));
        if (!is_real_compile(each) || count_of(compiles_of_source, each->inputs[0]) < 2)
            continue;
        hashes[each - all] = hash_compile(profile->invocations, each, rebuilds, &words);
        if (!g_hash_table_add(seen, &hashes[each - all])) {
            contributors_add(repeats, each->weighted_ns, each);
            cpu_ns += MAX(each->usage.cpu_ns, 0);
        }
    }
    int64_t cost_ns = contributors_sum(repeats, 0);
    return (Finding){
        .id = "duplicate_compile",
        .applies = share_of(cost_ns, profile->recording->run.wall_ns) >= NOTABLE_REPEAT_SHARE,
        .gain_ns = cost_ns,
        .figures = {{"invocation_count", repeats->len}, {"cpu_ns", cpu_ns}},
        .contributors = contributors_sort(repeats),
        .amount_name = "weighted_ns",
    };
}

Finder *const REPEAT_FINDERS[] = {find_repeated_compiles, nullptr};
