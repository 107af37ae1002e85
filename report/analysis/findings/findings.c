#include "base/clock.h"
#include "report/analysis/findings/finder.h"
#include "report/analysis/verdict/oom.h"

static void (*const FINDERS[])(Profile *) = {
    find_memory_trouble, find_idle_cores,     find_repeated_compiles,
    find_overheads,      find_outside_causes,
};

/* A healthy build loses a little to everything. A tenth of its time is more than that, and in a
 * long build so is half a minute that makes a fiftieth. */
constexpr double NOTABLE_SHARE = 0.1;
constexpr int64_t SHORTEST_NOTABLE_NS = 200 * NS_PER_MS;
constexpr int64_t LONG_NS = 30 * NS_PER_S;
constexpr double LONG_NOTABLE_SHARE = 0.02;

bool is_worth_finding(const Profile *profile, int64_t cost_ns)
{
    double share = share_of(cost_ns, profile->recording->run.wall_ns);
    return cost_ns >= SHORTEST_NOTABLE_NS &&
           share >= (cost_ns >= LONG_NS ? LONG_NOTABLE_SHARE : NOTABLE_SHARE);
}

void finding_add(Profile *profile, const char *id, int64_t gain_ns, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Finding finding = {id, g_string_chunk_insert(profile->storage, text),
                       MIN(gain_ns, profile->recording->run.wall_ns)};
    g_array_append_val(profile->findings, finding);
}

/* A kill comes first whatever it cost, since it is usually why the build failed. Then what had
 * filled memory. */
static int64_t rank_of(const Profile *profile, const Finding *finding)
{
    if (g_str_equal(finding->id, FINDING_OOM_KILL))
        return INT64_MAX;
    return ran_out_of_memory(profile) && g_str_equal(finding->id, FINDING_MEMORY_PEAK)
               ? INT64_MAX - 1
               : finding->gain_ns;
}

static int most_costly_first(const void *a, const void *b, void *profile)
{
    int64_t x = rank_of(profile, a), y = rank_of(profile, b);
    return (x < y) - (x > y);
}

void findings_sort(Profile *profile)
{
    g_array_sort_with_data(profile->findings, most_costly_first, profile);
}

void findings_analyse(Profile *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FINDERS); i++)
        FINDERS[i](profile);
    findings_sort(profile);
}
