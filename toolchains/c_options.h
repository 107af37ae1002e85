/* What the options of a C or C++ compile say about its headers. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef enum : uint8_t { LANGUAGE_OTHER, LANGUAGE_C, LANGUAGE_CXX } Language;

/* Text points into the command line. */
typedef struct {
    Language language;
    int standard; /* the year of the C++ that it asks for, or 0 */
    bool optimises;
    bool only_compiles;        /* to an object */
    bool omits_system_headers; /* from its dependency file */
    bool uses_precompiled;
    const char *forced_header; /* the first, perhaps in its precompiled form; or null */
    const char *output;        /* or null */
    uint64_t flags_hash;       /* equal for compiles that can share a precompiled header */
} COptions;

/* `source` is the file that it compiles. Adds to `system_directories`, if that is not null, those
 * that it searches as the system's. */
COptions c_options_parse(char *const *argv, const char *source, GPtrArray *system_directories);
/* Whether argv[index] would be the same for any other source: the compiler, or one of its flags. */
bool is_shared_flag(char *const *argv, size_t index, const char *source);

/* Of any language of the C family. */
bool is_c_source(const char *path);
/* Whether it lies where compilers and package managers keep their headers. */
bool is_system_header(const char *path);
/* "sys/stat.h" for a header in one of the compiler's own folders; else null. */
const char *system_header_name(const char *path);
bool is_cxx_library_header(const char *path);
bool is_precompiled_header(const char *path);
/* The year of the C++ that a compiler takes by default, if this header gives that away; or 0. */
int default_standard_of(const char *path);
