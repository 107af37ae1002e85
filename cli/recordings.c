#include "cli/recordings.h"

#include <errno.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/retention.h"
#include "recording/model/file.h"
#include "recording/write/destination.h"

/* docs/recordings.md states these bounds. */
enum { KEPT_PER_DIRECTORY = 20, KEPT_IN_ALL = 200, TAG_LENGTH = 12, STALE_DRAFT_S = 3600 };
constexpr int64_t KEPT_BYTES = INT64_C(1) << 30;

/* "20270104T015439.123456-<tag of the directory>.buildstat": names sort by time. */
#define NAME_PATTERN "????????T??????.?????\?-????????????.buildstat"
enum { TAG_OFFSET = sizeof "20270104T015439.123456-" - 1 };

/* Null for a user with no home, as in `docker run -u 1234`; GLib would warn on stderr. */
static char *folder_path(void)
{
    if (*(g_getenv("XDG_STATE_HOME") ?: "") == '\0' && g_getenv("HOME") == nullptr &&
        getpwuid(getuid()) == nullptr)
        return nullptr;
    return g_build_filename(g_get_user_state_dir(), "buildstat", nullptr);
}

static char *directory_tag(const char *directory)
{
    g_autofree char *real = realpath(directory, nullptr);
    char *tag = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real ?: directory, -1);
    tag[TAG_LENGTH] = '\0';
    return tag;
}

/* Under `sudo -E`, folders that root made in the user's home would lock the user out of them. */
static bool is_own_home(const char *folder)
{
    struct stat status;
    g_autofree char *existing = g_strdup(folder);
    while (stat(existing, &status) != 0 && errno == ENOENT && strrchr(existing, '/') > existing)
        *strrchr(existing, '/') = '\0';
    return geteuid() != 0 || stat(existing, &status) != 0 || status.st_uid == 0 ||
           strcmp(existing, folder) == 0;
}

char *recordings_new_path(GError **error)
{
    g_autofree char *folder = folder_path();
    if (folder == nullptr || !is_own_home(folder)) {
        fail(error, "this user has no home of its own, and XDG_STATE_HOME names no other place");
        return nullptr;
    }
    mode_t mask = umask(077);
    int made = g_mkdir_with_parents(folder, 0700);
    umask(mask);
    if (made != 0) {
        fail_errno(error, "cannot create %s", folder);
        return nullptr;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S.%f");
    g_autofree char *tag = directory_tag(".");
    return g_strdup_printf("%s/%s-%s.buildstat", folder, time, tag);
}

void recordings_remember(const char *path)
{
    g_autofree char *link = recordings_new_path(nullptr);
    g_autofree char *target = realpath(path, nullptr);
    if (link != nullptr && target != nullptr && symlink(target, link) != 0)
        return; /* the recording itself is safe, and -o gave its name */
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static GPtrArray *matching_paths(const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = folder_path();
    g_autoptr(GDir) entries = folder != nullptr ? g_dir_open(folder, 0, nullptr) : nullptr;
    for (const char *name; entries != nullptr && (name = g_dir_read_name(entries)) != nullptr;) {
        if (fnmatch(pattern, name, 0) == 0)
            g_ptr_array_add(paths, g_build_filename(folder, name, nullptr));
    }
    g_ptr_array_sort(paths, newest_first);
    return paths;
}

static const char *tag_of(const char *path)
{
    return strrchr(path, '/') + 1 + TAG_OFFSET;
}

GPtrArray *recordings_list(const char *directory)
{
    g_autoptr(GPtrArray) entries = matching_paths(NAME_PATTERN);
    g_autofree char *tag = directory != nullptr ? directory_tag(directory) : g_strdup("");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        /* Several links lead to a file that -o has replaced; only the newest is true. */
        char *path = realpath(entries->pdata[i], nullptr);
        if (path != nullptr && g_hash_table_add(seen, path) &&
            g_str_has_prefix(tag_of(entries->pdata[i]), tag))
            g_ptr_array_add(paths, g_strdup(path));
    }
    return paths;
}

char *recordings_latest(GError **error)
{
    g_autoptr(GPtrArray) paths = recordings_list(".");
    if (paths->len > 0)
        return g_strdup(paths->pdata[0]);
    fail(error, "no recording was made in this directory: name one, or run `buildstat -- make`");
    return nullptr;
}

/* What a buildstat leaves if it is killed in the instant before its build starts. */
static void prune_drafts(void)
{
    g_autoptr(GPtrArray) drafts = matching_paths(DRAFT_PREFIX "??????");
    for (guint i = 0; i < drafts->len; i++) {
        struct stat status;
        if (lstat(drafts->pdata[i], &status) == 0 &&
            status.st_mtime < time(nullptr) - STALE_DRAFT_S &&
            !file_is_being_recorded(drafts->pdata[i]))
            unlink(drafts->pdata[i]);
    }
}

static bool is_finished_recording(const char *path)
{
    return file_is_recording(path) && !file_is_being_recorded(path);
}

void recordings_prune(void)
{
    g_autoptr(GPtrArray) paths = matching_paths(NAME_PATTERN);
    /* Links are counted apart, so that runs with -o never push a recording out. */
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(Kept));
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Kept));
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct stat status;
        if (lstat(path, &status) == 0)
            g_array_append_vals(S_ISLNK(status.st_mode) ? links : files,
                                &(Kept){path, tag_of(path), status.st_size}, 1);
    }
    retention_prune(files,
                    (Bounds){KEPT_PER_DIRECTORY, KEPT_IN_ALL, KEPT_BYTES, is_finished_recording});
    retention_prune(links, (Bounds){KEPT_IN_ALL, KEPT_IN_ALL, KEPT_BYTES, nullptr});
    prune_drafts();
}
