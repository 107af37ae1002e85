/* What a compiler's resident set does not show of the memory that it needs. */
#pragma once

typedef struct {
    double least_hot_bytes;   /* it pages with less room than this for the files that it maps */
    double released_bytes;    /* it may unmap this much just before it ends */
    double uncollected_bytes; /* on several cores it frees nothing until it has this much */
} CompilerMemory;

/* `program` is a name or a path. All zero where nothing is known. */
CompilerMemory compiler_memory(const char *program);

/* What a compile gains on several cores, where it had `own_bytes` on one. */
double compiler_threaded_bytes(const CompilerMemory *compiler, double own_bytes);
