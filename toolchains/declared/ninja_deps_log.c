#include "toolchains/declared/ninja_deps_log.h"

#include <string.h>

#include "base/paths.h"

/* It is read whole, and often after the build has ended. */
constexpr size_t MAX_LOG_BYTES = 32 << 20;

/* The signature is followed by 32-bit words: the version, and then records. Each record starts with
 * its size in bytes, whose top bit tells a list of inputs from a path. */
static const char SIGNATURE[] = "# ninjadeps\n";
constexpr uint32_t LOG_VERSION = 4;
constexpr uint32_t IS_LIST = 1U << 31;
/* The words of a list. Paths are numbered in the order of their records. */
enum { LIST_OUTPUT, LIST_MODIFIED_LOW, LIST_MODIFIED_HIGH, LIST_INPUTS };

static uint32_t word_at(const char *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

static void record_list(const Driver *driver, const GPtrArray *paths, LoggedJobs jobs,
                        const char *list, size_t words)
{
    if (words < LIST_INPUTS || word_at(list, LIST_OUTPUT) >= paths->len)
        return;
    const char *output = paths->pdata[word_at(list, LIST_OUTPUT)];
    const Launch *generator = g_hash_table_lookup(jobs.generators, output);
    const Launch *job = generator ?: g_hash_table_lookup(jobs.compiles, output);
    uint64_t modified_ns =
        (uint64_t)word_at(list, LIST_MODIFIED_HIGH) << 32 | word_at(list, LIST_MODIFIED_LOW);
    /* The lists of earlier builds are still there. One of those is what set a generator off. */
    if (job == nullptr || (!generator && modified_ns < (uint64_t)driver->started_unix_ns) ||
        driver->ops->must_stop(driver))
        return;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(nullptr);
    size_t bytes = 0;
    for (size_t i = LIST_INPUTS; i < words && word_at(list, i) < paths->len; i++) {
        path_resolve(path, driver->job_directory, paths->pdata[word_at(list, i)]);
        if ((bytes += path->len) > MAX_LOG_BYTES)
            return;
        g_ptr_array_add(inputs, g_strdup(path->str));
    }
    if (generator != nullptr)
        driver_look(driver, job, LOOK_PREREQUISITES, inputs);
    else
        driver_add_files(driver, job, DECLARED_COMPILED, inputs);
    g_hash_table_remove(jobs.compiles, output);
}

void ninja_deps_log_record(const Driver *driver, const char *name, LoggedJobs jobs)
{
    if (g_hash_table_size(jobs.compiles) + g_hash_table_size(jobs.generators) == 0)
        return;
    g_autofree char *path = driver_path(driver, name);
    size_t size = 0, at = strlen(SIGNATURE) + sizeof LOG_VERSION;
    g_autofree char *log = driver->ops->read_file(driver, path, MAX_LOG_BYTES, &size);
    if (size < at || !g_str_has_prefix(log, SIGNATURE) ||
        word_at(log + strlen(SIGNATURE), 0) != LOG_VERSION)
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    while (size - at >= sizeof(uint32_t)) {
        uint32_t head = word_at(log + at, 0), bytes = head & ~IS_LIST;
        char *record = log + at + sizeof head;
        if (bytes < sizeof head || bytes > size - at - sizeof head)
            return;
        at += sizeof head + bytes;
        if ((head & IS_LIST) != 0) {
            record_list(driver, paths, jobs, record, bytes / sizeof head);
        } else {
            /* Over the check word that ends the record. */
            record[bytes - sizeof head] = '\0';
            g_ptr_array_add(paths, record);
        }
    }
}
