#include "toolchains/build_names.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

/* Deeper directories count towards their ancestor. Nobody thinks of those as components. */
constexpr int MAX_COMPONENT_DEPTH = 8;
/* With the directories that are left out. */
constexpr int MAX_DIRECTORY_DEPTH = 2 * MAX_COMPONENT_DEPTH;

/* Directories that hold what is built, but are not named after it. */
static const char SCRATCH_NAMES[] = "build _build builddir obj objs objdir out .* tmp tmp.* _deps "
                                    "*.lax cmake-build-* CMakeFiles meson-out meson-private";

/* As x86_64-pc-linux-gnu, under which GCC builds its target libraries. */
static bool is_target_triplet(const char *name)
{
    return strchr(name, '-') != strrchr(name, '-') &&
           matches_listed(name, "*-linux-gnu *-linux-musl *-linux-gnueabi *-linux-gnueabihf "
                                "*-unknown-elf *-none-elf *-none-eabi *-w64-mingw32");
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static void append_name(GString *path, const char *prefix, const char *name)
{
    if (*name == '\0' || strcmp(path_name(path->str), name) == 0)
        return;
    g_string_append(path, path->len > 0 ? "/" : "");
    g_string_append(g_string_append(path, prefix), name);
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
static const char *target_of(char *name)
{
    bool is_meson = g_str_has_suffix(name, ".p");
    *strrchr(name, '.') = '\0';
    if (!is_meson || name[stem_length(name)] == '\0')
        return name;
    name[stem_length(name)] = '\0';
    return without_prefix(name, "lib");
}

bool append_component_names(GString *path, const char *relative)
{
    g_auto(GStrv) names = g_strsplit(relative, "/", MAX_DIRECTORY_DEPTH + 1);
    const char *prefix = "";
    for (int i = 0, depth = 0; i < MAX_DIRECTORY_DEPTH && names[i] != nullptr; i++) {
        bool in_cmake_files = i > 0 && strcmp(names[i - 1], "CMakeFiles") == 0;
        if (g_str_has_suffix(names[i], in_cmake_files ? ".dir" : ".p")) {
            append_name(path, prefix, target_of(names[i]));
            return true;
        }
        /* GCC calls build-TRIPLET/libcpp, its copy for the build machine, build-libcpp. */
        if (is_target_triplet(names[i])) {
            prefix = g_str_has_prefix(names[i], "build-") ? "build-" : "";
        } else if (!matches_listed(names[i], SCRATCH_NAMES) && depth++ < MAX_COMPONENT_DEPTH) {
            append_name(path, prefix, names[i]);
            prefix = "";
        }
    }
    return false;
}

bool is_product_directory(const char *path)
{
    return is_listed(path, "bin lib");
}

char *product_name(const char *file)
{
    const char *name = path_name(file);
    /* Kbuild links vmlinux first as .tmp_vmlinux1. */
    name = without_prefix(name + strspn(name, "."), "tmp_");
    return g_strndup(name, strcmp(name, "a.out") != 0 ? stem_length(name) : 0);
}

char *pass_named_in(const char *goal)
{
    const char *word = strstr(goal, "stage");
    if (word == nullptr || (word > goal && g_ascii_isalnum(word[-1])))
        return nullptr;
    g_autofree char *name = g_strndup(word, strcspn(word, "-_"));
    const char *rest = without_prefix(name, "stage");
    bool is_pass = g_ascii_isdigit(*rest) ||
                   is_listed(rest, "profile train feedback autoprofile autofeedback");
    return is_pass ? g_steal_pointer(&name) : nullptr;
}

const char *goal_name(const char *goal)
{
    const char *name = without_prefix(goal, "all-");
    return *name != '\0' ? name : goal;
}

bool is_named_like_a_test(const char *path)
{
    return matches_listed(
        path_name(path),
        "test tests test_* test-* test.* *_test *-test *_tests *-tests *unittest *unittests "
        "*_test.py *_test.sh *.test runtests* run-tests* run_tests*");
}

bool is_header_file(const char *path)
{
    return is_listed(path_extension(path), "h hh hpp hxx H inc def gch pch");
}

bool is_interface_file(const char *path)
{
    return strcmp(path_extension(path), "rmeta") == 0;
}

bool is_cached_file(const char *path)
{
    static const char *const CACHES[] = {"__pycache__/", ".ccache/",      ".cache/ccache/",
                                         "ModuleCache/", "go/telemetry/", nullptr};
    return path_has_part(path, CACHES);
}

char *library_name(const char *path)
{
    const char *name = path_name(path);
    const char *end = g_str_has_suffix(name, ".a") ? strrchr(name, '.') : strstr(name, ".so");
    if (end == nullptr || !g_str_has_prefix(name, "lib"))
        return nullptr;
    return g_strndup(name + strlen("lib"), (size_t)(end - name) - strlen("lib"));
}

char *library_sought(const char *word)
{
    if (g_str_has_prefix(word, "-l"))
        return g_strdup(word + strlen("-l"));
    return *word != '-' && g_str_has_suffix(word, ".so") ? library_name(word) : nullptr;
}

bool is_dependency_file(const char *path)
{
    return is_listed(path_extension(path), "d dep P Po Plo cmd");
}

bool is_temporary_file(const char *path)
{
    return matches_listed(path_name(path), "*.tmp *.temp *.new *-t tmp tmp.* tmp-* conftest*") ||
           strstr(path_name(path), ".tmp.") || strstr(path_name(path), ".ltrans") ||
           strstr(path, "/.tmp_") || strstr(path, "/CMakeScratch/") || strstr(path, "/CMakeTmp/") ||
           strstr(path, "/CompilerId") || strstr(path, "/meson-private/");
}

bool is_target_placeholder(const char *directory, const char *name)
{
    return strcmp(path_name(directory), "CMakeFiles") == 0 && !g_str_has_prefix(name, "cmake.");
}

bool is_self_check(const char *target)
{
    return is_listed(target, "cmake_check_build_system cmake.verify_globs");
}

bool is_module_order(const char *name)
{
    return matches_listed(name, "CXX.dd Fortran.dd depscan.dd");
}

bool is_lock_file(const char *name)
{
    return strcmp(name, "Cargo.lock") == 0;
}

const char *private_file_title(const char *path)
{
    if (g_str_has_suffix(path, "CMakeFiles/cmake.verify_globs"))
        return "The list of files that CMake globs";
    return g_str_has_suffix(path, "meson-private/coredata.dat") ? "Meson's configuration" : nullptr;
}

bool is_system_file(const char *path)
{
    return matches_listed(path, "/usr/* /lib/* /lib64/* /bin/* /opt/* /nix/*");
}

bool is_ambient_directory(const char *path)
{
    return matches_listed(path, "/etc /etc/* /usr/lib/locale* /usr/share/locale*") ||
           strstr(path, "/incremental/") != nullptr ||
           g_str_has_suffix(path, "/CMakeFiles/Progress");
}
