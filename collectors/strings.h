#pragma once

#include "recording/write/store.h"

/* A new list of the strings, of which the last may have been cut. It is one block, for g_free. */
char **strings_split(Strings strings);
