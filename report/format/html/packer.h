/* A stream of data for the page's scripts, compressed as it is written. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

/* packed->len and deflater.total_in lag behind `input` by up to a few hundred KiB. */
typedef struct {
    FILE *input;
    z_stream deflater;
    GByteArray *packed;
} Packer;

Packer *packer_new(void);
/* From -1 up. The number plus one is stored seven bits a byte, lowest first. */
void packer_add_number(Packer *packer, int64_t number);
/* Writes it as an element that holds gzip in base64, and frees it. */
void packer_finish(Packer *packer, FILE *stream, const char *name);
