/* A stream of data for the page's scripts, compressed as it is written. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Packer Packer;

Packer *packer_new(void);
void packer_free(Packer *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packer, packer_free)

void packer_add(Packer *packer, const void *bytes, size_t length);
/* A stream that adds what is written to it. Close it before the packer is written. */
FILE *packer_open_stream(Packer *packer);
/* From -1 up. The number plus one is stored seven bits a byte, lowest first. */
void packer_add_number(Packer *packer, int64_t number);

/* Both lag behind what was added by up to a few hundred KiB. */
size_t packer_packed_bytes(const Packer *packer);
size_t packer_unpacked_bytes(const Packer *packer);

/* Ends the stream, and writes it as an element that holds gzip in base64. */
void packer_write(Packer *packer, FILE *stream, const char *name);
