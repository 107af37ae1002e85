/* In whose words to give advice: those of the tool whose files the user edits. */
#pragma once

typedef enum {
    SYSTEM_OTHER,
    SYSTEM_MAKE,
    SYSTEM_NINJA,
    SYSTEM_CMAKE,
    SYSTEM_MESON,
    SYSTEM_CARGO,
    SYSTEM_GO,
    SYSTEM_CTEST,
    SYSTEM_COUNT
} BuildSystem;

/* Of a job, by the name of its driver and the path of an object that it makes or links, or null. */
BuildSystem build_system_of(const char *driver, const char *object);

typedef enum {
    LATE_IN_LIST,
    LATE_DRIVER,   /* its own driver started late */
    LATE_BY_DEPTH, /* the jobs before it had longer chains of jobs after them */
} LateReason;

/* A sentence on how to have a job start sooner, or null where its driver cannot be told to. */
const char *order_advice(const char *driver, const char *object, LateReason reason);

typedef struct {
    const char *fix; /* interned; null for a script that is not known */
    const char *how;
} ExtensionAdvice;

/* How to have a script that builds extension modules run so many jobs at once: whole extensions, or
 * else the sources of each. */
ExtensionAdvice extension_advice(char *const *argv, bool by_extension, int slots);
