/* What a compiler's resident set does not show of the memory that it needs. */
#pragma once

typedef struct {
    double least_hot_bytes; /* it pages with less room than this for the files that it maps */
    double released_bytes;  /* it may unmap this much just before it ends */
    double threaded_growth; /* the share that its own memory gains from one core to several */
} CompilerMemory;

/* `program` is a name or a path. All zero where nothing is known. */
CompilerMemory compiler_memory(const char *program);
