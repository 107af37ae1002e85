/* The words of a command that can differ while its work is the same. */
#pragma once

/* Whether `word`, which follows `previous`, is part of a build tool's -j. */
bool sets_slots(const char *previous, const char *word);
/* Whether it only says where a compiler's object or dependency file goes. */
bool names_output(const char *previous, const char *word);
/* Whether it makes a compiler find other headers when run from another directory. */
bool is_relative_include(const char *word);
