#include "collectors/declared/globs.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

/* For one pattern. Links can make a tree endless. */
constexpr int MAX_ENTRIES = 20'000;
constexpr int MAX_DEPTH = 8;

typedef struct {
    Root root;
    GPtrArray *paths;
    guint most;
    int entries;
} Search;

static void search_pattern(Search *search, const char *done, const char *rest, int depth)
{
    size_t plain = strcspn(rest, "*?[");
    if (rest[plain] == '\0') {
        g_ptr_array_add(search->paths, g_strconcat(done, rest, nullptr));
        return;
    }
    while (plain > 0 && rest[plain - 1] != '/')
        plain--;
    g_autofree char *directory = g_strdup_printf("%s%.*s", done, (int)plain, rest);
    g_autofree char *pattern = g_strndup(rest + plain, strcspn(rest + plain, "/"));
    int fd = depth < MAX_DEPTH ? root_open_directory(search->root, directory) : -1;
    DIR *entries = fd >= 0 ? fdopendir(fd) : nullptr;
    if (entries == nullptr) {
        close(fd);
        return;
    }
    for (const struct dirent *entry; search->entries++ < MAX_ENTRIES &&
                                     search->paths->len < search->most &&
                                     (entry = readdir(entries)) != nullptr;) {
        g_autofree char *path = g_strconcat(directory, entry->d_name, nullptr);
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
            search_pattern(search, path, rest + plain + strlen(pattern), depth + 1);
    }
    closedir(entries);
}

void glob_in_root(Root root, const char *pattern, GPtrArray *paths, guint most)
{
    if (paths->len < most)
        search_pattern(&(Search){root, paths, .most = most}, "", pattern, 0);
}
