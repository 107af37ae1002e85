/* Turns dependency files that are already open into rows, on a thread of its own, so that the build
 * does not wait for their parsing or for a look at each header. */
#pragma once

#include <sys/stat.h>

#include "collectors/collector.h"
#include "collectors/proc/root.h"
#include "toolchains/dependency_options.h"

/* One run of a program that writes a dependency file. */
typedef struct {
    int64_t process;
    int64_t start_ns;
    int64_t end_ns;
    int64_t started_unix_ns;
    char *directory;
    DependencyFile file;
    bool may_have_failed; /* so the file counts only if something was made */
    GStrv search_path;    /* for the system headers that the file omits, or null */

    RootQuery root_query;
    Root root;
    int fd;
    struct stat status; /* as the program left the file */
    off_t offset;       /* of the part that it appended */
} Compile;

void compile_free(Compile *compile);

typedef struct DependencyReader DependencyReader;

DependencyReader *dependency_reader_new(const CollectorContext *context);
/* First reads what is left, as far as a ReadDeadline allows. */
void dependency_reader_free(DependencyReader *reader);
/* Takes over `compile`. If too many are waiting, it counts as a lost file event. */
void dependency_reader_add(DependencyReader *reader, Compile *compile);
/* Waits until neither the reader nor the collector of inputs holds anything open, or they stall. */
void dependency_reader_drain(DependencyReader *reader);
