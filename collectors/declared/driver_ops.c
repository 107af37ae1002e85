#include "collectors/declared/driver_ops.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/hash.h"
#include "collectors/declared/globs.h"
#include "collectors/declared/make_rules.h"
#include "collectors/declared/rule_files.h"
#include "collectors/inputs/inputs.h"
#include "collectors/strings.h"

/* A dependency file is read once so many later jobs have started, or their tool has ended. */
constexpr guint WAITING_LISTINGS = 128;
/* For one tool. Many jobs may share one long file. */
constexpr size_t MAX_LISTED_BYTES = 16 << 20;

typedef struct {
    int64_t process;
    char *name, *target;
    GPtrArray *prerequisites; /* while it is read */
} Listing;

typedef struct {
    int64_t process;
    char *name;
} Unmade;

static const FileAccess ACCESSES[] = {
    [DECLARED_READ] = ACCESS_READ,   [DECLARED_COMPILED] = ACCESS_READ,
    [DECLARED_WROTE] = ACCESS_WROTE, [DECLARED_NEEDED] = ACCESS_NEEDED,
    [DECLARED_GROUP] = ACCESS_GROUP, [DECLARED_MEMBERS] = ACCESS_MEMBERS,
};

static const RootedDriver *rooted(const Driver *driver)
{
    return (const RootedDriver *)driver;
}

/* Leaves `status` as it is on failure. */
static int open_file(const Driver *driver, const char *path, struct stat *status)
{
    if (*path != '/')
        return -1;
    Root root = root_open(&rooted(driver)->root);
    int fd = root_open_file(root, path);
    root_close(root);
    if (fd >= 0)
        fstat(fd, status);
    return fd;
}

static char *read_file(const Driver *driver, const char *path, size_t most_bytes, size_t *size)
{
    struct stat status = {};
    g_auto(Fd) fd = open_file(driver, path, &status);
    if (fd < 0)
        return nullptr;
    size_t bytes = (size_t)status.st_size;
    g_autofree char *text = bytes <= most_bytes ? g_try_malloc(bytes + 1) : nullptr;
    if (text == nullptr || read(fd, text, bytes) != (ssize_t)bytes)
        return nullptr;
    text[bytes] = '\0';
    if (size != nullptr)
        *size = bytes;
    return g_steal_pointer(&text);
}

static uint64_t stamp_file(const Driver *driver, const char *path)
{
    struct stat status = {};
    g_auto(Fd) fd = open_file(driver, path, &status);
    int64_t figures[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                         status.st_ctim.tv_nsec};
    return hash_bytes(HASH_START, (const char *)figures, sizeof figures);
}

static bool must_stop(const Driver *driver)
{
    return read_deadline_has_passed(rooted(driver)->deadline);
}

static void add_files(const Driver *driver, const Launch *user, DeclaredUse use,
                      const char *const *paths, size_t count)
{
    const CollectorContext *context = rooted(driver)->context;
    if (context->files_wanted == WANT_FILES_NONE)
        return;
    g_autoptr(GString) files = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++)
        raw_files_append(files, paths[i], UNKNOWN, UNKNOWN);
    recorder_files(context->recorder, &(RawFiles){.process = user->process,
                                                  .time_ns = user->time_ns,
                                                  .access = ACCESSES[use],
                                                  .is_declared = true,
                                                  .by_toolchain = use == DECLARED_COMPILED,
                                                  .files = {files->str, files->len}});
    if (use == DECLARED_COMPILED)
        inputs_add(context->inputs,
                   &(StepRoot){rooted(driver)->root, .is_declared = true, .held = NO_ROOT},
                   (Strings){files->str, files->len}, nullptr);
}

static void add_limit(const Driver *driver, const Launch *limited, int32_t slots,
                      const char *setting, const char *pool)
{
    recorder_add(rooted(driver)->context->recorder, TABLE_JOB_LIMIT,
                 &(JobLimit){limited->process, slots, setting, pool});
}

static void add_order(const Driver *driver, const Launch *job, DeclaredOrder order, int64_t earlier)
{
    static const PrerequisiteKind KINDS[] = {[ORDERED_AFTER_RECIPE] = PREREQUISITE_RECIPE,
                                             [ORDERED_AFTER_LINE] = PREREQUISITE_LINE,
                                             [ORDERED_AFTER_NO_MORE] = PREREQUISITE_NO_MORE};
    const CollectorContext *context = rooted(driver)->context;
    if (context->files_wanted != WANT_FILES_NONE)
        recorder_add(context->recorder, TABLE_PREREQUISITE,
                     &(Prerequisite){job->process, KINDS[order], earlier});
}

