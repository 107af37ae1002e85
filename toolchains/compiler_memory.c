#include "toolchains/compiler_memory.h"

#include "toolchains/programs.h"

constexpr double MIB = 0x1p20;

/* Whether Rust 1.96 maps 94 MiB or 106, it starts to page in about 72. Of those, 24 are the
 * standard library's metadata, which one thread unmaps while the others finish. */
constexpr CompilerMemory RUSTC_MEMORY = {.least_hot_bytes = 78 * MIB, .released_bytes = 24 * MIB};

CompilerMemory compiler_memory(const char *program)
{
    char *argv[] = {(char *)program, nullptr};
    return program_identify(argv).tool->parse == parse_rustc ? RUSTC_MEMORY : (CompilerMemory){};
}
