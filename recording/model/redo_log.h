/* The pages that a commit is about to overwrite, as they will be. The log lies at the end of the
 * recording while they are written, so a reader can finish a commit that was cut short. */
#pragma once

#include <glib.h>
#include <stdint.h>

void redo_log_add(GByteArray *log, int64_t offset, const void *page, size_t size);
/* Appends the trailer, without which a log is ignored. */
void redo_log_seal(GByteArray *log);

typedef bool RedoWriter(void *target, const void *page, size_t size, int64_t offset);
/* Writes each page of the log with which `bytes` end. False if there is none, or a write fails. */
bool redo_log_replay(const uint8_t *bytes, size_t size, RedoWriter *write, void *target);
