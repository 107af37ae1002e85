/* The flags that make a compile or a link slower than it need be, and what the flag to use instead
 * does to its work. */
#pragma once

#include "toolchains/toolchain_run.h"

/* In the words of the tools at hand. See Cure. */
typedef struct {
    const char *fault; /* null where the run does not have it */
    const char *fix;
    const char *how;
} FlagWords;

/* The part of a run's CPU time that a flag changes. */
typedef enum { WORK_ALL, WORK_LINKER, WORK_PARTITIONS } FlagWork;

/* The pieces that could then run at once. */
typedef enum {
    PIECES_EQUAL,      /* piece_count of them, or fewer of least_piece_s and the remainder */
    PIECES_PARTITIONS, /* those that ran */
    PIECES_MODULES,    /* one for each object */
} FlagPieces;

typedef struct {
    const char *id; /* of the cure that it is part of */
    FlagWords (*match)(const ToolchainRun *run);
    /* 1 or 2 where a cure has a first and a second choice; 0 where it is part of both. */
    int choice;

    FlagWork work;
    double dropped_s;    /* of that work, this much is not done at all, */
    double serial_share; /* this share of the rest stays as it is, */
    double cpu_factor;   /* and what is left grows by this, and is cut into pieces. */
    FlagPieces pieces;
    int piece_count;
    double least_piece_s;
    double first_piece_s; /* where one is known to be larger */
    double start_up_s;    /* new work, before all that */
} SlowFlag;

constexpr int FLAG_CHOICES = 2;

/* Ends with one that has no id. The rows of a cure are together. Where several match a run, the
 * cure has the words of them all, and the effect of the first. */
extern const SlowFlag SLOW_FLAGS[];
