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

/* The build waits while we read. A compiler has many megabytes of constants that it may never touch
 * itself, which would take seconds from a cold, slow disk; a test program has far fewer. */
enum { MAX_TEST_CONSTANTS_BYTES = 1 << 20 };

/* Text to look for in a file. In a table of names, the NUL that ends one is part of it. */
#define TEXT(literal)               \
    {                               \
        literal, sizeof literal - 1 \
    }
#define NAME(literal)           \
    {                           \
        literal, sizeof literal \
    }
#define ANY_OF(...)   \
    (const Strings[]) \
    {                 \
        __VA_ARGS__,  \
        {             \
            NULL, 0   \
        }             \
    }

static const Strings *const SANITIZER_SYMBOLS =
    ANY_OF(NAME("__asan_init"), NAME("__lsan_init"), NAME("__hwasan_init"));
static const Strings *const SANITIZER_LIBRARIES =
    ANY_OF(TEXT("libasan"), TEXT("liblsan"), TEXT("libhwasan"), TEXT("clang_rt.asan"),
           TEXT("clang_rt.hwasan"));
/* A linker may keep a name only as the tail of a longer one. */
static const Strings *const TRACER_SYMBOLS =
    ANY_OF(NAME("\0ptrace"), NAME("_ptrace"), NAME("dwfl_linux_proc_attach"));
/* How the C library makes the call. On x86-64 its number is loaded, and the kernel entered. On
 * arm64 other instructions come between, so only the first is sought: mov x8, #117. */
#ifdef __aarch64__
static const Strings *const TRACER_CODE = ANY_OF(TEXT("\xa8\x0e\x80\xd2"));
#else
static const Strings *const TRACER_CODE = ANY_OF(TEXT("\xb8\x65\0\0\0\x0f\x05"));
#endif

/* In the cache only. What the dynamic loader runs is in its arguments. */
enum { IS_LOADER = -1, MAX_LOADER_ARGUMENTS = 12 };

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

static bool contains(const char *text, size_t size, const Strings *wanted)
{
    while (wanted->data != NULL && memmem(text, size, wanted->data, wanted->size) == NULL)
        wanted++;
    return wanted->data != NULL;
}

static bool preloads_sanitizer(Strings environment)
{
    static const char KEY[] = "LD_PRELOAD=";
    const char *end = environment.data + environment.size;
    for (const char *at = environment.data; (at = memmem(at, end - at, KEY, strlen(KEY))); at++) {
        if ((at == environment.data || at[-1] == '\0') &&
            contains(at, strnlen(at, end - at), SANITIZER_LIBRARIES))
            return true;
    }
    return false;
}

typedef struct {
    Elf *elf;
    int fd;
} Program;

/* Of size 0 where there is none. */
static GElf_Shdr section_named(Program program, const char *wanted)
{
    size_t names;
    if (elf_getshdrstrndx(program.elf, &names) != 0)
        return (GElf_Shdr){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(program.elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL &&
            g_strcmp0(elf_strptr(program.elf, names, header.sh_name), wanted) == 0)
            return header;
    }
    return (GElf_Shdr){0};
}

static bool has_section(Program program, const char *name)
{
    return section_named(program, name).sh_size > 0;
}

/* Searching a string table is far quicker than walking the symbols. It is read piece by piece,
 * because a section can be hundreds of megabytes. */
static bool section_contains(Program program, const char *name, const Strings *wanted)
{
    enum { PIECE_BYTES = 32 << 10, OVERLAP_BYTES = 32 };
    char piece[PIECE_BYTES + OVERLAP_BYTES];
    GElf_Shdr section = section_named(program, name);
    for (size_t at = 0; at < section.sh_size; at += PIECE_BYTES) {
        ssize_t size = pread(program.fd, piece, MIN(sizeof piece, section.sh_size - at),
                             (off_t)(section.sh_offset + at));
        if (size <= 0 || contains(piece, (size_t)size, wanted))
            return size > 0;
    }
    return false;
}