static bool exists(const Driver *driver, const char *name)
{
    g_autofree char *path = driver_path(driver, name);
    Root root = root_open(&rooted(driver)->root);
    bool is_found = root_statx(root, path, &(struct statx){}) || errno != ENOENT;
    root_close(root);
    return is_found;
}

static void list_matches(const Driver *driver, const char *pattern, GPtrArray *names)
{
    g_autofree char *path = driver_path(driver, pattern);
    Root root = root_open(&rooted(driver)->root);
    glob_in_root(root, path, names, MAX_LOOKS);
    root_close(root);
}

static void note_unmade(RootedDriver *driver, int64_t process, const char *name)
{
    driver->unmade = driver->unmade ?: g_array_new(false, false, sizeof(Unmade));
    if (driver->unmade->len < MAX_LOOKS)
        g_array_append_vals(driver->unmade, &(Unmade){process, g_strdup(name)}, 1);
}

static void add_rule(void *data, Strings targets, Strings prerequisites)
{
    const Listing *listing = data;
    bool applies = listing->target == nullptr;
    EACH_STRING (name, targets.data, targets.size)
        applies = applies || strcmp(name, listing->target) == 0;
    EACH_STRING (name, prerequisites.data, prerequisites.size) {
        if (applies && listing->prerequisites->len < MAX_LOOKS)
            g_ptr_array_add(listing->prerequisites, g_strdup(name));
    }
}

static void read_oldest_listing(RootedDriver *rooted)
{
    const Driver *driver = &rooted->driver;
    g_autofree Listing *listing = g_queue_pop_head(&rooted->listings);
    g_autoptr(GPtrArray) names = listing->prerequisites = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = driver_path(driver, listing->name);
    size_t size = 0, most_bytes = MAX_LISTED_BYTES - rooted->listed_bytes;
    g_autofree char *text =
        must_stop(driver) ? nullptr : read_file(driver, path, most_bytes, &size);
    rooted->listed_bytes += size;
    make_rules_parse(text ?: "", add_rule, listing);
    driver_look(driver, &(Launch){.process = listing->process}, LOOK_PREREQUISITES, names);
    g_free(listing->name);
    g_free(listing->target);
}

static void add_listing(RootedDriver *driver, Listing listing)
{
    g_queue_push_tail(&driver->listings, g_memdup2(&listing, sizeof listing));
    if (driver->listings.length > WAITING_LISTINGS)
        read_oldest_listing(driver);
}

static void look_at(const Driver *driver, const Launch *user, Look look, const char *const *names,
                    size_t count)
{
    const CollectorContext *context = rooted(driver)->context;
    if (context->files_wanted == WANT_FILES_NONE || count == 0)
        return;
    if (look == LOOK_LISTED) {
        add_listing((RootedDriver *)driver,
                    (Listing){user->process, g_strdup(names[0]),
                              .target = count > 1 ? g_strdup(names[1]) : nullptr});
        return;
    }
    RuleJob job = {context->recorder, root_open(&rooted(driver)->root), user->process,
                   driver->job_directory, user->time_ns};
    unsigned missing = rule_files_record(&job, look, names, MIN(count, MAX_LOOKS));
    root_close(job.root);
    for (; missing != 0; missing >>= 1, names++) {
        if ((missing & 1) != 0)
            note_unmade((RootedDriver *)driver, user->process, *names);
    }
}

void driver_ops_finish(RootedDriver *driver)
{
    while (driver->listings.length > 0)
        read_oldest_listing(driver);
    g_autoptr(GArray) unmade = g_steal_pointer(&driver->unmade);
    for (guint i = 0; unmade != nullptr && i < unmade->len; i++) {
        Unmade output = g_array_index(unmade, Unmade, i);
        if (!must_stop(&driver->driver) && !exists(&driver->driver, output.name))
            driver_look_at(&driver->driver, &(Launch){.process = output.process}, LOOK_GONE,
                           output.name);
        g_free(output.name);
    }
}

const DriverOps DRIVER_OPS = {read_file, stamp_file, must_stop,    add_files, add_limit,
                              add_order, exists,     list_matches, look_at};
