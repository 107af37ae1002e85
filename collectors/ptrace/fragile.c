#include "collectors/ptrace/fragile.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collectors/capabilities.h"

/* A configure script runs thousands of programs once each. */
enum { MAX_CACHED_FILES = 4096 };

static const char *const SANITIZER_SYMBOLS[] = {"__asan_init", "__lsan_init", "__hwasan_init",
                                                NULL};
static const char *const SANITIZER_LIBRARIES[] = {"libasan",       "liblsan",         "libhwasan",
                                                  "clang_rt.asan", "clang_rt.hwasan", NULL};
static const char *const TRACER_SYMBOLS[] = {"ptrace", NULL};

/* A static, stripped buildstat has no symbols by which an outer one could know it for a tracer. */
#define TRACER_SECTION ".buildstat.tracer"
__attribute__((used, section(TRACER_SECTION))) static const char TRACER_MARK = 1;

struct FragileCache {
    GHashTable *files; /* Fragility by the file's identity */
    bool may_trace_privileged;
};

FragileCache *fragile_cache_new(void)
{
    elf_version(EV_CURRENT);
    FragileCache cache = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          has_capability(CAP_SYS_PTRACE)};
    return g_memdup2(&cache, sizeof cache);
}

void fragile_cache_free(FragileCache *cache)
{
    g_hash_table_unref(cache->files);
    g_free(cache);
}

static bool names_sanitizer(const char *text, size_t size)
{
    for (const char *const *library = SANITIZER_LIBRARIES; *library != NULL; library++) {
        if (memmem(text, size, *library, strlen(*library)) != NULL)
            return true;
    }
    return false;
}

static bool preloads_sanitizer(Strings environment)
{
    static const char NAME[] = "LD_PRELOAD=";
    const char *end = environment.data + environment.size;
    for (const char *at = environment.data; (at = memmem(at, end - at, NAME, strlen(NAME))); at++) {
        if ((at == environment.data || at[-1] == '\0') &&
            names_sanitizer(at, strnlen(at, end - at)))
            return true;
    }
    return false;
}

static Elf_Data *section_data(Elf *elf, const char *wanted)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), wanted) == 0) {
            Elf_Data *data = elf_rawdata(section, NULL);
            return data != NULL && data->d_buf != NULL ? data : NULL;
        }
    }
    return NULL;
}

/* Searching the string table is far quicker than walking the symbols. */
static bool has_name(const Elf_Data *strings, const char *const *names)
{
    for (; strings != NULL && *names != NULL; names++) {
        char entry[32] = "";
        size_t length = g_strlcpy(entry + 1, *names, sizeof entry - 1);
        if (memmem(strings->d_buf, strings->d_size, entry, length + 2) != NULL)
            return true;
    }
    return false;
}

static Fragility inspect_elf(Elf *elf)
{
    const Elf_Data *dynamic = section_data(elf, ".dynstr");
    const Elf_Data *names = dynamic ?: section_data(elf, ".strtab");
    if (has_name(names, SANITIZER_SYMBOLS) ||
        (dynamic != NULL && names_sanitizer(dynamic->d_buf, dynamic->d_size)))
        return FRAGILE_SANITIZED;
    /* A runtime that is linked in and stripped still starts early, and knows its options. */
    const Elf_Data *text =
        section_data(elf, ".preinit_array") ? section_data(elf, ".rodata") : NULL;
    if (text != NULL && memmem(text->d_buf, text->d_size, "LSAN_OPTIONS", 12) != NULL)
        return FRAGILE_SANITIZED;
    if (has_name(names, TRACER_SYMBOLS) || section_data(elf, TRACER_SECTION) != NULL)
        return FRAGILE_TRACER;
    return FRAGILE_NOT;
}

static Fragility inspect_file(const FragileCache *cache, const char *path, const struct stat *file)
{
    bool set_group = (file->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    if (!cache->may_trace_privileged && ((file->st_mode & S_ISUID) != 0 || set_group ||
                                         getxattr(path, "security.capability", NULL, 0) > 0))
        return FRAGILE_PRIVILEGED;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FRAGILE_NOT;
    /* Not mapped: the build may truncate the file, and a mapping would then crash us. */
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    Fragility fragility = elf != NULL ? inspect_elf(elf) : FRAGILE_NOT;
    elf_end(elf);
    close(fd);
    return fragility;
}

Fragility fragility_of(FragileCache *cache, pid_t pid, const RawExec *exec)
{
    char path[32], identity[96];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    /* A program that may be run but not read hides its mode. Some systems install sudo so. */
    if (stat(path, &file) != 0)
        return errno == EACCES ? FRAGILE_PRIVILEGED : FRAGILE_NOT;
    snprintf(identity, sizeof identity, "%jx %jx %jx %lx", (uintmax_t)file.st_dev,
             (uintmax_t)file.st_ino, (uintmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    void *known;
    if (!g_hash_table_lookup_extended(cache->files, identity, NULL, &known)) {
        if (g_hash_table_size(cache->files) == MAX_CACHED_FILES)
            g_hash_table_remove_all(cache->files);
        known = GINT_TO_POINTER(inspect_file(cache, path, &file));
        g_hash_table_insert(cache->files, g_strdup(identity), known);
    }
    Fragility fragility = GPOINTER_TO_INT(known);
    return fragility == FRAGILE_NOT && preloads_sanitizer(exec->environment) ? FRAGILE_SANITIZED
                                                                             : fragility;
}
