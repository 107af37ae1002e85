#include "collectors/ptrace/program_kind.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "collectors/capabilities.h"
#include "collectors/proc/files.h"
#include "toolchains/markers.h"

/* A configure script runs thousands of programs once each. */
enum { MAX_CACHED_FILES = 4096 };
/* A loader or an interpreter names what it runs within so many arguments. */
enum { MAX_LEADING_ARGUMENTS = 12 };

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
                           : program_file_read(path, cache->calls_can_be_restarted);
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
