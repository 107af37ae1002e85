/* A build statement of a Ninja manifest, with its files and its pool. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct NinjaEdge NinjaEdge;

typedef struct {
    NinjaEdge *maker; /* null for a source */
    enum : uint8_t { DYNDEP_UNREAD, DYNDEP_READ, DYNDEP_UNREADABLE } dyndep_state;
    char path[]; /* as Ninja spells it, so mostly relative */
} NinjaNode;

typedef struct {
    const char *name;
    int32_t depth; /* 0 for no limit */
} NinjaPool;

struct NinjaEdge {
    uint32_t index;
    bool is_phony;
    bool logs_depfile; /* Ninja moves that into its log */
    uint64_t command_hash;
    GPtrArray *outputs; /* of NinjaNode, with the implicit ones; never empty */
    GPtrArray *inputs;  /* with the implicit and order-only ones, but not the validations */
    guint order_only_start, order_only_end; /* among the inputs */
    const NinjaPool *pool;
    NinjaNode *dyndep;
    NinjaNode
        *depfile; /* null also where the command is a compiler's or a linker's that names it */
};
