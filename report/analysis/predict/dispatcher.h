/* Decides when each job of a replay may start: by its needs, its pool's slots and its caps. It
 * knows nothing of time. */
#pragma once

#include "report/analysis/predict/demand.h"

typedef struct Dispatcher Dispatcher;

typedef struct {
    Order order;
    const int32_t *slots; /* of each pool */
    const int32_t *cap_slots;
} DispatchRules;

typedef struct {
    void (*start)(void *data, int32_t job);
    void (*enter_lock)(void *data, int32_t job);
    void (*end)(void *data, int32_t job); /* it has no job left, nor work of its own */
} DispatchEvents;

/* The caller starts job 0. */
Dispatcher *dispatcher_new(const Graph *graph, const Demand *demands, DispatchRules rules,
                           const DispatchEvents *events, void *data);
void dispatcher_free(Dispatcher *dispatcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dispatcher, dispatcher_free)

/* Jobs get a lock in order of `now_s`. */
void dispatcher_ask_for_lock(Dispatcher *dispatcher, int32_t job, double now_s);
void dispatcher_note_interface(Dispatcher *dispatcher, int32_t job);
/* Its own work is done, so it runs its jobs, or ends. */
void dispatcher_note_done(Dispatcher *dispatcher, int32_t index);

/* Whether a job that was ready has had to wait for a slot. */
bool dispatcher_was_short_of_slots(const Dispatcher *dispatcher);
