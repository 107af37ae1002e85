/* The file that a recording goes to. It is begun as a draft and renamed once the build has
 * started, so that a run which never starts overwrites nothing. */
#pragma once

#include <glib.h>

#define DRAFT_PREFIX ".buildstat-draft-"

typedef struct {
    char *path;
    char *draft; /* null once published */
    int fd;
} Destination;

bool destination_claim(Destination *destination, const char *path, GError **error);
bool destination_publish(Destination *destination, GError **error);
/* Removes an unpublished draft, and restores a recording that the build deleted. */
void destination_release(Destination *destination, GError **error);
