/* The steps of graph_build, in their order. */
#pragma once

#include "report/analysis/graph/graph.h"

/* How one invocation runs its children. */
typedef struct {
    int32_t inner_pool; /* the pool that they run in, or NONE */
    int32_t cap;        /* on all of them, or NONE */
    bool schedules;
    bool holds_scheduler;  /* it is one, or has one beneath it */
    bool starts_each_line; /* of a recipe as a child of its own */
} Scheduling;

/* Of one invocation, going by its makefile. Any but a later line is its own `first`. */
typedef struct {
    int32_t first;
    bool is_declared; /* so timing cannot make it part of another recipe */
    int32_t last;     /* this and the next are set only in a first line */
    bool has_jobs;    /* each of several lines is a job of its own, within that of the recipe */
} RecipeLine;

/* The last time that a driver had a slot free, and had to wait for a job to end. */
typedef struct {
    int32_t ended_count; /* with that job */
    bool drained;        /* no other was running */
} Stall;

/* What its siblings had done when a job started. */
typedef struct {
    int32_t ended_count;
    Stall stall;
    Stall long_stall; /* too long for a driver that was only slow to fill the slot */
    bool ran_alone;   /* from its start to its end */
} Timing;

/* Fills in the pools, and the caps on whole drivers. Returns a new array, with an entry for each
 * invocation. */
Scheduling *pools_find(Graph *graph);
/* Fills in Graph.main_pool, and each pool's nested_count and is_inner. */
void pools_choose_main(Graph *graph, const Scheduling *scheduling);
/* Returns its index. */
int32_t caps_add(Graph *graph, Cap cap);
/* Sets each job's cap. */
void caps_assign(Graph *graph, const Scheduling *scheduling);
/* Adds the caps that only the timings show, and takes out of those what any cap explains. */
void caps_explain_waits(Graph *graph, Timing *timings);
void scripts_assign_caps(Graph *graph);
void scripts_add_edges(Graph *graph);
/* A new array, with an entry for each invocation. */
RecipeLine *prerequisites_find_lines(const Invocations *invocations, const Scheduling *scheduling);
/* Also raises each job's inputs, inputs_made_ns and needs_builder. */
void prerequisites_add_edges(Graph *graph);
/* Sets each job's lock, locked_share and lock_wait_ns. Needs their dispatch_ns. */
void locks_find(Graph *graph);
/* The same, for the jobs that queued for a server and have no other lock. */
void servers_find_caps(Graph *graph);
/* A new array that gives, for each invocation, the previous line of its recipe or NONE. */
int32_t *recipes_find(const Invocations *invocations, const Scheduling *scheduling);
/* With those of the makefiles. Also sets each job's inputs, inputs_made_ns and needs_builder. */
void files_add_edges(Graph *graph);
/* Returns a new array, with an entry for each job. Sets each job's dispatch_ns and full_ns, and
 * each pool's peak_jobs. It corrects the slots of a pool that ran more jobs than its tool's
 * default. */
Timing *timing_measure(Graph *graph);
/* Whether its driver ran it while reading its makefile. */
bool is_shell_call(const Graph *graph, const Job *job);
/* Also sets Graph.hides_order. */
void waits_add_edges(Graph *graph, const Timing *timings);
/* Fills in Graph.critical_path, from the edges that are no guess. */
void critical_path_find(Graph *graph);
