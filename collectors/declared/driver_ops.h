/* Gives the readers in toolchains/declared a driver's files, and records what they find. */
#pragma once

#include "collectors/collector.h"
#include "collectors/declared/read_deadline.h"
#include "collectors/proc/root.h"
#include "toolchains/declared/driver.h"

/* What DRIVER_OPS take their Driver to be the start of. */
typedef struct {
    Driver driver;
    const CollectorContext *context;
    RootQuery root; /* opened for each file, because an open root would keep its mounts busy */
    ReadDeadline *deadline; /* shared by the drivers of a build */
    GArray *unmade;         /* the outputs that their jobs had yet to make, or null */
    GQueue listings;        /* the dependency files that are yet to be read */
    size_t listed_bytes;    /* of those that were */
} RootedDriver;

extern const DriverOps DRIVER_OPS;

/* Once the driver has ended: a rule that never made its output will run every time. */
void driver_ops_finish(RootedDriver *driver);
