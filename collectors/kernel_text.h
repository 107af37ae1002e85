/* Reads and writes the small text files of /proc and cgroupfs that our libraries do not cover.
 * The privileged eBPF helper links this, so it uses only the C library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Room for memory.stat, which has up to 3 KiB, or for the one page that a read of /proc/vmstat
 * gives, which has the keys that we use. */
constexpr size_t KERNEL_STAT_BYTES = 8192;

/* Writes `directory`/`name`, cut to fit. With snprintf, this was a tenth of the tracer's work. */
void kernel_path(char *path, size_t size, const char *directory, const char *name);
/* Opens `directory`/`name` with the access `mode`, to close on exec. Returns as open does. */
int kernel_open(const char *directory, const char *name, int mode);
bool kernel_has(const char *directory, const char *name);

/* Sets errno on failure. */
bool kernel_write(const char *directory, const char *name, const char *text);

/* Reads the start of `directory`/`name` as a string, and gives its length: 0 on failure. */
size_t kernel_read(const char *directory, const char *name, char *text, size_t size);

/* The same from a descriptor that stays open, which is several times cheaper on a timer. */
size_t kernel_reread(int fd, char *text, size_t size);

/* The number that `text` starts with, after any blanks. UNKNOWN if it has none, as with "max". */
int64_t kernel_number(const char *text);

/* The same for the start of a file. */
int64_t kernel_read_number(const char *directory, const char *name);
/* The number on the line "KEY 12" or "KEY: 12 kB", or UNKNOWN. */
int64_t kernel_field(const char *text, const char *key);

/* The number in the blank-separated column `index`, counted from 0, or UNKNOWN. */
int64_t kernel_column(const char *text, int index);
