/* Bytes by which a program's file shows that it holds some tool's runtime, or calls some function.
 */
#pragma once

#include <stddef.h>

/* A list of these ends with null bytes. */
typedef struct {
    const char *bytes;
    size_t size;
} Marker;

extern const Marker SANITIZER_SYMBOLS[], SANITIZER_LIBRARIES[], SANITIZER_CONSTANTS[];
extern const Marker PTRACE_SYMBOLS[], PTRACE_CODE[], PTRACE_WORDS[], GO_PTRACE_NAMES[];
extern const Marker DEBUGGER_CHECK_CONSTANTS[], LOADER_SYMBOLS[], FRAGILE_WAIT_SYMBOLS[];
extern const Marker PIDFD_PANIC_CONSTANTS[];
/* A server that cannot mount by itself starts a helper with this variable. */
extern const Marker FUSE_LIBRARIES[], FUSE_HELPER_VARIABLES[];

/* Go's table of functions, which starts with their names. */
#define GO_FUNCTIONS_SECTION ".gopclntab"

bool has_marker(const char *text, size_t size, const Marker *markers);
