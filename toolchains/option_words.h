/* Which words of a command change its work, and which can differ while that is the same. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Whether it is like -Wall, -fPIC or -DNAME, as most options are. Those take no next word, and have
 * no bearing on which files are read or made, so they need no search of any list. */
bool is_plain_option(const char *option);

/* Whether `word`, which follows `previous`, is part of a build tool's -j. */
bool sets_slots(const char *previous, const char *word);
/* Whether it only says where a compiler's object or dependency file goes. */
bool names_output(const char *previous, const char *word);
/* Whether it only has a compiler list what it reads. */
bool asks_for_dependencies(const char *word);
/* Whether it makes a compiler find other headers when run from another directory. */
bool is_relative_include(const char *word);

/* A hash of the options that set how hard a compiler or a linker works. Neither their order nor
 * repetition counts, except that the last -O wins. */
uint32_t cost_options_hash(char *const *argv, size_t count);

/* Whether a tool takes the next word as this option's value. */
bool takes_next_word(const char *option);
/* Whether an option changes only because another did, or says nothing of the work: an output's
 * name, a hash of the other options, the terminal's width. `value` is "" unless it takes one. */
bool follows_from_others(const char *option, const char *value);

/* The option that has a build tool run every rule, if the command has it; else null. */
const char *forcing_option(const char *tool, char *const *argv);
/* The variable from which build tools usually take more options for this compiler. */
const char *flags_variable(const char *compiler);
