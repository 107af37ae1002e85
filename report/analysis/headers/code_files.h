/* The sources and headers of a build, one for each path, with their #include lines. */
#pragma once

#include "recording/model/recording.h"
#include "toolchains/c_options.h"
#include "toolchains/include_line.h"

/* No real search path has more headers of one name. */
constexpr int MOST_NAMESAKES = 64;

typedef struct {
    IncludeLine line;
    int32_t name; /* of the files that it may mean, or NONE where the build has no such file */
    bool may_be_outside; /* one of those is not the project's own */
} Include;

/* An #include line that leads to a system header which dependency files may leave out. */
typedef struct {
    int32_t for_c; /* or NONE, like the next */
    int32_t for_cxx;
    int standard; /* as in IncludeLine */
} SystemInclude;

typedef struct {
    const char *path;
    const Input *input; /* or null where its code was not measured */
    int32_t name;       /* a number for the last component of its path */
    uint32_t path_length;
    uint32_t first_include;
    uint32_t include_count;
    uint32_t first_system_include;
    uint32_t system_include_count;
    bool is_source;
    bool is_own; /* the project's */
    bool is_generated;
} CodeFile;

typedef struct {
    CodeFile *items;
    size_t count;
    size_t name_count;
    int32_t *only_of_name;   /* for each name, its file; NONE where several have it */
    GArray *includes;        /* of Include */
    GArray *system_includes; /* of SystemInclude */
    int32_t *of_row;         /* for each of the recording's files; NONE if it holds no code */
    int default_standard;    /* the year of the C++ that the compiler takes if it is given none */
    GHashTable *by_path;
    GStringChunk *storage;
} CodeFiles;

/* `system_directories` is a set of the absolute paths that compiles searched as the system's.
 * What was written before `configured_ns` does not count as generated. */
CodeFiles *code_files_new(const Recording *recording, GHashTable *system_directories,
                          int64_t configured_ns);
void code_files_free(CodeFiles *files);

/* NONE where there is none. */
int32_t code_file_at(const CodeFiles *files, const char *path);
/* 0 where a line of `includer` cannot mean `candidate`; else the higher, the likelier it does. */
int include_match(const CodeFile *includer, const IncludeLine *line, const CodeFile *candidate);

static inline const Include *includes_of(const CodeFiles *files, const CodeFile *file)
{
    return &g_array_index(files->includes, Include, file->first_include);
}
