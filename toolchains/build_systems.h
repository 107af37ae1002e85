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

/* Of a job, by the name of its driver and the path of an object that it makes or links. */
BuildSystem build_system_of(const char *driver, const char *object);

/* A sentence on how to have a job start sooner, or null where the tool cannot be told to. With
 * `is_nested`, the job's own driver has to start sooner too. */
const char *order_advice(BuildSystem system, bool is_nested);
