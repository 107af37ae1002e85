/* Turns the programs' events into records, whichever of them are lost. It makes no system call
 * itself, so its test can link it with a fake kernel. */
#pragma once

#include "collectors/bpf/ring.h"
#include "collectors/collector.h"

typedef struct Tracker Tracker;

Tracker *tracker_new(const CollectorContext *context, Ring *ring);
/* The ring's events then go to `filter`, which gives any of them to tracker_take. */
void tracker_set_filter(Tracker *tracker, RingHandler *filter, void *data);
void tracker_take(void *data, const void *record, size_t size);
/* Reads the events so far, and now and then ends the processes whose exits were lost. */
void tracker_poll(Tracker *tracker);
/* The command has ended: ends every process but those that outlive it, and frees the tracker. */
void tracker_close(Tracker *tracker);
