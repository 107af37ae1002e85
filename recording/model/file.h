/* How a recording's file is recognised, without opening it as a database. */
#pragma once

enum {
    RECORDING_APPLICATION_ID = 0x62737461, /* "bsta" */
    /* Adding a column or a table needs no new version: what a file lacks loads as unknown. */
    RECORDING_FORMAT_VERSION = 1,
};

/* Whether the file starts as a recording of any version does. */
bool file_is_recording(const char *path);

/* Makes file_is_being_recorded true until `fd` is closed. */
void file_lock_for_recording(int fd);
bool file_is_being_recorded(const char *path);
