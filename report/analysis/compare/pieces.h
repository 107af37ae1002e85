/* Pieces of work, small enough to keep by the million, and how those of two builds pair up. */
#pragma once

#include "recording/model/recording.h"

/* Ways to recognise a piece in another build, from the surest to the loosest. */
typedef enum {
    MATCH_PATH,   /* the same files or arguments, relative to where the build started */
    MATCH_FOLDER, /* the same names in a folder of the same name, wherever that is */
    MATCH_NAME,   /* the same names, in any folder */
    MATCH_SHAPE,  /* the same but for temporary names and numbers */
    MATCH_TOOL,   /* only the same program */
    MATCH_COUNT
} Match;

typedef enum {
    PIECE_RUNS, /* the invocations that it stands for */
    PIECE_CPU_S,
    PIECE_WALL_S,
    PIECE_WEIGHTED_S,
    PIECE_AWAKE_S, /* the part of the weighted time in which it ran or could have run */
    PIECE_READ_BYTES,
    PIECE_WRITE_BYTES,
    PIECE_PEAK_BYTES,
    PIECE_MEASURE_COUNT
} PieceMeasure;

/* A stage, or the invocations that did one thing, such as all the compiles of conftest.c. */
typedef struct {
    uint64_t keys[MATCH_COUNT]; /* hashes; 0 where it cannot be matched that way */
    const char *name;
    const char *context; /* the stage of an invocation; the phase of a stage */
    bool driver;
    uint32_t effort; /* a hash of the options that set how hard a compiler works */
    float measures[PIECE_MEASURE_COUNT]; /* NAN where unknown */
} Piece;

/* One of the two is null for work that only one build did. */
typedef struct {
    const Piece *a;
    const Piece *b;
    Match match;
} Pair;

/* Of a piece that may be absent, and so used nothing. */
static inline double piece_measure(const Piece *piece, PieceMeasure measure)
{
    return piece != nullptr ? piece->measures[measure] : 0;
}

void piece_fold(Piece *total, const Piece *part);

/* An array of Pair, in which each piece of `a` and of `b` appears once. Those without a
 * partner come last. */
GArray *pieces_pair(const GArray *a, const GArray *b);
