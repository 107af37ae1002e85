#include "collectors/ptrace/program_kind.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/fd.h"
#include "collectors/capabilities.h"
#include "collectors/proc/files.h"
#include "toolchains/caches.h"
#include "toolchains/markers.h"
#include "toolchains/programs.h"

/* The build waits while we read. A compiler has many megabytes of constants that it may never touch
 * itself, which would take seconds from a cold, slow disk; a test program has far fewer. */
enum { MAX_TEST_CONSTANTS_BYTES = 1 << 20 };
/* Several times as many as sccache has. */
enum { MAX_EVENT_LOOP_CONSTANTS_BYTES = 16 << 20 };

/* Go's table of functions starts with their names, and a script says early what it needs. */
enum { MAX_GO_NAMES_BYTES = 4 << 20, MAX_SCRIPT_BYTES = 256 << 10 };

/* A configure script runs thousands of programs once each. */
enum { MAX_CACHED_FILES = 4096 };
/* A loader or an interpreter names what it runs within so many arguments. */
enum { MAX_LEADING_ARGUMENTS = 12 };

/* A static, stripped buildstat has no symbols by which an outer one could know it for a tracer. */
#define TRACER_SECTION ".buildstat.tracer"
__attribute__((used, section(TRACER_SECTION))) static const char TRACER_MARK = 1;

/* What a program's file shows of how it would fare under a tracer. */
typedef struct {
    ProgramKind kind;
    bool is_elf;
    bool is_loader; /* the dynamic loader, which runs what its arguments name */
    bool is_interpreter;
    bool is_cache;
} ProgramFile;

/* Read in small parts, because a section can be hundreds of megabytes. */
static bool file_contains(int fd, size_t offset, size_t size, const Marker *wanted)
{
    enum { READ_BYTES = 32 << 10, OVERLAP_BYTES = 32 };
    char buffer[READ_BYTES + OVERLAP_BYTES];
    for (size_t at = 0; at < size; at += READ_BYTES) {
        ssize_t length = pread(fd, buffer, MIN(sizeof buffer, size - at), (off_t)(offset + at));
        if (length <= 0 || has_marker(buffer, (size_t)length, wanted))
            return length > 0;
    }
    return false;
}

typedef struct {
    Elf *elf;
    int fd;
} ElfFile;

/* Of size 0 where there is none. */
static GElf_Shdr section_named(ElfFile file, const char *wanted)
{
    size_t names;
    if (elf_getshdrstrndx(file.elf, &names) != 0)
        return (GElf_Shdr){};
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file.elf, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != nullptr &&
            g_strcmp0(elf_strptr(file.elf, names, header.sh_name), wanted) == 0)
            return header;
    }
    return (GElf_Shdr){};
}

static bool has_section(ElfFile file, const char *name)
{
    return section_named(file, name).sh_size > 0;
}

/* Searching a string table is far quicker than walking the symbols. */
static bool section_contains(ElfFile file, const char *name, const Marker *wanted)
{
    GElf_Shdr section = section_named(file, name);
    return file_contains(file.fd, section.sh_offset, section.sh_size, wanted);
}

static bool is_sanitized(ElfFile file, const char *names)
{
    /* A runtime that is linked in and stripped still starts early, and knows its options. */
    return section_contains(file, names, SANITIZER_SYMBOLS) ||
           section_contains(file, ".dynstr", SANITIZER_LIBRARIES) ||
           (has_section(file, ".preinit_array") &&
            section_contains(file, ".rodata", SANITIZER_CONSTANTS));
}

static bool trusts_pidfd(ElfFile file, bool is_static)
{
    return (is_static || section_contains(file, ".dynstr", FRAGILE_WAIT_SYMBOLS)) &&
           section_named(file, ".rodata").sh_size <= MAX_EVENT_LOOP_CONSTANTS_BYTES &&
           section_contains(file, ".rodata", PIDFD_PANIC_CONSTANTS);
}

static ProgramKind kind_of_elf(ElfFile file, ProgramFile *program, bool calls_can_be_restarted)
{
    bool is_static = !has_section(file, ".interp");
    const char *names = is_static ? ".strtab" : ".dynstr";
    program->is_loader = is_static && section_contains(file, ".dynstr", LOADER_SYMBOLS);
    /* Even a program that is known by its name may have been built with a sanitizer. */
    if (is_sanitized(file, names))
        return PROGRAM_SANITIZED;
    if (section_contains(file, ".dynstr", FUSE_LIBRARIES))
        return PROGRAM_SERVES_FILES;
    if (has_section(file, TRACER_SECTION))
        return PROGRAM_TRACER;
    if (program->is_cache && trusts_pidfd(file, is_static))
        return PROGRAM_TRUSTS_PIDFD;
    if (program->kind == PROGRAM_PLAIN || program->is_loader)
        return program->kind;
    /* A Go program has no C library to find, and its runtime repeats an interrupted call. */
    GElf_Shdr go = section_named(file, GO_FUNCTIONS_SECTION);
    if (go.sh_size > 0) {
        size_t size = MIN(go.sh_size, MAX_GO_NAMES_BYTES);
        bool traces = file_contains(file.fd, go.sh_offset, size, GO_PTRACE_NAMES);
        return traces ? PROGRAM_TRACER : PROGRAM_UNKNOWN;
    }
    if (section_named(file, ".rodata").sh_size <= MAX_TEST_CONSTANTS_BYTES &&
        section_contains(file, ".rodata", DEBUGGER_CHECK_CONSTANTS))
        return PROGRAM_SEEKS_DEBUGGER;
    if (has_section(file, names) ? section_contains(file, names, PTRACE_SYMBOLS)
                                 : section_contains(file, ".text", PTRACE_CODE))
        return PROGRAM_TRACER;
    if (!calls_can_be_restarted && !program->is_interpreter &&
        section_contains(file, names, FRAGILE_WAIT_SYMBOLS))
        return PROGRAM_INTERRUPTIBLE;
    return !program->is_interpreter && trusts_pidfd(file, is_static) ? PROGRAM_TRUSTS_PIDFD
                                                                     : PROGRAM_UNKNOWN;
}

