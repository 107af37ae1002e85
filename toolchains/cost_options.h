/* The options that set how hard a compiler or a linker works. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A hash of those among a command's words. Neither their order nor repetition counts, except that
 * the last -O wins. */
uint32_t cost_options_hash(char *const *argv, size_t count);
