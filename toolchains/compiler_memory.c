#include "toolchains/compiler_memory.h"

#include <math.h>

#include "toolchains/programs.h"

constexpr double MIB = 0x1p20;

/* Whether Rust 1.96 maps 94 MiB or 106, it starts to page in about 72. Of those, 24 are the
 * standard library's metadata, which one thread unmaps while the others finish. */
constexpr CompilerMemory RUSTC_MEMORY = {.least_hot_bytes = 78 * MIB, .released_bytes = 24 * MIB};
/* With more than one thread, Go 1.26's compiler puts off its first garbage collection. */
constexpr CompilerMemory GO_MEMORY = {.uncollected_bytes = 128 * MIB};
/* Its garbage is then this many times what it otherwise holds beyond its start-up. Summed over
 * each of three builds, one of them of the standard library, that was at most 1.6. */
constexpr double GARBAGE_FACTOR = 1.7;
constexpr double START_UP_BYTES = 6 * MIB;
/* The threads' own work adds this share, which is all that a large package gains. */
constexpr double THREADS_SHARE = 0.1;

CompilerMemory compiler_memory(const char *program)
{
    CommandParser *parse = tool_in_any_folder(program)->parse;
    if (parse == parse_rustc)
        return RUSTC_MEMORY;
    return parse == parse_go_tool ? GO_MEMORY : (CompilerMemory){};
}

double compiler_threaded_bytes(const CompilerMemory *compiler, double own_bytes)
{
    if (compiler->uncollected_bytes <= 0)
        return 0;
    double garbage_bytes = fmin(GARBAGE_FACTOR * (own_bytes - START_UP_BYTES),
                                compiler->uncollected_bytes - own_bytes);
    return fmax(garbage_bytes, THREADS_SHARE * own_bytes);
}
