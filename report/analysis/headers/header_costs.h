/* What each header costs the build. */
#pragma once

#include "report/analysis/headers/parse_times.h"

typedef struct {
    const CodeFile *file;
    int64_t compiles;
    double rebuild_cpu_s; /* NAN where unknown, like the next two */
    double parse_s;       /* with all that it brings in */
    double self_s;        /* without */
    bool is_direct;       /* the project's own, or one that those include */
    GPtrArray *chain;     /* of CodeFile: the usual way to it, from a source on; or null */
} HeaderCost;

typedef struct {
    GArray *items;  /* of HeaderCost: the direct ones first, and then by cost */
    double cpu_s;   /* of the compiles that ran, and whose headers are known */
    double parse_s; /* the part of that which went to headers, or NAN */
    size_t compiles;
    /* How many of those */
    size_t unseen_compiles;  /* read headers that are not known */
    size_t cached_compiles;  /* a cache or its server did */
    size_t partial_compiles; /* list no system headers */
    size_t traced_compiles;
} HeaderCosts;

/* Only the first `chained_count` headers get a chain. */
HeaderCosts *header_costs_find(const ParseTimes *times, size_t chained_count);
void header_costs_free(HeaderCosts *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderCosts, header_costs_free)
