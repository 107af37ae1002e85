/* A stream of data for the page's scripts, compressed as it is written. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

#include "report/format/json_writer.h"

/* packed->len and deflater.total_in lag behind `input` by up to a few hundred KiB. */
typedef struct {
    FILE *input;
    z_stream deflater;
    GByteArray *packed;
} Packer;

Packer *packer_new(void);
/* From -1 up. The number plus one is stored seven bits a byte, lowest first. */
void packer_add_number(Packer *packer, int64_t number);
/* By Unit: how finely the page shows a figure. */
extern const int64_t FINEST_STEPS[];

/* Rounded up, or UNKNOWN. */
static inline int64_t in_steps(int64_t figure, int64_t step)
{
    return figure < 0 ? UNKNOWN : (figure + step - 1) / step;
}

/* In the finest steps of its unit. */
void packer_add_figure(Packer *packer, int64_t figure, Unit unit);
/* Tells the page of a figure that is given in steps. It lists those with a `heading` in an
 * invocation's details. */
json_object *packed_field(const char *key, const char *heading, Unit unit, int64_t step);
/* Whether they are within `room_bytes`, and still quick to unpack. `second` may be null. */
bool packers_fit(const Packer *first, const Packer *second, size_t room_bytes);
/* Writes it as an element that holds gzip in base64, and frees it. */
void packer_finish(Packer *packer, FILE *stream, const char *name);
