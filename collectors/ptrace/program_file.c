#include "collectors/ptrace/program_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "recording/write/row_writer.h"

/* The build waits while we read. A compiler has many megabytes of constants that it may never touch
 * itself, which would take seconds from a cold, slow disk; a test program has far fewer. */
enum { MAX_TEST_CONSTANTS_BYTES = 1 << 20 };

/* Go's table of functions starts with their names, and a script says early what it needs. */
enum { MAX_GO_NAMES_BYTES = 4 << 20, MAX_SCRIPT_BYTES = 256 << 10 };

/* Text to look for in a file. In a table of names, the NUL that ends one is part of it. */
#define TEXT(literal) {literal, sizeof literal - 1}
#define NAME(literal) {literal, sizeof literal}
#define ANY_OF(...)               \
    (const Strings[])             \
    {                             \
        __VA_ARGS__, {nullptr, 0} \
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

/* Go's linker keeps only the functions that are used. */
static const Strings *const GO_TRACER_NAMES = ANY_OF(TEXT(".PtraceAttach"), TEXT(".PtraceSeize"));
static const Strings *const PTRACE_WORDS = ANY_OF(TEXT("ptrace"), TEXT("PTRACE"));

/* See "Interruption of system calls and library functions by stop signals" in signal(7). */
static const Strings *const FRAGILE_WAIT_SYMBOLS =
    ANY_OF(NAME("epoll_wait"), NAME("epoll_pwait"), NAME("epoll_pwait2"), NAME("sigtimedwait"),
           NAME("sigwaitinfo"), NAME("semop"), NAME("semtimedop"), NAME("io_getevents"));

/* A static, stripped buildstat has no symbols by which an outer one could know it for a tracer. */
#define TRACER_SECTION ".buildstat.tracer"
__attribute__((used, section(TRACER_SECTION))) static const char TRACER_MARK = 1;

static bool contains(const char *text, size_t size, const Strings *wanted)
{
    while (wanted->data != nullptr && memmem(text, size, wanted->data, wanted->size) == nullptr)
        wanted++;
    return wanted->data != nullptr;
}

bool names_sanitizer_library(const char *text, size_t size)
{
    return contains(text, size, SANITIZER_LIBRARIES);
}

bool mentions_ptrace(const char *text, size_t size)
{
    return contains(text, size, PTRACE_WORDS);
}

/* Read piece by piece, because a section can be hundreds of megabytes. */
static bool file_contains(int fd, size_t offset, size_t size, const Strings *wanted)
{
    enum { PIECE_BYTES = 32 << 10, OVERLAP_BYTES = 32 };
    char piece[PIECE_BYTES + OVERLAP_BYTES];
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        ssize_t length = pread(fd, piece, MIN(sizeof piece, size - at), (off_t)(offset + at));
        if (length <= 0 || contains(piece, (size_t)length, wanted))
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
static bool section_contains(ElfFile file, const char *name, const Strings *wanted)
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
            section_contains(file, ".rodata", ANY_OF(TEXT("LSAN_OPTIONS"))));
}

static ProgramTraits read_elf(ElfFile file, bool known)
{
    ProgramTraits traits = {.is_elf = true};
    bool is_static = !has_section(file, ".interp");
    const char *names = is_static ? ".strtab" : ".dynstr";
    traits.is_loader = is_static && section_contains(file, ".dynstr", ANY_OF(NAME("_rtld_global")));
    traits.sanitized = is_sanitized(file, names);
    traits.calls_ptrace = has_section(file, TRACER_SECTION);
    if (known || traits.is_loader || traits.sanitized || traits.calls_ptrace)
        return traits;
    /* A Go program has no C library to find, and its runtime repeats an interrupted call. */
    GElf_Shdr go = section_named(file, ".gopclntab");
    if (go.sh_size > 0) {
        traits.calls_ptrace = file_contains(file.fd, go.sh_offset,
                                            MIN(go.sh_size, MAX_GO_NAMES_BYTES), GO_TRACER_NAMES);
        return traits;
    }
    traits.calls_ptrace = has_section(file, names) ? section_contains(file, names, TRACER_SYMBOLS)
                                                   : section_contains(file, ".text", TRACER_CODE);
    traits.has_fragile_waits = section_contains(file, names, FRAGILE_WAIT_SYMBOLS);
    traits.looks_for_debugger =
        section_named(file, ".rodata").sh_size <= MAX_TEST_CONSTANTS_BYTES &&
        section_contains(file, ".rodata", ANY_OF(TEXT("TracerPid")));
    return traits;
}

ProgramTraits program_file_read(const char *path, bool known)
{
    /* What was a regular file a moment ago may by now be a pipe, whose open would wait. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return (ProgramTraits){};
    elf_version(EV_CURRENT);
    /* Not mapped: the build may truncate the file, and a mapping would then crash us. */
    Elf *elf = elf_begin(fd, ELF_C_READ, nullptr);
    ProgramTraits traits = {};
    if (elf_kind(elf) == ELF_K_ELF)
        traits = read_elf((ElfFile){elf, fd}, known);
    else
        traits.mentions_ptrace = file_contains(fd, 0, MAX_SCRIPT_BYTES, PTRACE_WORDS);
    elf_end(elf);
    close(fd);
    return traits;
}