static int inspect_elf(Program program)
{
    bool is_static = !has_section(program, ".interp");
    const char *names = is_static ? ".strtab" : ".dynstr";
    if (is_static && section_contains(program, ".dynstr", ANY_OF(NAME("_rtld_global"))))
        return IS_LOADER;
    if (section_contains(program, names, SANITIZER_SYMBOLS) ||
        section_contains(program, ".dynstr", SANITIZER_LIBRARIES))
        return FRAGILE_SANITIZED;
    /* A runtime that is linked in and stripped still starts early, and knows its options. */
    if (has_section(program, ".preinit_array") &&
        section_contains(program, ".rodata", ANY_OF(TEXT("LSAN_OPTIONS"))))
        return FRAGILE_SANITIZED;
    if (has_section(program, TRACER_SECTION))
        return FRAGILE_TRACER;
    /* Go's tools are large, static and stripped, and have no C library to find. */
    if (has_section(program, ".gopclntab"))
        return FRAGILE_NOT;
    bool traces = has_section(program, names) ? section_contains(program, names, TRACER_SYMBOLS)
                                              : section_contains(program, ".text", TRACER_CODE);
    if (traces)
        return FRAGILE_TRACER;
    bool wary = section_named(program, ".rodata").sh_size <= MAX_TEST_CONSTANTS_BYTES &&
                section_contains(program, ".rodata", ANY_OF(TEXT("TracerPid")));
    return wary ? FRAGILE_WARY : FRAGILE_NOT;
}

static int inspect_file(const FragileCache *cache, const char *path, const struct stat *file)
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
    int nature = elf != NULL ? inspect_elf((Program){elf, fd}) : FRAGILE_NOT;
    elf_end(elf);
    close(fd);
    return nature;
}

/* A Fragility, or IS_LOADER. */
static int nature_of(FragileCache *cache, const char *path, const struct stat *file)
{
    char identity[96];
    snprintf(identity, sizeof identity, "%jx %jx %jx %lx", (uintmax_t)file->st_dev,
             (uintmax_t)file->st_ino, (uintmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec);
    void *known;
    if (!g_hash_table_lookup_extended(cache->files, identity, NULL, &known)) {
        if (g_hash_table_size(cache->files) == MAX_CACHED_FILES)
            g_hash_table_remove_all(cache->files);
        known = GINT_TO_POINTER(inspect_file(cache, path, file));
        g_hash_table_insert(cache->files, g_strdup(identity), known);
    }
    return GPOINTER_TO_INT(known);
}

/* `ld.so --library-path DIR PROGRAM`, as test suites and relocatable toolchains run things. */
static Fragility fragility_of_loaded(FragileCache *cache, pid_t pid, Strings arguments)
{
    size_t at = strnlen(arguments.data, arguments.size) + 1;
    for (int i = 0; i < MAX_LOADER_ARGUMENTS && at < arguments.size; i++) {
        g_autofree char *word = g_strndup(arguments.data + at, arguments.size - at);
        g_autofree char *path =
            g_strdup_printf("/proc/%d/%s/%s", pid, *word == '/' ? "root" : "cwd", word);
        struct stat file;
        bool is_file = stat(path, &file) == 0 && S_ISREG(file.st_mode);
        int nature = is_file ? nature_of(cache, path, &file) : FRAGILE_NOT;
        if (nature > FRAGILE_NOT && nature != FRAGILE_PRIVILEGED)
            return nature;
        at += strlen(word) + 1;
    }
    return FRAGILE_NOT;
}

Fragility fragility_of(FragileCache *cache, pid_t pid, const RawExec *exec)
{
    char path[32];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    /* A program that may be run but not read hides its mode. Some systems install sudo so. */
    if (stat(path, &file) != 0)
        return errno == EACCES ? FRAGILE_PRIVILEGED : FRAGILE_NOT;
    int nature = nature_of(cache, path, &file);
    if (nature == IS_LOADER)
        nature = fragility_of_loaded(cache, pid, exec->arguments);
    return nature == FRAGILE_NOT && preloads_sanitizer(exec->environment) ? FRAGILE_SANITIZED
                                                                          : nature;
}
