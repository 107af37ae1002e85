/* Reads a recording from its SQLite file. */
#pragma once

#include "recording/model/file.h"
#include "recording/model/recording.h"

/* The error says whether the file is missing, foreign, truncated, damaged or too new. */
Recording *recording_open(const char *path, GError **error);

/* Only the run, its command, the host and the labels: quick, however large the build was. */
Recording *recording_open_header(const char *path, GError **error);

/* That, and what the build's totals come from: its processes and samples, without their commands
 * or files. */
Recording *recording_open_totals(const char *path, GError **error);
