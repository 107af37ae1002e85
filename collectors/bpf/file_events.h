/* Decodes the paths that the programs send. */
#pragma once

#include "collectors/bpf/events.h"
#include "collectors/files/file_tracker.h"

/* Sets `out` to the path whose names, innermost first, the programs have sent. */
const char *path_from_names(GString *out, Strings names);

typedef struct FileDecoder FileDecoder;

FileDecoder *file_decoder_new(void);
void file_decoder_free(FileDecoder *decoder);
/* Leaves out the process and the time. The result's text lasts until the next call. */
FileEvent file_decoder_read(FileDecoder *decoder, const struct file_event *event, size_t size);
