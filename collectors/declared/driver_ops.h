/* Gives the readers in toolchains/declared a driver's files, and records what they find. */
#pragma once

#include "collectors/collector.h"
#include "collectors/proc/root.h"
#include "toolchains/declared/driver.h"

/* Shared by the drivers of a build. */
typedef struct {
    _Atomic bool build_ended;
    int64_t cpu_ns; /* of the reading thread, at which it stops; 0 until it has seen the end */
} ReadDeadline;

/* What DRIVER_OPS take their Driver to be the start of. */
typedef struct {
    Driver driver;
    const CollectorContext *context;
    RootQuery root; /* opened for each file, because an open root would keep its mounts busy */
    ReadDeadline *deadline;
} RootedDriver;

extern const DriverOps DRIVER_OPS;

/* For the reading thread only. */
bool read_deadline_has_passed(ReadDeadline *deadline);
