/* A `g_auto(Fd)` is closed at the end of its scope, unless it is -1. */
#pragma once

#include <glib.h>
#include <unistd.h>

typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)
