#include "toolchains/markers.h"

#include <string.h>

/* In a table of names, the NUL that ends one is part of it. */
#define TEXT(literal) {literal, sizeof literal - 1}
#define NAME(literal) {literal, sizeof literal}

/* Of the sanitizers that check for leaks. */
const Marker SANITIZER_SYMBOLS[] = {
    NAME("__asan_init"), NAME("__lsan_init"), NAME("__hwasan_init"), {}};
const Marker SANITIZER_LIBRARIES[] = {TEXT("libasan"),         TEXT("liblsan"),
                                      TEXT("libhwasan"),       TEXT("clang_rt.asan"),
                                      TEXT("clang_rt.hwasan"), {}};
const Marker SANITIZER_CONSTANTS[] = {TEXT("LSAN_OPTIONS"), {}};

/* A linker may keep a name only as the tail of a longer one. */
const Marker PTRACE_SYMBOLS[] = {
    NAME("\0ptrace"), NAME("_ptrace"), NAME("dwfl_linux_proc_attach"), {}};
/* How the C library makes the call. On x86-64 its number is loaded, and the kernel entered. On
 * arm64 other instructions come between, so only the first is sought: mov x8, #117. */
#ifdef __aarch64__
const Marker PTRACE_CODE[] = {TEXT("\xa8\x0e\x80\xd2"), {}};
#else
const Marker PTRACE_CODE[] = {TEXT("\xb8\x65\0\0\0\x0f\x05"), {}};
#endif
const Marker PTRACE_WORDS[] = {TEXT("ptrace"), TEXT("PTRACE"), {}};
/* Go's linker keeps only the functions that are used. */
const Marker GO_PTRACE_NAMES[] = {TEXT(".PtraceAttach"), TEXT(".PtraceSeize"), {}};

const Marker FUSE_LIBRARIES[] = {TEXT("libfuse.so"), TEXT("libfuse3.so"), {}};
const Marker FUSE_HELPER_VARIABLES[] = {TEXT("_FUSE_COMMFD="), {}};

const Marker DEBUGGER_CHECK_CONSTANTS[] = {TEXT("TracerPid"), {}};
const Marker LOADER_SYMBOLS[] = {NAME("_rtld_global"), {}};

/* Calls that fail with EINTR even where no handler runs. See "Interruption of system calls and
 * library functions by stop signals" in signal(7). */
const Marker FRAGILE_WAIT_SYMBOLS[] = {
    NAME("epoll_wait"),   NAME("epoll_pwait"),  NAME("epoll_pwait2"),
    NAME("sigtimedwait"), NAME("sigwaitinfo"),  NAME("semop"),
    NAME("semtimedop"),   NAME("io_getevents"), {}};

/* Tokio's, in the versions that panic where a readable pidfd's process cannot be reaped yet. */
const Marker PIDFD_PANIC_CONSTANTS[] = {TEXT("pidfd is ready to read"), {}};

bool has_marker(const char *text, size_t size, const Marker *markers)
{
    while (markers->bytes != nullptr &&
           memmem(text, size, markers->bytes, markers->size) == nullptr)
        markers++;
    return markers->bytes != nullptr;
}
