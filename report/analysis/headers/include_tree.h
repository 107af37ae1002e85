/* The time to parse headers, by the chain of #include lines that led to each. */
#pragma once

#include "report/analysis/headers/header_costs.h"

/* A compile's header counts once, under the shortest chain from its source. So unlike the headers'
 * costs, the nodes do not overlap. */
typedef struct {
    const HeaderCost *header; /* null for the root, and for the headers that no line leads to */
    int32_t parent;           /* an earlier node, or NONE for the root */
    double parse_s;           /* with the nodes beneath it. The root has that of `costs` */
} IncludeNode;

/* A new array of IncludeNode, from a sample of the compiles. A node with less than `least_share` of
 * the time is left in its parent. It is empty where no time is known. */
GArray *include_tree_find(const ParseTimes *times, const HeaderCosts *costs, double least_share);
