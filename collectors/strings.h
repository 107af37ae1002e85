#pragma once

#include "recording/write/store.h"

/* A new list of the strings, of which the last may have been cut. */
GStrv strings_split(Strings strings);
