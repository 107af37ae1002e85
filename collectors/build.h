/* What collectors know about the build that they watch. */
#pragma once

#include <sched.h>
#include <stdint.h>
#include <sys/types.h>

/* A cgroup's directory in each hierarchy that matters, or null. On v2 there is only the first. */
typedef enum {
    HIERARCHY_UNIFIED,
    HIERARCHY_MEMORY,
    HIERARCHY_CPU,
    HIERARCHY_CPUACCT,
    HIERARCHY_COUNT
} Hierarchy;

typedef struct {
    char *directory[HIERARCHY_COUNT];
} CgroupDirectories;

/* The tightest limits on the build, from any level of its cgroups. */
typedef struct {
    cpu_set_t affinity;
    int64_t quota_millicpus; /* UNKNOWN without a quota */
    int64_t memory_bytes;    /* UNKNOWN without a limit */
    char *quota_directory;   /* the cgroups that set them, or null */
    char *memory_directory;
} Limits;

typedef struct {
    pid_t pid;
    CgroupDirectories own;       /* cgroups that hold the build and nothing else */
    CgroupDirectories enclosing; /* the parent of its own, or else the cgroup that it shares */
    CgroupDirectories mount;     /* the top of each hierarchy, as far as we can see */
    Limits limits;
} Build;