static ProgramFile read_program(const char *path, bool calls_can_be_restarted)
{
    g_autofree char *target = g_file_read_link(path, nullptr);
    ProgramFile program = {.kind = never_traces(target ?: path) ? PROGRAM_PLAIN : PROGRAM_UNKNOWN,
                           .is_interpreter = is_interpreter(target ?: path),
                           .is_cache = compiler_cache_named(target ?: path) != nullptr};
    /* What was a regular file a moment ago may by now be a pipe, whose open would wait. */
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return program;
    elf_version(EV_CURRENT);
    /* Not mapped: the build may truncate the file, and a mapping would then crash us. */
    Elf *elf = elf_begin(fd, ELF_C_READ, nullptr);
    program.is_elf = elf_kind(elf) == ELF_K_ELF;
    if (program.is_elf)
        program.kind = kind_of_elf((ElfFile){elf, fd}, &program, calls_can_be_restarted);
    else if (file_contains(fd, 0, MAX_SCRIPT_BYTES, PTRACE_WORDS))
        program.kind = PROGRAM_NAMES_PTRACE;
    elf_end(elf);
    return program;
}

static bool preloads_sanitizer(Strings environment)
{
    static const char KEY[] = "LD_PRELOAD=";
    const char *end = environment.data + environment.size;
    for (const char *at = environment.data; (at = memmem(at, end - at, KEY, strlen(KEY))); at++) {
        if ((at == environment.data || at[-1] == '\0') &&
            has_marker(at, strlen(at), SANITIZER_LIBRARIES))
            return true;
    }
    return false;
}

static bool grants_privilege(const char *path, const struct stat *file)
{
    return (file->st_mode & S_ISUID) != 0 ||
           (file->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) ||
           getxattr(path, "security.capability", nullptr, 0) > 0;
}

static ProgramFile look_up_file(ProgramCache *cache, const char *path, const struct stat *status)
{
    char identity[96];
    snprintf(identity, sizeof identity, "%jx %jx %jx %lx", (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino, (uintmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    const ProgramFile *cached = g_hash_table_lookup(cache->files, identity);
    if (cached != nullptr)
        return *cached;
    if (g_hash_table_size(cache->files) == MAX_CACHED_FILES)
        g_hash_table_remove_all(cache->files);
    ProgramFile file = grants_privilege(path, status) && !has_capability(CAP_SYS_PTRACE)
                           ? (ProgramFile){.kind = PROGRAM_PRIVILEGED}
                           : read_program(path, cache->calls_can_be_restarted);
    g_hash_table_insert(cache->files, g_strdup(identity), g_memdup2(&file, sizeof file));
    return file;
}

/* `python -u SCRIPT`; or `ld.so --library-path DIR PROGRAM`, as test suites and relocatable
 * toolchains run things. Neither grants a file's privilege. */
static ProgramKind kind_of_operands(ProgramCache *cache, const char *process, Strings words,
                                    bool is_loader)
{
    ProgramKind kind = PROGRAM_UNKNOWN;
    size_t at = strlen(words.data) + 1;
    for (int i = 0; i < MAX_LEADING_ARGUMENTS && at < words.size; i++) {
        const char *word = words.data + at;
        g_autofree char *path =
            g_build_filename(process, *word == '/' ? "root" : "cwd", word, nullptr);
        at += strlen(word) + 1;
        struct stat status;
        if (*word == '-' || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        ProgramFile file = look_up_file(cache, path, &status);
        if (file.is_elf == is_loader && file.kind != PROGRAM_PRIVILEGED)
            kind = MAX(kind, file.kind);
        if (!is_loader)
            break; /* the rest are the script's own */
    }
    return kind;
}

ProgramKind program_kind(ProgramCache *cache, pid_t pid, const RawExec *exec)
{
    ProcPath process = process_directory(pid), link = proc_file(process.path, "exe");
    struct stat status;
    /* A program that may be run but not read hides its mode. Some systems install sudo so. */
    if (stat(link.path, &status) != 0)
        return errno == EACCES ? PROGRAM_PRIVILEGED : PROGRAM_UNKNOWN;
    ProgramFile file = look_up_file(cache, link.path, &status);
    ProgramKind kind = file.kind;
    if (file.is_loader || file.is_interpreter)
        kind = MAX(kind, kind_of_operands(cache, process.path, exec->arguments, file.is_loader));
    if (kind == PROGRAM_UNKNOWN &&
        has_marker(exec->arguments.data, exec->arguments.size, PTRACE_WORDS))
        kind = PROGRAM_NAMES_PTRACE;
    return preloads_sanitizer(exec->environment) ? MAX(kind, PROGRAM_SANITIZED) : kind;
}
