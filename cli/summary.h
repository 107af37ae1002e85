/* The summary that follows a build. */
#pragma once

/* Prints it on stderr, or else one line on why it cannot. */
void summary_print(const char *recording_path);
