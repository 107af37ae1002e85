#include "collectors/ptrace/program_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

#include "toolchains/markers.h"
#include "toolchains/programs.h"

/* The build waits while we read. A compiler has many megabytes of constants that it may never touch
 * itself, which would take seconds from a cold, slow disk; a test program has far fewer. */
enum { MAX_TEST_CONSTANTS_BYTES = 1 << 20 };

/* Go's table of functions starts with their names, and a script says early what it needs. */
enum { MAX_GO_NAMES_BYTES = 4 << 20, MAX_SCRIPT_BYTES = 256 << 10 };

/* A static, stripped buildstat has no symbols by which an outer one could know it for a tracer. */
#define TRACER_SECTION ".buildstat.tracer"
__attribute__((used, section(TRACER_SECTION))) static const char TRACER_MARK = 1;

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

static ProgramKind kind_of_elf(ElfFile file, ProgramFile *program, bool calls_can_be_restarted)
{
    bool is_static = !has_section(file, ".interp");
    const char *names = is_static ? ".strtab" : ".dynstr";
    program->is_loader = is_static && section_contains(file, ".dynstr", LOADER_SYMBOLS);
    /* Even a program that is known by its name may have been built with a sanitizer. */
    if (is_sanitized(file, names))
        return PROGRAM_SANITIZED;
    if (has_section(file, TRACER_SECTION))
        return PROGRAM_TRACER;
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
    return PROGRAM_UNKNOWN;
}

ProgramFile program_file_read(const char *path, bool calls_can_be_restarted)
{
    g_autofree char *target = g_file_read_link(path, nullptr);
    ProgramFile program = {.kind = never_traces(target ?: path) ? PROGRAM_PLAIN : PROGRAM_UNKNOWN,
                           .is_interpreter = is_interpreter(target ?: path)};
    /* What was a regular file a moment ago may by now be a pipe, whose open would wait. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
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
    close(fd);
    return program;
}
