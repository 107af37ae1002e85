/* How a compiler uses the files that it maps, which its resident set does not show. */
#pragma once

typedef struct {
    double least_hot_bytes; /* it pages with less room for them than this */
    double released_bytes;  /* it may unmap this much just before it ends */
} CompilerMemory;

/* `program` is a name or a path. All zero where nothing is known. */
CompilerMemory compiler_memory(const char *program);
