/* A finding is data. To add one, write its finder in one of this folder's files, list it at that
 * file's end, and give its id a sentence in report/format/finding_text.c. The evidence in the JSON
 * follows from its fields. */
#pragma once

#include "report/analysis/predict/cure.h"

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
    const Cure *cure;       /* that it stands for, or null */
    const Profile *profile; /* in which it was found, and to which its pointers lead */
    const Step *step;       /* of a joined build, where that profile is the step's; or null */
} Finding;

typedef Finding Finder(const Profile *profile);

/* Each list is in the file of its name, and ends with a null. */
extern Finder *const MEMORY_FINDERS[];
extern Finder *const IDLE_CORES_FINDERS[];
extern Finder *const OVERHEAD_FINDERS[];
extern Finder *const REPEAT_FINDERS[];
extern Finder *const OUTSIDE_FINDERS[];

/* It borrows the cure's contributors. */
static inline Finding finding_of_cure(const Profile *profile, const Cure *cure)
{
    return (Finding){
        .id = cure->id,
        .applies = true,
        .gain_ns = cure->gain_ns,
        .figures = {{"invocation_count", cure->contributors->len},
                    {cure->part_count > 0 ? "part_count" : nullptr, (double)cure->part_count}},
        .contributors = cure->contributors,
        .amount_name = cure->amount_name,
        .cure = cure,
        .profile = profile,
    };
}
