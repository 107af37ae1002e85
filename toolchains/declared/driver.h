/* A running build tool, as the readers of its manifest and its settings see it. They reach files
 * and the recording only through its DriverOps. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "base/paths.h"

/* The start of a program. */
typedef struct {
    int64_t process;
    int64_t time_ns;
    char *directory; /* empty where unknown */
    char **argv;     /* has at least one word */
    char **expanded; /* with the words of its response files; null without any */
    char **environment;
    bool is_sampled; /* it was seen late, and its end will be too */
} Launch;

/* As the FileAccess of the same name. */
typedef enum {
    DECLARED_READ,
    DECLARED_COMPILED, /* read by a compiler, so kept even if the build did not write it */
    DECLARED_WROTE,
    DECLARED_NEEDED,
    DECLARED_GROUP,
    DECLARED_MEMBERS,
} DeclaredUse;

/* As the PrerequisiteKind in the same place. */
typedef enum { ORDERED_AFTER_RECIPE, ORDERED_AFTER_LINE, ORDERED_AFTER_NO_MORE } DeclaredOrder;

/* What files are to a job's rule. See RuleRole. */
typedef enum {
    LOOK_MANIFESTS,
    LOOK_PREREQUISITES,
    LOOK_TREES, /* the same, where a directory stands for all that is in it */
    LOOK_NAMED, /* may be prerequisites, as the words of its command. Only regular files count */
    LOOK_LOGS,  /* in which the tool itself keeps what it has built */
    LOOK_OUTPUTS,
    LOOK_FORCED,    /* one target */
    LOOK_VARIABLE,  /* no file: the name of one whose value has changed since the job's last run */
    LOOK_GONE,      /* one output that was missing or new, and is not there as the tool ends */
    LOOK_EXPANSION, /* one manifest, whose reading runs the job */
    /* A dependency file, which the job may be about to write. A second name is the target whose
     * rule alone counts. */
    LOOK_LISTED,
} Look;

/* No more files than this are looked at for one job. */
constexpr guint MAX_LOOKS = 1024;

typedef struct Driver Driver;

/* Paths are absolute, in the driver's own root. */
typedef struct {
    /* A new string. Null for anything but a regular file of at most `most_bytes`. `size` may be
     * null. */
    char *(*read_file)(const Driver *driver, const char *path, size_t most_bytes, size_t *size);
    /* A number that changes when the file does. */
    uint64_t (*stamp_file)(const Driver *driver, const char *path);
    /* True once the build has ended, and more reading would delay its summary. */
    bool (*must_stop)(const Driver *driver);
    void (*add_files)(const Driver *driver, const Launch *user, DeclaredUse use,
                      const char *const *paths, size_t count);
    /* As in JobLimit. */
    void (*add_limit)(const Driver *driver, const Launch *limited, int32_t slots,
                      const char *setting, const char *pool);
    /* As in Prerequisite. */
    void (*add_order)(const Driver *driver, const Launch *job, DeclaredOrder order,
                      int64_t earlier);
    /* These three also take names that are relative to the job directory, and open no file. */
    bool (*exists)(const Driver *driver, const char *name);
    /* Adds new names to `names`, up to MAX_LOOKS in all. */
    void (*glob)(const Driver *driver, const char *pattern, GPtrArray *names);
    void (*look)(const Driver *driver, const Launch *user, Look look, const char *const *names,
                 size_t count);
} DriverOps;

struct Driver {
    const DriverOps *ops;
    Launch launch;
    char *job_directory; /* where it starts its jobs, which is after any -C */
    int64_t started_unix_ns;
    int32_t cores;   /* the whole ones that the build may use */
    bool is_command; /* it was typed, and not started by another program */
};

/* Follows the jobs of one driver, in the order in which they start. */
typedef struct {
    void *(*open)(const Driver *driver);
    void (*add_job)(void *state, const Launch *job);
    void (*close)(void *state);
    bool reads_environments; /* otherwise only the first job has its own, since they are large */
} JobReader;

/* A new one with only what its rows need: the process and the time. g_free frees it. */
static inline Launch *launch_mark(const Launch *launch)
{
    return g_memdup2(&(Launch){.process = launch->process, .time_ns = launch->time_ns},
                     sizeof *launch);
}

/* Null if it is unset or empty, which the tools treat alike. */
static inline const char *launch_variable(const Launch *launch, const char *name)
{
    const char *value = g_environ_getenv(launch->environment, name);
    return value != nullptr && *value != '\0' ? value : nullptr;
}

/* A new path at which to open a file that the driver names. */
static inline char *driver_path(const Driver *driver, const char *name)
{
    return path_join(driver->job_directory, name);
}

/* make and Cargo both accept one at the start of a file. */
static inline size_t byte_order_mark_length(const char *text)
{
    static const char MARK[] = "\xEF\xBB\xBF";
    return g_str_has_prefix(text, MARK) ? strlen(MARK) : 0;
}

static inline void driver_add_file(const Driver *driver, const Launch *user, DeclaredUse use,
                                   const char *path)
{
    driver->ops->add_files(driver, user, use, &path, 1);
}

static inline void driver_add_files(const Driver *driver, const Launch *user, DeclaredUse use,
                                    const GPtrArray *paths)
{
    driver->ops->add_files(driver, user, use, (const char *const *)paths->pdata, paths->len);
}

static inline void driver_look(const Driver *driver, const Launch *user, Look look,
                               const GPtrArray *names)
{
    driver->ops->look(driver, user, look, (const char *const *)names->pdata, names->len);
}

static inline void driver_look_at(const Driver *driver, const Launch *user, Look look,
                                  const char *name)
{
    driver->ops->look(driver, user, look, &name, 1);
}
