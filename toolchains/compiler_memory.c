#include "toolchains/compiler_memory.h"

#include "toolchains/programs.h"

constexpr double MIB = 0x1p20;

/* Whether Rust 1.96 maps 94 MiB or 106, it starts to page in about 72. Of those, 24 are the
 * standard library's metadata, which one thread unmaps while the others finish. */
constexpr CompilerMemory RUSTC_MEMORY = {.least_hot_bytes = 78 * MIB, .released_bytes = 24 * MIB};
/* Twelve generated packages took up to 2.5 times as much on two cores as on one, and 2.2 in all. */
constexpr CompilerMemory GO_MEMORY = {.threaded_growth = 1.5};

CompilerMemory compiler_memory(const char *program)
{
    CommandParser *parse = tool_in_any_folder(program)->parse;
    if (parse == parse_rustc)
        return RUSTC_MEMORY;
    return parse == parse_go_tool ? GO_MEMORY : (CompilerMemory){};
}
