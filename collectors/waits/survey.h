/* The build's live processes at one look: where they sleep, and what they have open. */
#pragma once

#include "collectors/collector.h"
#include "collectors/waits/descriptors.h"
#include "collectors/waits/sockets.h"

typedef struct {
    int64_t id; /* these four are as in its LiveProcess */
    int64_t parent;
    pid_t pid;
    int64_t start_ns;
    int64_t cpu_ns;
    bool has_children;
    unsigned channels;   /* of Channel; none unless it mostly slept since the look before */
    GArray *descriptors; /* null once it has run, until they are needed */
    int64_t next_lock_check_ns;
} Surveyed;

typedef struct {
    ProcessTable *table;
    DaemonNews *daemon_news;
    Surveyed *processes; /* in order of id */
    size_t count;
    int64_t time_ns;
    int64_t deadline_ns; /* of this look, by allowance_clock_ns */
    bool was_cut_short;  /* something was left unread since this was cleared */
    GArray *unread;      /* empty, and given in place of descriptors past the deadline */
    GArray *inherited;   /* of Descriptor: the command's, such as the log of the CI job */
    GHashTable *lock_numbers;
    GHashTable *socket_peers; /* by inode */
    Sockets sockets;
} Survey;

/* The command must not have started. */
Survey survey_new(const CollectorContext *context);

/* Costs one system call for a process that has slept since the last time. */
void survey_refresh(Survey *survey, int64_t now_ns);
/* False once the look has had its time, which sets was_cut_short. */
bool survey_has_time(Survey *survey);
const GArray *survey_descriptors(Survey *survey, Surveyed *process);
/* Null if it is not alive. */
Surveyed *survey_find(const Survey *survey, int64_t id);
