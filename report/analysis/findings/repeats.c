/* The same compile done twice: the same compiler, sources and options, whatever the output. */
#include <string.h>

#include "base/hash.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "recording/model/words.h"
#include "report/analysis/findings/finder.h"
#include "report/analysis/labels.h"

/* A repeat is pure waste, so it takes less of it than of other losses to be worth a mention. */
constexpr double NOTABLE_REPEAT_SHARE = 0.02;

typedef struct {
    GHashTable *first_of_source; /* to the first compile, or to null once that is fingerprinted */
    GHashTable *rebuilds;        /* how often the build has made a file of this name so far */
    GHashTable *fingerprints;
    guint64 *fingerprint_room; /* one for each invocation */
    Words words;
} Search;

static bool names_an_output(const char *option)
{
    return option[0] == '-' && (option[1] == 'o' || option[1] == 'M') &&
           is_listed(option, "-o -MF -MT -MQ");
}

static guint64 fingerprint(const Profile *profile, const Invocation *compile, Words *words)
{
    guint64 hash = HASH_START;
    words_read(words, profile->recording,
               exec_arguments(&profile->recording->execs[compile->exec]));
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->argv[i];
        if (names_an_output(word))
            i++;
        else if (!g_str_has_prefix(word, "-Wp,-M") &&
                 !(g_str_has_prefix(word, "-o") && compile->output && g_str_has_suffix(word, ".o")))
            hash = hash_text(hash, word);
        /* A relative include path finds other headers from another directory. */
        if (g_str_has_prefix(word, "-I") && word[2] != '/')
            hash = hash_text(hash, invocation_directory(profile->invocations, compile));
    }
    for (uint32_t i = 0; i < compile->input_count; i++)
        hash = hash_text(hash, compile->inputs[i]);
    return hash;
}

static guint rebuilds_of(const Search *search, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(search->rebuilds, path_name(path)));
}

/* A bootstrap repeats its commands with a compiler that it has rebuilt, which is no repeat. Nor is
 * compiling a source that was generated anew. */
static guint64 generation_of(const Search *search, const Invocation *compile)
{
    return rebuilds_of(search, compile->tool) + rebuilds_of(search, compile->inputs[0]);
}

static bool was_seen(Search *search, const Profile *profile, const Invocation *compile)
{
    guint64 *key = &search->fingerprint_room[compile - profile->invocations->items];
    *key += fingerprint(profile, compile, &search->words);
    return !g_hash_table_add(search->fingerprints, key);
}

/* Commands are long, so only the compiles of a source that comes up twice are read. */
static bool is_repeat(Search *search, const Profile *profile, const Invocation *compile)
{
    search->fingerprint_room[compile - profile->invocations->items] =
        generation_of(search, compile);
    void *first = nullptr;
    bool known =
        g_hash_table_lookup_extended(search->first_of_source, compile->inputs[0], nullptr, &first);
    g_hash_table_insert(search->first_of_source, (char *)compile->inputs[0],
                        known ? nullptr : (void *)compile);
    if (first != nullptr)
        was_seen(search, profile, first);
    return known && was_seen(search, profile, compile);
}

static bool is_real_compile(const Invocation *invocation)
{
    return invocation->kind == KIND_COMPILE && invocation->exec != NONE &&
           invocation->input_count > 0 && invocation->wait_status <= 0 &&
           !g_str_has_prefix(invocation->inputs[0], "/dev/") && !invocation->configures;
}

void find_repeated_compiles(Profile *profile)
{
    g_autoptr(GHashTable) first_of_source = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) rebuilds = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) fingerprints = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree guint64 *room = g_new(guint64, profile->invocations->count);
    Search search = {first_of_source, rebuilds, fingerprints, room, {}};
    const Invocation *worst = nullptr;
    int64_t count = 0, cost_ns = 0, cpu_ns = 0;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (invocation->kind != KIND_COMPILE && invocation->output != nullptr)
            g_hash_table_insert(rebuilds, (char *)path_name(invocation->output),
                                GUINT_TO_POINTER(rebuilds_of(&search, invocation->output) + 1));
        if (!is_real_compile(invocation) || !is_repeat(&search, profile, invocation))
            continue;
        count++;
        cost_ns += invocation->weighted_ns;
        cpu_ns += MAX(invocation->usage.cpu_ns, 0);
        if (worst == nullptr || invocation->weighted_ns > worst->weighted_ns)
            worst = invocation;
    }
    words_clear(&search.words);
    if (worst == nullptr ||
        share_of(cost_ns, profile->recording->run.wall_ns) < NOTABLE_REPEAT_SHARE)
        return;
    g_autofree char *label = invocation_label(worst);
    finding_add(profile, "duplicate_compile", cost_ns,
                "%s compile%s repeated an earlier one with the same source and options, for %s of "
                "CPU and %s of the build. The largest: %s.",
                show_exact(count).text, plural(count), show_duration(cpu_ns).text,
                show_duration(cost_ns).text, label);
}
