/* How one command line differs from another. */
#pragma once

#include <glib.h>

/* Each text is a word, or an option with its value. Both lists are empty where only the order
 * changed. Start it as `g_auto(CommandDiff) diff = {};`. */
typedef struct {
    GStrv added;
    GStrv removed;
} CommandDiff;

/* Takes words with blanks between them. Leaves out temporary names, and words that only follow
 * from others, such as the hash in an output's name. False, and nothing to clear, if that is all.
 */
bool command_diff_find(const char *now, const char *before, CommandDiff *diff);
void command_diff_clear(CommandDiff *diff);
/* For one from g_new. */
void command_diff_free(void *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandDiff, command_diff_clear)
