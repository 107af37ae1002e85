/* The files that tools read or write without naming them. */
#pragma once

/* What a configure step leaves in its directory, for the scheduler that runs there. */
#define CONFIGURED_FILE "Makefile"

/* Of the files that a compile may include, as in word_lists.h. */
#define HEADER_EXTENSIONS "h hh hpp inc def"

/* rustc writes libx.rmeta on its way to libx.rlib, and Cargo then starts the crates that use it. */
#define INTERFACE_SUFFIX ".rmeta"
#define INTERFACE_OWNER_SUFFIX ".rlib"
