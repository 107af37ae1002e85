/* Stores repeated arguments once. A command is cut into fragments at its words and blanks, so
 * that a compile line shares its flags with the shell's command that quotes it. Words that most
 * commands have in a row are joined again, since a large build's reports mostly read the lists. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Fragments Fragments;

/* `store` is called for each new fragment; they are numbered from 0 in that order. */
Fragments *fragments_new(void (*store)(const char *text, void *data), void *data);
void fragments_free(Fragments *fragments);

uint32_t fragments_intern(Fragments *fragments, const char *text);
/* Replaces the contents of `indices`, an array of uint32_t. */
void fragments_split(Fragments *fragments, const char *text, GArray *indices);
