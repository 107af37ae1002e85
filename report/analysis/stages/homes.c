#include "report/analysis/stages/homes.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

/* Deeper directories count towards their ancestor. Nobody thinks of those as components. */
enum { MAX_HOME_DEPTH = 8 };

/* Directories that hold what is built, but are not named after it. */
static const char SCRATCH_NAMES[] = "build _build builddir obj objs objdir out .* tmp tmp.* _deps "
                                    "*.lax cmake-build-* CMakeFiles meson-out meson-private";
static const char SHARED_DIRECTORIES[] = "/tmp /var /var/tmp /usr /home /opt /dev /dev/shm";

struct Homes {
    const char *root;
    const char *start;
    GStringChunk *storage;
    GHashTable *known; /* directory -> Home */
    GString *parent;
};

Homes *homes_new(const char *root, const char *start, GStringChunk *storage)
{
    Homes *homes = g_new(Homes, 1);
    *homes = (Homes){root, start, storage,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     g_string_new(nullptr)};
    return homes;
}

void homes_free(Homes *homes)
{
    g_hash_table_unref(homes->known);
    g_string_free(homes->parent, true);
    g_free(homes);
}

/* As x86_64-pc-linux-gnu, under which GCC builds its target libraries. */
static bool is_target_triplet(const char *name)
{
    return strchr(name, '-') != strrchr(name, '-') &&
           matches_listed(name, "*-linux-gnu *-linux-musl *-linux-gnueabi *-linux-gnueabihf "
                                "*-unknown-elf *-none-elf *-none-eabi *-w64-mingw32");
}

static bool is_scratch(const char *name)
{
    bool is_numbered = *name != '\0' && g_ascii_isdigit(name[strlen(name) - 1]);
    return matches_listed(name, SCRATCH_NAMES) || (is_numbered && g_str_has_prefix(name, "tmp"));
}

static void append_name(GString *path, const char *prefix, const char *name)
{
    if (*name != '\0' && strcmp(path_name(path->str), name) != 0)
        g_string_append_printf(path, "%s%s%s", path->len > 0 ? "/" : "", prefix, name);
}

/* The length of "libglib-2.0" in libglib-2.0.so.0. */
static size_t stem_length(const char *name)
{
    size_t length = 0;
    while (name[length] != '\0' && (name[length] != '.' || g_ascii_isdigit(name[length + 1])))
        length++;
    return length;
}

/* Cuts CMake's core.dir, or Meson's libcore.a.p, to "core". */
static char *target_of(char *name)
{
    bool is_meson = g_str_has_suffix(name, ".p");
    *strrchr(name, '.') = '\0';
    if (!is_meson || name[stem_length(name)] == '\0')
        return name;
    name[stem_length(name)] = '\0';
    return g_str_has_prefix(name, "lib") ? name + strlen("lib") : name;
}

/* Takes the build tool's own directories out of `relative`. */
static Home translate(Homes *homes, const char *base, const char *relative)
{
    g_autoptr(GString) path = g_string_new(base);
    g_auto(GStrv) names = g_strsplit(relative, "/", 2 * MAX_HOME_DEPTH + 1);
    bool is_target = false;
    const char *prefix = "";
    for (size_t i = 0, depth = 0; i < 2 * MAX_HOME_DEPTH && names[i] != nullptr && !is_target;
         i++) {
        char *name = names[i];
        bool in_cmake_files = i > 0 && strcmp(names[i - 1], "CMakeFiles") == 0;
        is_target = g_str_has_suffix(name, in_cmake_files ? ".dir" : ".p");
        if (is_target)
            name = target_of(name);
        else if (in_cmake_files)
            break;
        /* GCC calls build-TRIPLET/libcpp, its copy for the build machine, build-libcpp. */
        if (!is_target && is_target_triplet(name)) {
            prefix = g_str_has_prefix(name, "build-") ? "build-" : "";
        } else if (is_target || (!is_scratch(name) && depth++ < MAX_HOME_DEPTH)) {
            append_name(path, prefix, name);
            prefix = "";
        }
    }
    return (Home){g_string_chunk_insert_const(homes->storage, path->str), is_target};
}

static const char *relative_to_project(const Homes *homes, const char *directory)
{
    if (directory[0] != '/')
        return nullptr;
    const char *relative = path_beneath(directory, homes->root);
    if (relative != nullptr)
        return relative;
    if (path_beneath(homes->root, directory) != nullptr)
        return "";
    if (homes->start[0] == '/' && path_beneath(homes->root, homes->start) == nullptr &&
        path_beneath(directory, homes->start) != nullptr)
        return path_beneath(directory, homes->start);
    size_t shared = path_shared_length(directory, homes->root);
    g_autofree char *ancestor = g_strndup(directory, shared);
    if (shared > 0 && !is_listed(ancestor, SHARED_DIRECTORIES))
        return path_beneath(directory, ancestor);
    return homes->start[0] == '/' && homes->start[1] ? path_beneath(directory, homes->start)
                                                     : nullptr;
}

Home home_of_directory(Homes *homes, const char *directory)
{
    const Home *known = g_hash_table_lookup(homes->known, directory);
    if (known != nullptr)
        return *known;
    const char *relative = relative_to_project(homes, directory);
    Home home = relative != nullptr ? translate(homes, "", relative) : (Home){};
    g_hash_table_insert(homes->known, g_strdup(directory), g_memdup2(&home, sizeof home));
    return home;
}

Home home_of_file(Homes *homes, const char *file)
{
    return file != nullptr ? home_of_directory(homes, path_parent(homes->parent, file)) : (Home){};
}

const char *home_beneath(Homes *homes, const char *home, const char *relative)
{
    return translate(homes, home, relative).path;
}

const char *home_named_after(Homes *homes, const char *file)
{
    const char *name = path_name(file);
    name += strspn(name, ".");
    name += g_str_has_prefix(name, "tmp_") ? strlen("tmp_") : 0;
    g_autofree char *stem = g_strndup(name, strcmp(name, "a.out") != 0 ? stem_length(name) : 0);
    return g_string_chunk_insert_const(homes->storage, stem);
}
