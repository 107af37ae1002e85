/* A finding is data. To add one, write its finder in one of this folder's files, list it at that
 * file's end, and give its id a sentence in report/format/finding_text.c. The evidence in the JSON
 * follows from its fields. */
#pragma once

#include "report/analysis/profile.h"

/* The end of its name gives its unit: "_ns", "_bytes", "share" (of the wall time) or "cores".
 * Anything else is a count. */
typedef struct {
    const char *name;
    double value; /* or UNKNOWN */
} NamedFigure;

constexpr size_t MOST_FIGURES = 6;

typedef struct {
    const char *id;
    bool applies;                      /* or else it is dropped */
    int urgency;                       /* a higher one comes first, whatever the gain */
    int64_t gain_ns;                   /* the wall time that it cost, or UNKNOWN */
    bool has_remedy;                   /* that raises its pool's slots, and gives it its gain */
    bool shares_idle_time;             /* with the remedies, so it can gain only what they leave */
    NamedFigure figures[MOST_FIGURES]; /* the unused ones have no name */
    const Pool *pool;                  /* the driver whose -j it concerns, or null */
    GArray *contributors;    /* a reference to the invocations or programs concerned, or null */
    const char *amount_name; /* of their amounts, as for a figure */

    /* A finder leaves these out. */
    const Profile *profile; /* in which it was found, and to which its pointers lead */
    const Step *step;       /* of a joined build, where that profile is the step's; or null */
} Finding;

typedef Finding Finder(const Profile *profile);

/* Each list is in the file of its name, and ends with a null. */
extern Finder *const MEMORY_FINDERS[], *const IDLE_CORES_FINDERS[],
                                           *const OVERHEAD_FINDERS[], *const REPEAT_FINDERS[],
                                                                          *const OUTSIDE_FINDERS[];

/* Whether losing this much wall time is worth a user's attention. */
bool is_notable(const Profile *profile, int64_t cost_ns);
